"""The control that every incidence model must beat: one Aalen-Johansen curve for everyone."""

import numpy as np

from labelwh.dynamic.event_sets import modeling
from labelwh.dynamic.histories import FollowUp, Histories
from labelwh.dynamic.totals import capped
from labelwh.fitted import Fitted, Variant
from labelwh.study.dynamic import DynamicSettings
from labelwh.study.recovery import ControlSettings

REVISION = 1


def variants(
    settings: ControlSettings, dynamic: DynamicSettings, has_series: bool
) -> list[Variant]:
    return [modeling("aalen_johansen", dynamic.events, dynamic, reads_series=False)]


def fit(
    follow_up: FollowUp, settings: ControlSettings, variant: Variant, times: np.ndarray
) -> Fitted:
    codes = variant.parameters["codes"]
    cause = follow_up.causes(codes)
    at_risk = follow_up.at_risk()
    curves = [
        aalen_johansen(follow_up.time[rows] - landmark, cause[rows], len(codes), times)
        for landmark, rows in zip(follow_up.histories.landmarks, at_risk.T, strict=True)
    ]
    return Fitted({"incidence": capped(np.stack(curves))}, {"at_risk": at_risk.sum(0).tolist()})


def predict(fitted: Fitted, histories: Histories, settings: ControlSettings) -> np.ndarray:
    return np.repeat(fitted.arrays["incidence"][None], len(histories.admission), axis=0)


def aalen_johansen(
    time: np.ndarray, cause: np.ndarray, causes: int, times: np.ndarray
) -> np.ndarray:
    """(causes, times) cumulative incidence. Cause 0 is censored."""
    distinct, position = np.unique(time, return_inverse=True)
    ended = np.zeros((causes + 1, len(distinct)))
    np.add.at(ended, (cause, position), 1)
    hazard = ended[1:] / np.cumsum(ended.sum(0)[::-1])[::-1]
    event_free_before = np.cumprod(np.r_[1, 1 - hazard.sum(0)[:-1]])
    incidence = np.pad(np.cumsum(hazard * event_free_before, axis=1), ((0, 0), (1, 0)))
    return incidence[:, np.searchsorted(distinct, times, side="right")]
