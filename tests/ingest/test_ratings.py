import polars as pl
import pytest

from labelwh import Refusal
from labelwh.ingest.ratings import read_ratings
from tests.tables.cohorts import study_of


def read(settings="", **columns):
    study = study_of(f"[ratings]\n{settings}")
    return read_ratings(pl.DataFrame(columns), study, {"007", "b"}, {"excluded"}).rows


@pytest.mark.parametrize(
    "spelling",
    [
        ["1", "3", "7"],
        ["No chance", "very small chance", "More likely than not"],
        ["0%", ">1 to 5%", "80%"],
    ],
)
def test_a_category_is_its_number_its_label_or_a_percentage(spelling):
    assert read(patient_id="b", category=spelling)["category"].to_list() == [1, 3, 7]


def test_the_wide_form_gives_what_the_long_form_gives():
    wide = read('category = ["r1", "r2"]', patient_id=["007", "b"], r1=[2, 5], r2=[None, 4])
    assert wide.equals(
        read(patient_id=["b", "b", "007"], rater_id=["r2", "r1", "r1"], category=[4, 5, 2])
    )


def test_ratings_are_read_from_a_redcap_repeating_instrument():
    found = read(
        'id = "record_id"\nrater = "reviewer"',
        record_id=["007", "007", "007", "b"],
        redcap_repeat_instance=[None, 1, 2, None],
        reviewer=[None, "r1", "r2", None],
        category=[None, 2, 5, None],
    )
    assert found.select("patient_id", "rater_id", "category").rows() == [
        ("007", "r1", 2),
        ("007", "r2", 5),
    ]


def test_a_declared_scale_has_its_own_words():
    scale = (
        'scale = [0.01, 0.5, 1]\nlabels = ["none", "some", "good"]\nmapping = "own"\n'
        "[mappings]\nown = [0, 0.2, 0.7]"
    )
    assert read(scale, patient_id="b", category=["None", "GOOD"])["category"].to_list() == [1, 3]


def test_a_probability_above_one_needs_its_percent_sign():
    assert read('probability = "p"', patient_id="b", p=["7%", "50%"])["probability"].to_list() == [
        0.07,
        0.5,
    ]
    with pytest.raises(Refusal, match="not a probability"):
        read('probability = "p"', patient_id="b", p=[7, 50])


def test_a_rater_who_rates_twice_is_refused_unless_the_study_says_what_to_do():
    twice = {"patient_id": "b", "rater_id": "r", "category": [2, 6]}
    with pytest.raises(Refusal, match='rater "r" rated "b" on row 1 too'):
        read(**twice)
    for rule, kept in {"first": [2], "last": [6], "all": [2, 6]}.items():
        assert read(f'repeated = "{rule}"', **twice)["category"].to_list() == kept


def test_an_excluded_patients_rating_is_skipped_and_a_strangers_refused():
    assert len(read(patient_id=["b", "excluded"], category=1)) == 1
    with pytest.raises(Refusal, match=r'(?s)"8" is not on the scale 1-7.*drop the zeros of "007"'):
        read(patient_id=["b", "7"], category=[8, 1])
