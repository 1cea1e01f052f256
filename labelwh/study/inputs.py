"""The sections that say how the user's files are read."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, model_validator

from labelwh.study.section import Probability, Section, distinct

MAX_FEATURES = 2_000

OUTCOMES = ("favorable", "unfavorable", "uncertain")
CENSORED = "censored"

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


class Source(Section):
    """What any table may need to have said about it."""

    id: str = "patient_id"
    sheet: str | None = None
    encoding: str | None = None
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


class TimeSettings(Section):
    unit: Unit = "hours"
    step: PositiveFloat = 1.0


class SeriesSettings(Source):
    time: str = "time"
    unit: Unit | None = None
    # When `time` holds date-times, the column with the patient's time zero.
    origin: str | None = None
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
