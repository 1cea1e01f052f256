"""Samples into minute means, and those into each step's summaries, in bounded memory.

No result depends on the order of the samples, or on how they were cut into batches.
"""

from collections.abc import Mapping

import numpy as np
import polars as pl
from numba import njit

from labelwh.errors import Refusal

MAX_ROWS = 50_000_000
_MINUTE = 60_000
# A key holds the patient's number above these bits, and a step or a minute in them.
_BITS = 38
# Whole numbers add up exactly, and so to one sum in any order. A value becomes two of them: its
# multiple of 1 / _COARSE, and the rest as a multiple of a grid that is _FINE times finer.
_COARSE, _FINE = 2.0**10, 2.0**36


class _Slots:
    """A row of numbers for each feature and each key that has occurred."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.places: dict[int, int] = {}
        self.columns: dict[str, np.ndarray] = {}

    def find(self, keys: np.ndarray) -> np.ndarray:
        places = self.places
        return np.array([places.setdefault(key, len(places)) for key in keys.tolist()], np.uint32)

    def column(self, feature: str) -> np.ndarray:
        column = self.columns.setdefault(feature, np.zeros((0, self.width)))
        if len(column) < len(self.places):
            column.resize((len(self.places) * 5 // 4, self.width), refcheck=False)
        return column[: len(self.places)]

    def keys(self) -> np.ndarray:
        return np.fromiter(self.places, np.int64, len(self.places))


class Summaries:
    def __init__(self, step: int) -> None:
        """`step` and all times are in whole milliseconds."""
        self._step, self._minutes_in_step = step, -(-step // _MINUTE)
        # The two parts of the sum, and the count; 1 + the latest time, and its value.
        self._minutes, self._steps = _Slots(3), _Slots(2)

    def add(
        self, patients: np.ndarray, times: np.ndarray, values: Mapping[str, np.ndarray]
    ) -> None:
        """`patients` are numbers from 0. A missing value is NaN."""
        if not len(times):
            return
        if (int(times.max()) // self._step + 1) * self._minutes_in_step >= 2**_BITS:
            raise _too_long()
        bounds = _runs(patients, times, self._step)
        steps, within = np.divmod(times[bounds[:-1]], self._step)
        owners = patients[bounds[:-1]] << _BITS
        minutes = self._minutes.find(owners | steps * self._minutes_in_step + within // _MINUTE)
        steps = self._steps.find(owners | steps)
        for feature, column in values.items():
            sums, lasts = self._minutes.column(feature), self._steps.column(feature)
            _add(sums, minutes, lasts, steps, bounds, times, column)

    def rows(self) -> pl.DataFrame:
        """patient, step, feature and the summaries, from step 1 to the patient's last."""
        step_keys, minute_keys = self._steps.keys(), self._minutes.keys()
        seen = pl.DataFrame({"patient": step_keys >> _BITS, "step": step_keys % 2**_BITS + 1})
        ends = seen.group_by("patient").max()
        if ends["step"].sum() * len(self._steps.columns) > MAX_ROWS:
            raise _too_long()
        grid = ends.with_columns(step=pl.int_ranges(1, pl.col("step") + 1)).explode("step")
        order = minute_keys.argsort()
        patient, minute = np.divmod(minute_keys[order], 2**_BITS)
        minutes = pl.DataFrame({"patient": patient, "step": minute // self._minutes_in_step + 1})
        return pl.concat(
            grid.join(self._of_feature(feature, minutes, order), on=seen.columns, how="left")
            .join(seen.with_columns(last=self._lasts(feature)), on=seen.columns, how="left")
            .with_columns(pl.col("coverage").fill_null(0), feature=pl.lit(feature))
            for feature in self._steps.columns
        )

    def _of_feature(self, feature: str, minutes: pl.DataFrame, order: np.ndarray) -> pl.DataFrame:
        coarse, fine, count = self._minutes.column(feature)[order].T
        seen = count > 0
        # Rounded, so that a lone sample comes back as it was given.
        means = pl.Series((coarse + fine / _FINE)[seen] / _COARSE / count[seen]).round(12)
        value = pl.col("value")
        return (
            minutes.filter(seen)
            .with_columns(value=means, parts=(means * 1e12).round().cast(pl.Int128))
            .group_by("patient", "step")
            .agg(
                min=value.min(),
                max=value.max(),
                mean=pl.col("parts").sum().cast(pl.Float64) / pl.len() / 1e12,
                p25=value.quantile(0.25, "linear"),
                median=value.median(),
                p75=value.quantile(0.75, "linear"),
                coverage=pl.len() / self._minutes_in_step,
            )
        )

    def _lasts(self, feature: str) -> pl.Series:
        time, value = self._steps.column(feature).T
        return pl.Series(np.where(time > 0, value, np.nan), nan_to_null=True)


@njit(cache=True, nogil=True)
def _runs(patients: np.ndarray, times: np.ndarray, step: int) -> np.ndarray:
    """The bounds of the runs of samples that rise in time within one minute of one patient."""
    bounds, count, end = np.empty(len(times) + 1, np.int64), 0, 0
    for row, time in enumerate(times):
        if time >= end or time <= times[row - 1] or patients[row] != patients[row - 1]:
            within = time % step
            end = time - within + min(step, (within // _MINUTE + 1) * _MINUTE)
            bounds[count] = row
            count += 1
    bounds[count] = len(times)
    return bounds[: count + 1]


# Its sums are exact, so they may be reordered.
@njit(cache=True, nogil=True, fastmath={"reassoc"})
def _add(
    sums: np.ndarray,
    minutes: np.ndarray,
    lasts: np.ndarray,
    steps: np.ndarray,
    bounds: np.ndarray,
    times: np.ndarray,
    values: np.ndarray,
) -> None:
    for run, minute in enumerate(minutes):
        samples = values[bounds[run] : bounds[run + 1]]
        coarse = fine = count = 0.0
        for index in range(len(samples)):
            seen = not np.isnan(samples[index])
            scaled = samples[index] * _COARSE if seen else 0.0
            coarse += np.rint(scaled)
            fine += np.rint((scaled - np.rint(scaled)) * _FINE)
            count += seen
        if count:
            sums[minute, 0] += coarse
            sums[minute, 1] += fine
            sums[minute, 2] += count
            row, step = bounds[run + 1] - 1, steps[run]
            while np.isnan(values[row]):
                row -= 1
            # Of two samples at one moment, the larger is the later, whatever their order.
            if (times[row] + 1.0, values[row]) > (lasts[step, 0], lasts[step, 1]):
                lasts[step, 0], lasts[step, 1] = times[row] + 1.0, values[row]


def _too_long() -> Refusal:
    return Refusal(
        f"The series would have over {MAX_ROWS:,} summaries, which is the limit. "
        "Check the unit of its times, or raise time.step in study.toml; nothing was stored."
    )
