"""Keeping a patient's incidences from totaling more than 1."""

import numpy as np

# Just short of 1, so that no order of adding the events can round to more.
FULL = 1 - 1e-12


def capped(curves: np.ndarray) -> np.ndarray:
    """Let rising curves (..., events, times) stop growing at the moment their total reaches 1."""
    steps = np.maximum(np.diff(curves, axis=-1, prepend=0), 0)
    growth = steps.sum(axis=-2, keepdims=True)
    room = np.clip(FULL - (np.cumsum(growth, axis=-1) - growth), 0, growth)
    steps *= np.divide(room, growth, out=np.zeros_like(room), where=growth > 0)
    return np.cumsum(steps, axis=-1)
