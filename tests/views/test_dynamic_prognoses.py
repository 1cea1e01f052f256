"""What the second paper derives from the incidences."""

import json

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

from tests.views.warehouses import build

EVENTS = ["awakening", "death", "withdrawal"]


def one_patient(at_24, eventually, events=EVENTS, model="deephit/all"):
    rows = {
        "model": model,
        "patient_id": "p",
        "landmark": 6.0,
        "horizon": [24.0] * 3 + [np.inf] * 3,
        "event": events * 2,
        "incidence": [*at_24, *eventually],
    }
    patient = {"patient_id": ["p"], "event": events[0], "event_time": 50}
    study = {"threshold": 0.2, "dynamic": {"events": events}}
    return build(patient, study=study, incidences=rows)


def test_equations_six_to_eight_and_the_band():
    connection = one_patient([0.1, 0.05, 0.25], [0.3, 0.1, 0.6])
    found = connection.sql("""
        select favorable_if_never_limited, unfavorable_if_never_limited, band_low, band_high,
            alpha_limit
        from prognoses order by horizon
    """).fetchall()
    assert found[0] == pytest.approx((0.25, 0.125, 0.1, 0.35, 0.4))
    assert found[1] == pytest.approx((0.75, 0.25, 0.3, 0.9, None))
    shared = connection.sql("from alpha_prognoses where horizon = 24 order by alpha").pl()
    assert shared["alpha"].to_list() == [0, 0.25, 0.5, 0.75, 1]
    assert shared["favorable_chance", "unfavorable_chance"].row(1) == pytest.approx(
        (0.1625, 0.2375)
    )


def test_roles_follow_names_and_not_positions():
    connection = one_patient([0.25, 0.05, 0.1], [0.6, 0.1, 0.3], events=EVENTS[::-1])
    found = connection.sql("select favorable, limiting from prognoses where horizon = 24")
    assert found.fetchall() == [(0.1, 0.25)]


def test_a_patient_sure_to_be_limited_has_no_equation_six():
    connection = one_patient([0.0, 0.0, 0.1], [0.0, 0.0, 1.0])
    found = "select favorable_if_never_limited, alpha_limit from prognoses where horizon = 24"
    assert connection.sql(found).fetchall() == [(None, 1)]


def test_nothing_is_derived_unless_all_three_roles_are_known():
    connection = one_patient([0.1] * 3, [0.3] * 3, events=["awakening", "death", "transfer"])
    for view in ("prognoses", "alpha_prognoses", "classifier_metrics", "classifier_roc"):
        assert connection.sql(f"from {view}").fetchall() == []


@pytest.fixture
def ablated():
    random = np.random.default_rng(0)
    ids = [f"p{index}" for index in range(300)]
    event = random.choice([*EVENTS, "censored"], 300)
    time = random.exponential(40, 300)
    incidence = random.integers(1, 8, (3, 300)) / 32 + (event == np.c_[EVENTS]) / 16
    fold = random.integers(1, 4, 300)
    models = {"a/all": 3, "a/two_events": 2, "a/one_event": 1, "b/all": 3}
    rows = pl.concat(
        pl.DataFrame(
            {"model": model, "patient_id": ids, "fold": fold, "landmark": 6.0, "horizon": 24.0}
            | {"event": EVENTS[index], "incidence": incidence[index]}
        ).filter(time > 6)
        for model, events in models.items()
        for index in range(events)
    )
    connection = build({"patient_id": ids, "event": event, "event_time": time}, incidences=rows)
    decided = (time > 6) & np.isin(event, EVENTS[:2])
    score = incidence[1] / incidence[0]
    return connection, event[decided] == "death", score[decided], fold[decided]


def test_the_classifier_is_scored_on_those_at_risk_who_awoke_or_died(ablated):
    connection, died, score, fold = ablated
    found = connection.sql("from classifier_metrics").pl()
    assert found["model"].to_list() == ["a/all", "a/two_events", "b/all"]
    by_fold = [roc_auc_score(died[fold == f], score[fold == f]) for f in (1, 2, 3)]
    assert found["unfavorable_patients", "auroc", "fold_auroc", "fold_auroc_sd"].row(
        0
    ) == pytest.approx(
        (died.sum(), roc_auc_score(died, score), np.mean(by_fold), np.std(by_fold, ddof=1))
    )

    fpr, tpr, _ = roc_curve(died, score, drop_intermediate=False)
    curve = connection.sql("select fpr, tpr from classifier_roc where model = 'a/all'").fetchall()
    assert (curve[0][0], curve[-1]) == (0.001, (1, 1))
    assert [found for _, found in curve] == pytest.approx([tpr[fpr <= x].max() for x, _ in curve])


def test_the_ablation_table_holds_the_families_that_have_ablations(ablated):
    found = ablated[0].sql("""
        select model, events_modeled, classifier_auroc is not null
        from ablations where event = 'awakening'
    """)
    assert found.fetchall() == [
        ("a/all", 3, True),
        ("a/two_events", 2, True),
        ("a/one_event", 1, False),
    ]


def test_fine_gray_reports_its_coefficients_penalties_and_caps():
    connection = one_patient([0.1, 0.2, 0.3], [0.5, 0.2, 0.3 - 1e-12], model="fine_gray/all")
    for fold, coefficient in [(1, 0.5), (2, 1.5)]:
        model = {"landmark": 6.0, "event": "death"}
        details = {
            "coefficients": [model | {"term": "age", "coefficient": coefficient}],
            "penalties": [model | {"penalty": 3.0, "converged": True, "at_risk": 9, "cases": fold}],
        }
        connection.execute(
            "insert into stored.fits values ('fine_gray/all', 1, ?, 0, ?, '[]')",
            [fold, json.dumps(details)],
        )
    found = "select term, coefficient, coefficient_sd, folds from fine_gray_coefficients"
    assert connection.sql(found).fetchall() == [("age", 1, pytest.approx(0.5**0.5), 2)]
    found = "select penalty, converged, cases from fine_gray_penalties order by fold"
    assert connection.sql(found).fetchall() == [(3, True, 1), (3, True, 2)]
    found = "select horizon, at_risk, capped from fine_gray_caps"
    assert connection.sql(found).fetchall() == [(24, 1, 0), (np.inf, 1, 1)]
