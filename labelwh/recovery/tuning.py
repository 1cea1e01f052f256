"""Choosing a tabular family's hyperparameters on the inner split's certain patients (D.2)."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from labelwh.recovery.cases import Cases

BRIER_TOLERANCE = 0.001

Candidate = dict[str, Any]


def grid(**axes: Sequence[float]) -> list[Candidate]:
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def tune(
    cases: Cases,
    candidates: list[Candidate],
    predict: Callable[[Candidate, np.ndarray], np.ndarray],
) -> tuple[Candidate, tuple[Mapping[str, Any], ...]]:
    """The best candidate, and every trial. `predict` trains on the inner training rows alone.

    Brier scores within the tolerance of the best tie; then AUROC, Brier and grid order decide.
    """
    cases.require_inner_split()
    scored = cases.certain & cases.held_out
    x, y = cases.x[scored], cases.y[scored]
    scores = [_scores(predict(candidate, x), y) for candidate in candidates]
    limit = min(score["brier"] for score in scores) + BRIER_TOLERANCE
    best = min(
        (index for index, score in enumerate(scores) if score["brier"] <= limit),
        key=lambda index: (-(scores[index]["auroc"] or 0), scores[index]["brier"]),
    )
    return candidates[best], tuple(
        {"settings": candidate, "scores": scores[index], "chosen": index == best}
        for index, candidate in enumerate(candidates)
    )


def _scores(p: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    positive, negative = p[y == 1], np.sort(p[y == 0])
    pairs = len(positive) * len(negative)
    # Counting from both sides gives a tie half a win.
    wins = (negative.searchsorted(positive) + negative.searchsorted(positive, "right")).sum() / 2
    return {"brier": float(np.mean((p - y) ** 2)), "auroc": float(wins / pairs) if pairs else None}
