"""Tree ensembles as flat arrays, and the compiled walk through them.

Forests and XGBoost share this form. XGBoost's own loader trusts a file's indices; ours does not.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numba import njit, uint32

from labelwh.fitted import Fitted
from labelwh.recovery.stored import damaged, stored

# No finite float32 exceeds a leaf's threshold, so a row that reaches one stays there.
LEAF = np.finfo(np.float32).max
UNLIMITED = 2**31
_BLOCK = 4096
_ABREAST = 32


class Trees(NamedTuple):
    """A row moves to node `left + (x[feature] > threshold)`. A leaf is its own `left`."""

    roots: np.ndarray  # (trees,) uint32
    left: np.ndarray  # (nodes,) uint32
    feature: np.ndarray  # (nodes,) uint32
    threshold: np.ndarray  # (nodes,) float32
    value: np.ndarray  # (nodes,) float32

    @classmethod
    def joined(cls, trees: Sequence[tuple[np.ndarray, ...]]) -> Self:
        """From each tree's left, feature, threshold and value, with its nodes numbered from 0."""
        sizes = [len(tree[0]) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]]).astype(np.uint32)
        left, feature, threshold, value = map(np.concatenate, zip(*trees, strict=True))
        left += np.repeat(roots, sizes)
        return cls(roots, left, feature, threshold, value)

    @classmethod
    def pooled(cls, ensembles: Sequence["Trees"], weight: float) -> Self:
        """Several ensembles as one, whose total is `weight` times the sum of theirs."""
        whole = cls.joined([each[1:] for each in ensembles])
        roots = [start + each.roots for start, each in zip(whole.roots, ensembles, strict=True)]
        return whole._replace(roots=np.concatenate(roots), value=whole.value * np.float32(weight))

    @classmethod
    def read(cls, fitted: Fitted, features: int) -> Self:
        """Check all that the walk relies on, since compiled code checks no index."""
        left = stored(fitted, "left", np.uint32, None)
        trees = cls(
            stored(fitted, "roots", np.uint32, None),
            left,
            stored(fitted, "feature", np.uint32, len(left)),
            stored(fitted, "threshold", np.float32, len(left)),
            stored(fitted, "value", np.float32, len(left)),
        )
        if not _sound(trees.roots, left, trees.feature, trees.threshold, features):
            raise damaged("a tree points outside itself or the features")
        return trees

    def total(self, x: np.ndarray, depth: int = UNLIMITED) -> np.ndarray:
        """(n,) the sum over trees of the value that each row reaches within `depth` splits."""
        # An infinity would step past a leaf.
        rows = np.ascontiguousarray(np.minimum(x, LEAF), dtype=np.float32)
        return _walk(*self, rows, depth)


@njit(cache=True)
def _sound(
    roots: np.ndarray, left: np.ndarray, feature: np.ndarray, threshold: np.ndarray, features: int
) -> bool:
    """Whether every step goes forward within its own tree, so that a walk must end there."""
    sound = True
    for tree in range(len(roots)):
        start = np.int64(roots[tree])
        end = np.int64(roots[tree + 1]) if tree + 1 < len(roots) else len(left)
        if not start < end <= len(left):
            return False
        for node in range(start, end):
            leaf = (left[node] == node) & (threshold[node] == LEAF)
            split = (node < left[node]) & (left[node] < end - 1)
            sound &= (leaf | split) & (feature[node] < features)
    return sound


@njit(cache=True)
def _walk(
    roots: np.ndarray,
    left: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    value: np.ndarray,
    x: np.ndarray,
    depth: int,
) -> np.ndarray:
    total = np.zeros(len(x))
    nodes = np.empty(_ABREAST, np.uint32)
    for block in range(0, len(x), _BLOCK):
        for root in roots:
            # Rows descend side by side and without branches, which hides each step's latency.
            for start in range(block, min(block + _BLOCK, len(x)), _ABREAST):
                count = min(_ABREAST, len(x) - start)
                nodes[:] = root
                for _ in range(depth):
                    moved = uint32(0)
                    for lane in range(count):
                        node = nodes[lane]
                        right = x[uint32(start + lane), feature[node]] > threshold[node]
                        nodes[lane] = child = uint32(left[node] + right)
                        moved |= child ^ node
                    if not moved:
                        break
                for lane in range(count):
                    total[uint32(start + lane)] += value[nodes[lane]]
    return total
