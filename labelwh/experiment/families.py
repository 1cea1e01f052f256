"""The model families. A new one is a module, a line here, and any section of the study."""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Literal

from labelwh.study import Study
from labelwh.study.recovery import TabPFNSettings
from labelwh.study.section import Section

Kind = Literal["recovery", "incidence"]


@dataclass(frozen=True)
class Family:
    name: str
    kind: Kind
    module_name: str
    # Rough effort for one model and fold. It only orders the tasks and paces the progress bar.
    cost: float

    @property
    def module(self) -> ModuleType:
        return import_module(self.module_name)

    def settings(self, study: Study) -> Section:
        # TabPFN's is the one section whose absence means something.
        return getattr(study, self.name, Section()) or TabPFNSettings()


FAMILIES = (
    Family("xgboost", "recovery", "labelwh.recovery.boosting", cost=2),
    Family("forest", "recovery", "labelwh.recovery.forest", cost=3),
    Family("tabpfn", "recovery", "labelwh.recovery.tabpfn", cost=500),
    Family("neural", "recovery", "labelwh.recovery.neural", cost=1),
    Family("frontier", "recovery", "labelwh.recovery.frontier", cost=0.3),
    Family("control", "recovery", "labelwh.recovery.controls", cost=0.05),
    Family("fine_gray", "incidence", "labelwh.dynamic.fine_gray", cost=4),
    Family("deephit", "incidence", "labelwh.dynamic.deep", cost=90),
    Family("ddrsa", "incidence", "labelwh.dynamic.deep", cost=200),
    Family("control", "incidence", "labelwh.dynamic.controls", cost=0.05),
)

# Predictions made elsewhere: planned and scored like any family, but never fitted.
IMPORTED = Family("imported", "recovery", "", cost=0)
