"""Table 6 of the paper, on a cohort small enough to work out by hand."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from labelwh.recovery.strategies import STRATEGIES
from tests.recovery.drawn_cases import cases_of, drawn_cases

_ = np.nan
# Two certain patients; one each of groups A, B and C; and an unrated one.
CASES = cases_of(
    x=[[0], [10], [9], [1], [8], [2]],
    y=[1, 0, _, _, _, _],
    panels=[[_, _], [_, _], [0, 0.01], [0.1, 0.5], [0, 0.25], [_, _]],
)
OBSERVED = [(0, 1, 1), (1, 0, 1)]
ADDED = {
    "observed_only": [],
    "assume_uncertain_zero": [(2, 0, 1), (3, 0, 1), (4, 0, 1), (5, 0, 1)],
    "nearest_neighbor": [(2, 0, 1), (3, 1, 1), (4, 0, 1), (5, 1, 1)],
    "experts_all": [
        (2, 0, 0.5),
        (2, 0.01, 0.5),
        (3, 0.1, 0.5),
        (3, 0.5, 0.5),
        (4, 0, 0.5),
        (4, 0.25, 0.5),
    ],
    "experts_average": [(2, 0.005, 1), (3, 0.3, 1), (4, 0.125, 1)],
    "experts_max": [(2, 0.01, 1), (3, 0.5, 1), (4, 0.25, 1)],
    "experts_agreement": [(2, 0.01, 1), (3, 0.5, 1)],
    "experts_agreement_zero": [(2, 0.01, 1)],
}


@pytest.mark.parametrize("name", ADDED)
def test_a_strategy_builds_its_rows_targets_and_weights(name):
    targets = STRATEGIES[name].rule(CASES)
    assert np.c_[targets.rows, targets.y, targets.weights] == pytest.approx(
        np.array(OBSERVED + ADDED[name])
    )


@pytest.mark.parametrize("name", ["observed_only", "experts_agreement_zero"])
def test_ipw_weights_by_the_clipped_chance_of_entering_that_training_set(name):
    cases = drawn_cases()
    plain, weighted = (STRATEGIES[each].rule(cases) for each in (name, f"{name}_ipw"))
    z, enters = scale(cases.x.astype(float)), np.isin(np.arange(len(cases.y)), plain.rows)
    propensity = (
        LogisticRegression(tol=1e-10, max_iter=5000)
        .fit(z, enters)
        .predict_proba(z[plain.rows])[:, 1]
    )
    expected = 1 / propensity.clip(0.05)
    assert (weighted.rows.tolist(), weighted.y.tolist()) == (plain.rows.tolist(), plain.y.tolist())
    assert weighted.weights == pytest.approx(expected / expected.mean(), rel=1e-4)


def test_tied_neighbors_are_drawn_evenly_and_not_by_row_order():
    cases = cases_of(np.zeros((420, 1)), [1] * 10 + [0] * 10 + [_] * 400, np.full((420, 1), _))
    assert STRATEGIES["nearest_neighbor"].rule(cases).y[20:].mean() == pytest.approx(0.5, abs=0.1)
