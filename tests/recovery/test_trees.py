import numpy as np
import pytest
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from labelwh import Refusal
from labelwh.fitted import Fitted
from labelwh.recovery import boosting, cart, forest
from labelwh.recovery.strategies import STRATEGIES, observed_only
from labelwh.recovery.trees import Trees
from labelwh.recovery.tuning import tune
from labelwh.study.recovery import ForestSettings, XGBoostSettings
from tests.recovery.drawn_cases import drawn_cases


@given(st.integers(0, 1000), st.sampled_from([2, 5, 99]), st.sampled_from([1, 2, 5]))
def test_a_tree_makes_scikit_learns_splits(seed, depth, leaf):
    random = np.random.default_rng(seed)
    x = np.c_[
        random.normal(size=200), random.integers(0, 2, 200), random.integers(0, 6, 200)
    ].astype(np.float32)
    y, counts = random.random(200), random.poisson(1, 200)
    ours = Trees.joined([cart.grow(cart.Table.of(x), y, counts, depth, leaf, random.random(200))])
    theirs = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=leaf).fit(x, y, counts)
    # Where two features part the drawn rows alike, either may be chosen.
    assert ours.total(x[counts > 0]) == pytest.approx(theirs.predict(x[counts > 0]), abs=1e-6)


def test_a_weighted_forest_is_as_close_to_scikit_learns_as_that_is_to_itself():
    cases, new = drawn_cases(), drawn_cases(seed=1).x
    targets = STRATEGIES["experts_all"].rule(cases)
    ours = forest.grow_forest(cases.x, targets, 0, 300, 0, 2).total(new) / 300
    first, second = (
        RandomForestRegressor(300, min_samples_leaf=2, random_state=seed)
        .fit(cases.x[targets.rows], targets.y, targets.weights)
        .predict(new)
        for seed in (0, 1)
    )
    assert np.abs(ours - first).mean() < 1.3 * np.abs(second - first).mean()


def test_the_nested_grid_scores_a_prefix_as_the_smaller_forest_would_score():
    cases = drawn_cases()
    grids = (
        ForestSettings(n_estimators=sizes, max_depth=(0,), min_samples_leaf=(2,))
        for sizes in [(5, 20), (5,)]
    )
    nested, alone = (
        next(forest.fit(cases, each, forest.variants(each))).trials[0] for each in grids
    )
    assert nested["scores"] == alone["scores"]


def test_boosting_is_xgboosts_own_early_stopping_under_the_strategys_weights():
    cases, variant = drawn_cases(), STRATEGIES["experts_all"].variant
    settings = XGBoostSettings(eta=(0.1,), max_depth=(3,), min_child_weight=(1,), subsample=(1,))
    [fitted] = boosting.fit(cases, settings, [variant])
    targets = STRATEGIES[variant.name].rule(cases)
    training, validation = (
        xgboost.DMatrix(cases.x[part.rows], part.y, weight=part.weights)
        for part in map(targets.among, (~cases.held_out, cases.held_out))
    )
    options = {"objective": "binary:logistic", "eta": 0.1, "max_depth": 3, "nthread": 1}
    booster = xgboost.train(
        options,
        training,
        1000,
        evals=[(validation, "v")],
        early_stopping_rounds=20,
        verbose_eval=False,
    )
    assert fitted.details["rounds"] == booster.best_iteration + 1
    expected = booster[: booster.best_iteration + 1].inplace_predict(cases.x)
    assert boosting.predict(fitted, cases.x, settings) == pytest.approx(expected, abs=1e-5)


def test_among_tied_brier_scores_auroc_decides():
    cases = drawn_cases()
    y = cases.y[cases.certain & cases.held_out]
    level = np.full(len(y), y.mean())
    guesses = [level, level + 0.02 + 1e-4 * y, level + 0.2 + 1e-4 * y]
    assert tune(cases, [{"k": k} for k in range(3)], lambda each, x: guesses[each["k"]])[0] == {
        "k": 1
    }


@pytest.mark.parametrize("name", ["left", "feature", "roots"])
def test_a_tree_that_points_outside_itself_is_refused_before_it_is_walked(name):
    cases = drawn_cases()
    arrays = forest.grow_forest(cases.x, observed_only(cases), 0, 2, 0, 1)._asdict()
    arrays[name][0] = 10**9
    with pytest.raises(Refusal, match="damaged"):
        forest.predict(Fitted(arrays), cases.x, ForestSettings())
