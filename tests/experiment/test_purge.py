import duckdb
import polars as pl
import pytest

from labelwh import Refusal
from tests.studies import answers, inputs, run, same_answers

WITHDRAWN = "withdrew-consent"


def places(warehouse):
    """The tables and files with the id. DuckDB compresses text, so bytes alone prove little."""
    with duckdb.connect(warehouse.folder.database, read_only=True) as connection:
        tables = connection.sql("select table_name from duckdb_tables()").fetchall()
        found = {
            table
            for (table,) in tables
            if connection.sql(
                f"from stored.{table} as t where t::varchar like '%{WITHDRAWN}%'"
            ).fetchall()
        }
    files = (path for path in warehouse.folder.path.rglob("*") if path.is_file())
    return found | {path.name for path in files if WITHDRAWN.encode() in path.read_bytes()}


def test_a_withdrawn_patient_is_gone_from_every_table_byte_spool_and_model(ingested):
    given = inputs(ingested)
    patient = ingested.query(
        "select min(patient_id) from eeg_hourly semi join ratings using (patient_id)"
    ).item()
    renamed = pl.col("patient_id").replace(patient, WITHDRAWN)
    cohort, ratings, eeg = (
        each.with_columns(renamed)
        for each in (given["cohort"], given["ratings"], given["series"]["eeg"])
    )
    ingested.ingest(cohort, ratings=ratings, series={"eeg": eeg})
    ingested.fit(["control/*", "fine_gray/all"], jobs=1)
    ingested.train("control/logistic")
    ingested.report(patient=WITHDRAWN)
    ingested.folder.spool.mkdir(exist_ok=True)
    (ingested.folder.spool / "unfinished").write_text(WITHDRAWN)

    ingested.ingest(cohort.filter(pl.col("patient_id") != WITHDRAWN))
    ingested.fit("control/*", jobs=1)
    before, current = places(ingested), answers(ingested)
    assert {
        "patients",
        "ratings",
        "series",
        "predictions",
        "incidences",
        "labelwh.duckdb",
        "unfinished",
    } < before
    run(ingested, "purge", input="n\n", code=1)
    assert places(ingested) == before

    run(ingested, "purge", input="y\n")
    assert places(ingested) == set()
    assert same_answers(answers(ingested), current)
    assert ingested.query("from stored.trained").is_empty()
    with pytest.raises(Refusal, match="is untrained"):
        ingested.predict("control/logistic", cohort)


def test_purge_keeps_all_that_is_current(fitted):
    fitted.train("control/logistic")
    other = inputs(fitted)["cohort"].with_columns(patient_id="x" + pl.col("patient_id"))
    fitted.validate("control/logistic", other)
    views = [
        "calibration",
        "flag_rates",
        "landmark_metrics",
        "eeg_hourly",
        "covariates",
        "external.flag_rates",
    ]

    def state():
        query = "select columns(lambda name: name <> 'snapshot_id') from {} order by all"
        return [
            fitted.query(query.format(view)).with_columns(pl.col(float).round(9)).rows()
            for view in views
        ]

    before = fitted.status(), state()
    fitted.purge()
    assert (fitted.status(), state()) == before
    assert not fitted.ingest().changed
