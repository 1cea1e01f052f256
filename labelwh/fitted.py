"""What a model family offers to fit, and what it hands back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Variant:
    """One configuration of a family: `w8_l0.5` in the model name `neural/w8_l0.5`."""

    name: str
    # JSON: what sets it apart from its siblings. Hashed into the run id, and shown in `runs`.
    parameters: Mapping[str, Any] = field(default_factory=dict)
    # Left out of a study that has no uncertain patients, or no ratings of them.
    needs_uncertain: bool = False
    needs_ratings: bool = False
    # Only what a variant reads can outdate it.
    reads_ratings: bool = False
    reads_series: bool = False


@dataclass(frozen=True)
class Fitted:
    """A fitted model as plain numeric arrays and JSON, so that loading one can run no code."""

    arrays: Mapping[str, np.ndarray]
    # JSON that `predict` needs or a reader wants: chosen hyperparameters, epochs, sample sizes.
    details: Mapping[str, Any] = field(default_factory=dict)
    # JSON: one row for each candidate that tuning tried, as {"settings", "scores", "chosen"}.
    trials: tuple[Mapping[str, Any], ...] = ()
