"""`ingest`: read what was given, carry over what was not, and store it all or nothing."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import polars as pl
from duckdb import DuckDBPyConnection

from labelwh.errors import Refusal
from labelwh.experiment.drift import Drift, options_for
from labelwh.experiment.ledger import Ledger
from labelwh.experiment.plan import plan
from labelwh.experiment.saving import save_snapshot, with_folds
from labelwh.ingest.batch import Batch
from labelwh.store import data, snapshots
from labelwh.store.connection import reading, writing
from labelwh.store.folder import Folder
from labelwh.store.snapshots import Snapshot
from labelwh.study import Study
from labelwh.tables.table import Table


@dataclass(frozen=True)
class IngestSummary:
    # A sentence for each input, then what the readers have to say.
    inputs: list[str]
    notes: list[str]
    changed: bool
    # Model names: current until now, and current again.
    outdated: list[str] = field(default_factory=list)
    restored: list[str] = field(default_factory=list)


def ingest(
    folder: Folder,
    study: Study,
    *,
    cohort: Table | None,
    ratings: Table | None,
    series: Mapping[str, Table],
    drop: Collection[str],
    dry_run: bool,
) -> IngestSummary:
    given = {"cohort": cohort, "ratings": ratings} | {f"series.{n}": s for n, s in series.items()}
    previous, ledger, carried = None, Ledger({}, {}), None
    if folder.database.exists():
        with reading(folder.database) as connection:
            previous, ledger = snapshots.current(connection), Ledger.read(connection)
            if previous:
                wanted = _to_carry(previous, study, given, drop)
                carried = Batch.stored(connection, previous, wanted)
    batch = Batch.read(study, cohort, ratings, series, carried)
    snapshot = batch.snapshot()
    if previous:
        kept = {"imports": previous.imports, "tabpfn_weights": previous.tabpfn_weights}
        snapshot = snapshot.model_copy(update=kept)
    snapshot, folds = with_folds(snapshot, batch.patients)
    changed = previous is None or snapshot.model_dump_json() != previous.model_dump_json()
    if changed and not dry_run:
        with writing(folder.database) as connection:
            _store(connection, batch, snapshot, folds)
    before, after = _current_models(previous, ledger), _current_models(snapshot, ledger)
    return IngestSummary(
        inputs=batch.describe(),
        notes=batch.notes,
        changed=changed,
        outdated=[model for model in before if model not in after],
        restored=[model for model, run_id in after.items() if before.get(model) != run_id],
    )


def _to_carry(
    previous: Snapshot, study: Study, given: Mapping[str, Table | None], drop: Collection[str]
) -> list[str]:
    """The stored inputs that were neither given anew nor dropped."""
    droppable = {name: f"series.{name}" for name in previous.series}
    if previous.ratings:
        droppable["ratings"] = "ratings"
    for name in drop:
        if name not in droppable:
            stored = ", ".join(droppable) or "neither ratings nor a series"
            raise Refusal(f'There is no "{name}" to drop. The warehouse has {stored}.')
    kept = ["cohort", *(key for name, key in droppable.items() if name not in drop)]
    wanted = [name for name in kept if given.get(name) is None]
    drift = Drift.between(previous, study)
    if stale := [name for name in drift.stale if name in wanted]:
        raise Refusal(
            f"study.toml has changed ({', '.join(drift.keys)}), and only what the old settings "
            f"named was stored. Add {options_for(stale)} to read that again; nothing was stored."
        )
    return wanted


def _store(
    connection: DuckDBPyConnection, batch: Batch, snapshot: Snapshot, folds: pl.DataFrame
) -> None:
    batch.put(connection)
    save_snapshot(connection, snapshot, folds)
    data.show_covariates(connection, snapshot.cohort)


def _current_models(snapshot: Snapshot | None, ledger: Ledger) -> dict[str, str]:
    runs = plan(snapshot) if snapshot else []
    return {run.model: run.run_id for run in runs if ledger.has(run)}
