"""What happened to each patient, and who is excluded, by the study's columns and expressions."""

import re
from collections.abc import Iterable

import polars as pl

from labelwh.ingest.expressions import evaluate, warn_of_gaps
from labelwh.ingest.syntax import Expression, parse
from labelwh.study import Study
from labelwh.study.inputs import CENSORED, OUTCOMES, SECONDS, CohortSettings
from labelwh.tables import cells, dates
from labelwh.tables.problems import quoted
from labelwh.tables.rows import Rows
from labelwh.tables.table import Sheet

# The years 1980 to 2060, as Excel counts days.
_EXCEL_DAYS = (29_221, 58_441)


def parse_labels(sheet: Sheet, settings: CohortSettings) -> dict[str, Expression]:
    """The outcome, event and event time, as far as the study states them or the file has them."""
    wanted = {}
    if settings.outcome or sheet.has("outcome"):
        wanted["outcome"] = settings.outcome or "outcome"
    timed = sheet.has("event") and (sheet.has("event_time") or not wanted)
    if settings.event or settings.event_time or timed:
        wanted["event"] = settings.event or "event"
        wanted["event_time"] = settings.event_time or "event_time"
    elif wanted and (sheet.has("event") or sheet.has("event_time")):
        sheet.notes.append(
            "No events were read: they need both cohort.event and cohort.event_time."
        )
    if not wanted:
        sheet.problems.add(
            'no column is named "outcome", nor "event" and "event_time". '
            "Under [cohort], set outcome to a column or an expression."
        )
    return {key: parse(sql, key, sheet) for key, sql in wanted.items()}


def exclusion_reasons(rows: Rows, conditions: dict[str, Expression]) -> pl.Series:
    """The first reason that holds for each row. Later ones do not look at a row that is out."""
    reasons = _nothing(rows, pl.String)
    for reason, condition in conditions.items():
        left = reasons.is_null()
        holds = evaluate(condition, rows.filter(left)) if left.any() else None
        if holds is None:
            continue
        values, unread = cells.numbers(holds)
        if unread is not None or not values.is_in([0.0, 1.0]).all():
            rows.sheet.problems.add(
                f"cohort.exclude: {quoted(condition.sql)} is not true or false."
            )
            continue
        reasons = reasons.scatter(left.arg_true().filter(values == 1), reason)
    return reasons


def read_labels(rows: Rows, labels: dict[str, Expression], study: Study) -> dict[str, pl.Series]:
    columns = {}
    if label := labels.get("outcome"):
        columns["outcome"] = _choices(rows, label, OUTCOMES, rows.lines.is_not_null())
    if label := labels.get("event"):
        times = _event_times(rows, labels["event_time"], SECONDS[study.time.unit])
        events = _choices(rows, label, (*study.dynamic.events, CENSORED), times.is_not_null())
        columns |= {"event": events.set(times.is_null(), None), "event_time": times}
        if not times.count() and "outcome" not in labels and not len(rows.sheet.problems):
            rows.sheet.problems.add("no patient has an outcome or an event time.")
    return columns


def time_zero_column(settings: CohortSettings) -> str | None:
    if settings.time_zero is not None:
        return settings.time_zero or None
    name = r'("[^"]+"|[^\W\d][\w.]*)'
    for form in (rf"-\s*{name}", rf"date_?diff\s*\(\s*'\w+'\s*,\s*{name}"):
        # The inside of a quoted name may hold a hyphen too.
        for found in re.finditer(rf'"[^"]*"|{form}', settings.event_time or "", re.IGNORECASE):
            if found[1]:
                return found[1].strip('"')
    return None


def read_time_zeros(rows: Rows, name: str, settings: CohortSettings) -> pl.Series:
    """As ISO text, which ends in Z if the column has time zones."""
    if not settings.time_zero and not dates.are_dates(rows.raw(name), settings.date_format):
        return _nothing(rows, pl.String)
    zone = "Z" if dates.have_zones(rows.cells(name)) else ""
    return rows.moments(name).dt.to_string(f"%Y-%m-%dT%H:%M:%S%.3f{zone}")


def word_key(word: str) -> str:
    return cells.name_key(word).replace("favour", "favor")


def _choices(rows: Rows, label: Expression, allowed: Iterable[str], needed: pl.Series) -> pl.Series:
    """One of the allowed words for each row, spelled as the study spells it."""
    values = rows.text(label.sql) if label.is_column else evaluate(label, rows)
    if values is None:
        return _nothing(rows, pl.String)
    spelled = cells.text(values)
    known = {word_key(word): word for word in allowed}
    found = {word: known.get(word_key(word)) for word in spelled.drop_nulls().unique()}
    chosen = spelled.replace_strict(found, default=None, return_dtype=pl.String)

    column = label.sql if label.is_column else label.key
    listed = ", ".join(known.values())
    remedy = f"Correct it, or translate it in cohort.{label.key}."
    if label.key == "event":
        remedy = "Correct it, translate it in cohort.event, or add it to dynamic.events."
    unknown = spelled.is_not_null() & chosen.is_null()
    rows.complain(unknown, column, spelled, f"{{}} is not one of {listed}. {remedy}")
    remedy = f"Give one of {listed}, or exclude the patient under [cohort.exclude]."
    absent = needed & spelled.is_null()
    if label.is_column or not label.columns:
        rows.complain(absent, column, spelled, f"has no {label.key}. {remedy}")
    elif absent.any():
        inputs = {
            name: name + " = " + rows.text(name).fill_null("missing") for name in label.columns
        }
        given = pl.select(pl.concat_str(inputs.values(), separator=", ")).to_series()
        rows.complain(absent, column, given, f"has no {label.key} for {{}}. {remedy}")
    else:
        warn_of_gaps(label, rows)
    return chosen


def _event_times(rows: Rows, label: Expression, unit_seconds: int) -> pl.Series:
    column = label.sql if label.is_column else label.key
    values = rows.cells(column) if label.is_column else evaluate(label, rows)
    if values is None:
        return _nothing(rows, pl.Float64)
    if values.dtype == pl.Duration:
        values = values.dt.total_microseconds() / (unit_seconds * 10**6)
    elif dates.are_dates(values):
        rows.sheet.problems.add(
            "cohort.event_time gives dates. Subtract each patient's time zero, "
            'as in "died_at - admitted_at".'
        )
        return _nothing(rows, pl.Float64)
    elif unit_seconds != SECONDS["days"] and _subtracts_day_numbers(rows, label):
        rows.sheet.problems.add(
            "cohort.event_time subtracts what look like Excel's day numbers, and time.unit is not "
            "days. Format the columns as dates, or multiply the difference, by 24 for hours."
        )
    times = rows.as_numbers(column, values)
    complaint = "{} is before time zero. Correct it, or list it under [cohort.missing]."
    rows.complain(times < 0, column, cells.text(times), complaint)
    return times


def _subtracts_day_numbers(rows: Rows, label: Expression) -> bool:
    columns = [rows.try_numbers(rows.cells(name))[0].drop_nulls() for name in label.columns]
    days = sum(len(column) > 0 and column.is_between(*_EXCEL_DAYS).all() for column in columns)
    return days > 1 and not {"*", "/"} & set(label.sql)


def _nothing(rows: Rows, kind: type[pl.DataType]) -> pl.Series:
    return pl.repeat(None, len(rows), dtype=kind, eager=True)
