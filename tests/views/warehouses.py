"""A warehouse built straight from arrays, to test the views without fitting anything."""

import duckdb
import polars as pl

from labelwh.experiment.recalibration import store_calibrations
from labelwh.identity import version_of
from labelwh.store import data, schema, snapshots
from labelwh.study import parse_study

_PATIENTS = dict.fromkeys(data.PATIENT_COLUMNS, pl.String) | {"event_time": pl.Float64}
_RATINGS = {
    "patient_id": pl.String,
    "rater_id": pl.String,
    "category": pl.Int32,
    "probability": pl.Float64,
}
_connection = None


def _complete(columns, kinds):
    frame = pl.DataFrame(columns)
    absent = {name: pl.lit(None) for name in kinds if name not in frame}
    return frame.with_columns(**absent).cast(kinds)


def _emptied():
    # Installing the views is the slow part, so one in-memory file serves every test.
    global _connection
    if _connection is None:
        _connection = duckdb.connect()
        schema.create(_connection)
    tables = "select table_name from duckdb_tables() where schema_name = 'stored'"
    for (table,) in _connection.execute(tables).fetchall():
        if table != "format":
            _connection.execute(f"delete from stored.{table}")
    return _connection


def build(
    patients, *, study=None, covariates=None, ratings=None, predictions=None, incidences=None
):
    """A connection to a warehouse that holds just this, until the next call.

    `patients`, `covariates` and `ratings` are frames or dicts of columns. `predictions` and
    `incidences` are too, with a `model` column; `repeat` and `fold` default to 1.
    """
    connection = _emptied()
    patients = _complete(patients, _PATIENTS)
    covariates = patients.select("patient_id").hstack(pl.DataFrame(covariates or {}))
    cohort = data.cohort_version(patients, covariates)
    data.put_cohort(connection, cohort, patients, covariates)
    stored_ratings = None
    if ratings is not None:
        ratings = _complete(ratings, _RATINGS)
        version = version_of(ratings)
        data.put(connection, "ratings", version, ratings)
        stored_ratings = snapshots.StoredRatings(source=version, version=version)
    snapshot = snapshots.Snapshot(
        study=parse_study(study or {}, "test"),
        cohort=cohort,
        ratings=stored_ratings,
        contents=snapshots.Contents(outcomes=True, uncertain=True, rated=True, events=True),
    )
    kinds = {}
    for kind, table, rows in [
        ("recovery", "predictions", predictions),
        ("incidence", "incidences", incidences),
    ]:
        if rows is not None:
            rows = pl.DataFrame(rows)
            rows = rows.with_columns(**{c: pl.lit(1) for c in ("repeat", "fold") if c not in rows})
            kinds |= dict.fromkeys(rows["model"].unique(maintain_order=True), kind)
            data.append(connection, table, rows.rename({"model": "run_id"}))
    snapshot_id = snapshots.activate(connection, snapshot, {model: model for model in kinds})
    for model, kind in kinds.items():
        connection.execute(
            "insert into stored.runs values ($1, $2, $1, $3, $4, '{}', '{}', '{}', '2000-01-01')",
            [model, snapshot_id, model.partition("/")[0], kind],
        )
    store_calibrations(connection, [*kinds, "none"])
    return connection
