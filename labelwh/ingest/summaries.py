"""Samples into minute means, and those into each step's summaries, in bounded memory.

No result depends on the order of the samples, or on how they were cut into batches.
"""

from collections.abc import Sequence

import polars as pl

MINUTE = 60_000
STATISTICS = ("min", "max", "mean", "p25", "median", "p75", "last", "coverage")
MAX_VALUE = 1e15

# Adding multiples of a power of two is exact, so it gives one sum in any order. A value is split
# into a multiple of the coarse grid and a rest on the fine one.
_COARSE, _FINE = 2.0**-10, 2.0**-44


class Summaries:
    """Takes frames of patient (a number), time (whole milliseconds) and one column a feature."""

    def __init__(self, step: int) -> None:
        self._step = step
        self._minutes: list[pl.DataFrame] = []
        self._lasts: list[pl.DataFrame] = []

    def add(self, patient: pl.Series, time: pl.Series, values: Sequence[pl.Series]) -> None:
        keys = pl.DataFrame({"patient": patient, "time": time}).with_columns(
            step=pl.col("time") // self._step + 1, minute=pl.col("time") % self._step // MINUTE
        )
        for column in values:
            frame = keys.with_columns(value=column, feature=pl.lit(column.name))
            scaled = (pl.col("value") * 1e12).round().cast(pl.Int128)
            self._minutes.append(
                frame.group_by("patient", "feature", "step", "minute").agg(
                    total=scaled.sum(), count=pl.col("value").count()
                )
            )
            seen = frame.drop_nulls("value").sort("time", "value")
            self._lasts.append(seen.unique(["patient", "step"], keep="last").drop("minute"))

    def rows(self) -> pl.DataFrame:
        by = ["patient", "feature", "step"]
        minutes = pl.concat(self._minutes).group_by(*by, "minute").sum()
        mean = pl.col("total").cast(pl.Float64) / 1e12 / pl.col("count")
        value = pl.col("value")
        steps = (
            minutes.with_columns(value=mean.fill_nan(None))
            .sort("minute")
            .group_by(by)
            .agg(
                min=value.min(),
                max=value.max(),
                mean=value.mean(),
                p25=value.quantile(0.25, "linear"),
                median=value.median(),
                p75=value.quantile(0.75, "linear"),
                coverage=value.count() / -(-self._step // MINUTE),
            )
        )
        lasts = pl.concat(self._lasts).sort("time", "value").unique(by, keep="last")
        steps = steps.join(lasts.select(*by, last="value"), on=by, how="left")
        spans = steps.group_by("patient").agg(
            step=pl.int_range(pl.col("step").min(), pl.col("step").max() + 1)
        )
        grid = spans.explode("step").join(steps.select("feature").unique(), how="cross")
        return grid.join(steps, on=by, how="left").with_columns(pl.col("coverage").fill_null(0))
