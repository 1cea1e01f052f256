"""The awkward files and real exports of the reference folder, against their stated results."""

import polars as pl
import pytest

from labelwh import Refusal
from labelwh.ingest.draft import draft_study
from tests.tables.cohorts import read, study_of, version

SAME = (
    "european-excel.csv no-break-space.csv r-row-names.csv title-and-gaps.csv "
    "typed-by-hand.csv unicode-text.txt"
)


@pytest.fixture
def settings(shared):
    return (shared / "inputs/study.toml").read_text()


def test_the_clean_file_keeps_its_ids_and_levels(shared, settings):
    found = read(shared / "inputs/clean.csv", settings).covariates
    assert {"00101", "12E3", "#105"} < set(found["patient_id"])
    assert (set(found["sex"]), found["lactate"].null_count(), len(found)) == ({"F"}, 1, 6)
    assert "None" in found["sedation"]


@pytest.mark.parametrize("name", SAME.split())
def test_a_file_saved_another_way_gives_the_same(shared, settings, name):
    assert version(shared / f"inputs/same-{name}", settings) == version(
        shared / "inputs/clean.csv", settings
    )


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("below-limit", r'line 6, lactate: "<0.5" is not a number.*cohort.replace'),
        (
            "unknown-outcome",
            r'line 3, outcome: "deceased" is not one of favorable, unfavorable, uncertain',
        ),
        ("conflicting-rows", r'line 8, outcome: patient "00102" .* on line 3'),
        ("shifted-row", "line 4: has 8 fields under 7 names"),
        ("total-row", "line 8, outcome: has no outcome"),
    ],
)
def test_a_bad_file_is_refused_by_line(shared, settings, name, message):
    with pytest.raises(Refusal, match=message):
        read(shared / f"inputs/refuse-{name}.csv", settings)


def test_the_shared_ratings(shared, settings, new_study):
    study, folder = new_study(settings), shared / "inputs"
    with pytest.raises(Refusal, match=r'"103" is not in the cohort.*"00103"'):
        study.ingest(folder / "clean.csv", ratings=folder / "ratings-lost-zeros.csv")
    study.ingest(folder / "clean.csv", ratings=folder / "ratings-long.csv")
    groups = study.query("select patient_id, expert_group from expert_groups")
    assert dict(groups.rows()) == {"00103": "B", "#105": "C"}


@pytest.mark.parametrize(
    ("project", "patients", "features"),
    [
        ("simple", 5, {"age", "sex", "race___5"}),
        ("checkboxes-1", 4, {"check_one___1", "check_two___a"}),
        ("clinical-trial-1", 500, {"height", "race"}),
        ("decimal-comma-and-dot", 4, {"height_dot", "height_comma"}),
        ("longitudinal", 3, {"age", "sex"}),
        ("repeating-instruments", 2, {"age"}),
        ("repeating-instruments-sparse", 5, set()),
    ],
)
def test_a_redcap_projects_draft_reads_it_and_leaves_identifiers_out(
    shared, project, patients, features
):
    data, dictionary = (
        shared / "data/redcap" / project / f"{name}.csv" for name in ("data", "dictionary")
    )
    draft = draft_study(data, dictionary).replace(
        "[cohort]\n", "[cohort]\noutcome = \"'uncertain'\"\n"
    )
    found, settings = read(data, draft).covariates, study_of(draft).cohort
    assert len(found) == patients
    assert features <= set(found.columns)
    identifiers = pl.read_csv(dictionary, infer_schema=False).filter(pl.col("Identifier?") == "y")
    assert not {*identifiers.to_series(), "bp_systolic", "comments"} & set(found.columns)
    assert "race" not in settings.numeric
    if "height_comma" in features:
        assert found["height_comma"].equals(found["height_dot"])


def test_the_icare_folder_reads_as_its_table_does(shared):
    settings = (shared / "studies/icare.toml").read_text()
    folder, table = (
        read(shared / "data/icare" / name, settings) for name in ("training", "patients.csv")
    )
    assert table.patients["outcome"].value_counts(sort=True)["count"].to_list() == [382, 225]
    for part in ("patients", "covariates"):
        ours = getattr(folder, part)
        assert ours["patient_id"].to_list() == ["0284", "0286", "0296"]
        assert ours.equals(getattr(table, part).join(ours, on="patient_id", how="semi"))
