"""Standardizing columns that have gaps."""

import numpy as np


def center_and_scale(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean, and what to multiply its deviations by: 0 if it never varies."""
    observed = ~np.isnan(rows)
    count = np.maximum(observed.sum(0), 1)
    center = rows.sum(0, where=observed, dtype=np.float64) / count
    spread = np.sqrt(np.square(rows - center).sum(0, where=observed) / count)
    varies = np.fmax.reduce(rows) > np.fmin.reduce(rows)
    return center, np.divide(1, spread, out=np.zeros_like(spread), where=varies)


def deviations(rows: np.ndarray, center: np.ndarray) -> np.ndarray:
    """Distances from the training mean, at which a gap is taken to lie."""
    return np.where(np.isnan(rows), 0, rows - center)


def first_of_each(columns: np.ndarray) -> np.ndarray:
    """(columns,) true for those that repeat no earlier one."""
    first: dict[bytes, int] = {}
    kept = [first.setdefault(column.tobytes(), i) == i for i, column in enumerate(columns.T)]
    return np.array(kept, dtype=bool)
