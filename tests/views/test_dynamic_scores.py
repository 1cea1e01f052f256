"""The censoring-weighted scores, against R and against their definitions."""

import numpy as np
import polars as pl
import pytest

from labelwh.dynamic.controls import aalen_johansen
from tests.dynamic.cohorts import ORACLES
from tests.views.warehouses import build

NAMES = np.array(["censored", "a", "b", "c"])
SCORES = ("c_index", "auc", "brier", "paper_c_index")


def warehouse(time, event, predictions, landmark=0.0):
    """`predictions` has a dict of columns for each set of predictions, over all patients."""
    ids = [f"p{index}" for index in range(len(time))]
    rows = pl.concat(
        pl.DataFrame({"model": "m/all", "patient_id": ids, "landmark": landmark} | columns).filter(
            np.asarray(time) > landmark
        )
        for columns in predictions
    )
    horizons = [horizon for horizon in rows["horizon"].unique() if np.isfinite(horizon)]
    study = {"dynamic": {"events": list("abc"), "landmarks": [landmark], "horizons": horizons}}
    patients = {"patient_id": ids, "event": NAMES[event], "event_time": time}
    return build(patients, study=study, incidences=rows)


@pytest.mark.parametrize("name", ORACLES)
def test_scores_are_those_of_riskregression_and_pec(shared, name):
    folder = shared / "oracles" / name
    rows = pl.read_csv(folder / "score_predictions.csv", infer_schema_length=None)
    expected = pl.read_csv(folder / "score.csv").sort("time", "cause")
    predictions = [
        {"horizon": float(time), "event": NAMES[cause], "incidence": rows[f"p_c{cause}_t{time}"]}
        for cause, time in expected["cause", "time"].rows()
    ]
    connection = warehouse(rows["time"], rows["event"].to_numpy(), predictions)

    found = connection.sql("from landmark_metrics order by horizon, event").pl()
    assert found["at_risk", "cases", "c_index", "auc", "brier"].to_numpy() == pytest.approx(
        expected["n", "n_cases", "cindex_pec", "auc", "brier"].to_numpy(), abs=1e-8
    )
    observed = pl.read_csv(folder / "aalen_johansen.csv").sort("time", "cause")["cif"].to_numpy()
    assert found["observed"].to_numpy() == pytest.approx(observed, abs=1e-10)


def by_definition(time, event, cause, horizon, p, rows):
    """Every pair of `rows`, weighted by the censoring curve of the whole cohort."""
    losses = np.unique(time[event == 0])
    lost = np.array([((time == c) & (event == 0)).sum() for c in losses])
    kept = 1 - lost / (lost + np.array([(time > c).sum() for c in losses]))
    time, event, p = time[rows], event[rows], p[rows]
    until = np.array([kept[losses < t].prod() for t in time])
    past = np.array([kept[losses <= t].prod() for t in time])
    case = (time <= horizon) & (event == cause)
    weight = np.where(time > horizon, 1 / kept[losses <= horizon].prod(), (event != 0) / until)

    wins = (p[case, None] > p) + (p[case, None] == p) / 2
    outlasts = (time > time[case, None]) | ((time == time[case, None]) & (event == 0))
    competed = (time <= time[case, None]) & (event != 0) & (event != cause)
    pairs = (outlasts / past[case, None] + competed / until) / until[case, None]
    return [
        np.average(wins, weights=pairs),
        np.average(wins, weights=weight[case, None] * weight * ~case),
        np.mean(weight * (case - p) ** 2),
        np.average(wins, weights=outlasts),
    ]


@pytest.fixture(params=[0, 6], ids=["tied", "untied"])
def cohort(request):
    """Enough cases to fill several levels of the tree that stands in for all pairs."""
    random = np.random.default_rng(request.param)
    time = np.round(random.exponential(12, 900), request.param)
    event = random.choice(4, 900, p=[0.2, 0.45, 0.25, 0.1])
    p = np.round(random.random((2, 900)) * (0.6 + 0.4 * (event == 1)), 1 + request.param)
    return time, event, p, random.integers(1, 4, (2, 900))


def two_repeats(cohort):
    time, event, p, folds = cohort
    predictions = [
        {"horizon": horizon, "event": name, "incidence": p[r], "repeat": r + 1, "fold": folds[r]}
        for horizon in (5.0, 20.0, np.inf)
        for name in "ab"
        for r in range(2)
    ]
    at_risk = time > 2
    remaining = time[at_risk] - 2, event[at_risk], p[:, at_risk], folds[:, at_risk]
    return warehouse(time, event, predictions, landmark=2.0), *remaining


def test_pooled_scores_are_their_definitions_averaged_over_repeats(cohort):
    connection, time, event, p, _ = two_repeats(cohort)
    found = connection.sql("from landmark_metrics").pl()
    assert found["at_risk"].to_list() == [len(time)] * 4
    for row in found.iter_rows(named=True):
        question = time, event, "-ab".index(row["event"]), row["horizon"]
        expected = np.mean([by_definition(*question, q, slice(None)) for q in p], axis=0)
        assert [row[score] for score in SCORES] == pytest.approx(expected, abs=1e-10)


def test_fold_scores_are_their_definitions(cohort):
    connection, time, event, p, folds = two_repeats(cohort)
    expected = np.array(
        [
            [by_definition(time, event, 1, 20, p[r], folds[r] == fold) for fold in (1, 2, 3)]
            for r in range(2)
        ]
    )
    wanted = "where event = 'a' and horizon = 20"
    found = connection.sql(f"from landmark_fold_metrics {wanted} order by repeat, fold").pl()
    assert found[SCORES].to_numpy() == pytest.approx(expected.reshape(6, 4), abs=1e-10)
    means = connection.sql(f"from landmark_fold_means {wanted}").pl()
    assert means[SCORES].row(0) == pytest.approx(expected.mean((0, 1)))
    assert means["auc_sd"].item() == pytest.approx(expected[..., 1].std(1, ddof=1).mean())
    assert means["auc_folds"].item() == 6


def test_calibration_and_the_observed_curve_are_aalen_johansen(cohort):
    connection, time, event, p, _ = two_repeats(cohort)
    wanted = "where event = 'b' and horizon"
    curve = connection.sql(f"from aalen_johansen {wanted} <= 20").pl()
    expected = aalen_johansen(time, event, 3, curve["horizon"].to_numpy())[1]
    assert curve["observed"].to_numpy() == pytest.approx(expected)

    bins = 1 + 10 * (p[:, :, None] > p[:, None]).sum(2) // len(time)
    found = connection.sql(
        f"select bin, predicted, observed from landmark_calibration {wanted} = 5"
    )
    assert found.pl()["bin"].to_list() == np.unique(bins).tolist()
    for number, *figures in found.fetchall():
        repeats = [
            (q[rows].mean(), aalen_johansen(time[rows], event[rows], 3, np.array([5]))[1, 0])
            for q, rows in zip(p, bins == number, strict=True)
            if rows.any()
        ]
        assert figures == pytest.approx(np.mean(repeats, axis=0))


def test_what_cannot_be_estimated_is_null():
    predictions = [
        {"horizon": horizon, "event": name, "incidence": [0.5, 0.25, 0.25, 0.0]}
        for horizon in (2.5, 9.0)
        for name in "ac"
    ]
    connection = warehouse([1.0, 2.0, 3.0, 4.0], [1, 2, 1, 0], predictions)
    assert connection.sql(f"select {', '.join(SCORES)} from landmark_metrics").fetchall() == [
        (1, 1, 0.375 / 4, 1),
        (None, None, 0.375 / 4, None),  # no cases
        (None, None, None, 1),  # nobody is followed that long
        (None, None, None, None),
    ]
    last = "select observed from aalen_johansen where horizon = 9 and event = 'a'"
    assert connection.sql(last).fetchall() == [(None,)]
    lowest = "select observed from landmark_calibration where bin = 1 and event = 'a'"
    assert connection.sql(lowest).fetchall() == [(0,), (None,)]


def test_each_schema_scores_its_own_runs():
    predictions = [{"horizon": 2.5, "event": "a", "incidence": [0.5, 0.25, 0.0]}]
    connection = warehouse([1.0, 2.0, 3.0], [1, 2, 0], predictions)
    connection.execute("delete from stored.activations")
    assert connection.sql("select auc from main.landmark_metrics").fetchall() == []
    assert connection.sql("select auc from history.landmark_metrics").fetchall() == [(1,)]
