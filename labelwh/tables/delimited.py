"""The rows of a text table, in batches of bounded size."""

import csv
import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv

from labelwh.tables.dialect import Dialect, open_bytes, open_text, settle, split
from labelwh.tables.grid import LINE, MAX_CELL, Grid, batched
from labelwh.tables.problems import Problems, counted

_BLOCK = 16 * 2**20


def text_grid(path: Path, expected: Collection[str], encoding: str | None) -> Grid:
    dialect = settle(path, expected, encoding)
    scan = partial(_scan, path, dialect)
    return Grid(dialect.names, scan, usual_mark=dialect.usual_mark, above=dialect.above)


def _scan(
    path: Path,
    dialect: Dialect,
    positions: Sequence[int],
    numeric: Collection[int],
    problems: Problems,
) -> Iterator[pl.DataFrame]:
    """Arrow splits the rows while each line is one whole row; from there on, `csv` does."""
    done = dialect.header_line
    for block in _blocks(path, dialect):
        frame = _regular_rows(block, dialect, positions, numeric)
        if frame is None:
            with open_text(path, dialect.encoding) as file:
                lines = itertools.islice(iter(partial(file.readline, _BLOCK), ""), done, None)
                yield from batched(_checked_rows(lines, done, dialect, problems), positions)
            return
        yield frame.hstack([pl.Series(LINE, np.arange(done + 1, done + 1 + len(frame)))])
        done += len(frame)


def _blocks(path: Path, dialect: Dialect) -> Iterator[bytes]:
    """Whole lines below the header, in UTF-8. A file that is in it already is not decoded."""
    with open_bytes(path) as raw:
        above = b"".join(raw.readline(_BLOCK) for _ in range(dialect.header_line))
        if dialect.encoding.replace("-", "_") == "utf_8_sig" and not re.search(b"\r[^\n]", above):
            while block := raw.read(_BLOCK):
                yield block + raw.readline(_BLOCK)
            return
    with open_text(path, dialect.encoding) as file:
        for _ in range(dialect.header_line):
            file.readline()
        while text := file.read(_BLOCK) + file.readline(_BLOCK):
            yield text.encode()


def _regular_rows(
    block: bytes, dialect: Dialect, positions: Sequence[int], numeric: Collection[int]
) -> pl.DataFrame | None:
    if b'"' in block and (b' "' in block or block.count(b'"') % 2):
        return None
    if dialect.separator == " ":
        return None
    types = {str(p): pa.float64() if p in numeric else pa.string() for p in positions}
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block),
            pyarrow.csv.ReadOptions(column_names=[str(p) for p in range(len(dialect.names))]),
            pyarrow.csv.ParseOptions(delimiter=dialect.separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=["", "NA"],
                strings_can_be_null=True,
                decimal_point=dialect.usual_mark or ".",
            ),
        )
    except pa.ArrowInvalid:
        return _regular_rows(block, dialect, positions, ()) if numeric else None
    if b'"' in block and len(table) != block.count(b"\n") + (not block.endswith(b"\n")):
        return None
    return pl.DataFrame(table.combine_chunks())


def _checked_rows(
    lines: Iterable[str], done: int, dialect: Dialect, problems: Problems
) -> Iterator[tuple[int, list[str]]]:
    reader = split(lines, dialect.separator)
    width = len(dialect.names)
    line = done + 1
    try:
        for row in reader:
            if done + reader.line_num > line and _swallows_rows(row, dialect):
                problems.add("has a stray quote, which would join it to later rows.", line)
            elif len(row) == width:
                yield line, row
            elif any(cell.strip() for cell in row):
                remedy = (
                    f"Put quotes around any cell that holds {dialect.separator!r}."
                    if len(row) > width
                    else "Complete the row, or delete it if it is a note."
                )
                fields = counted(len(row), "field")
                problems.add(f"has {fields} under {counted(width, 'name')}. {remedy}", line)
            line = done + reader.line_num + 1
    except csv.Error:
        problems.add(
            f"has a quote that is not closed, or a cell of over {MAX_CELL:,} characters. "
            'Inside a quoted cell, write a quote as "".',
            line,
        )
        raise problems.refusal() from None


def _swallows_rows(row: list[str], dialect: Dialect) -> bool:
    """Whether a cell that runs over several lines is really whole rows between two ditto marks."""
    lines = dialect.separator.join(row).split("\n")
    return all(line.count(dialect.separator) == len(dialect.names) - 1 > 0 for line in lines)
