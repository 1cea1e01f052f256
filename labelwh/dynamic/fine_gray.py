"""Fine-Gray landmark models: one regression for each landmark and event.

Each is fitted to those still at risk, on admission data and the latest observed summaries.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from labelwh.dynamic.event_sets import all_and_ablations, modeling
from labelwh.dynamic.histories import FollowUp, Histories, informative
from labelwh.dynamic.totals import capped
from labelwh.errors import Refusal
from labelwh.fitted import Fitted, Variant
from labelwh.scaling import center_and_scale, deviations
from labelwh.study.dynamic import DynamicSettings, FineGraySettings

REVISION = 1

# The baseline is also kept at this many points past the last finite time, so that the cap on the
# total stops the curves near the right moment.
_TAIL_POINTS = 16
# exp() of this is far from overflow, and yet makes any incidence 0 or 1.
_MAX_SCORE = 300
# A rare level without cases drifts to a score near -30; only wholesale separation goes this far.
_SEPARATED_SCORE = 100


def variants(
    settings: FineGraySettings, dynamic: DynamicSettings, has_series: bool
) -> list[Variant]:
    found = all_and_ablations(dynamic, has_series, settings.ablations)
    if has_series:
        found.append(modeling("admission", dynamic.events, dynamic, reads_series=False))
    return found


def fit(
    follow_up: FollowUp, settings: FineGraySettings, variant: Variant, times: np.ndarray
) -> Fitted:
    from labelwh.dynamic.subdistribution import RiskSets, best_regression

    histories = follow_up.histories
    if not variant.reads_series:
        histories = histories.without_series()
    events = variant.parameters["events"]
    cause = follow_up.causes(variant.parameters["codes"])
    at_risk = follow_up.at_risk()
    terms = histories.terms

    landmarks = histories.landmarks.tolist()
    centers = np.zeros((len(landmarks), len(terms)))
    coefficients = np.zeros((len(landmarks), len(events), len(terms)))
    baselines = np.zeros((len(landmarks), len(events), len(times) + _TAIL_POINTS))
    details: dict[str, Any] = {"coefficients": [], "penalties": []}
    for index, columns in enumerate(histories.columns()):
        rows = at_risk[:, index]
        remaining = follow_up.time[rows] - landmarks[index]
        centers[index], scale = center_and_scale(columns[rows])
        x = deviations(columns[rows], centers[index]) * scale
        used = informative(x, len(histories.names))
        if 0 in settings.penalty:
            used = used[_independent(x[:, used])]
        x = np.ascontiguousarray(x[:, used])
        knots = _knots(times, remaining[cause[rows] > 0])
        for position, event in enumerate(events):
            risk_sets = RiskSets(remaining, cause[rows], position + 1)
            regression = best_regression(x, risk_sets, settings.penalty)
            score = x @ regression.coefficients
            if not regression.converged and np.abs(score).max() > _SEPARATED_SCORE:
                raise Refusal(
                    f"fine_gray.penalty: at landmark {landmarks[index]:g} the columns separate "
                    f"the patients with {event!r} from the rest, so the coefficients are infinite. "
                    "Raise the penalty, or remove the key to have one chosen."
                )
            coefficients[index, position, used] = regression.coefficients * scale[used]
            baselines[index, position] = risk_sets.baseline(score, knots)

            model = {"landmark": landmarks[index], "event": event}
            details["penalties"].append(
                model
                | {"penalty": regression.penalty, "converged": regression.converged}
                | {"at_risk": len(x), "cases": int(risk_sets.is_case.sum())}
            )
            # An event that never occurred has incidence 0, and no coefficients to speak of.
            details["coefficients"] += [
                model
                | {"term": terms[term], "coefficient": coefficients[index, position, term].item()}
                for term in used
                if risk_sets.is_case.any()
            ]
    arrays = {"centers": centers, "coefficients": coefficients, "baselines": baselines}
    return Fitted(arrays, details | {"reads_series": variant.reads_series})


def predict(fitted: Fitted, histories: Histories, settings: FineGraySettings) -> np.ndarray:
    landmarks, events, knots = fitted.arrays["baselines"].shape
    asked = np.r_[: knots - _TAIL_POINTS - 1, knots - 1]
    incidences = np.empty((len(histories.admission), landmarks, events, len(asked)))
    for index, curves in enumerate(separate_incidences(fitted, histories)):
        incidences[:, index] = capped(curves)[..., asked]
    return incidences


def separate_incidences(fitted: Fitted, histories: Histories) -> Iterator[np.ndarray]:
    """For each landmark, (n, events, knots): each event's curve before the cap on the total."""
    if not fitted.details["reads_series"]:
        histories = histories.without_series()
    arrays = (fitted.arrays[name] for name in ("centers", "coefficients", "baselines"))
    for columns, center, coefficients, baseline in zip(histories.columns(), *arrays, strict=True):
        score = np.minimum(deviations(columns, center) @ coefficients.T, _MAX_SCORE)
        yield -np.expm1(-np.exp(score)[:, :, None] * baseline)


def _independent(x: np.ndarray) -> np.ndarray:
    """Which columns the earlier ones do not determine, as they do a category's last level."""
    left = x.T @ x / len(x)
    kept = np.zeros(len(left), dtype=bool)
    for index in range(len(left)):
        if left[index, index] > 1e-9:
            kept[index] = True
            left -= np.outer(left[index], left[index] / left[index, index])
    return kept


def _knots(times: np.ndarray, event_times: np.ndarray) -> np.ndarray:
    """`times`, with quantiles of the event times put between the last two."""
    start = times[:-1].max(initial=0)
    later = event_times[(event_times > start) & (event_times <= times[-1])]
    shares = np.arange(1, _TAIL_POINTS + 1) / (_TAIL_POINTS + 1)
    return np.r_[times[:-1], np.quantile(np.r_[start, later], shares), times[-1]]
