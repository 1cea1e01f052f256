"""Out-of-fold predictions made elsewhere, as a checked frame."""

import polars as pl

from labelwh.study.inputs import Source
from labelwh.tables import cells
from labelwh.tables.grid import LINE
from labelwh.tables.rows import Rows
from labelwh.tables.table import Table, open_table

_REQUIRED = ("patient_id", "probability")
_OPTIONAL = ("repeat", "fold")


def read_predictions(source: Table) -> pl.DataFrame:
    """Line, patient_id, probability, repeat and fold. The last two are null if not in the file."""
    sheet = open_table(source, Source(), "predictions", _REQUIRED)
    given = [name for name in _OPTIONAL if sheet.has(name)]
    sheet.require([*_REQUIRED, *given])
    rows = sheet.read([*_REQUIRED, *given])
    for name in ("probability", *given):
        stated = cells.stated(rows.raw(name))
        rows.complain(stated.is_null(), name, stated, "is empty. Every row needs one.")
    columns = {
        LINE: rows.lines,
        "patient_id": rows.ids("patient_id"),
        "probability": rows.probabilities("probability"),
    }
    absent = pl.Series([None] * len(rows), dtype=pl.Int32)
    columns |= {name: _ordinals(rows, name) if name in given else absent for name in _OPTIONAL}
    sheet.problems.refuse_if_any()
    return pl.DataFrame(columns)


def _ordinals(rows: Rows, name: str) -> pl.Series:
    values = rows.numbers(name)
    whole = values.cast(pl.Int32, strict=False)
    complaint = f"{{}} is not a {name}'s number. They count from 1, as in the view `folds`."
    rows.complain(values.ne_missing(whole) | (whole < 1), name, cells.text(values), complaint)
    return whole
