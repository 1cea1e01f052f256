import logging

import polars as pl
import pytest

from labelwh import Refusal, open_study
from labelwh.experiment.packing import pack, unpack
from labelwh.frozen.model import TrainedModel
from tests.studies import answers, edit, inputs, run

FAMILIES = (
    "xgboost/experts_all forest/observed_only_ipw neural/w4_l1 frontier/mu0.5 control/logistic "
    "fine_gray/all deephit/all ddrsa/all control/aalen_johansen"
)


def elsewhere(given):
    """The same patients under other ids, as another site's cohort."""
    rename = pl.format("x{}", "patient_id").alias("patient_id")
    series = {"eeg": given["series"]["eeg"].with_columns(rename)}
    return {name: given[name].with_columns(rename) for name in ("cohort", "ratings")} | {
        "series": series
    }


@pytest.mark.parametrize("model", FAMILIES.split())
def test_a_model_file_predicts_as_the_model_did_before_it_was_saved(
    ingested, tmp_path, model, monkeypatch
):
    given = inputs(ingested)
    new, series = given["cohort"].drop("outcome", "event", "event_time"), given["series"]
    unsaved = []
    to_bytes = TrainedModel.to_bytes
    monkeypatch.setattr(
        TrainedModel, "to_bytes", lambda self: unsaved.append(self) or to_bytes(self)
    )
    ingested.train(model, tmp_path / "model")
    reloaded = open_study(tmp_path / "another site").predict(tmp_path / "model", new, series=series)
    assert reloaded.equals(ingested.predict(model, new, series=series))
    monkeypatch.setattr(TrainedModel, "from_bytes", lambda *_: unsaved[0])
    assert reloaded.equals(ingested.predict(model, new, series=series))
    assert reloaded["patient_id"].n_unique() == len(new)
    content = (tmp_path / "model").read_bytes()
    assert not any(patient.encode() in content for patient in new["patient_id"])


def test_training_on_a_folds_complement_gives_that_folds_predictions(ingested):
    cohort = inputs(ingested)["cohort"]
    ingested.fit("control/logistic", jobs=1)
    expected = answers(ingested, "fold = 1")[0]
    ingested.ingest(cohort.join(expected, on="patient_id", how="anti"))
    ingested.train("control/logistic")
    found = ingested.predict("control/logistic", cohort.join(expected, on="patient_id", how="semi"))
    assert found["probability"].to_list() == pytest.approx(expected["probability"].to_list())


def test_predict_counts_what_is_unusual_and_refuses_a_missing_feature(ingested, tmp_path):
    ingested.train("control/logistic")
    new = inputs(ingested)["cohort"].filter(pl.col("age") > 17, awake_on_arrival="no")[:5]
    new.with_columns(new["age"].scatter([0, 1], 150), new["rhythm"].scatter(0, "paced")).write_csv(
        tmp_path / "new.csv"
    )
    result = run(ingested, "predict", "control/logistic", "--cohort", tmp_path / "new.csv")
    assert result.stdout.startswith("patient_id,probability\n")
    for count in (
        "age: 2 outside the training range",
        "rhythm: 1 with a level unseen",
        "3 of these patients were trained on",
    ):
        assert count in result.stderr
    with pytest.raises(Refusal, match='no column is named "age"'):
        ingested.predict("control/logistic", new.drop("age"))


def test_another_sites_spelling_of_a_level_gives_the_same_answers(ingested):
    ingested.train("control/logistic")
    ours = inputs(ingested)["cohort"]
    theirs = ours.with_columns(
        pl.col("sex").str.to_uppercase(), (pl.col("transferred") == "yes").cast(int)
    )
    assert ingested.predict("control/logistic", theirs).equals(
        ingested.predict("control/logistic", ours)
    )


def test_a_validation_is_scored_by_the_same_views_apart_from_the_study(fitted, tmp_path):
    given, before = inputs(fitted), fitted.query("select model, round(mae, 9) from tradeoff")
    fitted.train("forest/experts_max")
    with pytest.raises(
        Refusal, match="240 patients have the id and features of a training patient"
    ):
        fitted.validate("forest/experts_max", **given)
    other = elsewhere(given)
    other["cohort"] = other["cohort"].with_columns(
        age=pl.when(pl.col("age") > 17).then(pl.col("age") + 10).otherwise(1)
    )
    fitted.validate("forest/experts_max", **other, name="North")
    rows = fitted.predict("forest/experts_max", other["cohort"]).join(
        fitted.query("from external.patients"), on="patient_id"
    )
    brier = ((rows["probability"] - rows["recovered"]) ** 2).mean()
    assert fitted.query("select brier from external.tradeoff").item() == pytest.approx(brier)
    assert fitted.query("select model, round(mae, 9) from tradeoff").equals(before)
    shifts = fitted.query(
        "select variable, external_mean - training_mean as shift from "
        "external.case_mix_shift where abs(shift) > 1e-9"
    )
    assert shifts.rows() == [("age", pytest.approx(10))]
    assert "On the external cohort North" in fitted.report().read_text()


def test_another_site_validates_a_model_file_with_no_study_of_its_own(ingested, tmp_path, caplog):
    ingested.train("fine_gray/all", tmp_path / "model")
    site = open_study(tmp_path / "site")
    with caplog.at_level(logging.WARNING):
        site.validate(tmp_path / "model", **inputs(ingested))
    assert "Overlap was not checked" in caplog.text
    assert site.query("select avg(c_index) from external.landmark_metrics").item() > 0.7
    assert "not checked" in site.report().read_text()


def test_a_model_trained_on_other_data_or_settings_is_refused(ingested):
    ingested.train("control/logistic")
    cohort = inputs(ingested)["cohort"]
    ingested.ingest(cohort[5:])
    with pytest.raises(Refusal, match="trained on other data"):
        ingested.predict("control/logistic", cohort)


def test_a_model_file_drops_rules_that_name_patients(ingested, tmp_path):
    edit(ingested, "[cohort.exclude]\n", "[cohort.exclude]\nOther = \"patient_id = 'S00007'\"\n")
    ingested.ingest(inputs(ingested)["cohort"])
    ingested.train("control/logistic", tmp_path / "model")
    assert b"S00007" not in (tmp_path / "model").read_bytes()


@pytest.mark.parametrize("damage", ["cut", "pickle", "array", "expression"])
def test_a_damaged_or_doctored_model_file_is_refused(ingested, tmp_path, damage):
    ingested.train("control/logistic", tmp_path / "model")
    content = (tmp_path / "model").read_bytes()
    arrays, card = unpack(content)
    card["study"]["cohort"]["outcome"] = (
        "(from read_text('study.toml'))" if damage == "expression" else None
    )
    arrays["coefficients"] = arrays["coefficients"][damage == "array" :]
    (tmp_path / "model").write_bytes(
        {"cut": content[:-9], "pickle": b"\x80\x04N."}.get(damage) or pack(arrays, card)
    )
    with pytest.raises(Refusal, match=r"damaged|only the row's own cells"):
        open_study(tmp_path / "site").validate(tmp_path / "model", inputs(ingested)["cohort"])
