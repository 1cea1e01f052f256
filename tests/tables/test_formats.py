import openpyxl
import polars as pl
import pyreadstat
import pytest

from labelwh import Refusal
from tests.tables.cohorts import COHORT, FEATURES, read, version


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_parquet_and_pandas_give_what_polars_gives(tmp_path):
    COHORT.cast({"ph": pl.Float32, "ward": pl.Categorical}).write_parquet(tmp_path / "c.parquet")
    assert version(tmp_path / "c.parquet") == version(COHORT)
    assert version(COHORT.to_pandas().set_index("patient_id")) == version(COHORT)


def test_a_workbooks_data_is_found_under_a_title_and_beside_notes(tmp_path):
    rows = [["Export of May"], [], COHORT.columns, *COHORT.rows()]
    assert version(workbook(tmp_path / "c.xlsx", Notes=[["Read me"]], Data=rows)) == version(COHORT)


def test_two_sheets_with_the_columns_are_refused_until_one_is_named(tmp_path):
    rows = [COHORT.columns, *COHORT.rows()]
    path = workbook(tmp_path / "c.xlsx", Old=rows[:3], New=rows)
    with pytest.raises(Refusal, match="several sheets"):
        read(path)
    assert version(path, FEATURES + 'sheet = "new"') == version(COHORT)


@pytest.mark.parametrize(
    ("cell", "cause"), [("#DIV/0!", "is not a number"), ("=1+1", "formula with no result")]
)
def test_a_workbooks_broken_cell_is_refused_by_row(tmp_path, cell, cause):
    rows = [COHORT.columns, *COHORT.rows(), ["z", cell, 7, "no", "Süd", "favorable"]]
    with pytest.raises(Refusal, match=f"row 7, age: .*{cause}"):
        read(workbook(tmp_path / "c.xlsx", Data=rows))


def test_spss_gives_labels_for_codes_and_nothing_for_declared_missing_ones(tmp_path):
    coded = COHORT.with_columns(pl.col("ph").fill_null(999), witnessed=pl.Series([1.0, 2, 2, 9, 1]))
    pyreadstat.write_sav(
        coded,
        tmp_path / "c.sav",
        variable_value_labels={"witnessed": {1: "Yes", 2: "No", 9: "Not asked"}},
        missing_ranges={"ph": [999], "witnessed": [9]},
    )
    assert version(tmp_path / "c.sav") == version(COHORT)


def test_stata_gives_labels_for_codes(tmp_path):
    coded = COHORT.with_columns(outcome=pl.Series([1, 3, 2, 3, 1], dtype=pl.Int32))
    labels = {"outcome": {1: "Favorable", 2: "Unfavorable", 3: "Uncertain"}}
    pyreadstat.write_dta(coded, tmp_path / "c.dta", variable_value_labels=labels)
    assert version(tmp_path / "c.dta") == version(COHORT)


def test_a_sas_transport_file_gives_the_same_cohort(tmp_path):
    pyreadstat.write_xport(COHORT, tmp_path / "c.xpt", file_format_version=8)
    assert version(tmp_path / "c.xpt") == version(COHORT)


@pytest.mark.parametrize("name", ["c.xlsx", "c.parquet", "c.sav", "c.dta", "c.sas7bdat"])
def test_a_truncated_file_is_refused(tmp_path, name):
    (tmp_path / name).write_bytes(
        {"c.xlsx": b"PK\3\4", "c.parquet": b"PAR1"}.get(name, b"$FL2") + bytes(40)
    )
    with pytest.raises(Refusal, match="cannot be read"):
        read(tmp_path / name)
