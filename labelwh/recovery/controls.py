"""The simple models that any method has to beat: constants and a shifted logistic regression."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from labelwh.fitted import Fitted, Variant
from labelwh.recovery.cases import Cases
from labelwh.recovery.logistic import fit_logistic, linear, sigmoid
from labelwh.recovery.naming import numeral
from labelwh.recovery.stored import stored
from labelwh.study.recovery import ControlSettings

REVISION = 1


def variants(settings: ControlSettings) -> list[Variant]:
    return [
        Variant("constant_brier"),
        Variant("constant_mae", needs_uncertain=True, needs_ratings=True, reads_ratings=True),
        Variant("logistic", {"shift": 0.0}),
        *(Variant(f"logistic_shift{numeral(by)}", {"shift": by}) for by in settings.shift),
    ]


def fit(cases: Cases, settings: ControlSettings, variants: Sequence[Variant]) -> Iterator[Fitted]:
    cases.require_both_outcomes()
    regression = cache(lambda: fit_logistic(cases.x[cases.certain], cases.y[cases.certain]))
    for variant in variants:
        if variant.name == "constant_brier":
            yield _constant(np.mean(cases.y[cases.certain], dtype=np.float64))
        elif variant.name == "constant_mae":
            cases.require_ratings()
            yield _constant(np.median(cases.reference[cases.rated]))
        else:
            coefficients = regression().copy()
            coefficients[0] -= variant.parameters["shift"]
            yield Fitted({"coefficients": coefficients})


def predict(fitted: Fitted, x: np.ndarray, settings: ControlSettings) -> np.ndarray:
    if "constant" in fitted.arrays:
        return np.full(len(x), np.clip(stored(fitted, "constant", np.float64, 1)[0], 0, 1))
    return sigmoid(linear(stored(fitted, "coefficients", np.float64, 1 + x.shape[1]), x))


def _constant(probability: float) -> Fitted:
    return Fitted({"constant": np.array([probability])}, {"constant": float(probability)})
