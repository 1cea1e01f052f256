"""A synthetic cardiac-arrest cohort with the sizes and marginals of the first paper's Table 2.

A hidden severity ties the variables together, sets each patient's true chance of recovery and
drives the experts' ratings. It is all that links an uncertain patient to their hidden outcome.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from labelwh.study.inputs import OUTCOMES, RatingsSettings

NUMERIC = ("age",)
CATEGORICAL = (
    "sex",
    "out_of_hospital",
    "transferred",
    "catheterization",
    "rhythm",
    "pcac",
    "etiology",
    "four_motor",
)
SUBGROUPS = ("pathway", "sex")
EXCLUDE = {"Awake on arrival": "awake_on_arrival = 'yes'", "Younger than 18": "age < 18"}

# Every triple is favorable, unfavorable, uncertain.
_SIZES = (726, 342, 1429)
MEAN_AGE = (56.6, 49.2, 60.3)
_MEAN_SEVERITY = (-1.0, 1.0, 1.9)
PATHWAYS = {"other terminal event": 562, "withdrawal": 867}
_EXCLUDED_PER_PATIENT = 0.04
_RATERS = 38
_PANEL_SIZES = {3: 0.8, 4: 0.14, 5: 0.06}

# A variable's correlation with severity, then its levels from mild to severe, in percent.
VARIABLES: dict[str, tuple[float, dict[str, tuple[float, float, float]]]] = {
    "sex": (0.1, {"male": (66.0, 53.2, 60.6), "female": (34.0, 46.8, 39.4)}),
    "out_of_hospital": (0.25, {"no": (23.0, 7.3, 18.0), "yes": (77.0, 92.7, 82.0)}),
    "transferred": (0.15, {"no": (46.3, 31.6, 35.1), "yes": (53.7, 68.4, 64.9)}),
    "catheterization": (0.45, {"yes": (41.0, 10.8, 12.9), "no": (59.0, 89.2, 87.1)}),
    "rhythm": (
        0.5,
        {
            "VF/VT": (49.4, 16.1, 21.1),
            "unknown": (1.2, 0.3, 0.0),
            "other": (6.6, 7.6, 6.6),
            "PEA": (30.2, 31.9, 37.6),
            "asystole": (12.5, 44.2, 34.7),
        },
    ),
    "pcac": (
        0.75,
        {
            "I": (14.9, 0.0, 0.0),
            "II": (46.1, 14.0, 11.3),
            "III": (14.9, 5.6, 9.6),
            "unknown": (15.4, 11.4, 12.7),
            "IV": (8.7, 69.0, 66.5),
        },
    ),
    "etiology": (
        0.4,
        {
            "cardiac": (45.6, 16.1, 24.1),
            "shock or circulatory": (3.4, 1.5, 6.9),
            "other": (20.5, 20.5, 31.6),
            "respiratory": (16.1, 26.6, 23.3),
            "metabolic or toxic": (14.3, 35.4, 14.2),
        },
    ),
    # The paper's model, too, merges the three worst responses into one level.
    "four_motor": (
        0.7,
        {
            "localizing": (22.3, 3.2, 2.7),
            "flexion": (30.9, 10.2, 9.5),
            "undetermined": (15.6, 3.8, 6.7),
            "none, extension or myoclonus": (31.2, 82.8, 81.2),
        },
    ),
}


@dataclass(frozen=True)
class SyntheticCohort:
    cohort: pl.DataFrame  # patient_id, the features, pathway, awake_on_arrival, outcome
    ratings: pl.DataFrame  # patient_id, rater_id, category
    # Never ingested: patient_id, severity, true_probability, true_outcome (1 is favorable).
    truth: pl.DataFrame


def draw_cohort(seed: int = 0, patients: int = 2497) -> SyntheticCohort:
    """Draw `patients` who pass `EXCLUDE`, and a few more who do not. All have a row in `truth`."""
    rng = np.random.default_rng(seed)
    sizes = np.diff(_cuts(_SIZES, patients), prepend=0)
    strata = [_draw_stratum(rng, stratum, size) for stratum, size in enumerate(sizes)]
    excluded = _draw_excluded(rng, round(patients * _EXCLUDED_PER_PATIENT))
    registry = pl.concat([*strata, excluded])
    ids = [f"S{number:05d}" for number in range(1, registry.height + 1)]
    registry = registry[rng.permutation(registry.height)].with_columns(patient_id=pl.Series(ids))
    columns = ["patient_id", *NUMERIC, *CATEGORICAL, "pathway", "awake_on_arrival", "outcome"]
    return SyntheticCohort(
        cohort=registry.select(columns),
        ratings=_draw_ratings(rng, registry.filter(pl.col("outcome") == "uncertain")),
        truth=registry.select("patient_id", "severity", "true_probability", "true_outcome"),
    )


def _draw_stratum(rng: np.random.Generator, stratum: int, size: int) -> pl.DataFrame:
    deviation = rng.standard_normal(size)

    def tied(correlation: float) -> np.ndarray:
        return correlation * deviation + np.sqrt(1 - correlation**2) * rng.standard_normal(size)

    severity = _MEAN_SEVERITY[stratum] + deviation
    probability = 1 / (1 + np.exp(-_log_odds(severity)))
    uncertain = OUTCOMES[stratum] == "uncertain"
    recovers = rng.random(size) < probability if uncertain else np.full(size, stratum == 0)
    age = np.clip(MEAN_AGE[stratum] + 16 * rng.standard_normal(size), 18, 99)
    return pl.DataFrame(
        {
            "age": age.round().astype(np.int64),
            **{
                name: _deal(tied(correlation), {k: v[stratum] for k, v in levels.items()})
                for name, (correlation, levels) in VARIABLES.items()
            },
            "pathway": _deal(tied(0.3), PATHWAYS if uncertain else {"outcome observed": 1}),
            "awake_on_arrival": np.full(size, "no"),
            "outcome": np.full(size, OUTCOMES[stratum]),
            "severity": severity,
            "true_probability": probability,
            "true_outcome": recovers.astype(np.int64),
        }
    )


def _draw_excluded(rng: np.random.Generator, size: int) -> pl.DataFrame:
    child = pl.int_range(pl.len()) < size // 20
    return _draw_stratum(rng, OUTCOMES.index("favorable"), size).with_columns(
        age=pl.when(child).then(17).otherwise("age"),
        awake_on_arrival=pl.when(child).then(pl.lit("no")).otherwise(pl.lit("yes")),
    )


def _draw_ratings(rng: np.random.Generator, uncertain: pl.DataFrame) -> pl.DataFrame:
    count = uncertain.height
    sizes = rng.choice(list(_PANEL_SIZES), count, p=list(_PANEL_SIZES.values()))
    patient, seat = np.nonzero(np.arange(max(_PANEL_SIZES)) < sizes[:, None])
    rater = rng.random((count, _RATERS)).argsort(axis=1)[patient, seat]
    leaning = rng.normal(0, 0.8, _RATERS)
    # Experts are more pessimistic than the truth, and a panel shares one misreading of the chart.
    impression = 0.65 * _log_odds(uncertain["severity"].to_numpy()) + rng.normal(-3.22, 0.9, count)
    belief = impression[patient] + (leaning - leaning.mean())[rater] + rng.normal(0, 1.3, len(seat))
    # Below 0.2%, an expert says "no chance".
    upper_ends = (0.002, *RatingsSettings().scale[1:])
    return pl.DataFrame(
        {
            "patient_id": uncertain["patient_id"].gather(patient),
            "rater_id": pl.Series([f"R{number + 1:02d}" for number in rater], dtype=pl.String),
            "category": 1 + np.searchsorted(upper_ends, 1 / (1 + np.exp(-belief))),
        }
    )


def _log_odds(severity: np.ndarray) -> np.ndarray:
    """Bayes' rule for the two certain strata, whose severities are unit normals at -1 and 1."""
    return np.log(_SIZES[0] / _SIZES[1]) - 2 * severity


def _deal(score: np.ndarray, shares: dict[str, float] | dict[str, int]) -> np.ndarray:
    """Give out the levels in order of score, each to exactly its share of the patients."""
    cuts = _cuts(tuple(shares.values()), len(score))
    return np.array(list(shares))[np.searchsorted(cuts, score.argsort().argsort(), side="right")]


def _cuts(shares: tuple[float, ...], total: int) -> np.ndarray:
    return np.round(np.cumsum(shares) / np.sum(shares) * total).astype(int)
