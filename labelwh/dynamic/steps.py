"""Histories as the sequence of numbers that a recurrent network reads."""

from typing import NamedTuple, Self

import numpy as np

from labelwh.dynamic.histories import Histories, informative
from labelwh.scaling import center_and_scale, deviations


class StepEncoding(NamedTuple):
    """Which of `Histories.columns` are read, and how they are standardized."""

    used: np.ndarray
    center: np.ndarray
    scale: np.ndarray

    @classmethod
    def learn(cls, histories: Histories, at_risk: np.ndarray) -> Self:
        rows = np.vstack(
            [columns[kept] for columns, kept in zip(histories.columns(), at_risk.T, strict=True)]
        )
        center, scale = center_and_scale(rows)
        used = informative(deviations(rows, center) * scale, len(histories.names))
        return cls(used, center[used], scale[used])

    def apply(self, histories: Histories) -> np.ndarray:
        """(L, n, used + 1) float32. The last input is the time itself, never the gap ahead."""
        landmarks = histories.landmarks
        steps = np.empty((len(landmarks), len(histories.admission), len(self.used) + 1), np.float32)
        for step, columns in zip(steps, histories.columns(), strict=True):
            # Nearly linear within a standard deviation, and tames an outlier or a rare level.
            step[:, :-1] = np.arcsinh(deviations(columns[:, self.used], self.center) * self.scale)
        steps[..., -1] = (landmarks - landmarks.mean())[:, None] / (landmarks.std() or 1)
        return steps

    def summaries(self, histories: Histories) -> tuple[np.ndarray, np.ndarray]:
        """Which inputs are summaries, and (L, n, those) whether each was observed in the step."""
        offsets = self.used - histories.admission.shape[1]
        (places,) = np.nonzero((offsets >= 0) & (offsets < histories.series.shape[2]))
        return places, ~np.isnan(histories.series[:, :, offsets[places]]).swapaxes(0, 1)
