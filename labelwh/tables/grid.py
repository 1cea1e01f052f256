"""What every format is turned into: names over columns of cells, with no meaning given yet."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from labelwh.errors import Refusal
from labelwh.tables import cells
from labelwh.tables.problems import Problems

LINE = "line"
# How far down the header may be, and how many rows settle a file's layout.
HEAD_ROWS = 100
MAX_COLUMNS = 20_000
MAX_CELL = 100_000
_BATCH_CELLS = 1_000_000
_has_letter = re.compile(r"[^\W\d]").search

# Takes the wanted columns' positions, those of them that should hold numbers, and the problems.
# Yields frames of LINE and those columns, each named by its position.
Scan = Callable[[Sequence[int], Collection[int], Problems], Iterator[pl.DataFrame]]


@dataclass(frozen=True)
class Grid:
    names: Sequence[str]
    scan: Scan
    # What a message calls the row of that number.
    row: Callable[[int], str] = "line {}".format
    # The decimal mark that the file shows, if it shows one alone.
    usual_mark: str | None = "."
    # In a text file, the row above the names.
    above: Sequence[str] = ()
    # Which of a workbook's several sheets this is.
    sheet: str | None = None
    # By position, what each code of a labeled column stands for.
    labels: Mapping[int, Mapping[str, str]] = field(default_factory=dict)


def check_width(place: str, width: int) -> None:
    if width > MAX_COLUMNS:
        raise Refusal(
            f"{place} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Export only those that the study needs."
        )


def find_header(rows: Sequence[Sequence[str]], expected: Collection[str]) -> tuple[int, int]:
    """The header's index, and how many of the expected names it has. Titles may stand above it."""
    wanted = {cells.name_key(name) for name in filter(_has_letter, expected)}
    found = []
    for row in rows:
        found.append(
            len(wanted.intersection(map(cells.name_key, filter(_has_letter, row[:MAX_COLUMNS]))))
        )
        if wanted and found[-1] == len(wanted):
            break
    if any(found):
        return found.index(max(found)), max(found)
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    widest = max(filled, default=0)
    return next((i for i, count in enumerate(filled) if count >= 0.75 * widest), 0), 0


def batched(
    rows: Iterable[tuple[int, Sequence[str | None]]], positions: Sequence[int]
) -> Iterator[pl.DataFrame]:
    """Frames of the wanted cells, from rows that come one by one with their line numbers."""
    schema = {LINE: pl.Int64} | {str(position): pl.String for position in positions}
    batch = []
    for line, row in rows:
        batch.append((line, *[row[position] or None for position in positions]))
        if len(batch) * len(schema) >= _BATCH_CELLS:
            yield pl.DataFrame(batch, schema=schema, orient="row")
            batch = []
    yield pl.DataFrame(batch, schema=schema, orient="row")
