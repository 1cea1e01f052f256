"""Which events a variant models. The others count as censored."""

from collections.abc import Sequence

from labelwh.fitted import Variant
from labelwh.study.dynamic import DynamicSettings


def modeling(
    name: str, events: Sequence[str], dynamic: DynamicSettings, *, reads_series: bool
) -> Variant:
    parameters = {
        "events": list(events),
        "codes": [dynamic.events.index(event) + 1 for event in events],
        "horizons": sorted(dynamic.horizons),
    }
    return Variant(name, parameters, reads_series=reads_series)


def all_and_ablations(dynamic: DynamicSettings, has_series: bool, ablations: bool) -> list[Variant]:
    """Every event; then, as in the paper, without withdrawal, and without death too."""
    sets = {"all": dynamic.events}
    roles = dynamic.roles
    if ablations and len(roles) == 3:
        sets["two_events"] = (roles["favorable"], roles["unfavorable"])
        sets["one_event"] = (roles["favorable"],)
    return [
        modeling(name, events, dynamic, reads_series=has_series) for name, events in sets.items()
    ]
