import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from labelwh import AlignmentNetwork, FrontierModel
from labelwh.recovery import controls, frontier
from labelwh.study.recovery import ControlSettings, FrontierSettings
from tests.recovery.drawn_cases import cases_of, drawn_cases

UNIT = st.floats(0, 1)


def errors(cases, p):
    return np.nanmean((p - cases.y) ** 2), np.nanmean(abs(p - cases.reference))


@given(UNIT, st.floats(0, 20), st.lists(UNIT, min_size=1, max_size=6))
def test_the_answer_is_the_minimum_that_a_search_finds(eta, pull, references):
    def loss(q):
        return (q - eta) ** 2 + pull * abs(q[:, None] - references).mean(axis=1)

    found = frontier.best_answer(np.array([eta]), np.array([pull]), np.sort([references]))
    assert loss(found)[0] <= loss(np.linspace(0, 1, 2001)).min() + 1e-12


def test_a_higher_mu_trades_brier_for_mae_and_beats_the_shifted_logit():
    cases, new = drawn_cases(1200), drawn_cases(2500, seed=1)
    settings = FrontierSettings(mu=(0, 0.1, 0.3, 1, 3, 12))
    models = frontier.fit(cases, settings, frontier.variants(settings))
    brier, mae = np.array(
        [errors(new, frontier.predict(each, new.x, settings)) for each in models]
    ).T
    assert (np.diff(brier) > 0).all()
    assert (np.diff(mae) < 0).all()
    shifted = ControlSettings(shift=(2,))
    [control] = controls.fit(cases, shifted, controls.variants(shifted)[-1:])
    its_brier, its_mae = errors(new, controls.predict(control, new.x, shifted))
    assert np.interp(its_brier, brier, mae) < its_mae


def test_the_blend_finds_an_interaction_that_a_regression_cannot():
    x = np.random.default_rng(0).normal(size=(1000, 2))
    y = x.prod(axis=1) > 0
    settings = FrontierSettings(mu=(0,))
    [fitted] = frontier.fit(
        cases_of(x[:600], y[:600], np.full((600, 1), np.nan)), settings, frontier.variants(settings)
    )
    assert (
        roc_auc_score(y[600:], frontier.predict(fitted, x[600:].astype(np.float32), settings))
        > 0.95
    )


def test_the_controls_are_the_best_constants_and_scikit_learns_regression():
    cases, settings = drawn_cases(), ControlSettings(shift=(1,))
    models = controls.fit(cases, settings, controls.variants(settings))
    for_brier, for_mae, plain, shifted = (
        controls.predict(each, cases.x, settings) for each in models
    )
    assert (for_brier[0], for_mae[0]) == (np.nanmean(cases.y), np.nanmedian(cases.reference))
    x = cases.x.astype(float)
    theirs = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-10, max_iter=5000))
    odds = np.exp(theirs.fit(x[cases.certain], cases.y[cases.certain]).decision_function(x))
    assert np.array([plain, shifted]) == pytest.approx(
        np.array([odds / (1 + odds), odds / (np.e + odds)]), abs=1e-5
    )


@pytest.mark.parametrize(
    ("estimator", "pull"),
    [(FrontierModel(), {"mu": 2}), (AlignmentNetwork(learning_rate=0.003), {"alignment": 4})],
)
def test_an_estimator_works_alone_on_arrays(estimator, pull):
    cases, new = drawn_cases(600), drawn_cases(seed=1)
    plain, pulled = (
        clone(estimator)
        .set_params(**changes)
        .fit(cases.x, cases.y, cases.reference)
        .predict_proba(new.x)
        for changes in ({}, pull)
    )
    assert plain.sum(axis=1) == pytest.approx(1)
    assert roc_auc_score(new.y[new.certain], plain[new.certain, 1]) > 0.8
    assert errors(new, pulled[:, 1])[1] < 0.7 * errors(new, plain[:, 1])[1]
    with pytest.raises(ValueError, match="y must be"):
        estimator.fit(cases.x, cases.y + 1)
