import polars as pl
import pytest

from labelwh import Refusal


@pytest.fixture
def theirs(fitted):
    return fitted.query(
        "select patient_id, repeat, fold, probability from predictions where model = 'neural/w4_l1'"
    )


def test_imported_predictions_are_a_model_like_any_other(fitted, theirs):
    assert fitted.import_predictions(theirs.reverse(), "copy") == "imported/copy"
    for view in ("tradeoff", "calibration", "flag_rates"):
        query = (
            "select columns(lambda name: name not in ('model', 'family', 'run_id')) from "
            f"{view} where model = ?"
        )
        ours, imported = (
            fitted.query(query, [model]).row(0) for model in ("neural/w4_l1", "imported/copy")
        )
        assert imported == pytest.approx(ours)
    assert fitted.fit(dry_run=True).fitted == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: rows[1:], "lack a prediction"),
        (lambda rows: pl.concat([rows, rows[:1]]), "has an earlier row"),
        (lambda rows: rows.with_columns(pl.col("probability") * 100), "not a probability"),
        (lambda rows: rows.with_columns(fold=pl.col("fold") % 3 + 1), "not the stored fold"),
        (
            lambda rows: rows.with_columns(pl.col("patient_id").str.to_lowercase()),
            "not in the cohort",
        ),
    ],
)
def test_predictions_that_do_not_fit_the_study_are_refused(fitted, theirs, change, cause):
    with pytest.raises(Refusal, match=cause):
        fitted.import_predictions(change(theirs), "bad")
    assert fitted.query("from runs where family = 'imported'").is_empty()
