from dataclasses import replace

import numpy as np
import pytest
import torch

from labelwh.dynamic import controls, deep, fine_gray
from labelwh.dynamic.losses import Examples, misranking, surprise
from labelwh.study.dynamic import DdrsaSettings, DeepHitSettings, DynamicSettings, FineGraySettings
from labelwh.study.recovery import ControlSettings
from tests.dynamic.cohorts import TIMES, with_series

SMALL = {"hidden": 16, "epochs": 12, "dropout": 0.1, "learning_rate": 0.01, "bins": 4}
FAMILIES = {
    "deephit": (deep, DeepHitSettings(**SMALL)),
    "ddrsa": (deep, DdrsaSettings(**SMALL)),
    "fine_gray": (fine_gray, FineGraySettings()),
}


def predictor(family, settings, follow_up):
    variant = family.variants(settings, DynamicSettings(horizons=(4, 12)), True)[0]
    fitted = family.fit(follow_up, settings, variant, TIMES)
    return lambda histories: family.predict(fitted, histories, settings)


@pytest.fixture(scope="module", params=FAMILIES)
def predict(request):
    return predictor(*FAMILIES[request.param], with_series(400))


@pytest.mark.parametrize("later", [np.nan, 999])
def test_changing_or_deleting_what_follows_a_landmark_leaves_its_predictions(predict, later):
    histories = with_series(50, seed=1).histories
    series = histories.series.copy()
    series[:, 3:] = later
    before, after = predict(histories), predict(replace(histories, series=series))
    assert np.array_equal(before[:, :3], after[:, :3])
    assert not np.allclose(before[:, 3:], after[:, 3:])


def test_curves_never_fall_and_never_total_more_than_one(predict):
    histories = with_series(50, seed=1).histories
    curves = predict(replace(histories, series=histories.series * 3 - 100))
    assert (np.diff(curves, prepend=0) >= 0).all()
    assert curves.sum(axis=2).max() <= 1


def test_a_model_that_reads_the_series_beats_one_curve_for_everyone(predict):
    new = with_series(600, seed=1)
    known = (new.time > 3) & ((new.event > 0) | (new.time > 15))
    happened = ((new.event[:, None] == [1, 2, 3]) & (new.time[:, None] <= 15))[known]
    ours, control = (
        np.mean((each(new.histories)[known, 3, :, 4] - happened) ** 2)
        for each in (predict, predictor(controls, ControlSettings(), with_series(400)))
    )
    assert ours < 0.9 * control


@pytest.mark.parametrize("name", FAMILIES)
def test_an_absent_event_gets_no_incidence_and_no_censoring_breaks_nothing(name):
    follow_up = with_series(80)
    follow_up = replace(
        follow_up, event=np.where(np.isin(follow_up.event, [0, 2]), 1, follow_up.event)
    )
    curves = predictor(*FAMILIES[name], follow_up)(follow_up.histories)
    assert np.isfinite(curves).all()
    assert curves.max(axis=(0, 1, 3)).astype(bool).tolist() == [True, False, True]


def test_the_losses_are_their_definitions():
    # Two events of two bins each. A case of event 2 in bin 1, and one censored halfway into bin 2.
    chances = torch.tensor([[[0.1, 0.2, 0.3, 0.15, 0.25], [0.05, 0.4, 0.1, 0.2, 0.25]]])
    known = {"at_risk": [True, True], "position": [1.0, 1.5], "cell": [2, -1], "order": [0, 3]}
    examples = Examples(
        steps=None,
        summaries=None,
        observed=None,
        **{k: torch.tensor([v]) for k, v in known.items()},
    )
    assert surprise(chances, examples, 2).item() == pytest.approx(-np.log(0.3 * (0.2 + 0.1 + 0.25)))
    assert misranking(chances, examples, 2).item() == pytest.approx(np.exp(-(0.3 - 0.1) / 0.1))
