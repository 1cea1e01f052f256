"""`status`: what is stored, and where each planned model stands."""

from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from labelwh.experiment.ledger import Ledger, Standing
from labelwh.experiment.plan import plan
from labelwh.store import snapshots


@dataclass(frozen=True)
class Status:
    title: str
    synthetic: bool
    # Name, version and number of patients.
    inputs: list[tuple[str, str, int]]
    models: list[Standing]
    trained: list[str]
    # Model and external cohort.
    validated: list[tuple[str, str]]


def status(connection: DuckDBPyConnection) -> Status:
    validated = connection.execute("""
        select model, external_name
        from external.runs
        join external.snapshots using (snapshot_id)
        order by all
    """).fetchall()
    snapshot = snapshots.current(connection) if validated else snapshots.require_current(connection)
    if snapshot is None:
        return Status("", False, [], [], [], validated)
    versions = [
        ("cohort", "patients", snapshot.cohort),
        ("ratings", "ratings", snapshot.ratings and snapshot.ratings.version),
        *((f"series {name}", "series", each.version) for name, each in snapshot.series.items()),
        ("folds", "folds", snapshot.folds),
    ]
    inputs = []
    for name, table, version in versions:
        if isinstance(version, str):
            count = f"select count(distinct patient_id) from stored.{table} where version = ?"
            inputs.append((name, version, connection.execute(count, [version]).fetchall()[0][0]))
    ledger = Ledger.read(connection)
    trained = "select model from stored.trained semi join visible_runs using (run_id) order by all"
    return Status(
        title=snapshot.study.title,
        synthetic=snapshot.study.synthetic,
        inputs=inputs,
        models=[ledger.standing(run) for run in plan(snapshot)],
        trained=[model for (model,) in connection.execute(trained).fetchall()],
        validated=validated,
    )
