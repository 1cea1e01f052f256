import pytest

from labelwh import Refusal
from labelwh.study import load_study
from tests.tables.cohorts import study_of, written


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("folds = 101", "folds: .*less than or equal to 100"),
        (f"[neural]\nomega = {list(range(1, 34))}", "neural.omega: .*at most 32"),
        (f"[neural]\nomega = {list(range(1, 21))}\nlambda = {list(range(20))}", "400 combinations"),
        ("[cohort]\nfolds = 3", "It belongs at the top of the file"),
        ('[cohort]\nnumeric = "age"', "should be a list"),
        ("[mappings]\nshort = [0, 1]", "needs 7 probabilities"),
        ('[dynamic]\nlimiting = "transfer"', "not one of the events"),
    ],
    ids=lambda text: text[:20],
)
def test_a_setting_that_cannot_work_is_refused_with_its_cause(settings, cause):
    with pytest.raises(Refusal, match=cause):
        study_of(settings)


def test_roles_default_by_name_and_never_by_position():
    assert study_of('[dynamic]\nevents = ["transplant", "death"]').dynamic.roles == {
        "unfavorable": "death"
    }


def test_notepads_byte_order_mark_is_read_and_a_syntax_error_has_its_line(tmp_path):
    assert load_study(written(tmp_path, "\ufefffolds = 3")).folds == 3
    with pytest.raises(Refusal, match="line 2"):
        load_study(written(tmp_path, "folds = 3\ntitle = unquoted"))
