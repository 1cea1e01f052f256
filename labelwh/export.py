"""Frames as the files that leave labelwh."""

import io
import json
import math
from decimal import Decimal
from typing import Any

import polars as pl

# What a spreadsheet would run. A plain negative number is harmless, and stays as it is.
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_NUMBER = r"^[+\-]?\d*\.?\d+([eE][+\-]?\d+)?$"


def csv_bytes(frame: pl.DataFrame) -> bytes:
    """CSV in which text that looks like a formula has a leading apostrophe, and so stays text."""
    names = _as_text(pl.Series(frame.columns))
    header = pl.DataFrame([names.to_list()], orient="row").write_csv(include_header=False)
    cells = pl.DataFrame([_csv_column(column) for column in frame.get_columns()])
    return (header + cells.write_csv(include_header=False)).encode()


def json_bytes(frame: pl.DataFrame) -> bytes:
    rows = (json.dumps(_plain(row), ensure_ascii=False, default=str) for row in frame.to_dicts())
    return ("[" + ",\n ".join(rows) + "]\n").encode()


def parquet_bytes(frame: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    frame.write_parquet(buffer)
    return buffer.getvalue()


def _csv_column(column: pl.Series) -> pl.Series:
    if column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Date, pl.Datetime):
        return column
    if column.dtype != pl.String:
        values = [value if value is None else str(value) for value in column.to_list()]
        column = pl.Series(column.name, values, dtype=pl.String)
    return _as_text(column)


def _as_text(cells: pl.Series) -> pl.Series:
    runs = cells.str.contains(_FORMULA) & ~cells.str.contains(_NUMBER)
    return ("'" + cells).zip_with(runs.fill_null(False), cells).alias(cells.name)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    # JSON has no infinity, and null would read as an undefined horizon.
    return json.dumps(value) if isinstance(value, float) and not math.isfinite(value) else value
