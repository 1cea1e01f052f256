"""The sections that say how the user's files are read."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, model_validator

from labelwh.study.section import Probability, Section, distinct

MAX_FEATURES = 2_000

OUTCOMES = ("favorable", "unfavorable", "uncertain")
CENSORED = "censored"

Unit = Literal["seconds", "minutes", "hours", "days", "weeks", "months", "years"]
Summary = Literal["min", "max", "mean", "p25", "median", "p75", "last"]
Columns = Annotated[tuple[str, ...], Field(max_length=MAX_FEATURES), AfterValidator(distinct)]


class Source(Section):
    """What any table may need to have said about it."""

    id: str = "patient_id"
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    date_format: str | None = None
    missing: dict[str, tuple[float | str, ...]] = Field(default_factory=dict)
    replace: dict[str, dict[str, float | str]] = Field(default_factory=dict)


class CohortSettings(Source):
    numeric: Columns = ()
    categorical: Columns = ()
    subgroups: Columns = ()
    # None means the column of that name, if the file has one.
    outcome: str | None = None
    event: str | None = None
    event_time: str | None = None
    group: str | None = None
    fold: str | None = None
    exclude: dict[str, str] = Field(default_factory=dict)
    landmark: NonNegativeFloat | None = None

    @model_validator(mode="after")
    def _one_kind_each(self) -> Self:
        if both := sorted(set(self.numeric) & set(self.categorical)):
            raise ValueError(f"{both[0]!r} is both numeric and categorical; keep one")
        return self


class RatingsSettings(Source):
    rater: str | None = None
    category: str | Columns = "category"
    probability: str | None = None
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
    first_category: int = 1


class TimeSettings(Section):
    unit: Unit = "hours"
    step: PositiveFloat = 1.0


class SeriesSettings(Source):
    time: str = "time"
    unit: Unit | None = None
    values: Columns | None = None
    summaries: Annotated[tuple[Summary, ...], Field(min_length=1), AfterValidator(distinct)] = (
        "min",
        "max",
        "mean",
        "p25",
        "median",
        "p75",
    )
