"""Excel workbooks, whose cells become the text that keeps their whole meaning."""

import itertools
import re
import warnings
import zipfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

import polars as pl

from labelwh.errors import Refusal
from labelwh.tables import cells
from labelwh.tables.grid import HEAD_ROWS, Grid, batched, find_header
from labelwh.tables.problems import Problems, quoted

MAX_UNPACKED = 2**30
_MAX_ROWS = 2**20


def workbook_grid(path: Path, wanted: str | None, expected: Collection[str]) -> Grid:
    _check_archive(path)
    with _opened(path, results=True) as book:
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible" or wanted]
        listed = ", ".join(quoted(sheet.title) for sheet in sheets[:20])
        heads = {
            sheet.title: [list(map(_text, row)) for row in itertools.islice(sheet.rows, HEAD_ROWS)]
            for sheet in sheets
            if wanted is None or cells.key(sheet.title) == cells.key(wanted)
        }
    if wanted and not heads:
        raise Refusal(f"{path.name} has no sheet {quoted(wanted)}, only {listed}.")
    headers = {t: find_header(head, expected) for t, head in heads.items() if any(map(any, head))}
    if not headers:
        raise Refusal(f"{path.name} is empty.")
    # With no names to go by, notes and codebooks are narrower than data.
    title = max(headers, key=lambda t: (headers[t][1], len(heads[t][headers[t][0]])))
    index, found = headers[title]
    rivals = [other for other in headers if headers[other][1] == found]
    if found and len(rivals) > 1:
        raise Refusal(
            f"{path.name} has these columns in several sheets: {', '.join(map(quoted, rivals))}. "
            f"Name one in study.toml, as in sheet = {quoted(title)}, or delete the others."
        )
    names = heads[title][index]

    def scan(
        positions: Sequence[int], _: Collection[int], problems: Problems
    ) -> Iterator[pl.DataFrame]:
        wanted = {position: names[position] for position in positions}
        return batched(_rows(path, title, index + 1, wanted, problems), positions)

    return Grid(names, scan, row="row {}".format, sheet=title if len(headers) > 1 else None)


def _check_archive(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise Refusal(f"{path.name} is not an .xlsx workbook. Save it as one, or unzip it.")
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
            raise Refusal(f"{path.name} unpacks to over the limit of 1 GB. Save it as CSV.")


@contextmanager
def _opened(path: Path, results: bool) -> Iterator[Any]:
    """With each formula's last result in its place, or else with the formula."""
    import openpyxl

    # They are about what saving the workbook would lose.
    warnings.filterwarnings("ignore", module="openpyxl")
    with (
        path.open("rb") as file,
        closing(openpyxl.load_workbook(file, read_only=True, data_only=results)) as book,
    ):
        for sheet in book.worksheets:
            # Some exporters state too small a size, which would cut rows off.
            sheet.reset_dimensions()
        yield book


def _rows(
    path: Path, title: str, header: int, wanted: dict[int, str], problems: Problems
) -> Iterator[tuple[int, list[str | None]]]:
    """Results are read beside formulas, since one that was never computed would look blank."""
    width = max(wanted) + 1

    def opened(results: bool, first: int) -> Iterator[tuple[int, Any]]:
        sheet = stack.enter_context(_opened(path, results))[title]
        return enumerate(sheet.iter_rows(min_row=first, max_col=width), first)

    with ExitStack() as stack:
        computed = None
        for number, row in opened(False, header + 1):
            if number > _MAX_ROWS:
                raise Refusal(f"{path.name} has more rows than Excel allows. Export it as CSV.")
            formulas = [position for position in wanted if row[position].data_type == "f"]
            if formulas and not computed:
                computed = opened(True, number)
            if computed:
                _, row = next(computed)
            for position in formulas:
                if row[position].value is None and row[position].data_type == "n":
                    remedy = "Open the workbook in Excel and save it."
                    problems.add(f"is a formula with no result. {remedy}", number, wanted[position])
            yield number, [_text(row[p]) if p in wanted else None for p in range(width)]


def _text(cell: Any) -> str:
    value = cell.value
    if type(value) not in (int, float):
        return "" if value is None else str(value)
    layout = cell.number_format
    if layout != "General":
        if "%" in re.sub(r'"[^"]*"|\\.', "", layout):
            return cells.spell(float(Decimal(repr(value)) * 100)) + "%"
        # An id that is stored as 101 and shown as 00101.
        if set(layout) == {"0"} and value == int(value):
            return str(int(value)).zfill(len(layout))
    return cells.spell(value)
