"""Bounds, tipping points and verdicts against every labeling of small cohorts with ties."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.views.warehouses import build

OUTCOMES = {1: "favorable", 0: "unfavorable", None: "uncertain"}
SCORES = st.sampled_from([0, 0.005, 0.01, 0.3, 0.5, 1])
COHORTS = st.lists(st.tuples(st.sampled_from([1, 0, None]), SCORES, SCORES), min_size=2, max_size=8)


def warehouse(labels, **models):
    ids = [f"p{index}" for index in range(len(labels))]
    predictions = {
        "model": [model for model in models for _ in ids],
        "patient_id": ids * len(models),
        "probability": np.concatenate(list(models.values()), dtype=float),
    }
    patients = {"patient_id": ids, "outcome": [OUTCOMES[label] for label in labels]}
    return build(patients, predictions=predictions)


def labelings(labels, k):
    hidden = [index for index, label in enumerate(labels) if label is None]
    for chosen in itertools.combinations(hidden, k):
        yield np.array([label == 1 or index in chosen for index, label in enumerate(labels)])


def figures(y, p):
    p = np.array(p)
    pairs = np.sign(p[y][:, None] - p[~y])
    return {
        "auroc": (pairs.mean() + 1) / 2 if pairs.size else None,
        "brier": np.mean((p - y) ** 2),
        "fpr": np.mean(p[y] <= 0.01) if y.any() else None,
    }


def extremes(values):
    return [None, None] if None in values else [min(values), max(values)]


@given(COHORTS)
def test_bounds_are_the_extremes_over_all_labelings(cohort):
    labels, p, _ = zip(*cohort, strict=True)
    rows = warehouse(labels, a=p).sql("""
        select hidden_recoveries, columns('_(low|high)$') from cohort_bounds order by 1
    """).fetchall()  # fmt: skip
    assert [row[0] for row in rows] == list(range(labels.count(None) + 1))
    for k, *bounds in rows:
        found = [figures(y, p) for y in labelings(labels, k)]
        expected = [end for name in found[0] for end in extremes([each[name] for each in found])]
        assert bounds == pytest.approx(expected, abs=1e-12)


@given(COHORTS)
@settings(max_examples=15)
def test_paired_bounds_and_verdicts_hold_under_one_shared_labeling(cohort):
    labels, a, b = zip(*cohort, strict=True)
    connection = warehouse(labels, a=a, b=b)
    winners = {
        (metric, k): winner
        for metric, least, most, winner in connection.sql(
            "from paired_verdicts('a', 'b')"
        ).fetchall()
        for k in range(least, most + 1)
    }
    bounds = connection.sql("from paired_bounds('a', 'b')").fetchall()
    assert len(bounds) == len(winners) == 2 * (labels.count(None) + 1)
    for metric, k, low, high, _ in bounds:
        pairs = [(figures(y, a)[metric], figures(y, b)[metric]) for y in labelings(labels, k)]
        gaps = [None if first is None else first - second for first, second in pairs]
        assert [low, high] == pytest.approx(extremes(gaps), abs=1e-12)
        leads = np.round([gap or 0 for gap in gaps], 12) * (1 if metric == "auroc" else -1)
        winner = "A" if min(leads) > 0 else "B" if max(leads) < 0 else "neither"
        assert winners[metric, k] == winner


@given(st.sampled_from([0, 19, 95, 99, 726, 999]), st.integers(0, 6), st.integers(1, 45))
def test_a_tipping_point_is_the_first_count_that_breaks_the_limit(recoverers, flagged, uncertain):
    flagged = min(flagged, recoverers)
    p = [0.01] * flagged + [0.9] * (recoverers - flagged) + [0] * uncertain + [0.5]
    connection = warehouse([1] * recoverers + [None] * (uncertain + 1), a=p)
    for limit, found in connection.sql(
        "select fpr_limit, tipping_point from tipping_points"
    ).fetchall():
        breaks = (
            k for k in range(uncertain + 1) if flagged + k > Fraction(str(limit)) * (recoverers + k)
        )
        assert found == next(breaks, None)


def test_certain_experts_pin_the_calibrated_point_to_the_true_figures():
    random = np.random.default_rng(0)
    y, p = random.random(60) < 0.4, random.choice([0.005, 0.2, 0.7], 60)
    ids = [f"p{index}" for index in range(60)]
    outcomes = [OUTCOMES[int(label)] for label in y[:30]] + ["uncertain"] * 30
    connection = build(
        {"patient_id": ids, "outcome": outcomes},
        ratings={"patient_id": ids[30:], "probability": y[30:].astype(float)},
        predictions={"model": "a", "patient_id": ids, "probability": p},
    )
    [found] = connection.sql("from if_experts_calibrated").pl().to_dicts()
    expected = figures(y, p) | {
        "expected_recoveries": y[30:].sum(),
        "expected_among_flagged": (y & (p <= 0.01))[30:].sum(),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)
