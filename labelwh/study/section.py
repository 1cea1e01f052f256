"""What every section of study.toml has in common."""

from typing import Annotated, ClassVar, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

MAX_AXIS = 32

T = TypeVar("T")


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True, defer_build=True
    )

    # Keys that change no model's answers: where it runs, or which siblings it has.
    NOT_IN_RUN_ID: ClassVar[tuple[str, ...]] = ("device",)


def distinct(values: tuple[T, ...]) -> tuple[T, ...]:
    for index, value in enumerate(values):
        if value in values[:index]:
            raise ValueError(f"{value!r} is listed twice")
    return values


# The values that one hyperparameter takes in a grid.
Axis = Annotated[tuple[T, ...], Field(min_length=1, max_length=MAX_AXIS), AfterValidator(distinct)]
Probability = Annotated[float, Field(ge=0, le=1)]
Device = Literal["auto", "cpu", "cuda", "mps"]
