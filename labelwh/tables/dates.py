"""Dates and date-times, which are read one way or not at all."""

import re

import polars as pl

from labelwh.tables import cells

_DAY = r"([0-9]{1,4}[-/. ]+([0-9]{1,2}|[A-Za-z]{3,9})|[A-Za-z]{3,9} [0-9]{1,2},?)[-/. ]+[0-9]{1,4}"
_SAS_DAY = r"[0-9]{2}[A-Za-z]{3}[0-9]{4}"
_CLOCK = r"[0-9]{1,2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?"
_ZONE = r"Z|UTC|[+-][0-9]{2}(:?[0-9]{2})?"
_MOMENT = (
    rf"^(?<day>{_DAY}|{_SAS_DAY})"
    rf"((T|,? |:)(?<clock>{_CLOCK}) ?(?<half>[AaPp][Mm])? ?(?<zone>{_ZONE})?)?$"
)
_CLEAR_DAYS = ("%Y-%m-%d", "%d-%B-%Y", "%B-%d-%Y", "%d%b%Y")
_DAY_FIRST, _MONTH_FIRST = "%d-%m-%Y", "%m-%d-%Y"


def are_dates(column: pl.Series, date_format: str | None = None) -> bool:
    """Whether most cells are written as dates."""
    if column.dtype != pl.String:
        return column.dtype in (pl.Date, pl.Datetime)
    spelled = cells.stated(column.drop_nulls().head(10_000))
    dated = spelled.str.contains(_MOMENT)
    if date_format:
        dated |= _by_format(spelled, date_format).is_not_null()
    return dated.sum() > spelled.count() / 2


def have_zones(column: pl.Series) -> bool:
    if isinstance(column.dtype, pl.Datetime):
        return column.dtype.time_zone is not None
    return bool(cells.text(column).str.contains(rf":[0-9.]+ ?([AaPp][Mm] ?)?({_ZONE})$").any())


def moments(spelled: pl.Series, date_format: str | None) -> tuple[pl.Series, pl.Series]:
    """Date-times (in UTC where they have a zone), and which cells could be day or month first."""
    distinct = spelled.unique()
    parts = distinct.str.extract_groups(_MOMENT).struct.unnest()
    day = parts["day"].str.replace_all("[-/., ]+", "-")
    # A two-digit year could be any of the three numbers, and in either century.
    day = day.set(~day.str.contains("[0-9]{4}").fill_null(False), None)

    def read(*formats: str) -> pl.Series:
        days = [day.str.to_date(layout, strict=False).alias(layout) for layout in formats]
        found = pl.select(pl.coalesce(days)).to_series()
        return found.set((found.dt.year() < 1000).fill_null(False), None)

    clear, by_day, by_month = read(*_CLEAR_DAYS), read(_DAY_FIRST), read(_MONTH_FIRST)
    only_day = (by_day.is_not_null() & by_month.is_null()).any()
    only_month = (by_month.is_not_null() & by_day.is_null()).any()
    unclear = by_month if only_month and not only_day else by_day
    ambiguous = (by_day != by_month).fill_null(False) & (only_day == only_month)
    if only_day and only_month:
        ambiguous = by_day.is_not_null() | by_month.is_not_null()
    days = clear.fill_null(unclear.set(ambiguous, None))
    values = days.cast(pl.Datetime("us")) + _since_midnight(parts)

    if date_format:
        # The format's own day may come with any clock, as a column of dates and times needs.
        own_day = _by_format(parts["day"], re.split("[ T]?%[HI]", date_format)[0])
        values = (
            _by_format(distinct, date_format)
            .fill_null(own_day + _since_midnight(parts))
            .fill_null(clear.cast(pl.Datetime("us")) + _since_midnight(parts))
        )
        values = values.set((values.dt.year() < 1000).fill_null(False), None)
        ambiguous = ambiguous & False
    return spelled.replace_strict(distinct, values), spelled.replace_strict(distinct, ambiguous)


def _by_format(spelled: pl.Series, layout: str) -> pl.Series:
    try:
        return spelled.str.to_datetime(layout, time_unit="us", strict=False).dt.replace_time_zone(
            None
        )
    except pl.exceptions.PolarsError:
        # Such as an hour with no minute. The cells are then refused, with the format's name.
        return pl.repeat(None, len(spelled), dtype=pl.Datetime("us"), eager=True)


def _since_midnight(parts: pl.DataFrame) -> pl.Series:
    def field(column: pl.Expr, index: int) -> pl.Expr:
        return column.str.split(":").list.get(index, null_on_oob=True).cast(pl.Float64).fill_null(0)

    hour, minute, second = (field(pl.col("clock"), index) for index in range(3))
    half = pl.col("half").str.to_lowercase()
    valid = (hour <= pl.when(half.is_null()).then(24).otherwise(12)) & (minute < 60) & (second < 61)
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    zone = pl.col("zone").str.replace_all("[^0-9]", "").str.pad_end(4, "0").cast(pl.Int64)
    sign = 1 - 2 * pl.col("zone").str.starts_with("-")
    offset = (sign * (zone // 100 * 60 + zone % 100)).fill_null(0)
    seconds = pl.when(valid).then(hour * 3600 + (minute - offset) * 60 + second)
    return parts.select((seconds * 1e6).round().cast(pl.Int64).cast(pl.Duration("us"))).to_series()
