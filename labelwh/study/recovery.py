"""Settings of the recovery models. The defaults are the label-indeterminacy paper's protocol."""

import math
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from labelwh.study.section import Axis, Device, Section

MAX_GRID = 256
MAX_DEPTH = 1_000

Trees = Annotated[int, Field(ge=1, le=5_000)]
Rows = Annotated[int, Field(ge=1, le=100_000)]
Units = Annotated[int, Field(ge=1, le=1_024)]
Epochs = Annotated[int, Field(ge=1, le=10_000)]
Rate = Annotated[float, Field(gt=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=1e6)]


def limit_grid(*axes: tuple[float, ...]) -> None:
    if (size := math.prod(map(len, axes))) > MAX_GRID:
        raise ValueError(f"the grid has {size} combinations; keep it to {MAX_GRID}")


class ForestSettings(Section):
    n_estimators: Axis[Trees] = (200, 500)
    # TOML has no null, so 0 stands for no limit.
    max_depth: Axis[Annotated[int, Field(ge=0, le=MAX_DEPTH)]] = (0, 8, 16)
    min_samples_leaf: Axis[Rows] = (1, 2, 5)

    @model_validator(mode="after")
    def _grid_is_affordable(self) -> Self:
        limit_grid(self.n_estimators, self.max_depth, self.min_samples_leaf)
        return self


class XGBoostSettings(Section):
    eta: Axis[Rate] = (0.03, 0.1)
    max_depth: Axis[Annotated[int, Field(ge=1, le=30)]] = (3, 6)
    min_child_weight: Axis[Weight] = (1.0, 5.0)
    subsample: Axis[Rate] = (0.8, 1.0)
    rounds: Trees = 1_000
    patience: Trees = 20

    @model_validator(mode="after")
    def _grid_is_affordable(self) -> Self:
        limit_grid(self.eta, self.max_depth, self.min_child_weight, self.subsample)
        return self


class TabPFNSettings(Section):
    n_estimators: Axis[Annotated[int, Field(ge=1, le=128)]] = (4, 8, 16)
    device: Device = "auto"
    # Set by the caller of `fit`. A study file may not name it: loading a checkpoint runs code.
    weights: Path | None = Field(default=None, exclude=True)


class NeuralSettings(Section):
    NOT_IN_RUN_ID = ("device", "omega", "alignment")

    omega: Axis[Annotated[float, Field(ge=1e-6, le=1e6)]] = (1.0, 2.0, 4.0, 8.0, 16.0, 32.0)
    alignment: Axis[Weight] = Field(default=(0.0, 0.125, 0.25, 0.5, 1.0, 2.0, 4.0), alias="lambda")
    hidden: tuple[Units, Units] = (128, 64)
    dropout: Annotated[float, Field(ge=0, le=0.99)] = 0.2
    learning_rate: Rate = 1e-4
    weight_decay: Annotated[float, Field(ge=0, le=1)] = 1e-4
    batch_size: Rows = 64
    epochs: Epochs = 200
    patience: Epochs = 10
    device: Device = "auto"

    @model_validator(mode="after")
    def _grid_is_affordable(self) -> Self:
        limit_grid(self.omega, self.alignment)
        return self


class FrontierSettings(Section):
    NOT_IN_RUN_ID = ("mu",)

    # How much certain-case Brier score one unit of uncertain-case MAE is worth.
    mu: Axis[Weight] = (
        *(0.0, 0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.125, 0.15, 0.2),
        *(0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7, 0.85, 1.0, 1.25),
        *(1.5, 2.0, 2.5, 3.0, 4.0, 6.0, 8.0, 12.0, 20.0, 50.0),
    )


class ControlSettings(Section):
    NOT_IN_RUN_ID = ("shift",)

    # How far the logistic regression's logit is moved down.
    shift: Axis[Annotated[float, Field(gt=0, le=20)]] = (0.5, 1.0, 1.5, 2.0, 3.0, 4.0)
