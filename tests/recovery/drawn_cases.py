"""Training cases from the synthetic cohort, built without the warehouse."""

from dataclasses import replace

import numpy as np
import polars as pl

from labelwh.recovery.cases import Cases
from labelwh.synthetic.cohort import NUMERIC, VARIABLES, draw_cohort

MAPPING = np.array([0, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75])


def cases_of(x, y, panels, seed=0):
    rng = np.random.default_rng(seed)
    panels = np.array(panels, float)
    return Cases(
        x=np.array(x, np.float32),
        y=np.array(y, float),
        panels=panels,
        all_low=np.fmax.reduce(panels, axis=1) <= 0.01,
        all_high=np.fmin.reduce(panels, axis=1) > 0.01,
        held_out=rng.permutation(len(y)) < 0.15 * len(y),
        keys=rng.integers(2**64, size=len(y), dtype=np.uint64),
        seed=seed,
    )


def drawn_cases(patients=300, seed=0):
    drawn = draw_cohort(seed, patients)
    cohort = drawn.cohort.filter(pl.col("age") >= 18, awake_on_arrival="no")
    # The same columns in every draw.
    x = cohort.select(
        *NUMERIC,
        *(
            (pl.col(name) == level).alias(f"{name} {level}")
            for name, (_, levels) in VARIABLES.items()
            for level in list(levels)[1:]
        ),
    )
    y = [{"favorable": 1, "unfavorable": 0}.get(outcome, np.nan) for outcome in cohort["outcome"]]
    given = dict(drawn.ratings.group_by("patient_id").agg("category").rows())
    panels = np.full((patients, 5), np.nan)
    for row, patient in enumerate(cohort["patient_id"]):
        for seat, category in enumerate(given.get(patient, [])):
            panels[row, seat] = MAPPING[category - 1]
    return cases_of(x.to_numpy(), y, panels, seed)


def with_panels(cases, panels):
    return replace(cases_of(cases.x, cases.y, panels, cases.seed), held_out=cases.held_out)
