"""Patients over time, as every incidence model receives them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from labelwh.errors import Refusal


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

    def without_series(self) -> "Histories":
        names = self.names[: self.admission.shape[1]]
        return replace(self, series=self.series[:, :, :0], names=names)

    def latest(self) -> tuple[np.ndarray, np.ndarray]:
        """Each summary's last observed value at each landmark, and how long ago that was.

        Both are (n, L, summaries), and NaN until the summary is first observed.
        """
        values = self.series.copy()
        ages = np.where(np.isnan(values), np.float32(np.nan), np.float32(0))
        for index, elapsed in enumerate(np.diff(self.landmarks), start=1):
            gap = np.isnan(values[:, index])
            np.copyto(values[:, index], values[:, index - 1], where=gap)
            np.copyto(ages[:, index], ages[:, index - 1] + np.float32(elapsed), where=gap)
        return values, ages

    @property
    def terms(self) -> list[str]:
        """The names of `columns`."""
        summaries = self.names[self.admission.shape[1] :]
        return [
            *self.names,
            *(f"time since {name}" for name in summaries),
            *(f"never observed {name}" for name in summaries),
        ]

    def columns(self) -> Iterator[np.ndarray]:
        """For each landmark, (n, terms): all that a model may know then."""
        values, ages = self.latest()
        for index in range(len(self.landmarks)):
            latest = values[:, index]
            yield np.hstack([self.admission, latest, ages[:, index], np.isnan(latest)])


@dataclass(frozen=True)
class FollowUp:
    """The training patients of one fold, with what happened to them."""

    histories: Histories
    time: np.ndarray  # (n,) of the first event or of censoring, from the same origin as landmarks
    event: np.ndarray  # (n,) int: 0 censored, otherwise 1 + the position in `dynamic.events`
    held_out: np.ndarray  # (n,) bool: the inner validation split, shared by all families
    seed: int

    def causes(self, codes: Sequence[int]) -> np.ndarray:
        """(n,) 1 + the position of each patient's event in `codes`; any other event is censored."""
        return (self.event[:, None] == np.asarray(codes)) @ np.arange(1, len(codes) + 1)

    def at_risk(self) -> np.ndarray:
        """(n, L) who is still event-free after each landmark. Somebody is, at every one."""
        landmarks = self.histories.landmarks
        at_risk = self.time[:, None] > landmarks
        if not at_risk[:, -1].any():
            raise Refusal(
                f"dynamic.landmarks: no training patient is still at risk at {landmarks[-1]:g}, so "
                "nothing can be learned there. Choose an earlier landmark, or check time.unit."
            )
        return at_risk


def informative(x: np.ndarray, measured: int) -> np.ndarray:
    """The positions of the standardized columns worth fitting. Those past `measured` mark gaps."""
    # Summaries that are recorded together have the same gaps, and share one column for them.
    gaps = {x[:, index].tobytes(): index for index in reversed(range(measured, x.shape[1]))}
    distinct = np.array([*range(measured), *sorted(gaps.values())], dtype=np.int64)
    return distinct[np.count_nonzero(x, axis=0)[distinct] > 0]
