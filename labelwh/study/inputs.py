"""The sections that say how the user's files are read."""

import codecs
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, model_validator

from labelwh.study.section import Probability, Section, distinct

MAX_FEATURES = 2_000

OUTCOMES = ("favorable", "unfavorable", "uncertain")
CENSORED = "censored"
ANSWERS = {
    **dict.fromkeys(("yes", "y", "true", "t", "checked", "1"), "yes"),
    **dict.fromkeys(("no", "n", "false", "f", "unchecked", "0"), "no"),
}

Unit = Literal["seconds", "minutes", "hours", "days", "weeks", "months", "years"]
SECONDS: dict[Unit, int] = {
    "seconds": 1,
    "minutes": 60,
    "hours": 3_600,
    "days": 86_400,
    "weeks": 604_800,
    # A twelfth of the year of 365.25 days.
    "months": 2_629_800,
    "years": 31_557_600,
}
Summary = Literal["min", "max", "mean", "p25", "median", "p75", "last"]
Columns = Annotated[tuple[str, ...], Field(max_length=MAX_FEATURES), AfterValidator(distinct)]


def level_key(level: str) -> str:
    """What a level has in common with the same level in another file."""
    return ANSWERS.get(level.casefold(), level.casefold())


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f'{name!r} is not an encoding, such as "utf-8" or "cp1250"') from None
    # Excel starts its UTF-8 with a byte-order mark.
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


def _names_a_day(layout: str) -> str:
    whole = all(re.search(f"%[{part}]", layout) for part in ("d", "mbB", "Yy"))
    if not whole or not re.fullmatch(r"(%[dmbBYyHIMSpz]|[^%])+", layout):
        raise ValueError('it needs a day, a month and a year, as in "%d/%m/%Y" or "%m/%d/%y"')
    return layout


class Source(Section):
    """What any table may need to have said about it."""

    id: str = "patient_id"
    # In a workbook. By default, the one sheet that has the study's columns.
    sheet: str | None = None
    # Needed only for text that is not UTF-8, UTF-16 or Windows' Western encoding.
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    # The decimal mark, where a cell such as 1,234 could be read two ways.
    decimal: Literal[".", ","] | None = None
    # Such as "%d/%m/%Y", where a date could be day or month first.
    date_format: Annotated[str, AfterValidator(_names_a_day)] | None = None
    # By column, or "*" for all, the site's own codes for a missing value.
    missing: dict[str, tuple[float | str, ...]] = Field(default_factory=dict)
    # By column, or "*" for all, what to read in place of a cell such as "> 89".
    replace: dict[str, dict[str, float | str]] = Field(default_factory=dict)


class CohortSettings(Source):
    numeric: Columns = ()
    categorical: Columns = ()
    subgroups: Columns = ()
    # None means the column of that name, if the file has one.
    outcome: str | None = None
    event: str | None = None
    event_time: str | None = None
    # The date-time column that places clock-timed series. None means the one that event_time
    # subtracts, and "" that each patient's first recording starts at time zero.
    time_zero: str | None = None
    group: str | None = None
    fold: str | None = None
    exclude: dict[str, str] = Field(default_factory=dict)
    # For a column of a REDCap export that is filled in at several events, the one to read.
    from_event: dict[str, str] = Field(default_factory=dict)
    landmark: NonNegativeFloat | None = None

    @model_validator(mode="after")
    def _one_kind_each(self) -> Self:
        if both := sorted(set(self.numeric) & set(self.categorical)):
            raise ValueError(f"{both[0]!r} is both numeric and categorical; keep one")
        return self


class RatingsSettings(Source):
    rater: str | None = None
    # A column, or a list of them with one for each rater.
    category: str | Columns = "category"
    # A column, or one for each rater, that holds probabilities in place of categories.
    probability: str | Columns | None = None
    mapping: str = "primary"
    # The upper end of each category's probability interval.
    scale: Annotated[tuple[Probability, ...], Field(min_length=2, max_length=101)] = (
        0,
        0.01,
        0.05,
        0.1,
        0.25,
        0.5,
        1,
    )
    # The number that the file gives the lowest category.
    first_category: Annotated[int, Field(ge=-1000, le=1000)] = 1
    # What the file calls each category, from the lowest up.
    labels: Columns = ()
    # Probabilities run from 0 to 100.
    percent: bool = False
    # What to do when one rater rates a patient more than once.
    repeated: Literal["refuse", "first", "last", "all"] = "refuse"

    @model_validator(mode="after")
    def _one_label_each(self) -> Self:
        if self.labels and len(self.labels) != len(self.scale):
            raise ValueError(
                f"labels needs {len(self.scale)} names, one for each category of scale"
            )
        return self

    @model_validator(mode="after")
    def _one_kind_of_rating(self) -> Self:
        if self.probability and self.category != "category":
            raise ValueError("give category or probability, not both")
        if self.percent and not self.probability:
            raise ValueError("percent describes probabilities; name their column in probability")
        return self


class TimeSettings(Section):
    unit: Unit = "hours"
    step: PositiveFloat = 1.0


class SeriesSettings(Source):
    time: str = "time"
    unit: Unit | None = None
    # For raw EEG whose unit is not a voltage.
    microvolts_per_unit: PositiveFloat | None = None
    values: Columns | None = None
    summaries: Annotated[tuple[Summary, ...], Field(min_length=1), AfterValidator(distinct)] = (
        "min",
        "max",
        "mean",
        "p25",
        "median",
        "p75",
    )
