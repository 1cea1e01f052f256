"""Rows of an open table: the typing rules applied by column, with each bad cell noted by line."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

import polars as pl

from labelwh.tables import cells, dates
from labelwh.tables.grid import LINE
from labelwh.tables.problems import quoted

if TYPE_CHECKING:
    from labelwh.tables.table import Sheet

MAX_NAME = 200

T = TypeVar("T")


@dataclass(frozen=True)
class Rows:
    sheet: "Sheet"
    frame: pl.DataFrame

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def lines(self) -> pl.Series:
        return self.frame[LINE]

    def filter(self, mask: pl.Series) -> "Rows":
        return Rows(self.sheet, self.frame.filter(mask))

    def complain(self, bad: pl.Series, name: str, values: pl.Series, complaint: str) -> None:
        if bad.any():
            # A record gathered from several rows keeps the line of each cell.
            own = (f"{LINE} {position}" for position in self.sheet.find(name))
            lines = self.frame[next((c for c in own if c in self.frame.columns), LINE)]
            self.sheet.problems.add_cells(lines.filter(bad), name, values.filter(bad), complaint)

    def raw(self, name: str) -> pl.Series:
        # It keeps its position for a name, since polars reads one such as ^a$ as a pattern.
        return self.frame[str(self.sheet.find(name)[0])]

    def cells(self, name: str) -> pl.Series:
        """The column with the study's missing codes and replacements applied."""
        missing = [c for codes in self._declared(self.sheet.settings.missing, name) for c in codes]
        tables = self._declared(self.sheet.settings.replace, name)
        replace = {old: new for table in tables for old, new in table.items()}
        # A labeled code may be mentioned by its label.
        codes = {cells.code(label): code for code, label in self.labels(name).items()}
        missing = [codes.get(cells.code(old), old) for old in missing]
        replace = {codes.get(cells.code(old), old): new for old, new in replace.items()}
        column = self.raw(name)
        return cells.recoded(column, missing, replace) if missing or replace else column

    def _declared(self, by_column: Mapping[str, T], name: str) -> list[T]:
        own = [
            v for other, v in by_column.items() if self.sheet.find(other) == self.sheet.find(name)
        ]
        return [by_column["*"], *own] if "*" in by_column else own

    def labels(self, name: str) -> Mapping[str, str]:
        return self.sheet.grid.labels.get(self.sheet.find(name)[0], {})

    def text(self, name: str) -> pl.Series:
        """Tidy text, with a labeled column's labels in place of its codes."""
        spelled = cells.text(self.cells(name))
        return cells.text(spelled.replace(self.labels(name))) if self.labels(name) else spelled

    def levels(self, name: str) -> pl.Series:
        values = cells.levels(self.text(name) if self.labels(name) else self.cells(name))
        if values.str.starts_with("#").any():
            complaint = "{} is a spreadsheet's error. Correct the cell."
            self.complain(values.str.contains(cells.SPREADSHEET_ERROR), name, values, complaint)
        return self._short(name, values)

    def ids(self, name: str) -> pl.Series:
        ids = cells.text(self.raw(name))
        self.complain(ids.is_null(), name, ids, "is empty. Every row needs an id.")
        rounded = ids.str.contains(r"^[0-9]([.,][0-9]+)?[eE]\+[0-9]+$")
        complaint = "{} is an id that was rounded as a number. Export the column as text."
        self.complain(rounded, name, ids, complaint)
        return self._short(name, ids)

    def _short(self, name: str, values: pl.Series) -> pl.Series:
        if (values.str.len_bytes() > MAX_NAME).any():
            complaint = f"{{}} is over {MAX_NAME} characters, too long for an id or a level."
            self.complain(values.str.len_chars() > MAX_NAME, name, values, complaint)
        return values

    def try_numbers(self, column: pl.Series) -> tuple[pl.Series, pl.Series | None]:
        return cells.numbers(column, self.sheet.settings.decimal, self.sheet.grid.usual_mark)

    def numbers(self, name: str) -> pl.Series:
        column = self.cells(name)
        if self.labels(name):
            # Such as 999, labeled Unknown.
            column = column.set(cells.stated(self.text(name)).is_null(), None)
        return self.as_numbers(name, column)

    def as_numbers(self, name: str, column: pl.Series) -> pl.Series:
        values, unread = self.try_numbers(column)
        if unread is not None:
            section, ambiguous = self.sheet.section, cells.is_ambiguous(unread)
            example = f"{quoted(name)} = {{ {quoted(unread.filter(~ambiguous).first())} = NUMBER }}"
            mark = f'Under [{section}], set decimal = "." or ",".'
            meaning = (
                f"Say what it is under [{section}.replace], as in {example}, "
                f"or list it under [{section}.missing]."
            )
            if section == "predictions":
                mark = meaning = "Write it as in 0.25."
            self.complain(ambiguous, name, unread, f"{{}} may be a decimal or thousands. {mark}")
            self.complain(~ambiguous, name, unread, f"{{}} is not a number. {meaning}")
        return values

    def probabilities(self, name: str, percent: bool = False) -> pl.Series:
        """From 0 to 1. A cell is a percentage if it has the sign, or if `percent` says all are."""
        column = self.cells(name)
        signed = cells.text(column).str.ends_with("%").fill_null(False)
        bare = cells.text(column).str.replace(" ?%$", "") if signed.any() else column
        values = self.as_numbers(name, bare)
        if signed.any() and not percent:
            unclear = ~signed & (values != 0)
            self.complain(unclear, name, column, "{} has no % sign, though others do. Add it.")
        if signed.any() or percent:
            # Shifted as text, so that 7% is the very number that 0.07 is.
            shifted = (values.cast(pl.String) + "e-2").cast(pl.Float64, strict=False)
            values = shifted.fill_null(values / 100)
        complaint = "{} is not a probability from 0 to 1. A percentage needs its % sign"
        remedy = ", or percent = true under [ratings]." if self.sheet.section == "ratings" else "."
        self.complain(~values.is_between(0, 1), name, cells.text(column), complaint + remedy)
        return values

    def moments(self, name: str) -> pl.Series:
        column = self.cells(name)
        if isinstance(column.dtype, pl.Datetime) and column.dtype.time_zone:
            column = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        if column.dtype in (pl.Date, pl.Datetime):
            return column.cast(pl.Datetime("us"))
        spelled = cells.stated(column)
        values, ambiguous = dates.moments(spelled, self.sheet.settings.date_format)
        remedy = f'Under [{self.sheet.section}], set date_format, such as "%d/%m/%Y" or "%m/%d/%Y".'
        self.complain(ambiguous, name, spelled, f"{{}} could be day or month first. {remedy}")
        unread = spelled.is_not_null() & values.is_null() & ~ambiguous
        self.complain(unread, name, spelled, f"{{}} cannot be read as a date. {remedy}")
        return values
