"""Versioned rows: cohorts, ratings, series and folds, into the warehouse and out again."""

from typing import Literal

import polars as pl
from duckdb import DuckDBPyConnection

from labelwh.identity import digest, version_of
from labelwh.store.schema import identifier

Versioned = Literal["patients", "excluded", "ratings", "series", "series_cuts", "folds"]

PATIENT_COLUMNS = ("patient_id", "outcome", "event", "event_time", "time_zero", "group", "fold")


def append(connection: DuckDBPyConnection, table: str, rows: pl.DataFrame) -> None:
    connection.register("incoming", rows.to_arrow())
    connection.execute(f"insert into stored.{table} by name from incoming")
    connection.unregister("incoming")


def put(connection: DuckDBPyConnection, table: Versioned, version: str, rows: pl.DataFrame) -> None:
    """Store rows under their version, unless that version is there already."""
    known = connection.execute(f"from stored.{table} where version = ? limit 1", [version])
    if not known.fetchall():
        append(connection, table, rows.with_columns(version=pl.lit(version)))


def get(connection: DuckDBPyConnection, table: Versioned, version: str) -> pl.DataFrame:
    return connection.sql(
        f"select * exclude (version) from stored.{table} where version = ?", params=[version]
    ).pl()


def cohort_version(patients: pl.DataFrame, covariates: pl.DataFrame) -> str:
    # A column of numbers and a column of levels can read the same as text.
    return digest(version_of(patients), version_of(covariates), _names(covariates))


def put_cohort(
    connection: DuckDBPyConnection, version: str, patients: pl.DataFrame, covariates: pl.DataFrame
) -> None:
    """`covariates` has the rows of `patients`, in the same order."""
    numbers, levels = _names(covariates)
    connection.execute(
        "insert or ignore into stored.cohorts values (?, ?, ?)", [version, numbers, levels]
    )
    rows = patients.select(PATIENT_COLUMNS).with_columns(
        numbers=_as_lists(covariates, numbers, pl.Float64),
        levels=_as_lists(covariates, levels, pl.String),
    )
    put(connection, "patients", version, rows)


def get_cohort(connection: DuckDBPyConnection, version: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Patients and their covariates, both in order of id."""
    rows = get(connection, "patients", version).sort("patient_id")
    columns = [
        pl.col(kind).list.get(position).alias(name)
        for kind, names in _stored_names(connection, version).items()
        for position, name in enumerate(names)
    ]
    return rows.select(PATIENT_COLUMNS), rows.select("patient_id", *columns)


def show_covariates(connection: DuckDBPyConnection, version: str) -> None:
    """Define `main.covariates`, the one view whose columns are the study's own."""
    sources = {
        identifier(name): f"{kind}[{position}]"
        for kind, names in _stored_names(connection, version).items()
        for position, name in enumerate(names, 1)
    }
    columns = "".join(f", {source} as {name}" for name, source in sources.items())
    connection.execute(f"""
        create or replace view main.covariates as
        select patient_id{columns}
        from stored.patients
        where version = (select cohort_version from snapshots);

        comment on view covariates is 'Each patient''s features and subgroups, a column each.';
        comment on column covariates.patient_id is 'The patient''s id, as text.';
    """)
    for name in sources:
        connection.execute(f"comment on column covariates.{name} is 'As in the cohort file.'")


def _names(covariates: pl.DataFrame) -> tuple[list[str], list[str]]:
    kinds = sorted(covariates.drop("patient_id").schema.items())
    return (
        [name for name, kind in kinds if kind.is_numeric()],
        [name for name, kind in kinds if not kind.is_numeric()],
    )


def _stored_names(connection: DuckDBPyConnection, version: str) -> dict[str, list[str]]:
    [(numbers, levels)] = connection.execute(
        "select number_names, level_names from stored.cohorts where version = ?", [version]
    ).fetchall()
    return {"numbers": numbers, "levels": levels}


def _as_lists(frame: pl.DataFrame, names: list[str], kind: type[pl.DataType]) -> pl.Series:
    if not names:
        return pl.Series([[]] * frame.height, dtype=pl.List(kind))
    # By position, because polars reads a name such as ^a$ or * as a pattern.
    columns = pl.nth([frame.get_column_index(name) for name in names])
    return frame.select(pl.concat_list(columns.cast(kind))).to_series()
