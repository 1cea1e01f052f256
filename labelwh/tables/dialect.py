"""How a text table is written, settled once on the file's start."""

import csv
import gzip
import io
import itertools
import statistics
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import polars as pl

from labelwh.errors import Refusal
from labelwh.tables import cells
from labelwh.tables.grid import HEAD_ROWS, MAX_CELL, check_width, find_header

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_ENCODING_BYTES = 32 * 2**20
_HEAD_CHARACTERS = 2 * 2**20
_SEPARATORS = ",;\t| "


@dataclass(frozen=True)
class Dialect:
    encoding: str
    separator: str
    # One for each field of a row; blank where the header gives none.
    names: tuple[str, ...]
    header_line: int
    usual_mark: str | None = "."
    above: tuple[str, ...] = ()


def open_bytes(path: Path) -> IO[bytes]:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")  # type: ignore[return-value]


def open_text(path: Path, encoding: str) -> IO[str]:
    """With every kind of line end read as one."""
    return io.TextIOWrapper(open_bytes(path), encoding=encoding)


def split(lines: Iterable[str], separator: str, strict: bool = True) -> Any:
    csv.field_size_limit(MAX_CELL)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def encoding_of(path: Path) -> str:
    with open_bytes(path) as file:
        start = file.read(_ENCODING_BYTES)
        if len(start) == _ENCODING_BYTES:
            # To a whole character, in UTF-8 and in UTF-16.
            start += file.readline(_HEAD_CHARACTERS)
            start += b"\0" * (len(start) % 2)
    match = charset_normalizer.from_bytes(start, cp_isolation=_ENCODINGS, threshold=1).best()
    if match is None:
        raise Refusal(f"{path.name} is not a text table. Save it as CSV in UTF-8.")
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


def settle(path: Path, expected: Collection[str], encoding: str | None) -> Dialect:
    """The dialect under which the header has most of the expected names, and the rows fit it."""
    encoding = encoding or encoding_of(path)
    head: list[str] = []
    with open_text(path, encoding) as file:
        room = _HEAD_CHARACTERS
        while room and len(head) < HEAD_ROWS and (line := file.readline(room)):
            head.append(line)
            room -= len(line)
    if not room and len(head) > 1:
        head.pop()
    start = "".join(head)
    if not start.strip():
        raise Refusal(f"{path.name} is empty.")
    if "\0" in head[0]:
        raise Refusal(f"{path.name} is not a text table. Save it as CSV in UTF-8.")
    separators = [separator for separator in _SEPARATORS if separator in start] or [","]
    readings = [_reading(head, encoding, separator, expected) for separator in separators]
    _, dialect = max(readings, key=lambda reading: reading[0])
    check_width(path.name, len(dialect.names))
    return dialect


def _reading(
    head: list[str], encoding: str, separator: str, expected: Collection[str]
) -> tuple[tuple[float, ...], Dialect]:
    reader = split(head, separator, strict=False)
    rows, lines = [], []
    try:
        for row in itertools.islice(reader, HEAD_ROWS):
            rows.append(row)
            lines.append(reader.line_num)
    except csv.Error:
        pass  # The scan meets the same line, and explains it.
    if not rows:
        return (-1,), Dialect(encoding, separator, (), 0)

    index, found = find_header(rows, expected)
    names = rows[index]
    body = [row for row in rows[index + 1 :] if any(cell.strip() for cell in row)]
    width = statistics.mode(map(len, body)) if body else len(names)
    first_row = next((line for line in head[lines[index] :] if line.strip()), "")

    if not any(cell.strip() for row in [names, *body] for cell in row[min(width, len(names)) :]):
        # A separator ends the header or each row.
        names = (names + [""] * width)[:width]
    elif all(len(row) == len(names) + 1 for row in body):
        # R's row names, unless each row of a comma-separated file may hold a decimal comma.
        unmistakable = separator != "," or first_row.startswith('"') or found < len(expected)
        row_names = unmistakable and len({row[0] for row in body}) == len(body)
        names = [""] * row_names + names

    fitting = statistics.fmean(len(row) == len(names) for row in body) if body else 1
    score = (found, len(names) > 1, fitting > 0.5, separator != " ", len(names))
    mark, above = _mark(body, separator), tuple(rows[index - 1]) if index else ()
    return score, Dialect(encoding, separator, tuple(names), lines[index], mark, above)


def _mark(body: list[list[str]], separator: str) -> str | None:
    if separator == ",":
        return "."
    sample = pl.Series([cell.strip() for row in body for cell in row[:200]], dtype=pl.String)
    shown = [mark for mark in ",." if cells.shows_mark(sample, mark)]
    return shown[0] if len(shown) == 1 else None
