"""Random forest regression under each label-handling strategy."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from labelwh.fitted import Fitted, Variant
from labelwh.recovery.cases import Cases
from labelwh.recovery.strategies import STRATEGIES, Targets, observed_only, targets_of
from labelwh.recovery.tuning import Candidate, grid, tune
from labelwh.study.recovery import ForestSettings

if TYPE_CHECKING:
    from labelwh.recovery.trees import Trees

REVISION = 1


def variants(settings: ForestSettings) -> list[Variant]:
    return [strategy.variant for strategy in STRATEGIES.values()]


def fit(cases: Cases, settings: ForestSettings, variants: Sequence[Variant]) -> Iterator[Fitted]:
    cases.require_inner_split()
    chosen, trials = _tune(cases, settings)
    for variant in variants:
        targets = targets_of(variant, cases)
        trees = grow_forest(cases.x, targets, cases.seed, **chosen)
        yield Fitted(trees._asdict(), chosen | targets.sizes(), trials)


def predict(fitted: Fitted, x: np.ndarray, settings: ForestSettings) -> np.ndarray:
    from labelwh.recovery.trees import Trees

    trees = Trees.read(fitted, x.shape[1])
    return np.clip(trees.total(x) / len(trees.roots), 0, 1)


def grow_forest(
    x: np.ndarray,
    targets: Targets,
    seed: int,
    n_estimators: int,
    max_depth: int,
    min_samples_leaf: int,
) -> "Trees":
    """As scikit-learn's regressor: all features compete, and weights are chances of being drawn."""
    from labelwh.recovery.cart import Table, grow
    from labelwh.recovery.trees import UNLIMITED, Trees

    table, size = Table.of(x[targets.rows]), len(targets.rows)
    shares = np.cumsum(targets.weights)
    shares /= shares[-1]
    rng = np.random.default_rng(seed)
    trees = []
    for _ in range(n_estimators):
        # Sorted uniform draws, counted between the rows' cumulative shares.
        counts = np.diff(np.sort(rng.random(size)).searchsorted(shares), prepend=0)
        lots = rng.random(size)
        trees.append(grow(table, targets.y, counts, max_depth or UNLIMITED, min_samples_leaf, lots))
    return Trees.joined(trees)


def _tune(cases: Cases, settings: ForestSettings) -> tuple[Candidate, tuple]:
    """The grid is nested: fewer trees are a prefix of more; a shallow tree is a deep one cut."""
    from labelwh.recovery.trees import UNLIMITED

    training = observed_only(cases).among(~cases.held_out)
    deepest = max(settings.max_depth, key=lambda depth: depth or UNLIMITED)

    @lru_cache(maxsize=1)
    def largest(leaf: int) -> "Trees":
        return grow_forest(cases.x, training, cases.seed, max(settings.n_estimators), deepest, leaf)

    def predict_nested(candidate: Candidate, x: np.ndarray) -> np.ndarray:
        trees, count = largest(candidate["min_samples_leaf"]), candidate["n_estimators"]
        prefix = trees._replace(roots=trees.roots[:count])
        return prefix.total(x, candidate["max_depth"] or UNLIMITED) / count

    candidates = grid(
        min_samples_leaf=settings.min_samples_leaf,
        n_estimators=settings.n_estimators,
        max_depth=settings.max_depth,
    )
    return tune(cases, candidates, predict_nested)
