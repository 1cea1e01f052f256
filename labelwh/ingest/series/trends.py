"""Tables with a row for each moment, and a column for each value."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from labelwh.ingest.series.timeline import Timeline
from labelwh.study.inputs import MAX_FEATURES, SECONDS
from labelwh.tables import cells, dates, redcap
from labelwh.tables.rows import Rows
from labelwh.tables.table import Sheet

# Far past any measurement, and within what sums exactly.
_MAX_VALUE = 1e12
_MAX_MILLISECONDS = 2**53


def value_columns(sheet: Sheet, timeline: Timeline) -> dict[str, str]:
    """Each feature's column."""
    settings = timeline.study.series_settings(timeline.name)
    keys = {
        p for name in (settings.id, settings.time, *redcap.BOOKKEEPING) for p in sheet.find(name)
    }
    names = settings.values or [n for p, n in enumerate(sheet.names) if n and p not in keys]
    if not 0 < len(names) <= MAX_FEATURES:
        sheet.problems.add(
            f"has {len(names):,} columns of values. List 1 to {MAX_FEATURES:,} in "
            f"{sheet.section}.values."
        )
    return {name: name for name in names[:MAX_FEATURES]}


def read_trends(
    sheet: Sheet, timeline: Timeline, columns: Mapping[str, str], owner: int | None
) -> None:
    """With an `owner`, the table is that patient's and has no ids."""
    settings = timeline.study.series_settings(timeline.name)
    ids = [settings.id] if owner is None else []
    sheet.require(ids, "id")
    sheet.require([settings.time], "time")
    sheet.require(columns.values(), "values")
    sheet.require_recoded()
    numeric = [settings.time, *columns.values()]
    for rows in ahead(sheet.batches([*ids, *numeric], numeric)):
        if not len(rows):
            continue
        patients = _patients(rows, timeline) if owner is None else np.full(len(rows), owner)
        values = read_values(rows, columns)
        if dates.are_dates(rows.raw(settings.time), settings.date_format):
            times = _required(
                rows, settings.time, rows.moments(settings.time).dt.epoch("ms"), values
            )
            times = times - _zeros(rows, settings.time, patients, timeline)
        else:
            unit = 1000 * SECONDS[settings.unit or timeline.study.time.unit]
            times = elapsed(rows, settings.time, unit, values)
        timeline.add(patients, times, values)
    sheet.problems.refuse_if_any()
    timeline.notes += sheet.notes


def read_values(rows: Rows, columns: Mapping[str, str]) -> dict[str, np.ndarray]:
    values = {}
    for feature, name in columns.items():
        numbers = rows.numbers(name)
        values[feature] = array = numbers.to_numpy()
        if np.fmax.reduce(array, initial=0) - np.fmin.reduce(array, initial=0) > _MAX_VALUE:
            remedy = f"List it under [{rows.sheet.section}.missing], or change its unit."
            rows.complain(
                numbers.abs() > _MAX_VALUE / 2, name, numbers, f"{{}} is too large. {remedy}"
            )
            values[feature] = np.full(len(array), np.nan)
    return values


def elapsed(rows: Rows, name: str, unit: int, values: Mapping[str, np.ndarray]) -> np.ndarray:
    """Milliseconds, from a column of durations or of numbers in `unit`."""
    column = rows.raw(name)
    times = (
        column.dt.total_microseconds() / 1000
        if column.dtype == pl.Duration
        else rows.numbers(name) * unit
    )
    far = times.abs() > _MAX_MILLISECONDS
    rows.complain(far, name, column, "{} is too far from time zero. Check its unit.")
    return _required(rows, name, times.set(far, None) if far.any() else times, values)


def ahead(batches: Iterator[Rows]) -> Iterator[Rows]:
    """Read each batch while the one before it is worked on."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, batches, None)
        while (rows := coming.result()) is not None:
            coming = reader.submit(next, batches, None)
            yield rows


def _required(
    rows: Rows, name: str, times: pl.Series, values: Mapping[str, np.ndarray]
) -> np.ndarray:
    if times.has_nulls():
        filled = np.logical_or.reduce([~np.isnan(column) for column in values.values()])
        blank = cells.stated(rows.cells(name)).is_null() & pl.Series(filled)
        rows.complain(blank, name, times, "is empty. Every sample needs a time.")
    return times.cast(pl.Float64).to_numpy()


def _patients(rows: Rows, timeline: Timeline) -> np.ndarray:
    name = rows.sheet.settings.id
    # A patient's rows mostly come in runs, and only the head of a run needs reading.
    lengths = rows.raw(name).rle().struct.field("len").to_numpy().astype(np.int64)
    ids = Rows(rows.sheet, rows.frame[lengths.cumsum() - lengths]).ids(name)
    return np.repeat([timeline.number(each) for each in ids], lengths)


def _zeros(rows: Rows, name: str, patients: np.ndarray, timeline: Timeline) -> np.ndarray:
    zeros = timeline.zeros(patients, zoned=dates.have_zones(rows.raw(name).drop_nulls().head(100)))
    if zeros is None:
        rows.sheet.problems.add(
            "holds dates. Name the cohort's column with each patient's time zero in "
            "cohort.time_zero, and give --cohort again.",
            column=name,
        )
        raise rows.sheet.problems.refusal()
    return zeros
