"""What the views give where a figure is undefined, or lies on a boundary."""

import pytest

from tests.views.warehouses import build


def cohort(outcomes, models, **tables):
    ids = [f"p{index}" for index in range(len(outcomes))]
    predictions = {
        "model": [model for model in models for _ in ids],
        "patient_id": ids * len(models),
        "probability": [float(p) for values in models.values() for p in values],
    }
    return build({"patient_id": ids, "outcome": outcomes}, predictions=predictions, **tables)


@pytest.mark.parametrize(
    "outcomes", [["favorable"] * 3, ["uncertain"] * 3, ["favorable", "unfavorable", "uncertain"]]
)
def test_no_view_gives_nan_or_infinity_for_an_undefined_figure(outcomes):
    connection = cohort(
        outcomes,
        {"a/x": [0, 0, 0], "a/y": [1, 0.5, 0]},
        study={"cohort": {"subgroups": ["site"]}},
        covariates={"site": ["a", "b", None]},
        ratings={"patient_id": ["p0", "p2", "p2"], "category": [1, 1, 1]},
    )
    columns = """
        select table_name, list('not isfinite(' || column_name || ')') from duckdb_columns()
        where schema_name = 'main' and not internal and data_type = 'DOUBLE' group by all
    """
    for view, tests in connection.sql(columns).fetchall():
        assert connection.sql(f"from {view} where {' or '.join(tests)}").fetchall() == [], view


def test_a_panel_whose_mean_is_at_the_threshold_can_still_be_split():
    ratings = {"patient_id": "p0", "category": [1, 1, 1, 1, 3]}
    for mapping in ("primary", "lower"):
        study = {"ratings": {"mapping": mapping}}
        connection = cohort(["uncertain"], {"a/x": [0]}, ratings=ratings, study=study)
        assert connection.sql("select expert_group from expert_groups").fetchall() == [("C",)]


def test_a_threshold_that_no_model_reaches_has_no_disagreement_figure():
    connection = cohort(["favorable", "unfavorable"], {"a/x": [0.9, 0.04], "a/y": [0.9, 0.07]})
    found = connection.sql(
        "select disputed from multiplicity_summary where stratum = 'unfavorable'"
    )
    assert found.fetchall() == [(None,), (1,), (0,)]


def test_a_model_loses_to_a_constant_on_that_constants_own_metric():
    models = {"a/x": [0.1, 0.05, 0], "control/constant_brier": [0.5] * 3}
    models |= {"control/constant_mae": [0.2] * 3, "control/logistic": [0.8, 0.1, 0.3]}
    ratings = {"patient_id": ["p2"], "category": [1]}
    connection = cohort(["favorable", "unfavorable", "uncertain"], models, ratings=ratings)
    found = connection.sql("select model, control, metric from control_losses").fetchall()
    assert found == [("a/x", "control/constant_brier", "brier")]


def test_a_numeric_subgroup_is_cut_at_its_quartiles():
    connection = cohort(
        ["favorable"] * 13,
        {"a/x": [0.5] * 13},
        study={"cohort": {"numeric": ["age"], "subgroups": ["age"]}},
        covariates={"age": [*map(float, range(1, 13)), None]},
    )
    found = connection.sql("select level, count(*) from subgroups group by all order by all")
    assert dict(found.fetchall()) == {
        **{"Q1: 1 to 3": 3, "Q2: 4 to 6": 3, "Q3: 7 to 9": 3, "Q4: 10 to 12": 3, None: 1}
    }


def test_every_view_column_and_macro_has_a_comment():
    connection = cohort(["favorable"], {"a/x": [0]})
    for catalog in ("views", "columns", "functions"):
        bare = f"from duckdb_{catalog}() where not internal and schema_name <> 'stored'"
        assert connection.sql(f"{bare} and comment is null").fetchall() == []
