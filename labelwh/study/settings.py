"""A whole study: every setting, frozen and validated."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from labelwh.study.dynamic import DdrsaSettings, DeepHitSettings, DynamicSettings, FineGraySettings
from labelwh.study.inputs import CohortSettings, RatingsSettings, SeriesSettings, TimeSettings
from labelwh.study.recovery import (
    ControlSettings,
    ForestSettings,
    FrontierSettings,
    NeuralSettings,
    TabPFNSettings,
    XGBoostSettings,
)
from labelwh.study.section import Probability, Section

MAX_FOLDS = 100
MAX_REPEATS = 100

_CURVE_POINTS = 36

_PAPER_MAPPINGS = {
    "primary": (0.0, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75),
    "lower": (0.0, 0.0, 0.01, 0.05, 0.1, 0.25, 0.5),
    "midpoint": (0.0, 0.005, 0.03, 0.075, 0.175, 0.375, 0.625),
}


class Study(Section):
    title: str = ""
    # Every page and table of a synthetic study says so.
    synthetic: bool = False
    # A caveat that the report prints under its title.
    note: str = ""
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    folds: Annotated[int, Field(ge=2, le=MAX_FOLDS)] = 5
    repeats: Annotated[int, Field(ge=1, le=MAX_REPEATS)] = 1
    threshold: Annotated[float, Field(gt=0, lt=1)] = 0.01

    cohort: CohortSettings = Field(default_factory=CohortSettings)
    ratings: RatingsSettings = Field(default_factory=RatingsSettings)
    mappings: dict[str, tuple[Probability, ...]] = Field(default_factory=dict)
    time: TimeSettings = Field(default_factory=TimeSettings)
    series: dict[str, SeriesSettings] = Field(default_factory=dict)
    dynamic: DynamicSettings = Field(default_factory=DynamicSettings)

    xgboost: XGBoostSettings = Field(default_factory=XGBoostSettings)
    forest: ForestSettings = Field(default_factory=ForestSettings)
    tabpfn: TabPFNSettings | None = None
    neural: NeuralSettings = Field(default_factory=NeuralSettings)
    frontier: FrontierSettings = Field(default_factory=FrontierSettings)
    control: ControlSettings = Field(default_factory=ControlSettings)
    fine_gray: FineGraySettings = Field(default_factory=FineGraySettings)
    deephit: DeepHitSettings = Field(default_factory=DeepHitSettings)
    ddrsa: DdrsaSettings = Field(default_factory=DdrsaSettings)

    @property
    def all_mappings(self) -> dict[str, tuple[float, ...]]:
        """Each category's probability, by mapping. The paper's three belong to its own scale."""
        on_paper_scale = self.ratings.scale == RatingsSettings().scale
        return (_PAPER_MAPPINGS if on_paper_scale else {}) | self.mappings

    @property
    def curve_times(self) -> list[float]:
        """Where incidence curves are drawn: the horizons, and an even grid up to the longest."""
        horizons = self.dynamic.horizons
        grid = (round(max(horizons) * i / _CURVE_POINTS, 9) for i in range(1, _CURVE_POINTS))
        return sorted({*horizons, *grid})

    def series_settings(self, name: str) -> SeriesSettings:
        return self.series.get(name) or SeriesSettings()

    @model_validator(mode="after")
    def _mappings_fit_the_scale(self) -> Self:
        scale = self.ratings.scale
        if list(scale) != sorted(set(scale)):
            raise ValueError("ratings.scale must rise from each category to the next")
        for name, values in self.mappings.items():
            if len(values) != len(scale) or list(values) != sorted(values):
                raise ValueError(
                    f"mappings.{name} needs {len(scale)} probabilities in rising order, "
                    "one for each category of ratings.scale"
                )
        if self.ratings.mapping not in self.all_mappings:
            raise ValueError(f"ratings.mapping: declare {self.ratings.mapping!r} under [mappings]")
        return self
