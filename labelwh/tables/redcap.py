"""REDCap's exports, in which one record is spread over a row for each event and repeat."""

import re
from collections.abc import Mapping

import polars as pl

from labelwh.tables import cells
from labelwh.tables.grid import LINE
from labelwh.tables.problems import quoted
from labelwh.tables.rows import Rows
from labelwh.tables.table import Sheet

# As a raw export names them, and as a labeled one does.
EVENT = ("redcap_event_name", "Event Name")
INSTANCE = ("redcap_repeat_instance", "Repeat Instance")
BOOKKEEPING = (*EVENT, *INSTANCE, "redcap_repeat_instrument", "Repeat Instrument")
_ARM = r"(?i)_arm_[0-9]+[a-z]?$| \(arm [0-9]+.*\)$"


def column_of(sheet: Sheet, spellings: tuple[str, ...]) -> str | None:
    return next((name for name in spellings if sheet.has(name)), None)


def layout_columns(sheet: Sheet) -> list[str]:
    """The columns that tell one of a record's rows from another; none in an ordinary table."""
    return [name for name in (column_of(sheet, EVENT), column_of(sheet, INSTANCE)) if name]


def events_of(rows: Rows) -> pl.Series | None:
    """Each row's event, named alike in every arm, and in raw and labeled exports."""
    column = column_of(rows.sheet, EVENT)
    if column is None:
        return None
    events = rows.text(column)
    return events.replace({event: _event_key(event) for event in events.drop_nulls().unique()})


def _event_key(event: str) -> str:
    return cells.name_key(re.sub(_ARM, "", event))


def one_row_each(rows: Rows, names: list[str], from_event: Mapping[str, str]) -> Rows:
    """Gather each record's named columns from whichever of its rows has them filled in."""
    sheet = rows.sheet
    events = events_of(rows)
    chosen = {p: _event_key(event) for name, event in from_event.items() for p in sheet.find(name)}
    ids = rows.ids(sheet.settings.id)
    records = pl.DataFrame({"id": ids, LINE: rows.lines}).drop_nulls()
    records = records.unique("id", keep="first", maintain_order=True)
    gathered = {LINE: records[LINE]}
    cell_lines = {}
    for position, name in {sheet.find(name)[0]: name for name in names}.items():
        spelled = cells.text(rows.raw(name))
        filled = spelled.is_not_null()
        # The id and the data access group are on all of a record's rows.
        if events is not None and (position in chosen or not is_constant(spelled, ids)):
            filled &= _at_event(rows, name, events, filled, chosen.get(position))
        found = pl.DataFrame({"id": ids, "cell": rows.raw(name), "text": spelled, LINE: rows.lines})
        found = found.filter(filled).unique(["id", "text"], keep="first", maintain_order=True)
        again = found.filter(~pl.col("id").is_first_distinct())
        sheet.problems.add_cells(
            again[LINE],
            name,
            again["id"],
            "record {} has another value here than on an earlier row. "
            "A repeating form belongs in --ratings or --series.",
        )
        first = found.unique("id", keep="first")
        first = records.select("id").join(first, on="id", how="left", maintain_order="left")
        gathered[str(position)] = first["cell"]
        cell_lines[f"{LINE} {position}"] = first[LINE].fill_null(records[LINE])
    return Rows(sheet, pl.DataFrame(gathered | cell_lines))


def is_constant(values: pl.Series, ids: pl.Series) -> bool:
    """Whether all of each record's rows agree, blanks included."""
    return pl.DataFrame({"id": ids, "value": values}).n_unique() == ids.n_unique()


def _at_event(
    rows: Rows, name: str, events: pl.Series, filled: pl.Series, chosen: str | None
) -> pl.Series:
    """The rows to read a column from. A later visit never stands in for a blank at the first."""
    used = events.filter(filled).drop_nulls().unique(maintain_order=True).to_list()
    listed = ", ".join(map(quoted, used[:10]))
    if chosen is None:
        if len(used) <= 1:
            return filled
        chosen = used[0]
        rows.sheet.problems.add(
            f"is filled in at several events ({listed}). Choose one under [cohort.from_event], "
            f"as in {quoted(name)} = {quoted(chosen)}.",
            column=name,
        )
    here = (events == chosen).fill_null(False)
    if not here.any():
        rows.sheet.problems.add(f"there is no event {quoted(chosen)}, only {listed}.", column=name)
    return here
