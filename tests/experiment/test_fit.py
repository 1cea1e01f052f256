import numpy as np
import polars as pl
import pytest

from labelwh import Refusal
from labelwh.recovery import boosting
from tests.studies import answers, edit, inputs, run, same_answers


def states(warehouse):
    return {each.model: each.state for each in warehouse.status().models}


def test_every_model_predicts_every_patient_that_it_covers_once(fitted):
    assert set(states(fitted).values()) == {"done"}
    counts = fitted.query(
        "select count(*), count(distinct patient_id) from predictions group by model"
    )
    assert set(counts.rows()) == {(240, 240)}
    at_risk = fitted.query("select count(*) from patients where event_time > 4").item()
    scored = fitted.query("""
        select count(*), min(event_time) > 4 from incidences join patients using (patient_id)
        where landmark = 4 group by model, horizon, incidences.event
    """)
    assert set(scored.rows()) == {(at_risk, True)}


def test_a_second_ingest_and_fit_leave_the_file_untouched(fitted):
    before = fitted.folder.database.read_bytes()
    given = inputs(fitted)
    assert not fitted.ingest(given["cohort"].reverse(), ratings=given["ratings"].reverse()).changed
    assert "Nothing to fit" in run(fitted, "fit").stdout
    assert fitted.folder.database.read_bytes() == before


def test_answers_depend_neither_on_workers_nor_on_what_is_fitted_together(ingested, fitted):
    ingested.fit(["neural/w4_l1", "forest/experts_all", "frontier/mu4"], jobs=1)
    ingested.fit(jobs=2)
    assert same_answers(answers(ingested), answers(fitted))


def test_a_folds_own_labels_ratings_and_events_do_not_reach_its_predictions(ingested):
    given = inputs(ingested)
    cohort = given["cohort"].with_columns(site=pl.int_range(pl.len()) % 2 + 1)
    edit(ingested, "[cohort]\n", '[cohort]\nfold = "site"\n')
    ingested.ingest(cohort)
    ingested.fit(jobs=1)
    before = answers(ingested, "fold = 1"), answers(ingested, "fold = 2")

    own = pl.col("patient_id").is_in(cohort.filter(site=1)["patient_id"].implode())

    def changed(name, values):
        return pl.when(own).then(values).otherwise(name).alias(name)

    # Times past the last landmark alone, since who is at risk decides who is predicted.
    later = (
        pl.when(pl.col("event_time") > 13).then(pl.col("event_time") * 50).otherwise("event_time")
    )
    cohort = cohort.with_columns(
        changed("outcome", pl.col("outcome").shuffle(0)),
        changed("event", pl.col("event").replace({"death": "awakening", "awakening": "censored"})),
        changed("event_time", later),
    )
    ratings = given["ratings"].with_columns(changed("category", 8 - pl.col("category")))
    ingested.ingest(cohort, ratings=ratings, series=given["series"])
    assert not ingested.fit(jobs=1).failed
    assert same_answers(answers(ingested, "fold = 1"), before[0])
    assert not any(
        a.equals(b) for a, b in zip(answers(ingested, "fold = 2"), before[1], strict=True)
    )


def test_a_landmark_gives_recovery_models_the_series_up_to_it_and_no_later(ingested):
    edit(ingested, "[cohort]\n", "[cohort]\nlandmark = 6\n")
    eeg, found = inputs(ingested)["series"]["eeg"], []
    for hour in (99, 6, 5):
        ingested.ingest(series={"eeg": eeg.filter(pl.col("time") < hour)})
        ingested.fit("control/logistic", jobs=1)
        found.append(answers(ingested)[0])
    assert [found[0].equals(each) for each in found[1:]] == [True, False]
    assert (
        len(found[0]) == ingested.query("select count(*) from patients where event_time > 6").item()
    )


def test_corrected_data_outdates_runs_which_stay_in_history_and_come_back(fitted):
    given, before = (
        inputs(fitted),
        fitted.query("select run_id, brier from tradeoff").sort("run_id"),
    )
    corrected = given["cohort"].with_columns(
        pl.col("outcome").replace({"favorable": "unfavorable", "unfavorable": "favorable"})
    )
    assert len(fitted.ingest(corrected).outdated) == len(states(fitted))
    assert set(states(fitted).values()) == {"outdated"}
    assert fitted.query("from predictions").is_empty()
    kept = fitted.query("select run_id, brier from history.tradeoff").sort("run_id")
    assert kept["brier"].to_list() == pytest.approx(before["brier"].to_list())
    assert len(fitted.ingest(given["cohort"]).restored) == len(states(fitted))
    assert set(states(fitted).values()) == {"done"}


def test_new_ratings_or_eeg_outdate_only_the_models_that_read_them(fitted):
    given = inputs(fitted)
    outdated = set(fitted.ingest(ratings=given["ratings"][1:]).outdated)
    assert {"xgboost/experts_max", "neural/w1_l1", "frontier/mu4"} < outdated
    assert not outdated & {
        "xgboost/nearest_neighbor",
        "neural/w4_l0",
        "frontier/mu0",
        "deephit/all",
    }
    outdated = fitted.ingest(series={"eeg": given["series"]["eeg"][100:]}).outdated
    assert outdated == [
        "fine_gray/all",
        "fine_gray/two_events",
        "fine_gray/one_event",
        "deephit/all",
        "ddrsa/all",
    ]


def test_a_changed_study_is_announced_and_fit_refuses_what_needs_an_ingest(fitted):
    edit(fitted, "rounds = 15", "rounds = 16")
    assert (
        f"xgboost.rounds. Run `labelwh -w {fitted.folder.path} fit`"
        in run(fitted, "sql", "select 1").stderr
    )
    assert len(fitted.fit(dry_run=True).fitted) == 10
    edit(fitted, '"sex", "out', '"out')
    assert " ingest --cohort FILE`" in run(fitted, "fit", code=1).stderr


def test_a_diverged_model_fails_alone_and_stores_nothing(ingested, monkeypatch):
    def predict(fitted, x, settings):
        return np.full(len(x), np.nan if fitted.details["training_rows"] > 200 else 0.5)

    monkeypatch.setattr(boosting, "predict", predict)
    run(ingested, "fit", "--only", "xgboost/*", "--jobs", 1, code=1)
    assert ingested.query("select count(distinct model) from predictions").item() == 9
    assert (
        "xgboost/experts_all failed in repeat 1, fold 1: The model diverged"
        in run(ingested, "status").stdout
    )
    monkeypatch.undo()
    assert ingested.fit("xgboost/*", jobs=1).fitted == ["xgboost/experts_all"]


def test_a_cohort_too_small_for_its_folds_is_refused(ingested):
    cohort = inputs(ingested)["cohort"]
    rare = pl.col("outcome") == "unfavorable"
    ingested.ingest(cohort.filter(~rare | (rare.cum_sum() <= 2)))
    with pytest.raises(Refusal, match="too small for 3 folds: it has 2 unfavorable"):
        ingested.fit()


def test_a_degenerate_study_is_fitted_and_its_undefined_figures_are_null(ingested):
    given = inputs(ingested)
    # One rater, a constant and an empty feature, no censoring, and a fold with one class.
    site = pl.when(pl.col("outcome") == "unfavorable").then(2).otherwise(3)
    cohort = given["cohort"].with_columns(
        pl.col("event").replace("censored", "death"),
        sex=pl.lit("male"),
        rhythm=None,
        site=pl.int_range(pl.len()) % site + 1,
    )
    edit(ingested, "[cohort]\n", '[cohort]\nfold = "site"\n')
    ingested.ingest(
        cohort, ratings=given["ratings"].unique("patient_id", keep="first").drop("rater_id")
    )
    assert not ingested.fit(
        ["*/observed_only_ipw", "*/experts_all", "neural/*", "frontier/*", "*/all"], jobs=1
    ).failed
    assert set(ingested.query("select auroc_folds, brier_folds from tradeoff").rows()) == {(2, 3)}
    assert "(2 folds)" in ingested.report().read_text()


def test_without_ratings_only_what_needs_none_is_planned(ingested):
    ingested.ingest(drop=["ratings"])
    assert not [model for model in states(ingested) if "experts" in model or model.endswith("l1")]
    ingested.fit("control/logistic", jobs=1)
    assert ingested.query("select mae, on_frontier from tradeoff").rows() == [(None, None)]


def test_compare_prints_differences_and_verdicts(fitted):
    output = run(fitted, "compare", "control/logistic", "control/logistic_shift2").stdout
    assert "synthetic" in output
    assert [verdict in output for verdict in ("A surely wins", "B surely wins")] == [True, True]
    assert (
        "Did you mean"
        in run(fitted, "compare", "control/logistic", "control/logistik", code=1).stderr
    )


def test_the_synthetic_truth_lies_inside_the_bounds_at_the_true_count(fitted):
    from sklearn.metrics import brier_score_loss, roc_auc_score

    truth = pl.read_csv(fitted.folder.path / "synthetic-truth.csv")
    rows = fitted.query("from scored_predictions").join(truth, on="patient_id")
    hidden = rows.filter(outcome="uncertain", model="control/logistic")["true_outcome"].sum()
    for bounds in fitted.query(
        "from cohort_bounds where hidden_recoveries = ?", [hidden]
    ).to_dicts():
        y, p = rows.filter(model=bounds["model"]).select("true_outcome", "probability").to_numpy().T
        true = {
            "auroc": roc_auc_score(y, p),
            "brier": brier_score_loss(y, p),
            "fpr": np.mean(p[y == 1] <= 0.01),
        }
        for name, value in true.items():
            assert bounds[f"{name}_low"] - 1e-12 <= value <= bounds[f"{name}_high"] + 1e-12
