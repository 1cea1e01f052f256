import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.linear_model import LogisticRegression

from labelwh.synthetic.cohort import CATEGORICAL, draw_cohort
from labelwh.synthetic.eeg import draw_courses


@pytest.fixture(scope="module")
def cohort():
    return draw_cohort()


@pytest.fixture(scope="module")
def courses(cohort):
    return draw_courses(cohort)


def test_the_same_seed_gives_the_same_courses(cohort, courses):
    assert_frame_equal(draw_courses(cohort).eeg, courses.eeg)
    assert not draw_courses(cohort, seed=1).events.equals(courses.events)


def test_events_agree_with_outcomes(cohort, courses):
    patients = courses.events.join(cohort.cohort, on="patient_id")
    assert patients.height == 922
    assert set(
        patients.filter(pl.col("event") != "censored")["event", "outcome", "pathway"].rows()
    ) == {
        ("awakening", "favorable", "outcome observed"),
        ("death", "unfavorable", "outcome observed"),
        ("death", "uncertain", "other terminal event"),
        ("withdrawal", "uncertain", "withdrawal"),
    }
    assert 15 < patients.filter(event="censored").height < 50


def test_recordings_have_gaps_and_end_before_the_event(courses):
    samples = courses.eeg.join(courses.events, on="patient_id")
    assert courses.eeg.width == 2 + 12
    assert (samples["time"] < samples["event_time"]).all()
    hour = pl.col("time").floor()
    spans = samples.group_by("patient_id").agg(last=hour.max() + 1, hours=hour.n_unique())
    assert 0.68 < (spans["last"] == 12).sum() / 922 < 0.8
    assert (spans["hours"] < spans["last"]).sum() > 50


def test_some_patients_change_course(courses):
    awakening = courses.true_incidences.filter(event="awakening", horizon=np.inf).sort("landmark")
    change = awakening.group_by("patient_id").agg(pl.col("incidence").diff().sum())["incidence"]
    assert (change > 0.3).sum() > 20
    assert (change < -0.3).sum() > 5


@pytest.fixture(scope="module")
def large():
    cohort = draw_cohort(seed=1, patients=40_000)
    courses = draw_courses(cohort, seed=1)
    return courses.true_incidences, courses.events.join(cohort.cohort, on="patient_id")


@pytest.mark.parametrize(("landmark", "horizon"), [(1, 24), (6, 72), (12, 48), (12, np.inf)])
@pytest.mark.parametrize("event", ["awakening", "death", "withdrawal"])
def test_the_true_incidences_are_calibrated_in_every_subgroup(large, landmark, horizon, event):
    truth, patients = large
    rows = truth.filter(landmark=landmark, horizon=horizon, event=event).drop("event")
    rows = rows.join(patients, on="patient_id")
    assert rows.height == (patients["event_time"] > landmark).sum()
    # Weighted by the generator's own chance of remaining uncensored.
    wait = pl.col("event_time") - landmark
    case = ((pl.col("event") == event) & (wait <= horizon)) * (wait / 2900).exp()
    chance = pl.col("incidence")
    for group in (pl.lit(0), chance.rank() * 5 // (pl.len() + 1), pl.col("age") > 55, *CATEGORICAL):
        groups = rows.group_by(group=group).agg(
            excess=(case - chance).sum(), variance=(chance * (1 - chance)).sum()
        )
        assert (groups["excess"].abs() < 4 * (groups["variance"] + 1).sqrt()).all()


def test_the_eeg_says_what_admission_data_cannot(cohort, courses):
    late = courses.eeg.filter(pl.col("time") >= 11).group_by("patient_id").mean()
    rows = late.join(courses.events, on="patient_id").join(cohort.cohort, on="patient_id")
    admission = rows.select(CATEGORICAL).to_dummies().to_numpy()
    both = np.c_[admission, rows["suppression_left"] / 100]
    died = (rows["event"] == "death").to_numpy()
    briers = [
        np.mean((LogisticRegression().fit(x, died).predict_proba(x)[:, 1] - died) ** 2)
        for x in (admission, both)
    ]
    assert briers[1] < 0.9 * briers[0]
