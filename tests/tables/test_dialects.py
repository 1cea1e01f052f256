import contextlib
import csv
import gzip
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from labelwh import Refusal
from tests.tables.cohorts import COHORT, read, version, written

DIALECTS = st.fixed_dictionaries(
    {
        "marks": st.sampled_from([",.", ";,", ";.", "\t.", "\t,", "|.", ",,"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "line_end": st.sampled_from(["\n", "\r\n", "\r"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "missing": st.sampled_from(["", "NA", "N/A", "nan", "NULL", ".", "#N/A"]),
        "answers": st.sampled_from([("yes", "no"), ("Y", "N"), ("TRUE", "FALSE"), ("Yes", "no")]),
        "names": st.sampled_from([str, str.upper, lambda name: name.replace("_", " ").title()]),
        "padding": st.sampled_from(["", " ", "\xa0"]),
        "order": st.permutations(range(COHORT.height)),
        **dict.fromkeys(
            ["title", "empty_rows", "empty_column", "row_names", "zipped"], st.booleans()
        ),
    }
)
REUSES_FOLDER = [HealthCheck.function_scoped_fixture]


def saved(dialect):
    separator, mark = dialect["marks"]
    answers = dict(zip(("yes", "no"), dialect["answers"], strict=True))

    def cell(value):
        if value is None:
            return dialect["missing"]
        text = (
            f"{value:g}".replace(".", mark)
            if isinstance(value, float)
            else answers.get(value, value)
        )
        return text + dialect["padding"]

    rows = [list(map(dialect["names"], COHORT.columns))]
    rows += [list(map(cell, COHORT.row(index))) for index in dialect["order"]]
    if dialect["row_names"]:
        rows = [[str(number or ""), *row] for number, row in enumerate(rows)]
    if dialect["empty_column"]:
        rows = [[*row[:2], "", *row[2:]] for row in rows]
    if dialect["empty_rows"]:
        rows = [*rows[:3], [""] * len(rows[0]), *rows[3:], []]
    text = io.StringIO()
    writer = csv.writer(
        text, delimiter=separator, lineterminator=dialect["line_end"], quoting=dialect["quoting"]
    )
    writer.writerows([["Registry export"], []] * dialect["title"] + rows)
    return text.getvalue().encode(dialect["encoding"])


@given(DIALECTS)
@settings(max_examples=120, suppress_health_check=REUSES_FOLDER)
def test_one_cohort_in_any_dialect_has_one_version(tmp_path, dialect):
    path = tmp_path / ("cohort.csv.gz" if dialect["zipped"] else "cohort.csv")
    path.write_bytes(gzip.compress(saved(dialect)) if dialect["zipped"] else saved(dialect))
    assert version(path) == version(COHORT)


SPLICES = st.tuples(
    st.integers(0, 300),
    st.integers(0, 6),
    st.binary(max_size=4) | st.sampled_from([b'"', b"\n", b",", b"1e999"]),
)


@given(DIALECTS, st.lists(SPLICES, min_size=1, max_size=4))
@settings(max_examples=150, suppress_health_check=REUSES_FOLDER)
def test_a_damaged_file_is_read_or_refused_and_never_crashes(tmp_path, dialect, splices):
    content = saved(dialect)
    for start, length, inserted in splices:
        content = content[:start] + inserted + content[start + length :]
    (tmp_path / "cohort.csv").write_bytes(content)
    with contextlib.suppress(Refusal):
        assert read(tmp_path / "cohort.csv").patients["patient_id"].is_unique().all()


def test_a_thousand_that_could_be_a_decimal_is_refused_until_the_study_says(tmp_path):
    path = written(tmp_path, "patient_id;ck;outcome\na;1,234;favorable\nb;900;uncertain\n")
    with pytest.raises(Refusal, match=r'line 2, ck: "1,234" may be a decimal or thousands'):
        read(path, '[cohort]\nnumeric = ["ck"]')
    for mark, value in ((".", 1234), (",", 1.234)):
        found = read(path, f'[cohort]\nnumeric = ["ck"]\ndecimal = "{mark}"')
        assert found.covariates["ck"].to_list() == [value, 900]


def test_a_late_decimal_or_wide_row_is_not_lost_to_inference(tmp_path):
    rows = "".join(f"p{number},{number},favorable\n" for number in range(30_000))
    path = written(tmp_path, f"patient_id,age,outcome\n{rows}z,1.7,uncertain\n")
    assert read(path, '[cohort]\nnumeric = ["age"]').covariates.row(-1) == ("z", 1.7)
    path = written(tmp_path, f"patient_id,age,outcome\n{rows}z,1,7,uncertain\n")
    with pytest.raises(Refusal, match="line 30002: has 4 fields under 3 names"):
        read(path, '[cohort]\nnumeric = ["age"]')


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (",".join(f"c{number}" for number in range(20_001)) + "\n", "20,001 columns"),
        (
            f"patient_id,age,ph,witnessed,ward,outcome\na,1,7,y,{'x' * 100_001},favorable\n",
            "100,000 characters",
        ),
        ("", "is empty"),
        ("patient_id,age,ph,witnessed,ward,outcome\n", "no rows"),
    ],
    ids=["columns", "cell", "empty", "header"],
)
def test_a_file_past_a_limit_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(Refusal, match=cause):
        read(written(tmp_path, text))
