"""Cutting the time after a landmark into bins. Within one, an event is equally likely anywhere."""

from collections.abc import Sequence

import numpy as np


def bin_edges(
    event_times: np.ndarray, bins: int, horizons: Sequence[float], grid: np.ndarray
) -> np.ndarray:
    """Edges from 0 to the last event: at the horizons, and at quantiles of the event times.

    An edge among the times of `grid` moves up to the next of them, so that a model which keeps
    only `shares_passed` at those times holds no patient's own time.
    """
    quantiles = np.quantile(
        event_times if len(event_times) else grid[0], np.linspace(0, 1, bins + 1)
    )
    following = grid[np.searchsorted(grid, quantiles[1:])]
    edges = np.where(np.isfinite(following), following, quantiles[1:])
    return np.unique([0, *edges, *(horizon for horizon in horizons if horizon < edges[-1])])


def positions(edges: np.ndarray, times: np.ndarray) -> np.ndarray:
    """How many bins have passed at each time: 2.5 is halfway through the third."""
    return np.interp(times, edges, np.arange(len(edges)))


def shares_passed(edges: np.ndarray, times: np.ndarray) -> np.ndarray:
    """(bins, times) how much of each bin lies before each time."""
    return np.clip(positions(edges, times) - np.arange(len(edges) - 1)[:, None], 0, 1)
