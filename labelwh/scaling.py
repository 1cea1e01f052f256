"""Standardizing columns, which may have gaps."""

import numpy as np


def center_and_scale(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean, and what to multiply its deviations by.

    Both are 0 for a column that never varies, whose mean may be one patient's value.
    """
    observed = ~np.isnan(rows)
    count = np.maximum(observed.sum(0), 1)
    center = rows.sum(0, where=observed, dtype=np.float64) / count
    spread = np.sqrt(np.square(rows - center).sum(0, where=observed) / count)
    varies = np.fmax.reduce(rows) > np.fmin.reduce(rows)
    return center * varies, np.divide(1, spread, out=np.zeros_like(spread), where=varies)


def deviations(rows: np.ndarray, center: np.ndarray) -> np.ndarray:
    """Distances from the training mean, at which a gap is taken to lie."""
    return np.where(np.isnan(rows), 0, rows - center)
