"""Runs of float32 that compiled code holds in vector registers, on any processor.

A compiler vectorizes loops over memory, but will not keep an array in registers while a loop
skips from row to row. These few operations let it. None of them checks its bounds.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 64
TILE = 8

_FLOAT, _INDEX = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, LANES)

Definition = tuple[Any, Callable[..., Any]]


class _Lanes(types.Type):
    pass


_lanes = _Lanes("Lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, _VECTOR)


def _address(context: Any, builder: Any, kind: Any, place: Any, length: int = LANES) -> Any:
    """Where `length` floats start, for a place of (matrix, row, column)."""
    matrix = context.make_array(kind)(context, builder, place[0])
    element = cgutils.get_item_pointer(context, builder, kind, matrix, place[1:3])
    return builder.bitcast(element, ir.VectorType(_FLOAT, length).as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INDEX, len(picks))(picks))


@intrinsic
def zeros(typing: Any) -> Definition:
    return _lanes(), lambda *_: _VECTOR(None)


@intrinsic
def load(typing: Any, matrix: Any, row: Any, column: Any) -> Definition:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, matrix, arguments), align=4)

    return _lanes(matrix, types.intp, types.intp), emit


@intrinsic
def store(typing: Any, matrix: Any, row: Any, column: Any, lanes: Any) -> Definition:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, matrix, arguments), align=4)

    return types.void(matrix, types.intp, types.intp, _lanes), emit


@intrinsic
def add_scaled(typing: Any, total: Any, factor: Any, lanes: Any) -> Definition:
    """total + factor * lanes"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        single = builder.insert_element(_VECTOR(None), arguments[1], _INDEX(0))
        factors = _shuffle(builder, single, single, [0] * LANES)
        product = builder.fmul(factors, arguments[2], flags=["contract"])
        return builder.fadd(arguments[0], product, flags=["contract"])

    return _lanes(_lanes, types.float32, _lanes), emit


@intrinsic
def nonzero_bits(typing: Any, lanes: Any) -> Definition:
    """One bit for each lane that is not 0. NaN is not 0."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        nonzero = builder.fcmp_unordered("!=", arguments[0], _VECTOR(None))
        return builder.bitcast(nonzero, ir.IntType(LANES))

    return types.uint64(_lanes), emit


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Definition:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.intp(types.uint64), emit


@intrinsic
def transpose_tile(typing: Any, source: Any, row: Any, column: Any, target: Any) -> Definition:
    """Copy the square at source[row, column] to target[column, row], transposed."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def line(kind: Any, matrix: Any, top: Any, left: Any, number: int) -> Any:
            place = (matrix, builder.add(top, top.type(number)), left)
            return _address(context, builder, kind, place, TILE)

        origin, top, left, destination = arguments
        lines = [builder.load(line(source, origin, top, left, k), align=4) for k in range(TILE)]
        # Exchange the off-diagonal blocks of size 4, then those of size 2 in each, then of size 1.
        for size in (4, 2, 1):
            upper = [TILE + k - size if k & size else k for k in range(TILE)]
            lower = [pick + size for pick in upper]
            lines = [
                _shuffle(builder, lines[k & ~size], lines[k | size], lower if k & size else upper)
                for k in range(TILE)
            ]
        for k in range(TILE):
            builder.store(lines[k], line(target, destination, left, top, k), align=4)

    return types.void(source, types.intp, types.intp, target), emit
