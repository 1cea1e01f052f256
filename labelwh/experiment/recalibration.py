"""Calibration's intercept and slope need an iterative fit, so they are stored with each run."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection

from labelwh.recovery.logistic import solve_ridge
from labelwh.store import data

# A prediction of exactly 0 or 1 has no log odds.
_MARGIN = 1e-6
_ROWS = {"run_id": pl.String, "repeat": pl.Int32, "intercept": pl.Float64, "slope": pl.Float64}


def store_calibrations(connection: DuckDBPyConnection, run_ids: Sequence[str]) -> None:
    certain = connection.sql(
        """
        select run_id, repeat, fold, probability, recovered
        from history.scored_predictions
        where run_id in ? and recovered is not null
        order by run_id, repeat, patient_id
        """,
        params=[list(run_ids)],
    ).pl()
    parts = certain.partition_by("run_id", "repeat", as_dict=True)
    rows = [(*key, *_recalibrated(part)) for key, part in parts.items()]
    data.append(connection, "calibrations", pl.DataFrame(rows, _ROWS, orient="row"))


def _recalibrated(patients: pl.DataFrame) -> tuple[float | None, float | None]:
    y = patients["recovered"].to_numpy()
    if y.min() == y.max():
        return None, None
    p = patients["probability"].to_numpy().clip(_MARGIN, 1 - _MARGIN)
    logits = np.log(p / (1 - p))
    intercept = solve_ridge(np.empty((len(y), 0)), y, penalty=0, offset=logits)[0]
    # A constant differs between folds only by the luck of its training set.
    varies = patients.n_unique(["fold", "probability"]) > patients["fold"].n_unique()
    overlap = p[y == 0].max() > p[y == 1].min() and p[y == 1].max() > p[y == 0].min()
    slope = solve_ridge(logits[:, None], y, penalty=0)[1] if varies and overlap else None
    return intercept, slope
