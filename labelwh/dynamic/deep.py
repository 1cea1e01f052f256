"""Dynamic-DeepHit and DDRSA, which differ only in the heads that their settings call for."""

import numpy as np

from labelwh.dynamic.event_sets import all_and_ablations
from labelwh.dynamic.histories import FollowUp, Histories
from labelwh.fitted import Fitted, Variant
from labelwh.study.dynamic import DynamicSettings, NetworkSettings

REVISION = 1


def variants(
    settings: NetworkSettings, dynamic: DynamicSettings, has_series: bool
) -> list[Variant]:
    return all_and_ablations(dynamic, has_series, settings.ablations)


def fit(
    follow_up: FollowUp, settings: NetworkSettings, variant: Variant, times: np.ndarray
) -> Fitted:
    from labelwh.dynamic import neural

    return neural.fit(follow_up, settings, variant, times)


def predict(fitted: Fitted, histories: Histories, settings: NetworkSettings) -> np.ndarray:
    from labelwh.dynamic import neural

    return neural.predict(fitted, histories, settings)
