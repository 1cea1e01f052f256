"""Patients over time, as every incidence model receives them."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Histories:
    """What is known of each patient at each landmark.

    `series[:, l]` holds the summaries of the step that ended at `landmarks[l]`. It is NaN where
    nothing was observed, and at a landmark that ends no step.
    """

    landmarks: np.ndarray  # (L,) rising: the study's, and the end of each earlier step of a series
    admission: np.ndarray  # (n, features) float32; imputed and one-hot encoded, not scaled
    series: np.ndarray  # (n, L, summaries) float32; no summaries when the study has no series
    names: tuple[str, ...]  # of the admission columns, then of the summaries


@dataclass(frozen=True)
class FollowUp:
    """The training patients of one fold, with what happened to them."""

    histories: Histories
    time: np.ndarray  # (n,) of the first event or of censoring, from the same origin as landmarks
    event: np.ndarray  # (n,) int: 0 censored, otherwise 1 + the position in `dynamic.events`
    held_out: np.ndarray  # (n,) bool: the inner validation split, shared by all families
    seed: int
