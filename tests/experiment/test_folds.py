import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from labelwh.experiment.folds import assign_folds, inner_split
from labelwh.study import Study


def cohort(size, seed=0, **columns):
    outcomes = np.random.default_rng(seed).choice(["favorable", "unfavorable", "uncertain"], size)
    rows = pl.DataFrame({"patient_id": [f"p{k}" for k in range(size)], "outcome": outcomes})
    blank = dict.fromkeys(("event", "group", "fold"), pl.lit(None, pl.String))
    return rows.with_columns(**blank | columns)


@given(st.integers(30, 300), st.integers(2, 7), st.integers(0, 99))
def test_folds_are_even_in_each_stratum_whatever_the_row_order(size, count, seed):
    patients, study = cohort(size, seed), Study(folds=count, seed=seed, repeats=2)
    folds = assign_folds(patients, study)
    assert folds.sort(pl.all()).equals(assign_folds(patients.reverse(), study).sort(pl.all()))
    sizes = folds.join(patients, on="patient_id").group_by("repeat", "outcome", "fold").len()
    assert sizes.group_by("outcome").agg(spread=pl.max("len") - pl.min("len"))["spread"].max() <= 1
    assert folds.n_unique(["patient_id", "fold"]) > size


def test_correcting_three_labels_moves_few_patients():
    patients = cohort(2497)
    corrected = patients.with_columns(patients["outcome"].scatter([0, 1, 2], "favorable"))
    before, after = (assign_folds(each, Study())["fold"] for each in (patients, corrected))
    assert (before != after).sum() < 25


def test_a_group_is_never_split_by_a_fold_or_by_the_inner_split():
    patients = cohort(200, group=(pl.int_range(200) // 3).cast(pl.String))
    placed = patients.with_columns(
        fold=assign_folds(patients, Study())["fold"],
        held_out=inner_split(patients, pl.col("outcome"), 0),
    )
    assert placed.n_unique(["group", "fold", "held_out"]) == placed["group"].n_unique()
    assert placed["fold"].n_unique() == 5


def test_the_users_own_folds_are_numbered_in_their_order():
    patients = cohort(3, fold=pl.Series(["10", "9", "11"]))
    assert assign_folds(patients, Study())["fold"].to_list() == [2, 1, 3]
