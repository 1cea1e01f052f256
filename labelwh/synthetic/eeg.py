"""Synthetic EEG and event times for part of the synthetic cohort, with their true incidences.

A patient's outcome fixes which event awaits them. The EEG background then moves between three
states for twelve hours, by a Markov chain that depends on that event, and the event's hazard
depends on the state. Bayes' rule gives the exact incidences for someone who knows the admission
data and the states so far, but not the outcome: the best that any model could do.
"""

from dataclasses import dataclass
from itertools import product
from statistics import NormalDist

import numpy as np
import polars as pl

from labelwh.study.dynamic import DynamicSettings
from labelwh.study.inputs import CENSORED, OUTCOMES
from labelwh.synthetic.cohort import MEAN_AGE, PATHWAYS, VARIABLES, SyntheticCohort

EVENTS = DynamicSettings().events
HOURS = 12
HORIZONS = (*DynamicSettings().horizons, np.inf)

# Outcome, pathway, the event that follows from them, and how many in 2,497 patients are monitored.
_GROUPS = (
    ("favorable", "outcome observed", 0, 280),
    ("unfavorable", "outcome observed", 1, 74),
    ("uncertain", "other terminal event", 1, 121),
    ("uncertain", "withdrawal", 2, 447),
)

# In each table a row is an event, and a column a state: continuous, burst suppression, suppressed.
_FIRST_STATE = np.array([[0.62, 0.30, 0.08], [0.12, 0.23, 0.65], [0.17, 0.56, 0.27]])
_WEIBULL_SCALE = np.array([[62.0, 160, 260], [220, 135, 58], [220, 125, 70]])
_WEIBULL_SHAPE = np.array([[1.4], [1.1], [1.8]])
# Each event's hourly chance of moving one state up, and one state down.
_MOVES = ((0.08, 0.004), (0.004, 0.05), (0.008, 0.015))
_TRANSITIONS = np.array(
    [[[1 - down, down, 0], [up, 1 - up - down, down], [0, up, 1 - up]] for up, down in _MOVES]
)
_MEAN_HOURS_TO_CENSORING = 2900

_MINUTES_BETWEEN_ROWS = 5
# By state: the log odds of the suppression ratio, and the aEEG's margins in microvolts.
_SUPPRESSION = np.array([-3.0, -0.2, 2.6])
_LOWER_MARGIN = np.array([6.0, 2.2, 0.8])
_UPPER_MARGIN = np.array([24.0, 30, 4])
_PLACE_IN_BAND = {"min": 0.0, "p25": 0.3, "median": 0.5, "p75": 0.7, "max": 1.0}


@dataclass(frozen=True)
class SyntheticCourses:
    events: pl.DataFrame  # patient_id, event, event_time in hours
    eeg: pl.DataFrame  # patient_id, time in hours, twelve trends
    # Never ingested: patient_id, landmark, horizon, event, incidence, for those at risk.
    true_incidences: pl.DataFrame


def draw_courses(cohort: SyntheticCohort, seed: int = 0) -> SyntheticCourses:
    """Monitor 922 of every 2,497 eligible patients."""
    # A stream apart from the cohort's, which may have the same seed.
    rng = np.random.default_rng([seed, HOURS])
    patients = _draw_monitored(rng, cohort.cohort)
    ids, event = patients["patient_id"], patients["awaited"].to_numpy()
    states = _draw_states(rng, event)
    event_time = _draw_event_times(rng, event, states)
    censoring = rng.exponential(_MEAN_HOURS_TO_CENSORING, len(event))
    # Rounded up, so that who is at risk at a whole hour does not change.
    time = np.ceil(np.minimum(event_time, censoring) * 100) / 100
    names = np.where(censoring < event_time, CENSORED, np.array(EVENTS)[event])
    return SyntheticCourses(
        events=pl.DataFrame({"patient_id": ids, "event": names, "event_time": time}),
        eeg=_draw_recordings(rng, ids, states, time),
        true_incidences=_true_incidences(patients, states, time),
    )


def _draw_monitored(rng: np.random.Generator, registry: pl.DataFrame) -> pl.DataFrame:
    eligible = registry.filter(pl.col("awake_on_arrival") == "no", pl.col("age") >= 18)
    groups = []
    for outcome, pathway, event, monitored in _GROUPS:
        members = eligible.filter(outcome=outcome, pathway=pathway)
        size = round(monitored * eligible.height / 2497)
        groups.append(members[rng.permutation(members.height)[:size]].with_columns(awaited=event))
    return pl.concat(groups).sort("patient_id")


def _draw_states(rng: np.random.Generator, event: np.ndarray) -> np.ndarray:
    """(n, HOURS) the state during each hour. The last one lasts."""
    states = np.zeros((len(event), HOURS), dtype=int)
    chances = _FIRST_STATE[event]
    for hour in range(HOURS):
        states[:, hour] = rng.multinomial(1, chances).argmax(axis=1)
        chances = _TRANSITIONS[event, states[:, hour]]
    return states


def _draw_event_times(
    rng: np.random.Generator, event: np.ndarray, states: np.ndarray
) -> np.ndarray:
    shape = _WEIBULL_SHAPE[event]
    scale = _WEIBULL_SCALE[event[:, None], states]
    starts = np.arange(HOURS)
    # When the event would come if each hour's state lasted. The first to fall in its hour counts.
    times = scale * ((starts / scale) ** shape + rng.exponential(size=states.shape)) ** (1 / shape)
    return np.where(times <= np.r_[starts[1:], np.inf], times, np.inf).min(axis=1)


def _draw_recordings(
    rng: np.random.Generator, ids: pl.Series, states: np.ndarray, end: np.ndarray
) -> pl.DataFrame:
    """Trends that show the state through noise. When they are recorded says nothing of it."""
    count = len(ids)
    times = np.round((np.arange(0, 60 * HOURS, _MINUTES_BETWEEN_ROWS) + 0.5) / 60, 4)
    stop = np.where(rng.random(count) < 0.22, rng.uniform(0, HOURS, count), HOURS)
    gap_start = rng.uniform(-1, HOURS, (count, 1))
    gap_end = gap_start + rng.uniform(0.2, 2.5, (count, 1)) * (rng.random((count, 1)) < 0.3)
    in_gap = (times >= gap_start) & (times < gap_end)
    patient, row = np.nonzero((times < np.minimum(stop, end)[:, None]) & ~in_gap)
    hour = times[row].astype(int)
    state = states[patient, hour]

    def noise(by_patient: float, by_hour: float, by_row: float) -> np.ndarray:
        lasting = rng.normal(0, by_patient, (count, 1)) + rng.normal(0, by_hour, (count, HOURS))
        return lasting[patient, hour] + rng.normal(0, by_row, len(row))

    suppression = _SUPPRESSION[state] + noise(0.5, 0.3, 0.4)
    gain = noise(0.25, 0.1, 0.1)
    lower = np.log(_LOWER_MARGIN[state]) + gain
    width = np.log(_UPPER_MARGIN / _LOWER_MARGIN)[state] * np.exp(noise(0.1, 0.05, 0.1))
    trends = {}
    for side in ("left", "right"):
        trends[f"suppression_{side}"] = 100 / (1 + np.exp(-suppression - noise(0.15, 0, 0.2)))
        floor = lower + noise(0.08, 0, 0.08)
        for name, place in _PLACE_IN_BAND.items():
            trends[f"aeeg_{name}_{side}"] = np.exp(floor + place * width)
    rounded = {name: values.round(1) for name, values in trends.items()}
    return pl.DataFrame({"patient_id": ids.gather(patient), "time": times[row], **rounded})


def _true_incidences(patients: pl.DataFrame, states: np.ndarray, end: np.ndarray) -> pl.DataFrame:
    belief = _admission_weights(patients)
    chances = _FIRST_STATE.T[states[:, 0]]
    frames = []
    for landmark in range(1, HOURS + 1):
        state = states[:, landmark - 1]
        if landmark > 1:
            chances = _TRANSITIONS[:, states[:, landmark - 2], state].T
        belief = belief * chances * _waiting(landmark - 1, landmark).T[state]
        belief /= belief.sum(axis=1, keepdims=True)
        for horizon, event in product(HORIZONS, range(len(EVENTS))):
            happens = 1 - _still_waiting(landmark, landmark + horizon)[event, state]
            frame = patients.select(
                "patient_id",
                landmark=float(landmark),
                horizon=horizon,
                event=pl.lit(EVENTS[event]),
                incidence=belief[:, event] * happens,
            )
            frames.append(frame.filter(end > landmark))
    return pl.concat(frames)


def _waiting(start: float, stop: float) -> np.ndarray:
    """(events, states) the chance that the event does not come while the state lasts."""
    hazard = [(moment / _WEIBULL_SCALE) ** _WEIBULL_SHAPE for moment in (start, stop)]
    return np.exp(hazard[0] - hazard[1])


def _still_waiting(landmark: int, until: float) -> np.ndarray:
    """`_waiting` from the state before the landmark, over all paths to a time past `HOURS`."""
    chance = _waiting(HOURS, until)
    for start in range(HOURS - 1, landmark - 1, -1):
        chance = np.einsum("est,et->es", _TRANSITIONS, _waiting(start, start + 1) * chance)
    return chance


def _admission_weights(patients: pl.DataFrame) -> np.ndarray:
    """(n, events) in proportion to each event's chance, given the admission data alone.

    This inverts the cohort's generator, averaging over the hidden severity that ties its variables.
    """
    deviations, mass = np.polynomial.hermite_e.hermegauss(40)
    below = np.vectorize(NormalDist().cdf)
    age = patients["age"].to_numpy()
    # Ages were rounded, and held between 18 and 99.
    age_edges = np.r_[-np.inf, np.arange(18.5, 99), np.inf]

    def level_chances(correlation: float, shares: list[float]) -> np.ndarray:
        """(levels, deviations)"""
        inner = np.clip(np.cumsum(shares)[:-1] / sum(shares), 1e-12, 1 - 1e-12)
        cuts = np.r_[-np.inf, [NormalDist().inv_cdf(share) for share in inner], np.inf]
        spread = np.sqrt(1 - correlation**2)
        return np.diff(below((cuts[:, None] - correlation * deviations) / spread), axis=0)

    weights = np.zeros((patients.height, len(EVENTS)))
    for outcome, pathway, event, monitored in _GROUPS:
        stratum = OUTCOMES.index(outcome)
        joint = mass
        if pathway in PATHWAYS:
            joint = mass * level_chances(0.3, [*PATHWAYS.values()])[[*PATHWAYS].index(pathway)]
        joint = joint / joint.sum()
        for name, (correlation, levels) in VARIABLES.items():
            level = patients[name].cast(pl.Enum([*levels])).to_physical().to_numpy()
            joint = joint * level_chances(correlation, [s[stratum] for s in levels.values()])[level]
        of_age = np.diff(below((age_edges - MEAN_AGE[stratum]) / 16))[age - 18]
        weights[:, event] += monitored * joint.sum(axis=1) * of_age
    return weights
