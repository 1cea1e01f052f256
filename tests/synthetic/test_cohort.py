import duckdb
import polars as pl
import pytest

from labelwh.synthetic.cohort import CATEGORICAL, EXCLUDE, NUMERIC, draw_cohort

DRAWN = draw_cohort()


def included(cohort):
    kept = " and ".join(f"not ({condition})" for condition in EXCLUDE.values())
    return duckdb.from_arrow(cohort.to_arrow()).filter(kept).pl()


def test_the_included_patients_have_the_sizes_and_marginals_of_table_2():
    patients = included(DRAWN.cohort)
    counts = dict(patients["outcome"].value_counts().rows())
    assert counts == {"favorable": 726, "unfavorable": 342, "uncertain": 1429}
    assert (patients["pathway"] == "withdrawal").sum() == 867
    assert (patients["pcac"] == "IV").mean() == pytest.approx(0.5, abs=0.002)
    assert (patients["rhythm"] == "VF/VT").mean() == pytest.approx(0.287, abs=0.002)
    assert patients["age"].mean() == pytest.approx(57.7, abs=1)
    assert len(NUMERIC) + sum(patients[name].n_unique() - 1 for name in CATEGORICAL) == 20


def test_every_uncertain_patient_has_a_panel_and_the_groups_are_near_the_papers():
    low = pl.col("category") <= 2
    panels = DRAWN.ratings.group_by("patient_id").agg(
        pl.len(), raters=pl.col("rater_id").n_unique(), a=low.all(), b=~low.any()
    )
    uncertain = DRAWN.cohort.filter(outcome="uncertain")
    assert set(panels["patient_id"]) == set(uncertain["patient_id"])
    assert set(panels["len"]) == {3, 4, 5}
    assert (panels["raters"] == panels["len"]).all()
    assert panels["a"].sum() == pytest.approx(518, abs=50)
    assert panels["b"].sum() == pytest.approx(225, abs=40)


def test_the_hidden_truth_agrees_with_every_observed_outcome():
    patients = DRAWN.cohort.join(DRAWN.truth, on="patient_id")
    recovered = dict(patients.group_by("outcome").agg(pl.mean("true_outcome")).rows())
    assert (recovered["favorable"], recovered["unfavorable"]) == (1, 0)
    assert 0.05 < recovered["uncertain"] < 0.2


def test_a_seed_gives_one_cohort_of_the_size_asked_for():
    assert draw_cohort(1, 300).cohort.equals(draw_cohort(1, 300).cohort)
    assert not draw_cohort(1, 300).ratings.equals(draw_cohort(2, 300).ratings)
    assert included(draw_cohort(1, 300).cohort).height == 300
