from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize

from labelwh.dynamic import fine_gray
from labelwh.dynamic.totals import capped
from labelwh.errors import Refusal
from labelwh.study import parse_study
from labelwh.study.dynamic import DynamicSettings, FineGraySettings
from tests.dynamic.cohorts import ORACLES, TIMES, admission_only, with_series


def fit(follow_up, times=TIMES, events=("a", "b", "c"), **keys):
    settings = FineGraySettings(**keys)
    has_series = follow_up.histories.series.size > 0
    variant = fine_gray.variants(settings, DynamicSettings(events=events), has_series)[0]
    return fine_gray.fit(follow_up, settings, variant, times)


def coefficients(fitted, event, landmark=0):
    return {
        row["term"]: row["coefficient"]
        for row in fitted.details["coefficients"]
        if (row["event"], row["landmark"]) == (event, landmark)
    }


@pytest.mark.parametrize("name", ORACLES)
def test_the_unpenalized_model_is_crr(shared, name):
    folder = shared / "oracles" / name
    rows = pl.read_csv(folder / "input.csv", infer_schema_length=None)
    expected = pl.read_csv(folder / "crr_cif.csv")
    times = expected["time"].unique().sort().to_list()
    follow_up = admission_only(rows[:, 3:].to_numpy(), rows["time"], rows["event"])

    fitted = fit(follow_up, np.r_[times, np.inf], events=("a", "b"), penalty=0)

    found = [row["coefficient"] for row in fitted.details["coefficients"]]
    assert found == pytest.approx(pl.read_csv(folder / "crr_coef.csv")["coef"].to_list(), abs=1e-6)
    (curves,) = fine_gray.separate_incidences(fitted, follow_up.histories)
    for cause, patient, time, cif in expected.iter_rows():
        row = rows["id"].index_of(patient)
        assert curves[row, cause - 1, times.index(time)] == pytest.approx(cif, abs=1e-6)


def weighted_risk_sets(time, event, cause):
    """The definition: one row of weights for each case."""

    def followed_before(moment):
        losses = np.unique(time[(event == 0) & (time < moment)])
        return np.prod([1 - ((time == c) & (event == 0)).sum() / (time >= c).sum() for c in losses])

    own = np.array([followed_before(moment) for moment in time])
    competing = (event != 0) & (event != cause)
    return np.array(
        [np.where(time >= u, 1, competing * followed_before(u) / own) for u in time[event == cause]]
    )


@pytest.mark.parametrize("penalty", [0, 7])
@pytest.mark.parametrize("landmark", [0.0, 3.0])
def test_the_fit_maximizes_the_likelihood_of_those_at_risk(penalty, landmark):
    cohort = with_series(120)
    admission = cohort.histories.admission * [1, 30] + [0, 100]
    follow_up = admission_only(admission, cohort.time, cohort.event, [landmark])
    fitted = fit(follow_up, penalty=penalty)
    (curves,) = fine_gray.separate_incidences(fitted, follow_up.histories)

    at_risk = cohort.time > landmark
    time, event = cohort.time[at_risk] - landmark, cohort.event[at_risk]
    x = follow_up.histories.admission[at_risk].astype(float)
    z = (x - x.mean(0)) / x.std(0)
    weights = weighted_risk_sets(time, event, 3)

    def loss(b):
        fit = np.log(weights @ np.exp(z @ b)).sum() - (z @ b)[event == 3].sum()
        return fit + penalty / 2 * b @ b

    best = minimize(loss, np.zeros(2), jac="3-point", tol=1e-10).x
    found = list(coefficients(fitted, "c", landmark).values())
    assert found == pytest.approx(best / x.std(0), abs=1e-6)
    risk = np.exp(z @ best)
    for knot, until in [(0, TIMES[0]), (3, TIMES[3]), (-1, np.inf)]:
        baseline = (1 / (weights @ risk))[time[event == 3] <= until].sum()
        assert curves[at_risk, 2, knot] == pytest.approx(1 - np.exp(-risk * baseline), abs=1e-6)


def test_noise_is_penalized_more_than_signal():
    cohort = with_series(400)
    noise = np.random.default_rng(1).normal(size=(400, 30))
    chosen = [
        fit(admission_only(x, cohort.time, cohort.event)).details["penalties"][2]["penalty"]
        for x in (cohort.histories.admission, noise)
    ]
    assert chosen[0] <= 10 < 100 <= chosen[1]


def test_a_gap_is_filled_with_the_last_value_and_its_age():
    histories = with_series(1).histories
    series = np.array([np.nan, 5, np.nan, np.nan, 7], dtype=np.float32).reshape(1, 5, 1)
    landmarks = np.array([0, 1, 2, 2.5, 3])
    values, ages = replace(histories, series=series, landmarks=landmarks).latest()
    np.testing.assert_array_equal(values.ravel(), [np.nan, 5, 5, 5, 7])
    np.testing.assert_array_equal(ages.ravel(), [np.nan, 0, 1, 1.5, 0])


def test_summaries_with_the_same_gaps_share_their_age():
    terms = list(coefficients(fit(with_series()), "a", landmark=2))
    assert terms == ["a", "b", "s", "t", "time since s", "never observed s"]


def test_without_a_penalty_a_redundant_level_is_the_reference():
    cohort = with_series()
    level = cohort.histories.admission[:, :1] > 0
    both = fit(admission_only(np.c_[level, ~level], cohort.time, cohort.event), penalty=0)
    one = fit(admission_only(level, cohort.time, cohort.event), penalty=0)
    assert coefficients(both, "c") == pytest.approx(coefficients(one, "c"))


def test_a_level_without_cases_is_marked_as_not_converged():
    cohort = with_series()
    level = (cohort.event != 1) & (np.arange(200) < 20)
    fitted = fit(admission_only(level[:, None], cohort.time, cohort.event), penalty=0)
    assert [row["converged"] for row in fitted.details["penalties"]] == [False, True, True]


def test_complete_separation_without_a_penalty_is_refused():
    time = np.arange(1.0, 101)
    with pytest.raises(Refusal, match="separate the patients with 'a'"):
        fit(admission_only(time[:, None], time, np.ones(100, dtype=int)), penalty=0)


def test_curves_stop_growing_when_their_total_reaches_one():
    curves = np.array([[0.2, 0.4, 0.7, 0.9], [0.1, 0.4, 0.5, 0.9]])
    assert capped(curves) == pytest.approx(
        np.array([[0.2, 0.4, 0.55, 0.55], [0.1, 0.4, 0.45, 0.45]])
    )


def test_zero_among_other_penalties_is_refused():
    with pytest.raises(Refusal, match="give it alone"):
        parse_study({"fine_gray": {"penalty": [0, 1]}}, "study.toml")
