import polars as pl
import pytest

from labelwh import Refusal, open_study
from tests.studies import edit, inputs, run
from tests.tables.cohorts import COHORT, FEATURES


def test_one_bad_input_stores_nothing_of_the_others(ingested):
    given, before = inputs(ingested), ingested.folder.database.read_bytes()
    with pytest.raises(Refusal, match="nothing was stored"):
        ingested.ingest(
            given["cohort"].with_columns(age=50), ratings=given["ratings"].with_columns(category=9)
        )
    assert ingested.ingest(given["cohort"][1:], dry_run=True).changed
    assert ingested.folder.database.read_bytes() == before


def test_without_a_study_ingest_drafts_one_and_stores_nothing(tmp_path):
    COHORT.write_csv(tmp_path / "cohort.csv")
    study = open_study(tmp_path / "new")
    assert (
        "Check its features"
        in run(study, "ingest", "--cohort", tmp_path / "cohort.csv", code=1).stderr
    )
    assert not study.folder.database.exists()
    assert "5 patients" in run(study, "ingest", "--cohort", tmp_path / "cohort.csv").stdout
    assert study.query("from covariates").columns == [
        "patient_id",
        "age",
        "ph",
        "ward",
        "witnessed",
    ]


def test_only_the_columns_that_the_study_names_are_stored(new_study):
    study = new_study(FEATURES)
    study.ingest(COHORT.with_columns(surname=pl.lit("Quixotic")))
    assert b"Quixotic" not in study.folder.database.read_bytes()
    assert "Quixotic" not in str(study.query("from stored.patients").rows())


def test_a_carried_series_is_cut_at_a_corrected_event_time(ingested):
    cohort = inputs(ingested)["cohort"]
    ingested.ingest(cohort.with_columns(event_time=pl.col("event_time").clip(upper_bound=3.5)))
    assert ingested.query("select max(hour) from eeg_hourly where coverage > 0.1").item() == 3
    ingested.ingest(cohort)
    assert ingested.query("select max(hour) from eeg_hourly").item() == 12


def test_a_carried_series_is_refused_where_the_cohort_now_needs_what_was_cut(ingested):
    given = inputs(ingested)
    early = given["cohort"].with_columns(event_time=pl.col("event_time").clip(upper_bound=3.5))
    ingested.ingest(early, series=given["series"])
    with pytest.raises(Refusal, match="Add --eeg PATH"):
        ingested.ingest(given["cohort"])


def test_a_study_without_events_keeps_all_samples(new_study):
    study = new_study(FEATURES)
    study.ingest(
        COHORT, series={"eeg": pl.DataFrame({"patient_id": "007", "time": [0.5, 70.5], "x": 1})}
    )
    assert study.query("select hour from eeg_hourly where mean is not null order by 1")[
        "hour"
    ].to_list() == [1, 71]


def test_a_mistyped_key_suggests_the_nearest(ingested):
    edit(ingested, "subgroups", "subgroup")
    assert (
        'cohort.subgroup: unknown key. Did you mean "subgroups"?'
        in run(ingested, "ingest", code=1).stderr
    )


def test_the_demo_leaves_a_users_study_alone(ingested):
    before = ingested.folder.study.read_bytes(), ingested.folder.database.read_bytes()
    assert "holds a study of yours" in run(ingested, "demo", "--quick", code=1).stderr
    assert (ingested.folder.study.read_bytes(), ingested.folder.database.read_bytes()) == before
