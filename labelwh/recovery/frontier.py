"""The frontier model: the prediction with the least certain-case Brier + mu * uncertain-case MAE.

It estimates `eta`, the chance of recovery among certain patients like x; `pi`, the chance that such
a patient is certain rather than rated; and the quantiles of their expert reference. One set of
fits serves every mu.
"""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from labelwh.fitted import Fitted, Variant
from labelwh.recovery.blend import blend_logits, fit_blend, part, prefixed
from labelwh.recovery.cases import Cases
from labelwh.recovery.logistic import sigmoid
from labelwh.recovery.naming import numeral
from labelwh.recovery.stored import stored
from labelwh.recovery.strategies import Targets, observed_only
from labelwh.study.recovery import FrontierSettings

REVISION = 1

_LEVELS = (np.arange(20) + 0.5) / 20
_MOST_BANDS = 10
_PATIENTS_IN_A_BAND = 100


def variants(settings: FrontierSettings) -> list[Variant]:
    return [
        Variant(
            f"mu{numeral(mu)}",
            {"mu": mu},
            needs_uncertain=mu > 0,
            needs_ratings=mu > 0,
            reads_ratings=mu > 0,
        )
        for mu in settings.mu
    ]


def fit(cases: Cases, settings: FrontierSettings, variants: Sequence[Variant]) -> Iterator[Fitted]:
    cases.require_both_outcomes()
    eta = fit_blend(cases, observed_only(cases))
    alignment = cache(lambda: _alignment(cases))
    for variant in variants:
        arrays, weights = prefixed("eta", eta.arrays), {"eta": eta.weights}
        if mu := variant.parameters["mu"]:
            cases.require_ratings()
            rate = np.array([mu * cases.certain.sum() / cases.rated.sum()])
            arrays |= {**alignment().arrays, "rate": rate}
            weights |= alignment().details
        yield Fitted(arrays, {"learner_weights": weights})


def predict(fitted: Fitted, x: np.ndarray, settings: FrontierSettings) -> np.ndarray:
    eta = sigmoid(blend_logits(part(fitted, "eta"), x))
    if "rate" not in fitted.arrays:
        return eta
    pi, score = (blend_logits(part(fitted, name), x) for name in ("pi", "reference"))
    scores = stored(fitted, "band_scores", np.float64, None)
    bands = stored(fitted, "band_quantiles", np.float64, len(scores), None)
    quantiles = np.column_stack([np.interp(score, scores, level) for level in bands.T])
    return best_answer(
        eta, stored(fitted, "rate", np.float64, 1) * np.exp(-pi.clip(-30, 30)), quantiles
    )


def best_answer(eta: np.ndarray, pull: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """(n,) the q that minimizes (q - eta)^2 + pull * mean |q - r|, over (n, m) rising values r.

    Between two values the slope of the second term is constant, which gives one stop for each gap.
    The minimum is at the stop that lies in its own gap, or else at the value that the stops jump.
    """
    stops = eta[:, None] + pull[:, None] / 2 * np.linspace(1, -1, quantiles.shape[1] + 1)
    ceilings = np.pad(quantiles, [(0, 0), (0, 1)], constant_values=1)
    return np.minimum(stops, ceilings).max(axis=1).clip(0, 1)


def _alignment(cases: Cases) -> Fitted:
    """`pi`, and the reference's quantiles in bands of patients with a like expected reference."""
    pi = fit_blend(cases, Targets.of(cases.certain | cases.rated, cases.certain))
    references = Targets.of(cases.rated, cases.reference)
    expected = fit_blend(cases, references)
    order = np.lexsort((cases.keys[references.rows], expected.held_out_logits))
    bands = np.array_split(order, np.clip(len(order) // _PATIENTS_IN_A_BAND, 1, _MOST_BANDS))
    arrays = prefixed("pi", pi.arrays) | prefixed("reference", expected.arrays)
    arrays["band_scores"] = np.array([expected.held_out_logits[band].mean() for band in bands])
    arrays["band_quantiles"] = np.array(
        [np.quantile(references.y[band], _LEVELS) for band in bands]
    )
    return Fitted(arrays, {"pi": pi.weights, "reference": expected.weights})
