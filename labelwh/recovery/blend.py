"""One probability from three learners, stacked inside the training fold.

Ridge logistic regression, shallow boosted trees and a small network are each fitted on four fifths
of the rows, five times over. Their logits on the fifth left out set their weights, and the blend
is the mean of the five rounds.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from labelwh.fitted import Fitted
from labelwh.recovery import boosting, stack
from labelwh.recovery.cases import Cases
from labelwh.recovery.logistic import fit_logistic, linear, solve_ridge
from labelwh.recovery.perceptron import Perceptron
from labelwh.recovery.stored import stored
from labelwh.recovery.strategies import Targets
from labelwh.scaling import center_and_scale
from labelwh.study.recovery import NeuralSettings, XGBoostSettings

_ROUNDS = 5
# With fewer rows on either side, nothing beats the regression, and its rivals cannot be weighed.
_LEAST_ROWS = 25
_RIDGE = 5.0
# Draws the weights toward a plain mean of the learners.
_WEIGHT_RIDGE = 30.0
_TREES = {"eta": 0.15, "max_depth": 3, "min_child_weight": 3, "subsample": 0.7}


class Blend(NamedTuple):
    arrays: dict[str, np.ndarray]
    # (targets,) each row's logit, by learners that did not train on it.
    held_out_logits: np.ndarray
    weights: dict[str, float]


def fit_blend(cases: Cases, targets: Targets) -> Blend:
    """Targets may be soft, and then the network, which learns from 0 and 1, stays out."""
    from labelwh.recovery.trees import Trees

    x, y = cases.x[targets.rows], targets.y
    is_binary = bool(np.isin(y, (0, 1)).all())
    if (min(y.sum(), (1 - y).sum()) if is_binary else len(y) / 2) < _LEAST_ROWS:
        slopes = fit_logistic(x, y, _RIDGE)
        return Blend({"linear": slopes}, linear(slopes, x), {"regression": 1.0})

    center, factor = center_and_scale(x)
    rows = stack.Rows(((x - center) * factor).astype(np.float32), y, np.full(len(y), np.nan))
    rounds = np.lexsort((cases.keys[targets.rows], y)).argsort() % _ROUNDS
    logits = np.empty((len(y), 2 + is_binary))
    regressions, boosters, networks = [], [], []
    for number in range(_ROUNDS):
        out = rounds == number
        regressions.append(fit_logistic(x[~out], y[~out], _RIDGE))
        logits[out, 0] = linear(regressions[-1], x[out])
        split = replace(cases, held_out=np.isin(np.arange(len(cases.y)), targets.rows[out]))
        booster = boosting.Split(split, targets, XGBoostSettings(patience=10))
        boosters.append((booster.intercept, boosting.trees_of(booster.boost(_TREES))))
        logits[out, 1] = booster.intercept + boosters[-1][1].total(x[out])
        if is_binary:
            networks.append(_network(rows.take(~out), rows.take(out), cases.seed + number))
            logits[out, 2] = networks[-1].logits(rows.z[out])

    intercept, *departures = solve_ridge(logits, y, _WEIGHT_RIDGE, offset=logits.mean(axis=1))
    weights = np.array(departures) + 1 / logits.shape[1]
    slopes = weights[0] * np.mean(regressions, axis=0)
    slopes[0] += intercept + weights[1] * np.mean([start for start, _ in boosters])
    trees = Trees.pooled([each for _, each in boosters], weights[1] / _ROUNDS)
    arrays = {"linear": slopes, **trees._asdict()}
    if networks:
        arrays |= {"center": center, "factor": factor, "network_weight": weights[2:] / _ROUNDS}
        for number, network in enumerate(networks):
            arrays |= prefixed(f"network{number}", network._asdict())
    names = ("regression", "trees", "network")
    return Blend(
        arrays, intercept + logits @ weights, dict(zip(names, weights.tolist(), strict=False))
    )


def blend_logits(blend: Fitted, x: np.ndarray) -> np.ndarray:
    from labelwh.recovery.trees import Trees

    features = x.shape[1]
    logits = linear(stored(blend, "linear", np.float64, 1 + features), x)
    if "roots" in blend.arrays:
        logits += Trees.read(blend, features).total(x)
    if "network_weight" in blend.arrays:
        center, factor = (
            stored(blend, name, np.float64, features) for name in ("center", "factor")
        )
        z = ((x - center) * factor).astype(np.float32)
        for number in range(_ROUNDS):
            network = Perceptron.read(part(blend, f"network{number}"), features)
            logits += stored(blend, "network_weight", np.float64, 1) * network.logits(z)
    return logits


def prefixed(name: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {f"{name}.{key}": array for key, array in arrays.items()}


def part(fitted: Fitted, name: str) -> Fitted:
    """The arrays that `prefixed` put under a name."""
    start = f"{name}."
    return Fitted(
        {k.removeprefix(start): v for k, v in fitted.arrays.items() if k.startswith(start)}
    )


def _network(training: stack.Rows, validation: stack.Rows, seed: int) -> Perceptron:
    settings = NeuralSettings(
        hidden=(64, 64), dropout=0.3, learning_rate=1e-3, patience=5, device="cpu"
    )
    [trained] = stack.train(training, validation, [stack.Loss(1, 0)], settings, seed)
    return trained.network
