"""Small cohorts for the tests of the incidence models."""

import numpy as np

from labelwh.dynamic.histories import FollowUp, Histories

ORACLES = ["mgus2", "pbcseq_lm0000", "pbcseq_lm0365", "pbcseq_lm0730", "pbcseq_lm1461"]
TIMES = np.array([2.0, 4.0, 6.0, 8.0, 12.0, np.inf])


def admission_only(x, time, event, landmarks=(0.0,)):
    x = np.asarray(x, dtype=np.float32)
    series = np.zeros((len(x), len(landmarks), 0), dtype=np.float32)
    names = tuple(f"x{index}" for index in range(x.shape[1]))
    histories = Histories(np.array(landmarks), x, series, names)
    held_out = np.arange(len(x)) % 5 == 0
    return FollowUp(histories, np.asarray(time, dtype=float), np.asarray(event), held_out, seed=0)


def with_series(n=200, seed=0):
    """Three events in whole hours, so that times tie. The series tells which event comes."""
    random = np.random.default_rng(seed)
    landmarks = np.array([0.0, 1.0, 2.0, 3.0, 4.0])
    admission = random.normal(size=(n, 2))
    state = random.normal(size=n)
    rates = np.exp(np.c_[np.zeros(n) - 1, 1.5 * state, -1.5 * state, admission[:, 0] - 0.5]) / 30
    waits = random.exponential(1 / rates)
    time, event = np.ceil(waits.min(1)), waits.argmin(1)
    series = 50 + 10 * (state[:, None, None] + random.normal(0, 0.3, (n, len(landmarks), 2)))
    series[(random.random((n, len(landmarks))) < 0.2) | (time[:, None] < landmarks)] = np.nan
    series[:, 0] = np.nan
    histories = Histories(
        landmarks, admission.astype(np.float32), series.astype(np.float32), ("a", "b", "s", "t")
    )
    return FollowUp(histories, time, event, np.arange(n) % 5 == 0, seed=0)
