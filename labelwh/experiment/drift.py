"""How study.toml has moved since its settings were stored, and which step catches up."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from labelwh.errors import Refusal
from labelwh.store import snapshots
from labelwh.store.snapshots import Snapshot
from labelwh.study import Study, load_study


@dataclass(frozen=True)
class Drift:
    keys: list[str]
    # "cohort", "ratings" or "series.NAME": stored inputs that would now be read differently.
    stale: list[str]

    @classmethod
    def between(cls, snapshot: Snapshot, study: Study) -> "Drift":
        old, new = (each.model_dump(by_alias=True) for each in (snapshot.study, study))
        for name in snapshot.series:
            old["series"][name] = snapshot.study.series_settings(name).model_dump()
            new["series"][name] = study.series_settings(name).model_dump()
        keys = list(_differences(old, new))
        timing = ("time.unit", "dynamic.events") if snapshot.contents.events else ()
        inputs = {"cohort": ("landmark", timing)}
        if snapshot.ratings:
            inputs["ratings"] = ("mapping", ())
        for name in snapshot.series:
            inputs[f"series.{name}"] = ("summaries", ("time.unit", "time.step"))
        stale = [
            name
            for name, (applied_later, also) in inputs.items()
            if any(
                key in also or (key.startswith(f"{name}.") and key != f"{name}.{applied_later}")
                for key in keys
            )
        ]
        return cls(keys, stale)

    def notice(self) -> str:
        step = f"labelwh ingest {options_for(self.stale)}" if self.stale else "labelwh fit"
        return (
            f"study.toml differs from the stored settings in {', '.join(self.keys)}. "
            f"Run `{step}` to apply that."
        )


def notice_for(connection: DuckDBPyConnection, study_file: Path) -> str:
    """What a reader of the stored results should know about the study file; often nothing."""
    snapshot = snapshots.current(connection)
    if snapshot is None or not study_file.exists():
        return ""
    try:
        drift = Drift.between(snapshot, load_study(study_file))
    except Refusal:
        return "study.toml cannot be read, so the stored settings stand. `labelwh fit` says why."
    return drift.notice() if drift.keys else ""


def options_for(inputs: list[str]) -> str:
    return " ".join(
        f"--series {name.removeprefix('series.')}=PATH" if "." in name else f"--{name} FILE"
        for name in inputs
    ).replace("--series eeg=", "--eeg ")


def _differences(old: Any, new: Any, path: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from _differences(old.get(key), new.get(key), f"{path}.{key}".lstrip("."))
        # Exclusions apply in order.
        if path == "cohort.exclude" and old == new and list(old) != list(new):
            yield path
    elif old != new:
        yield path
