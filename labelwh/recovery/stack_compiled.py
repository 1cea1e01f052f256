"""The stack on a CPU: backpropagation and Adam written out and compiled.

One network at a time runs through the epoch, so that its weights stay in the cache. ReLU and
dropout zero most hidden units, and the matrix products skip those: less work, the same sums.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numba import float32, njit, uint64

from labelwh.recovery import lanes
from labelwh.recovery.lanes import LANES, TILE
from labelwh.recovery.perceptron import Perceptron
from labelwh.recovery.stack import Epoch, Loss, Rows
from labelwh.study.recovery import NeuralSettings

_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8
# A dead unit's gradient would decay into denormal numbers, which are slow. This is far below
# Adam's epsilon, so it moves no weight that matters.
_LEAST_GRADIENT = 1e-15
# Sums may be reordered, but NaN must survive.
_MATH = {"reassoc", "contract", "nsz"}


class _Layers(NamedTuple):
    """Views of one flat vector. Widths are padded to whole lanes with units that never fire."""

    first: np.ndarray  # (features + 1, wide): the last row is the bias
    second: np.ndarray  # (narrow, wide)
    second_bias: np.ndarray  # (narrow,)
    third: np.ndarray  # (narrow,)
    third_bias: np.ndarray  # (LANES,), of which the first is used


class CompiledStack:
    def __init__(
        self, initial: Perceptron, training: Rows, losses: Sequence[Loss], settings: NeuralSettings
    ) -> None:
        self.losses, self.settings, self.steps = losses, settings, 0
        self.rows = Rows(
            np.pad(training.z, [(0, 0), (0, 1)], constant_values=1).astype(np.float32, order="C"),
            training.y.astype(np.float64),
            training.reference.astype(np.float64),
        )
        wide, narrow = (units + -units % LANES for units in settings.hidden)
        self.shape = (self.rows.z.shape[1], wide, narrow)
        # Each network's weights, then Adam's two moments.
        self.states = [_aligned(3, _size(self.shape)) for _ in losses]
        for state in self.states:
            for view, array in zip(self._unpadded(state), initial, strict=True):
                view[...] = array

    def advance(self, epoch: Epoch, live: Sequence[int]) -> Iterator[Perceptron]:
        settings, rows = self.settings, self.rows.take(epoch.order)
        kept = [
            np.pad(mask, [(0, 0), (0, -mask.shape[1] % LANES)])
            for mask in np.hsplit(epoch.kept, [settings.hidden[0]])
        ]
        steps, self.steps = self.steps, self.steps + -(-len(rows.z) // settings.batch_size)
        for index in live:
            _train_epoch(
                self.states[index],
                self.shape,
                rows,
                (kept[0], kept[1]),
                Loss(*map(float, self.losses[index])),
                (settings.dropout, settings.learning_rate, settings.weight_decay),
                settings.batch_size,
                steps,
            )
            yield Perceptron(*(view.copy() for view in self._unpadded(self.states[index])))

    def _unpadded(self, state: np.ndarray) -> Perceptron:
        layers, (wide, narrow) = _layers(state[0], self.shape), self.settings.hidden
        return Perceptron(
            layers.first[:-1, :wide],
            layers.first[-1, :wide],
            layers.second[:narrow, :wide].T,
            layers.second_bias[:narrow],
            layers.third[:narrow, None],
            layers.third_bias[:1],
        )


def _size(shape: tuple[int, int, int]) -> int:
    inputs, wide, narrow = shape
    return (inputs + narrow) * wide + 2 * narrow + LANES


@njit(cache=True)
def _layers(flat: np.ndarray, shape: tuple[int, int, int]) -> _Layers:
    inputs, wide, narrow = shape
    end = (inputs + narrow) * wide
    matrices, vectors = flat[:end].reshape(inputs + narrow, wide), flat[end:]
    return _Layers(
        matrices[:inputs],
        matrices[inputs:],
        vectors[:narrow],
        vectors[narrow : 2 * narrow],
        vectors[2 * narrow :],
    )


@njit(cache=True)
def _aligned(rows: int, columns: int) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    buffer = np.zeros(rows * columns + 16, np.float32)
    skip = np.int64(-buffer.ctypes.data % uint64(64)) // 4
    return buffer[skip : skip + rows * columns].reshape(rows, columns)


@njit(cache=True, fastmath=_MATH, error_model="numpy")
def _train_epoch(
    state: np.ndarray,
    shape: tuple[int, int, int],
    rows: Rows,
    kept: tuple[np.ndarray, np.ndarray],
    loss: Loss,
    rates: tuple[float, float, float],
    batch_size: int,
    steps: int,
) -> None:
    inputs, wide, narrow = shape
    dropout, learning_rate, weight_decay = rates
    scale, zero = float32(1 / (1 - dropout)), float32(0)
    flat_gradient = _aligned(1, state.shape[1])[0]
    weights, gradient = _layers(state[0], shape), _layers(flat_gradient, shape)

    # A larger batch is worked through in parts of LANES rows, whose gradients add up.
    x, x_t = _aligned(LANES, inputs + -inputs % LANES), _aligned(inputs + -inputs % TILE, LANES)
    h1, d1 = _aligned(LANES, wide), _aligned(LANES, wide)
    h2, d2, d2_t = _aligned(LANES, narrow), _aligned(LANES, narrow), _aligned(narrow, LANES)
    second_t = _aligned(wide, narrow)
    members = np.empty(batch_size, np.int64)

    for start in range(0, len(rows.z), batch_size):
        end = min(start + batch_size, len(rows.z))
        size, certain_weight, rated = _select(rows, start, end, loss, members)
        flat_gradient[:] = 0
        _transpose(weights.second, second_t)
        for part in range(0, size, LANES):
            count = min(LANES, size - part)
            x[count:], d2[count:] = 0, 0
            for i in range(count):
                row = members[part + i]
                for j in range(inputs):
                    x[i, j] = rows.z[row, j]

            h1[:] = 0
            _add_product(x, weights.first, h1, count)
            for i in range(count):
                row = members[part + i]
                for j in range(wide):
                    h1[i, j] = zero if (h1[i, j] < 0) | ~kept[0][row, j] else h1[i, j] * scale
                for j in range(narrow):
                    h2[i, j] = weights.second_bias[j]
            _add_product(h1, second_t, h2, count)

            for i in range(count):
                row, logit = members[part + i], weights.third_bias[0]
                for j in range(narrow):
                    h2[i, j] = zero if (h2[i, j] < 0) | ~kept[1][row, j] else h2[i, j] * scale
                    logit += h2[i, j] * weights.third[j]
                slope = _slope(logit, rows.y[row], rows.reference[row], loss, certain_weight, rated)
                gradient.third_bias[0] += slope
                for j in range(narrow):
                    d2[i, j] = slope * scale * weights.third[j] * (h2[i, j] > 0)
                    gradient.second_bias[j] += d2[i, j]
                    gradient.third[j] += slope * h2[i, j]

            _transpose(d2, d2_t)
            _add_product(d2_t, h1, gradient.second, narrow)
            d1[:] = 0
            _add_product(d2, weights.second, d1, count)
            for i in range(count):
                for j in range(wide):
                    d1[i, j] *= scale if h1[i, j] > 0 else zero
            _transpose(x, x_t)
            _add_product(x_t, d1, gradient.first, inputs)
        steps += 1
        _adam(state, flat_gradient, steps, learning_rate, weight_decay)


@njit
def _select(
    rows: Rows, start: int, end: int, loss: Loss, members: np.ndarray
) -> tuple[int, float, int]:
    """List the batch's rows that this loss reads; return their count and its two denominators."""
    size, certain_weight, rated = 0, 0.0, 0
    for row in range(start, end):
        aligned = (loss.alignment > 0) & (rows.reference[row] >= 0)
        certain_weight += (rows.y[row] == 1) + (rows.y[row] == 0) * loss.omega
        rated += aligned
        members[size] = row
        size += aligned | (rows.y[row] >= 0)
    return size, certain_weight, rated


@njit(error_model="numpy")
def _slope(
    logit: float, y: float, reference: float, loss: Loss, certain_weight: float, rated: int
) -> float:
    """The derivative of the batch's loss by one row's logit."""
    p = 1 / (1 + np.exp(-logit))
    if np.isnan(y):
        return float32(loss.alignment / rated * 2 * (p - reference) * p * (1 - p))
    return float32((1 if y else loss.omega) / certain_weight * (p - y))


@njit
def _add_product(a: np.ndarray, b: np.ndarray, out: np.ndarray, rows: int) -> None:
    """out[:rows] += a[:rows] @ b, skipping the zeros of a, which must fill its columns past b."""
    for column in range(0, b.shape[1], LANES):
        for inner in range(0, a.shape[1], LANES):
            for row in range(rows):
                total = lanes.load(out, row, column)
                bits = lanes.nonzero_bits(lanes.load(a, row, inner))
                while bits:
                    k = uint64(inner + lanes.lowest_bit(bits))
                    total = lanes.add_scaled(total, a[row, k], lanes.load(b, k, column))
                    bits &= bits - uint64(1)
                lanes.store(out, row, column, total)


@njit
def _transpose(source: np.ndarray, target: np.ndarray) -> None:
    for column in range(0, target.shape[0], TILE):
        for row in range(0, target.shape[1], TILE):
            lanes.transpose_tile(source, row, column, target)


@njit(fastmath=_MATH, error_model="numpy")
def _adam(
    state: np.ndarray, gradient: np.ndarray, step: int, learning_rate: float, weight_decay: float
) -> None:
    """As `torch.optim.Adam`, whose weight decay is part of the gradient."""
    correction = np.sqrt(1 - _BETA2**step)
    rate = float32(learning_rate * correction / (1 - _BETA1**step))
    epsilon, least = float32(_EPSILON * correction), float32(_LEAST_GRADIENT)
    weights, first, second = state[0], state[1], state[2]
    for i in range(len(gradient)):
        slope = gradient[i] + float32(weight_decay) * weights[i]
        slope = least if abs(slope) < least else slope
        first[i] = mean = first[i] + float32(1 - _BETA1) * (slope - first[i])
        second[i] = square = second[i] + float32(1 - _BETA2) * (slope * slope - second[i])
        weights[i] -= rate * mean / (np.sqrt(square) + epsilon)
