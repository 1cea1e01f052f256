"""`purge`: rewrite the warehouse with only what is current. Deleted rows would leave bytes."""

import shutil
from dataclasses import dataclass

import polars as pl
from duckdb import DuckDBPyConnection

from labelwh.experiment.ledger import Ledger
from labelwh.experiment.plan import imported_run, plan, run_ids
from labelwh.experiment.spool import Spool
from labelwh.identity import version_of
from labelwh.store import data, snapshots
from labelwh.store.connection import creating, reading, writing
from labelwh.store.folder import Folder
from labelwh.store.snapshots import Snapshot

_RUN_TABLES = ("fits", "predictions", "calibrations", "incidences", "curves", "validations")

# Ids in an earlier version of the study's own cohort, or in rows read for one, and not in today's.
_FORMER_PATIENTS = """
    select patient_id from stored.patients
    where version in (select cohort_version from stored.snapshots where external_name is null)
    except select patient_id from patients
"""

# An external cohort could hold a former patient too, and then it must go.
_KEPT_VALIDATIONS = f"""
    select run_id, snapshot_id from external.runs
    where snapshot_id not in (
        select snapshot_id from external.patients where patient_id in ({_FORMER_PATIENTS})
    )
"""


@dataclass(frozen=True)
class PurgeSummary:
    """How many of each are removed."""

    patients: int
    runs: int
    trained: int
    pages: int


def purge(folder: Folder, *, dry_run: bool) -> PurgeSummary:
    pages = list(folder.path.glob(folder.PATIENT_PAGES))
    with reading(folder.database) as old:
        [(patients, runs, trained)] = old.execute(f"""
            select
                (select count(*) from ({_FORMER_PATIENTS})),
                (select count(*) from stored.runs) - (select count(*) from runs)
                    - (select count(*) from ({_KEPT_VALIDATIONS})),
                (select count(*) from stored.trained anti join visible_runs using (run_id))
        """).fetchall()
    if not dry_run:
        # A log left by a killed writer would be replayed into the new file.
        with writing(folder.database) as old:
            old.execute("update stored.format set migrations = migrations")
        with creating(folder.database) as new, reading(folder.database) as old:
            _copy_current(old, new)
        Spool(folder.spool).clear()
        shutil.rmtree(f"{folder.database}.tmp", ignore_errors=True)
        for page in pages:
            page.unlink()
    return PurgeSummary(patients, runs, trained, len(pages))


def _copy_current(old: DuckDBPyConnection, new: DuckDBPyConnection) -> None:
    if snapshot := snapshots.current(old):
        ledger = Ledger.read(old)
        imports = {
            n: v for n, v in snapshot.imports.items() if ledger.has(imported_run(snapshot, n))
        }
        snapshot = _copy_data(old, new, snapshot.model_copy(update={"imports": imports}))
        planned = run_ids(plan(snapshot))
        snapshot_id = snapshots.activate(new, snapshot, planned)
        data.show_covariates(new, snapshot.cohort)
        current = [
            run_id for (run_id,) in old.execute("select run_id from visible_runs").fetchall()
        ]
        _copy_runs(old, new, current, snapshot_id)
    kept = f"""
        select definition, list(run_id)
        from ({_KEPT_VALIDATIONS})
        join stored.snapshots using (snapshot_id)
        group by definition
    """
    for definition, validated in old.execute(kept).fetchall():
        external = _copy_data(old, new, Snapshot.model_validate_json(definition))
        _copy_runs(old, new, validated, snapshots.add(new, external, {}))


def _copy_data(old: DuckDBPyConnection, new: DuckDBPyConnection, snapshot: Snapshot) -> Snapshot:
    """Copy the rows of the snapshot's own patients, and return it as it then stands."""

    def copy(table: data.Versioned, version: str) -> None:
        data.put(new, table, version, data.get(old, table, version))

    patients, covariates = data.get_cohort(old, snapshot.cohort)
    data.put_cohort(new, snapshot.cohort, patients, covariates)
    copy("folds", snapshot.folds or "")
    ratings, series = snapshot.ratings, {}
    if ratings:
        copy("ratings", ratings.version)
        ratings = ratings.model_copy(update={"source": ratings.version})
    for name, stored in snapshot.series.items():
        copy("series", stored.version)
        cuts = data.get(old, "series_cuts", stored.cuts)
        cuts = cuts.filter(pl.col("patient_id").is_in(patients["patient_id"].implode()))
        series[name] = stored.model_copy(
            update={"source": stored.version, "cuts": version_of(cuts)}
        )
        data.put(new, "series_cuts", series[name].cuts, cuts)
    nobody = version_of(patients.select("patient_id").clear())
    return snapshot.model_copy(update={"excluded": nobody, "ratings": ratings, "series": series})


def _copy_runs(
    old: DuckDBPyConnection, new: DuckDBPyConnection, kept: list[str], snapshot_id: str
) -> None:
    for table in ("runs", "trained", *_RUN_TABLES):
        columns = "*" if table in _RUN_TABLES else f"* replace ('{snapshot_id}' as snapshot_id)"
        rows = old.sql(f"select {columns} from stored.{table} where run_id in ?", params=[kept])
        new.register("incoming", rows.to_arrow_reader())
        new.execute(f"insert into stored.{table} from incoming")
