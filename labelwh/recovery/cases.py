"""The training patients of one fold, as every recovery model receives them."""

from dataclasses import dataclass

import numpy as np

from labelwh.errors import Refusal

# Of each stratum of a training fold, the share that is held out for tuning and stopping.
INNER_SHARE = 0.15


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

    @property
    def certain(self) -> np.ndarray:
        return ~np.isnan(self.y)

    @property
    def rated(self) -> np.ndarray:
        return ~np.isnan(self.panels).all(axis=1)

    @property
    def reference(self) -> np.ndarray:
        """(n,) the mean of each panel, or NaN."""
        sizes = (~np.isnan(self.panels)).sum(axis=1)
        return np.nansum(self.panels, axis=1, dtype=np.float64) / np.where(sizes, sizes, np.nan)

    def require_both_outcomes(self) -> None:
        for label, outcome in enumerate(("unfavorable", "favorable")):
            if not (self.y == label).any():
                raise Refusal(
                    f"None of the {len(self.y)} training patients has the outcome {outcome!r}, so "
                    "there is nothing to learn. Check cohort.outcome, or add patients."
                )

    def require_inner_split(self) -> None:
        """Tuning and early stopping need certain patients to train on, and others to score."""
        self.require_both_outcomes()
        for side, rows in (("training", ~self.held_out), ("validation", self.held_out)):
            if not (self.certain & rows).any():
                raise Refusal(
                    f"The inner {side} split has none of the {self.certain.sum()} training "
                    "patients with a known outcome. This model needs a larger cohort."
                )

    def require_ratings(self) -> None:
        if not self.rated.any():
            raise Refusal(
                f"None of the {(~self.certain).sum()} uncertain training patients has a rating, "
                "and this model learns from ratings. Add some, or leave it out with --only."
            )


def scramble(keys: np.ndarray) -> np.ndarray:
    """New uint64 hashes from old (splitmix64's finalizer), for draws that follow the patient."""
    keys = (keys ^ (keys >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> 27)) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> 31)
