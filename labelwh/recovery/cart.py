"""A compiled, exact CART regression tree: scikit-learn's splits, for a fraction of its work.

Rows with equal features always travel together, so they are merged into one point. Each feature is
sorted once for the whole forest, and a two-valued feature needs no order at all.
"""

from typing import NamedTuple, Self

import numpy as np
from numba import njit, uint32, uint64

from labelwh.recovery.trees import LEAF

# An entry of a sorted list holds the value's rank in its high half, and the point in its low half.
_HALF = 32
# Gains this close are equal but for rounding, and a lot decides between their features.
_TIE = 1 - 1e-10
_FLAGS_AT_ONCE = 8


class Table(NamedTuple):
    """A training set's features, prepared once for all of its trees."""

    point_of_row: np.ndarray  # (rows,)
    points: np.ndarray  # (points, features) float32: the distinct rows
    flagged: np.ndarray  # (f,) the two-valued features
    flags: np.ndarray  # (points, f or a little more) uint8: 1 at the higher value
    cuts: np.ndarray  # (f,) float32: the threshold between the two values
    ordered: np.ndarray  # (o,) the features with more values
    lists: np.ndarray  # (o + 1, points) uint64: entries sorted by each, then in plain order

    @classmethod
    def of(cls, x: np.ndarray) -> Self:
        points, point_of_row = np.unique(x.astype(np.float32), axis=0, return_inverse=True)
        ranks = np.array([np.unique(column, return_inverse=True)[1] for column in points.T])
        flagged = np.flatnonzero(ranks.max(axis=1) == 1)
        ordered = np.flatnonzero(ranks.max(axis=1) > 1)
        flags = np.pad(ranks[flagged].T, [(0, 0), (0, -len(flagged) % _FLAGS_AT_ONCE)])
        cuts = [_between(column.min(), column.max()) for column in points.T[flagged]]
        plain = np.arange(len(points))
        lists = np.vstack([np.sort(ranks[ordered] << _HALF | plain), plain])
        return cls(
            point_of_row.ravel(),
            np.ascontiguousarray(points),
            flagged,
            np.ascontiguousarray(flags, dtype=np.uint8),
            np.array(cuts, np.float32),
            ordered,
            lists.astype(np.uint64),
        )


@njit(cache=True, error_model="numpy")
def grow(
    table: Table, y: np.ndarray, counts: np.ndarray, max_depth: int, min_leaf: int, lots: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """One tree's left, feature, threshold and value, as `Trees.joined` takes them.

    `counts` (rows,) says how often the bootstrap drew each row; as in scikit-learn, `min_leaf`
    counts a row once. `lots` (rows,) in [0, 1) break ties. Inner nodes hold their mean too.
    """
    # For each point: its draws, their summed targets, and its rows that were drawn at all.
    sums = np.zeros((len(table.points), 4))
    for row in range(len(y)):
        point = uint32(table.point_of_row[row])
        sums[point, 0] += counts[row]
        sums[point, 1] += counts[row] * y[row]
        sums[point, 2] += counts[row] > 0
    lists, size = _drawn(table.lists, sums)
    plain, flag_count = len(table.ordered), len(table.flagged)

    left = np.arange(2 * size, dtype=np.uint32)
    feature = np.zeros(2 * size, np.uint32)
    threshold = np.full(2 * size, LEAF, np.float32)
    value = np.empty(2 * size, np.float32)
    gains = np.empty(flag_count + plain)
    flag_sums = np.empty((3, table.flags.shape[1]))
    goes_right = np.empty(len(table.points), np.uint8)
    spare = np.empty(size + 1, np.uint64)

    nodes = 1
    pending = [(0, 0, size, 0)]
    while pending:
        node, start, end, depth = pending.pop()
        weight, total, rows, varies = _totals(lists, plain, start, end, sums)
        value[node] = total / weight
        if depth >= max_depth or rows < 2 * min_leaf or not varies:
            continue

        _sum_flags(lists, plain, start, end, sums, table.flags, flag_sums)
        for k in range(flag_count):
            allowed = (flag_sums[2, k] >= min_leaf) & (rows - flag_sums[2, k] >= min_leaf)
            gain = _gain(flag_sums[0, k], flag_sums[1, k], weight, total)
            gains[k] = gain if allowed else -1.0
        for k in range(plain):
            gains[flag_count + k] = _scan(
                lists, k, start, end, sums, weight, total, rows, min_leaf
            )[0]
        winner = _draw_best(gains, lots[nodes // 2])
        if winner < 0:
            continue

        if winner < flag_count:
            column, cut = table.flagged[winner], table.cuts[winner]
        else:
            k = winner - flag_count
            last = _scan(lists, k, start, end, sums, weight, total, rows, min_leaf)[1]
            column = table.ordered[k]
            below, above = uint32(lists[k, last]), uint32(lists[k, last + 1])
            cut = _between(table.points[below, column], table.points[above, column])
        middle = end
        for at in range(uint64(start), uint64(end)):
            member = uint32(lists[plain, at])
            goes_right[member] = table.points[member, column] > cut
            middle -= goes_right[member]
        for k in range(plain + 1):
            _partition(lists, k, start, end, goes_right, spare)

        left[node], feature[node], threshold[node] = nodes, column, cut
        pending.append((nodes + 1, middle, end, depth + 1))
        pending.append((nodes, start, middle, depth + 1))
        nodes += 2
    return (
        left[:nodes].copy(),
        feature[:nodes].copy(),
        threshold[:nodes].copy(),
        value[:nodes].copy(),
    )


@njit(cache=True)
def _between(low: np.float32, high: np.float32) -> np.float32:
    """The midpoint, rounded down to a float32, which parts all float32 values as it does."""
    middle = (np.float64(low) + np.float64(high)) / 2
    rounded = np.float32(middle)
    return np.nextafter(rounded, low) if rounded > middle else rounded


@njit
def _drawn(lists: np.ndarray, sums: np.ndarray) -> tuple[np.ndarray, int]:
    """The lists without the points that the bootstrap missed, and their new length."""
    kept = np.empty_like(lists)
    for k in range(len(lists)):
        size = 0
        for entry in lists[k]:
            kept[k, uint64(size)] = entry
            size += sums[uint32(entry), 0] > 0
    return kept, size


@njit(inline="always")
def _totals(
    lists: np.ndarray, k: int, start: int, end: int, sums: np.ndarray
) -> tuple[float, float, float, bool]:
    """A node's three sums, and whether its points' means differ, without which no split helps."""
    first = uint32(lists[k, start])
    weight = total = rows = 0.0
    varies = False
    for at in range(uint64(start), uint64(end)):
        point = uint32(lists[k, at])
        weight += sums[point, 0]
        total += sums[point, 1]
        rows += sums[point, 2]
        varies |= abs(sums[point, 1] * sums[first, 0] - sums[first, 1] * sums[point, 0]) > 1e-9
    return weight, total, rows, varies


@njit(inline="always")
def _gain(side_weight: float, side_total: float, weight: float, total: float) -> float:
    """The fall in squared error from splitting off one side, times the node's weight."""
    excess = side_total * weight - total * side_weight
    return excess * excess / (side_weight * (weight - side_weight))


@njit(inline="always")
def _sum_flags(
    lists: np.ndarray,
    k: int,
    start: int,
    end: int,
    sums: np.ndarray,
    flags: np.ndarray,
    out: np.ndarray,
) -> None:
    out[:] = 0
    for at in range(uint64(start), uint64(end)):
        point = uint32(lists[k, at])
        weight, total, rows = sums[point, 0], sums[point, 1], sums[point, 2]
        for column in range(flags.shape[1]):
            flag = np.float64(flags[point, column])
            out[0, column] += flag * weight
            out[1, column] += flag * total
            out[2, column] += flag * rows


@njit(inline="always")
def _scan(
    lists: np.ndarray,
    k: int,
    start: int,
    end: int,
    sums: np.ndarray,
    weight: float,
    total: float,
    rows: float,
    min_leaf: int,
) -> tuple[float, int]:
    """The best gain along one sorted list (-1 if none is allowed), and its last left entry."""
    best, last = -1.0, start
    side_weight = side_total = side_rows = 0.0
    for at in range(uint64(start), uint64(end - 1)):
        entry = lists[k, at]
        point = uint32(entry)
        side_weight += sums[point, 0]
        side_total += sums[point, 1]
        side_rows += sums[point, 2]
        differs = (entry ^ lists[k, at + uint64(1)]) >> _HALF != 0
        allowed = differs & (side_rows >= min_leaf) & (rows - side_rows >= min_leaf)
        gain = _gain(side_weight, side_total, weight, total) if allowed else -1.0
        if gain > best:
            best, last = gain, np.int64(at)  # type: ignore[assignment]
    return best, last


@njit(inline="always")
def _draw_best(gains: np.ndarray, lot: float) -> int:
    """One of the features with the highest gain, each as likely as the next; -1 if none splits."""
    best = -1.0
    for gain in gains:
        best = max(best, gain)
    if best < 0:
        return -1
    tied = 0
    for gain in gains:
        tied += gain >= best * _TIE
    skip, winner = int(lot * tied), 0
    for gain in gains:
        skip -= gain >= best * _TIE
        winner += skip >= 0
    return winner


@njit(inline="always")
def _partition(
    lists: np.ndarray, k: int, start: int, end: int, goes_right: np.ndarray, spare: np.ndarray
) -> None:
    """Move the left child's entries to the front, keeping both sides in order."""
    low, high = uint64(start), uint64(0)
    for at in range(uint64(start), uint64(end)):
        # Writing to both sides spares a branch that no processor could predict.
        lists[k, low] = spare[high] = entry = lists[k, at]
        right = uint64(goes_right[uint32(entry)])
        low += uint64(1) - right
        high += right
    for at in range(high):
        lists[k, low + at] = spare[at]
