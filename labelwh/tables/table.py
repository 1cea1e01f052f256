"""Any table that a user may bring, opened by its format and read by the study's names."""

import difflib
import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Union

import polars as pl

from labelwh.errors import Refusal
from labelwh.study.inputs import Source
from labelwh.tables import cells
from labelwh.tables.delimited import text_grid
from labelwh.tables.frames import frame_grid, pandas_grid, parquet_grid
from labelwh.tables.grid import LINE, MAX_CELL, Grid, check_width
from labelwh.tables.icare import icare_grid
from labelwh.tables.problems import Problems, quoted
from labelwh.tables.rows import MAX_NAME, Rows
from labelwh.tables.statistical import READERS, statistical_grid
from labelwh.tables.workbook import workbook_grid

if TYPE_CHECKING:
    import pandas as pd

Table: TypeAlias = Union[Path, pl.DataFrame, "pd.DataFrame"]

# The name_key of a column that is called an id.
ID_NAME = r"(.+_)?id|(patient|subject|record|participant|study|case)(id|_?(no|nr|number))?"

_ZIP, _OLD_OFFICE, _PARQUET = b"PK\3\4", b"\xd0\xcf\x11\xe0", b"PAR1"


@contextmanager
def reading(place: str) -> Iterator[None]:
    """Turn a library's complaint about a damaged file, of whichever class, into a refusal."""
    try:
        yield
    except (Refusal, MemoryError):
        raise
    except UnicodeError as error:
        raise Refusal(
            f"{place} mixes text encodings, or is not in the one stated. Save it as UTF-8."
        ) from error
    except Exception as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
        raise Refusal(f"{place} cannot be read: {quoted(cause)}. Export it again.") from error


def open_table(source: Table, settings: Source, section: str, expected: Collection[str]) -> "Sheet":
    """`section` is where study.toml speaks of this table; `expected` names identify its header."""
    place = source.name if isinstance(source, Path) else f"The {section} table"
    if isinstance(source, Path) and not source.exists():
        raise Refusal(f"{source} does not exist.")
    with reading(place):
        return Sheet(_grid(source, settings, expected), place, settings, section)


def _grid(source: Table, settings: Source, expected: Collection[str]) -> Grid:
    if isinstance(source, pl.DataFrame):
        return frame_grid(source)
    if not isinstance(source, Path):
        return pandas_grid(source)
    if source.is_dir():
        return icare_grid(source)
    if not source.is_file():
        raise Refusal(f"{source} is a pipe or a device. Save the table to a file first.")
    if source.suffix.lower() in READERS:
        return statistical_grid(source, settings.encoding)
    # By content, because hospital systems often name a text export .xls.
    with source.open("rb") as file:
        signature = file.read(4)
    if signature == _ZIP:
        return workbook_grid(source, settings.sheet, expected)
    if signature == _OLD_OFFICE:
        raise Refusal(
            f"{source.name} is in Excel's format of before 2007, or has a password. "
            "Save it as .xlsx, without one."
        )
    if signature == _PARQUET:
        return parquet_grid(source)
    return text_grid(source, expected, settings.encoding)


class Sheet:
    """An open table. Its columns are found whatever their case and spacing."""

    def __init__(self, grid: Grid, place: str, settings: Source, section: str) -> None:
        check_width(place, len(grid.names))
        self.grid, self.settings, self.section = grid, settings, section
        self.names = [cells.tidy(name) for name in grid.names]
        self.problems = Problems(place, grid.row)
        self.notes: list[str] = []
        if grid.sheet and not settings.sheet:
            self.notes.append(f"Read the sheet {quoted(grid.sheet)} of {place}, and no other.")
        if self._ids_are_row_names():
            self.names[0] = settings.id
            self.notes.append(f"The first column of {place} has no name, and was read as the id.")
        self._positions = defaultdict(list)
        for position, name in enumerate(self.names):
            self._positions[cells.name_key(name)].append(position)

    def _ids_are_row_names(self) -> bool:
        """As in SUPPORT2. Row numbers never stand in for an id column that the study misnames."""
        return (
            self.names[:1] == [""]
            and self.settings.id != Source().id
            and not self._nearest(self.settings.id, cutoff=0.8)
            and not any(re.fullmatch(ID_NAME, cells.name_key(name)) for name in self.names)
        )

    def find(self, name: str) -> list[int]:
        alike = self._positions.get(cells.name_key(name), [])
        return [position for position in alike if self.names[position] == name] or alike

    def has(self, name: str) -> bool:
        return bool(self.find(name))

    def require(self, names: Iterable[str], key: str | None = None) -> None:
        """Note a problem for each name, given under the study's `key`, that is not one column."""
        for name in names:
            if len(found := self.find(name)) > 1:
                self.problems.add(
                    f"{len(found)} columns are named {quoted(name)}. Rename the others."
                )
            elif not found:
                nearest = self._nearest(name)
                listed = ", ".join(quoted(name) for name in self.names[:12] if name)
                hint = f"Did you mean {quoted(nearest)}?" if nearest else f"The first are {listed}."
                given = f" ({self.section}.{key})" if key else ""
                self.problems.add(f"no column is named {quoted(name)}{given}. {hint}")

    def require_recoded(self) -> None:
        self.require(self.settings.missing.keys() - {"*"}, "missing")
        self.require(self.settings.replace.keys() - {"*"}, "replace")

    def _nearest(self, name: str, cutoff: float = 0.6) -> str | None:
        known = {cells.name_key(other[:MAX_NAME]): other for other in self.names}
        nearest = difflib.get_close_matches(cells.name_key(name), known, 1, cutoff)
        return known[nearest[0]] if nearest else None

    def batches(self, names: Iterable[str], numeric: Iterable[str] = ()) -> Iterator[Rows]:
        """The named columns, without the rows that are blank in all of them.

        Those that are `numeric`, and never wanted as text, may come parsed already.
        """
        self.problems.refuse_if_any()
        positions = list(dict.fromkeys(self.find(name)[0] for name in names))
        plain = self.grid.usual_mark and self.settings.decimal in (None, self.grid.usual_mark)
        numbers = {self.find(name)[0] for name in numeric if plain}
        scan = self.grid.scan(positions, numbers, self.problems)
        while True:
            with reading(self.problems.place):
                frame = next(scan, None)
            if frame is None:
                return
            self._check_cells(frame)
            yield Rows(self, _without_blank_rows(frame))

    def read(self, names: Iterable[str], numeric: Iterable[str] = ()) -> Rows:
        names = list(names)
        frames = [rows.frame for rows in self.batches(names, numeric)]
        if numeric and any(frame.schema != frames[0].schema for frame in frames):
            # A column is judged as a whole, and some of its cells need their text.
            return self.read(names)
        if not sum(map(len, frames)):
            self.problems.add("there are no rows under the header.")
            raise self.problems.refusal()
        return Rows(self, pl.concat(frames, how="vertical_relaxed", rechunk=True))

    def _check_cells(self, frame: pl.DataFrame) -> None:
        for column in (each for each in frame if each.name != LINE):
            name = self.names[int(column.name)]
            if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object):
                self.problems.add(f"holds {column.dtype}, not numbers or text.", column=name)
                raise self.problems.refusal()
            if column.dtype == pl.String and (long := column.str.len_bytes() > MAX_CELL).any():
                line = frame[LINE].filter(long)[0]
                self.problems.add(f"has over {MAX_CELL:,} characters. Shorten it.", line, name)
                raise self.problems.refusal()


def _without_blank_rows(frame: pl.DataFrame) -> pl.DataFrame:
    blank, columns = frame, [column for column in frame if column.name != LINE]
    if any(c.dtype.is_numeric() and not c.has_nulls() and not math.isnan(c.sum()) for c in columns):
        return frame
    for column in sorted(columns, key=lambda c: (c.dtype == pl.String, c.null_count())):
        left = blank[column.name]
        empty = left.fill_nan(None) if left.dtype.is_float() else cells.text(left)
        blank = blank.filter(empty.is_null())
        if blank.is_empty():
            return frame
    return frame.filter(~pl.col(LINE).is_in(blank[LINE].implode()))
