"""Dynamic-DeepHit."""

from labelwh.dynamic.event_sets import all_and_ablations
from labelwh.fitted import Variant
from labelwh.study.dynamic import DeepHitSettings, DynamicSettings

REVISION = 1


def variants(
    settings: DeepHitSettings, dynamic: DynamicSettings, has_series: bool
) -> list[Variant]:
    return all_and_ablations(dynamic, has_series, settings.ablations)
