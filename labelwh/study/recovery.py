"""Settings of the recovery models. The defaults are the label-indeterminacy paper's protocol."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from labelwh.study.section import Axis, Device, Section


class ForestSettings(Section):
    n_estimators: Axis[PositiveInt] = (200, 500)
    # TOML has no null, so 0 stands for no limit.
    max_depth: Axis[NonNegativeInt] = (0, 8, 16)
    min_samples_leaf: Axis[PositiveInt] = (1, 2, 5)


class XGBoostSettings(Section):
    eta: Axis[PositiveFloat] = (0.03, 0.1)
    max_depth: Axis[PositiveInt] = (3, 6)
    min_child_weight: Axis[NonNegativeFloat] = (1.0, 5.0)
    subsample: Axis[Annotated[float, Field(gt=0, le=1)]] = (0.8, 1.0)


class TabPFNSettings(Section):
    n_estimators: Axis[PositiveInt] = (4, 8, 16)
    device: Device = "auto"
    # Set by the caller of `fit`. A study file may not name it: loading a checkpoint runs code.
    weights: Path | None = Field(default=None, exclude=True)


class NeuralSettings(Section):
    omega: Axis[PositiveFloat] = (1.0, 2.0, 4.0, 8.0, 16.0, 32.0)
    alignment: Axis[NonNegativeFloat] = Field(
        default=(0.0, 0.125, 0.25, 0.5, 1.0, 2.0, 4.0), alias="lambda"
    )
    hidden: tuple[PositiveInt, PositiveInt] = (128, 64)
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.2
    learning_rate: PositiveFloat = 1e-4
    weight_decay: NonNegativeFloat = 1e-4
    batch_size: PositiveInt = 64
    epochs: PositiveInt = 200
    patience: PositiveInt = 10
    device: Device = "auto"


class FrontierSettings(Section):
    pass


class ControlSettings(Section):
    pass
