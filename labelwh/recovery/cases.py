"""The training patients of one fold, as every recovery model receives them."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Cases:
    """One row a patient, in an order that does not depend on the user's file.

    Ratings of certain patients never get here: their panels are all NaN.
    """

    x: np.ndarray  # (n, features) float32; imputed and one-hot encoded, not scaled
    y: np.ndarray  # (n,) 1 favorable, 0 unfavorable, NaN uncertain
    panels: np.ndarray  # (n, most ratings, at least 1) mapped probabilities, padded with NaN
    all_low: np.ndarray  # (n,) bool: expert group A, decided on the ratings as given
    all_high: np.ndarray  # (n,) bool: expert group B
    held_out: np.ndarray  # (n,) bool: the inner validation split, shared by all families
    keys: np.ndarray  # (n,) uint64: a seeded hash of each id, to break ties and draw samples
    seed: int
