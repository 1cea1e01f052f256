"""The runs that a snapshot calls for, each named by everything that it reads."""

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from labelwh.errors import Refusal
from labelwh.experiment.families import FAMILIES, IMPORTED, Family
from labelwh.fitted import Variant
from labelwh.identity import digest
from labelwh.store.snapshots import Snapshot


@dataclass(frozen=True)
class Run:
    family: Family
    variant: Variant
    recipe: dict[str, Any]

    @property
    def model(self) -> str:
        return f"{self.family.name}/{self.variant.name}"

    @property
    def reads_series(self) -> bool:
        return "series" in self.recipe

    @cached_property
    def run_id(self) -> str:
        return digest(self.model, self.recipe)


def plan(snapshot: Snapshot) -> list[Run]:
    fitted = [
        Run(family, variant, _recipe(snapshot, family, variant))
        for family in FAMILIES
        for variant in _supported(snapshot, family)
    ]
    return fitted + [imported_run(snapshot, name) for name in snapshot.imports]


def imported_run(snapshot: Snapshot, name: str) -> Run:
    recipe = {
        "predictions": snapshot.imports[name],
        "cohort": snapshot.cohort,
        "folds": snapshot.folds,
        "landmark": snapshot.study.cohort.landmark,
    }
    return Run(IMPORTED, Variant(name), recipe)


def run_ids(runs: Sequence[Run]) -> dict[str, str]:
    return {run.model: run.run_id for run in runs}


def matching(runs: Sequence[Run], patterns: Sequence[str]) -> list[Run]:
    """The runs that any of the globs names. A glob that names none is a mistake."""
    for pattern in patterns:
        if not any(fnmatchcase(run.model, pattern) for run in runs):
            raise unknown_model(pattern, [run.model for run in runs])
    return [run for run in runs if any(fnmatchcase(run.model, pattern) for pattern in patterns)]


def unknown_model(name: str, models: Sequence[str]) -> Refusal:
    families = {f"{model.partition('/')[0]}/*" for model in models}
    nearest = difflib.get_close_matches(name, [*models, *families], n=1)
    hint = f' Did you mean "{nearest[0]}"?' if nearest else ""
    return Refusal(f'"{name}" names no model of this study.{hint} `labelwh status` lists them.')


def _supported(snapshot: Snapshot, family: Family) -> Iterator[Variant]:
    study, contents = snapshot.study, snapshot.contents
    if family.name == "tabpfn" and study.tabpfn is None and snapshot.tabpfn_weights is None:
        return
    settings = family.settings(study)
    if family.kind == "incidence" and contents.events:
        yield from family.module.variants(settings, study.dynamic, bool(snapshot.series))
    if family.kind == "recovery" and contents.outcomes:
        for variant in family.module.variants(settings):
            if (contents.uncertain or not variant.needs_uncertain) and (
                contents.rated or not variant.needs_ratings
            ):
                yield variant


def _recipe(snapshot: Snapshot, family: Family, variant: Variant) -> dict[str, Any]:
    study = snapshot.study
    settings = family.settings(study)
    recipe: dict[str, Any] = {
        "revision": family.module.REVISION,
        "seed": study.seed,
        "cohort": snapshot.cohort,
        "folds": snapshot.folds,
        "numeric": sorted(study.cohort.numeric),
        "categorical": sorted(study.cohort.categorical),
        "parameters": dict(variant.parameters),
        "settings": settings.model_dump(mode="json", exclude=set(settings.NOT_IN_RUN_ID)),
    }
    if family.kind == "recovery":
        recipe["landmark"] = study.cohort.landmark
        sees_series = study.cohort.landmark is not None
    else:
        recipe["events"] = study.dynamic.events
        recipe["landmarks"] = sorted(study.dynamic.landmarks)
        recipe["horizons"] = sorted(study.dynamic.horizons)
        sees_series = variant.reads_series
    if sees_series and snapshot.series:
        recipe["step"] = study.time.step
        recipe["series"] = {
            name: [series.version, sorted(study.series_settings(name).summaries)]
            for name, series in snapshot.series.items()
        }
    if variant.reads_ratings and snapshot.ratings:
        recipe["ratings"] = {
            "version": snapshot.ratings.version,
            "mapping": study.all_mappings[study.ratings.mapping],
            "scale": [float(end) for end in study.ratings.scale],
            "threshold": study.threshold,
        }
    if family.name == "tabpfn":
        recipe["weights"] = snapshot.tabpfn_weights
    return recipe
