"""Persyst's trend exports. The rows above the labels identify the patient, and are never read."""

from collections.abc import Sequence

import numpy as np

from labelwh.ingest.series.qeeg import MARGINS, SIDES
from labelwh.ingest.series.timeline import Timeline
from labelwh.ingest.series.trends import elapsed, read_values
from labelwh.tables import cells, dates
from labelwh.tables.problems import quoted
from labelwh.tables.table import Sheet

CLOCK, _TIME = "ClockDateTime", "Time"
# Spreadsheets count days from the end of 1899.
_DAYS_TO_1970 = 25_569


def is_export(sheet: Sheet) -> bool:
    return sheet.names[:2] == [CLOCK, _TIME]


def read_exports(sheets: Sequence[Sheet], timeline: Timeline, patient: int) -> None:
    """All of one patient's exports, placed by their clocks."""
    starts = [_start(sheet) for sheet in sheets]
    zero = timeline.zero_of(patient, starts)
    for sheet, start in zip(sheets, starts, strict=True):
        columns = _columns(sheet, timeline.study.series_settings(timeline.name).values)
        names = [_TIME, *columns.values()]
        for rows in sheet.batches(names, names):
            values = read_values(rows, columns)
            times = elapsed(rows, _TIME, 1000, values) + (start - zero)
            timeline.add(np.full(len(rows), patient), times, values)
        sheet.problems.refuse_if_any()


def _columns(sheet: Sheet, wanted: Sequence[str] | None) -> dict[str, str]:
    """By label, which stands above a trend's first column: the I numbers change with the panel."""
    labels = [cells.key(label) for label in sheet.grid.above]
    labels += [""] * (len(sheet.names) - len(labels))
    columns: dict[str, str] = {}
    for side in SIDES:
        trends = {
            "Suppression Ratio": ["suppression"],
            "aEEG": [f"aeeg_{each}" for each in MARGINS],
        }
        for trend, features in trends.items():
            label = f"{trend}, {side.capitalize()} Hemisphere"
            first = labels.index(cells.key(label)) if cells.key(label) in labels else len(labels)
            names = sheet.names[first : first + len(features)]
            if len(names) < len(features) or any(labels[first + 1 : first + len(features)]):
                sheet.problems.add(
                    f"has no trend {quoted(label)} of {len(features)} columns. "
                    "Add it to the Persyst panel, and export again."
                )
            columns |= {f"{each}_{side}": name for each, name in zip(features, names, strict=False)}
    return {feature: name for feature, name in columns.items() if not wanted or feature in wanted}


def _start(sheet: Sheet) -> float:
    """The clock's reading when `Time` was 0, to the second."""
    for rows in sheet.batches([CLOCK, _TIME]):
        if dates.are_dates(rows.raw(CLOCK), sheet.settings.date_format):
            clock = rows.moments(CLOCK).dt.epoch("ms") / 1000
        else:
            clock = (rows.numbers(CLOCK) - _DAYS_TO_1970) * 86_400
        starts = (clock - rows.numbers(_TIME)).drop_nulls()
        sheet.problems.refuse_if_any()
        if len(starts):
            return 1000.0 * round(starts[0])
    sheet.problems.add(f"has no row with both {CLOCK} and {_TIME}.")
    raise sheet.problems.refusal()
