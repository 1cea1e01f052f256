"""A trained model, and its file: arrays and JSON, with no code and no patient's row or id."""

import re
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from labelwh.errors import Refusal
from labelwh.experiment.dataset import SeriesColumn
from labelwh.experiment.encoding import Encoding
from labelwh.experiment.families import FAMILIES, Family, Kind
from labelwh.experiment.packing import pack, unpack
from labelwh.fitted import Fitted, Variant
from labelwh.study import Study
from labelwh.study.section import Section

FORMAT = 1


class Mix(Section):
    """One row of the training cohort's case mix: a number's mean, or a level's share."""

    variable: str
    level: str | None
    mean: float | None
    sd: float | None


class Card(Section):
    """Everything about a trained model but its arrays."""

    format: Literal[1]
    family: str
    kind: Kind
    variant: str
    parameters: dict[str, Any]
    run_id: str
    study: Study
    encoding: Encoding
    series_columns: tuple[SeriesColumn, ...]
    details: dict[str, Any]
    libraries: dict[str, str]
    patients: int
    mix: tuple[Mix, ...]

    @model_validator(mode="after")
    def _is_of_a_known_family(self) -> Self:
        if not any((each.name, each.kind) == (self.family, self.kind) for each in FAMILIES):
            raise ValueError("unknown family")
        return self


@dataclass(frozen=True)
class TrainedModel:
    card: Card
    arrays: dict[str, np.ndarray]

    @property
    def name(self) -> str:
        return f"{self.card.family}/{self.card.variant}"

    @property
    def family(self) -> Family:
        card = self.card
        return next(each for each in FAMILIES if (each.name, each.kind) == (card.family, card.kind))

    @property
    def variant(self) -> Variant:
        return Variant(self.card.variant, self.card.parameters)

    @property
    def fitted(self) -> Fitted:
        return Fitted(self.arrays, self.card.details)

    def to_bytes(self) -> bytes:
        return pack(self.arrays, self.card.model_dump(mode="json", by_alias=True))

    @classmethod
    def from_bytes(cls, content: bytes, place: str) -> Self:
        try:
            arrays, document = unpack(content)
            if document["format"] > FORMAT:
                raise Refusal(f"{place} was written by a newer labelwh. Upgrade labelwh to use it.")
            return cls(Card.model_validate(document), arrays)
        except (ValueError, KeyError, TypeError) as error:
            raise Refusal(
                f"{place} is damaged, or is no model file. `labelwh train -o FILE` writes one."
            ) from error


def shareable(study: Study) -> Study:
    """What another site needs of a study, less any rule that could name a patient."""
    cohort = study.cohort
    names_id = re.compile(rf"(?<!\w){re.escape(cohort.id)}(?!\w)", re.IGNORECASE).search

    def anonymous(rules: dict[str, Any]) -> dict[str, Any]:
        return {column: rule for column, rule in rules.items() if not names_id(column)}

    changes: dict[str, Any] = {
        "exclude": {why: rule for why, rule in cohort.exclude.items() if not names_id(rule)},
        "replace": anonymous(cohort.replace),
        "missing": anonymous(cohort.missing),
        "sheet": None,
    }
    for key in ("outcome", "event", "event_time"):
        if names_id(getattr(cohort, key) or ""):
            changes[key] = None
    blank: dict[str, Any] = {"replace": {}, "missing": {}, "sheet": None}
    return study.model_copy(
        update={
            "cohort": cohort.model_copy(update=changes),
            "ratings": study.ratings.model_copy(update=blank),
            "series": {name: each.model_copy(update=blank) for name, each in study.series.items()},
        }
    )
