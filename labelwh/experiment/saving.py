"""Writing runs, and the snapshot that calls for them, inside the caller's transaction."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl
from duckdb import DuckDBPyConnection

from labelwh.experiment.folds import assign_folds
from labelwh.experiment.plan import Run, plan, run_ids
from labelwh.experiment.recalibration import store_calibrations
from labelwh.identity import version_of
from labelwh.store import data, snapshots
from labelwh.store.snapshots import Snapshot


@dataclass(frozen=True)
class Part:
    """A run's rows in one fold, by table, and the record of how they were fitted."""

    repeat: int
    fold: int
    tables: Mapping[str, pl.DataFrame]
    record: Mapping[str, Any] = field(default_factory=dict)


def with_folds(snapshot: Snapshot, patients: pl.DataFrame) -> tuple[Snapshot, pl.DataFrame]:
    folds = assign_folds(patients, snapshot.study)
    return snapshot.model_copy(update={"folds": version_of(folds)}), folds


def save_snapshot(connection: DuckDBPyConnection, snapshot: Snapshot, folds: pl.DataFrame) -> str:
    assert snapshot.folds is not None
    data.put(connection, "folds", snapshot.folds, folds)
    return snapshots.activate(connection, snapshot, run_ids(plan(snapshot)))


def save_runs(
    connection: DuckDBPyConnection, snapshot_id: str, runs: Iterable[tuple[Run, list[Part]]]
) -> None:
    headers, fits = [], []
    for run, parts in runs:
        tables = defaultdict(list)
        for part in parts:
            place = {"run_id": run.run_id, "repeat": part.repeat, "fold": part.fold}
            for table, rows in part.tables.items():
                tables[table].append(rows.with_columns(**{k: pl.lit(v) for k, v in place.items()}))
            if part.record:
                recorded = {key: json.dumps(part.record[key]) for key in ("details", "trials")}
                fits.append(place | recorded | {"seconds": part.record["seconds"]})
        for table, frames in tables.items():
            data.append(connection, table, pl.concat(frames))
        headers.append(
            {
                "run_id": run.run_id,
                "snapshot_id": snapshot_id,
                "model": run.model,
                "family": run.family.name,
                "kind": run.family.kind,
                "parameters": json.dumps(run.variant.parameters),
                "settings": json.dumps(run.recipe),
                "libraries": json.dumps(parts[0].record.get("libraries", {})),
                "finished_at": snapshots.now(),
            }
        )
    for table, records in (("runs", headers), ("fits", fits)):
        if records:
            data.append(connection, table, pl.DataFrame(records))
    if recovery := [str(header["run_id"]) for header in headers if header["kind"] == "recovery"]:
        store_calibrations(connection, recovery)
