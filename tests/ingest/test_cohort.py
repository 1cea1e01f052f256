import numpy as np
import polars as pl
import pytest

from labelwh import Refusal
from labelwh.ingest.draft import draft_study
from tests.tables.cohorts import COHORT, FEATURES, read, study_of, written

TIMED = '[cohort]\nevent_time = "ended - arrest"\n'


def test_all_problems_come_together_by_line_and_column(tmp_path):
    rows = "a,old,7,y,x,favorable\nb,50,7,y,x,dead\n,50,7,y,x,uncertain\n"
    with pytest.raises(Refusal) as refusal:
        read(written(tmp_path, ",".join(COHORT.columns) + "\n" + rows))
    places = [line.strip().partition(":")[0] for line in str(refusal.value).splitlines()[1:]]
    assert places == ["line 2, age", "line 3, outcome", "line 4, patient_id"]


def test_a_sites_own_codes_apply_by_column():
    coded = COHORT.with_columns(age=pl.Series(["54", "999", "-1", ">89", "60"]), ph=999)
    rules = '[cohort.missing]\nage = [-1, 999]\n[cohort.replace]\nage = { "> 89" = 90 }'
    found = read(coded, FEATURES + rules).covariates.sort("patient_id")
    assert found["age"].to_list() == [None, 60, 54, None, 90]
    assert set(found["ph"]) == {999}


def test_exclusions_apply_in_order_and_are_counted():
    found = read(
        COHORT, FEATURES + '[cohort.exclude]\nOld = "age > 70"\n"No pH" = "ph is null or ph < 7"'
    )
    assert found.exclusions == (("Old", 2), ("No pH", 1))
    assert found.patients["patient_id"].to_list() == ["0050", "007"]


def test_event_times_are_differences_of_dates_that_can_be_read_one_way(tmp_path):
    path = written(
        tmp_path, "patient_id,event,arrest,ended\na,death,03/04/2019 08:00,05/04/2019 09:30\n"
    )
    with pytest.raises(Refusal, match="could be day or month first"):
        read(path, TIMED)
    assert read(path, TIMED + 'date_format = "%d/%m/%Y"').patients["event_time"].item() == 49.5
    assert read(path, TIMED + 'date_format = "%m/%d/%Y"').patients["event_time"].item() == 1465.5


def test_a_category_with_a_level_for_each_patient_is_refused():
    ids = [f"p{number}" for number in range(300)]
    cohort = pl.DataFrame({"patient_id": ids, "mrn": ids, "outcome": "favorable"})
    with pytest.raises(Refusal, match="mrn: has 300 levels"):
        read(cohort, '[cohort]\ncategorical = ["mrn"]')


@pytest.mark.parametrize(
    "expression",
    [
        "(select content from read_text('study.toml'))",
        "getenv('HOME')",
        "'a'); copy (select 1) to 'x'; --",
        "random()",
    ],
)
def test_an_expression_can_reach_nothing_but_its_own_row(expression):
    with pytest.raises(Refusal, match=r"cohort\.outcome"):
        read(COHORT, FEATURES + f'outcome = "{expression}"')


@pytest.fixture
def registry():
    random = np.random.default_rng(0)
    good = random.random(120) < 0.5
    return pl.DataFrame(
        {
            "Study ID": [f"p{number}" for number in range(120)],
            "Last name": "Example",
            'Age "years"': random.integers(20, 90, 120),
            "Rhythm": random.choice(["VF", "PEA"], 120),
            "Comment": [f"seen by team {number}" for number in range(120)],
            "Days on ward": np.where(good, 20, 3) + random.random(120),
            "WLST?": random.choice(["yes", "no"], 120),
            "Admitted": "2020-01-05",
            "Outcome": np.where(good, "Good", "It's poor"),
        }
    )


def test_a_draft_leaves_out_identifiers_free_text_and_giveaways_and_says_why(registry):
    draft = draft_study(registry, None)
    settings = study_of(draft).cohort
    assert (settings.id, settings.numeric, settings.categorical) == (
        "Study ID",
        ('Age "years"',),
        ("Rhythm",),
    )
    for reason in (
        '"Last name" may identify',
        '"Comment" looks like free text',
        '"Days on ward" alone nearly',
    ):
        assert reason in draft


def test_a_drafts_outcome_works_once_it_is_filled_in(registry):
    lines = (
        draft_study(registry, None)
        .replace("'?'", "'favorable'", 1)
        .replace("'?'", "'uncertain'")
        .splitlines()
    )
    filled = [
        line[2:] if line.startswith(('# outcome = """', "#     ")) else line for line in lines
    ]
    found = read(registry, "\n".join(filled))
    assert (found.patients["outcome"] == "favorable").sum() == (registry["Outcome"] == "Good").sum()


def test_a_feature_that_nearly_gives_the_outcome_away_is_warned_of(registry):
    cohort = registry.with_columns(
        pl.col("Outcome").replace_strict({"Good": "favorable"}, default="unfavorable")
    )
    notes = read(
        cohort, "[cohort]\nid = 'Study ID'\nnumeric = ['Days on ward', 'Age \"years\"']"
    ).notes
    assert [note[:35] for note in notes] == ["Warning: Days on ward alone nearly "]


def test_a_labeled_redcap_export_is_gathered_from_its_repeating_rows(tmp_path):
    header = (
        "Record ID,Repeat Instrument,Repeat Instance,Age,Race "
        "(choice=Asian),Complete?,Rating,Complete?,Outcome\n"
    )
    rows = (
        "1,,,61,Checked,Complete,,,Uncertain\n1,Review,1,,,,2,Complete,\n"
        "2,,,47,Unchecked,Complete,,,Favorable\n"
    )
    path = written(tmp_path, header + rows)
    found = read(path, draft_study(path, None))
    assert found.covariates.rows() == [("1", 61, "yes"), ("2", 47, "no")]
