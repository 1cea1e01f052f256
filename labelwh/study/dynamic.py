"""Settings of the competing-risks models."""

from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    model_validator,
)

from labelwh.study.inputs import CENSORED
from labelwh.study.recovery import Epochs, Rate, Rows, Units, Weight, limit_grid
from labelwh.study.section import Axis, Device, Section, T, distinct

_ROLE_NAMES = {"favorable": "awakening", "unfavorable": "death", "limiting": "withdrawal"}


class DynamicSettings(Section):
    events: Annotated[
        tuple[str, ...], Field(min_length=1, max_length=10), AfterValidator(distinct)
    ] = ("awakening", "death", "withdrawal")
    favorable: str | None = None
    unfavorable: str | None = None
    limiting: str | None = None
    landmarks: Axis[NonNegativeFloat] = (6.0, 12.0)
    horizons: Axis[PositiveFloat] = (24.0, 48.0, 72.0)

    @property
    def roles(self) -> dict[str, str]:
        """The event that plays each known role. A role defaults by name, never by position."""
        named = {role: getattr(self, role) or name for role, name in _ROLE_NAMES.items()}
        return {role: event for role, event in named.items() if event in self.events}

    @model_validator(mode="after")
    def _roles_are_events(self) -> Self:
        if CENSORED in (event.casefold() for event in self.events):
            raise ValueError(f"{CENSORED!r} is always allowed; take it out of events")
        for role in _ROLE_NAMES:
            if getattr(self, role) not in (None, *self.events):
                raise ValueError(f"{role} = {getattr(self, role)!r} is not one of the events")
        if len(set(self.roles.values())) < len(self.roles):
            raise ValueError("favorable, unfavorable and limiting must be different events")
        return self


def _listed(value: object) -> object:
    return [value] if isinstance(value, int | float) else value


# A grid's axis that may also be written as one number.
Choices = Annotated[Axis[T], BeforeValidator(_listed)]


class FineGraySettings(Section):
    NOT_IN_RUN_ID = ("ablations",)

    # The ridge penalty on standardized columns. 0 is the classical, unpenalized model.
    penalty: Choices[Annotated[float, Field(ge=0, le=1e9)]] = (
        1.0,
        3.0,
        10.0,
        30.0,
        100.0,
        300.0,
        1000.0,
        3000.0,
    )
    # Whether to fit two_events and one_event too.
    ablations: bool = True

    @model_validator(mode="after")
    def _zero_stands_alone(self) -> Self:
        if 0 in self.penalty and len(self.penalty) > 1:
            raise ValueError("penalty 0 cannot be weighed against others; give it alone or drop it")
        return self


class NetworkSettings(Section):
    """What Dynamic-DeepHit and DDRSA share. The first four keys span the grid."""

    NOT_IN_RUN_ID = ("ablations", "device")

    learning_rate: Choices[Rate] = (1e-3,)
    # The weight of the ranking loss, beside the likelihood's 1.
    ranking: Choices[Weight] = (0.5,)
    # The weight of the squared error in predicting the next step's summaries.
    next_step: Choices[Weight] = (0.1,)
    dropout: Choices[Annotated[float, Field(ge=0, le=0.99)]] = (0.2, 0.4)
    # The width of the encoder's layers and of each perceptron's.
    hidden: Units = 64
    # Into how many bins, equally full of events, the remaining time is cut. Horizons add edges.
    bins: Annotated[int, Field(ge=1, le=500)] = 12
    # Patients in a batch, each with all of their prefixes.
    batch_size: Rows = 32
    epochs: Epochs = 100
    # Training stops after this many epochs without a better validation loss.
    patience: Epochs = 10
    # Whether to fit two_events and one_event too.
    ablations: bool = True
    device: Device = "auto"

    @model_validator(mode="after")
    def _grid_is_affordable(self) -> Self:
        limit_grid(self.learning_rate, self.ranking, self.next_step, self.dropout)
        return self


class DeepHitSettings(NetworkSettings):
    pass


class DdrsaSettings(NetworkSettings):
    # The width of each event's recurrent decoder.
    decoder: Units = 16
    ablations: bool = False
