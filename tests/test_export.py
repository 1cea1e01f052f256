import json

import polars as pl

from tests.studies import run

QUERY = (
    "select '=A1' as text, '-3' as code, -0.5::double as number, 'infinity'::double as "
    "horizon, null as gap"
)


def test_sql_writes_the_format_that_the_files_name_asks_for(ingested, tmp_path):
    for suffix in ("csv", "json", "parquet"):
        run(ingested, "sql", QUERY, "-o", tmp_path / f"rows.{suffix}")
    assert (tmp_path / "rows.csv").read_text().splitlines()[1] == "'=A1,-3,-0.5,inf,"
    [row] = json.loads((tmp_path / "rows.json").read_text())
    assert list(row.values()) == ["=A1", "-3", -0.5, "Infinity", None]
    assert pl.read_parquet(tmp_path / "rows.parquet").row(0) == (
        "=A1",
        "-3",
        -0.5,
        float("inf"),
        None,
    )
    run(ingested, "sql", QUERY, "-o", tmp_path / "rows.xlsx", code=2)
