"""DDRSA with competing risks: a recurrent decoder for each event reads the encoded history."""

import numpy as np

from labelwh.dynamic.event_sets import all_and_ablations
from labelwh.dynamic.histories import FollowUp, Histories
from labelwh.fitted import Fitted, Variant
from labelwh.study.dynamic import DdrsaSettings, DynamicSettings

REVISION = 1


def variants(settings: DdrsaSettings, dynamic: DynamicSettings, has_series: bool) -> list[Variant]:
    return all_and_ablations(dynamic, has_series, settings.ablations)


def fit(
    follow_up: FollowUp, settings: DdrsaSettings, variant: Variant, times: np.ndarray
) -> Fitted:
    from labelwh.dynamic import neural

    return neural.fit(follow_up, settings, variant, times)


def predict(fitted: Fitted, histories: Histories, settings: DdrsaSettings) -> np.ndarray:
    from labelwh.dynamic import neural

    return neural.predict(fitted, histories, settings)
