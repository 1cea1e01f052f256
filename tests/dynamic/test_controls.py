import numpy as np
import polars as pl
import pytest

from labelwh.dynamic import controls
from labelwh.study.dynamic import DynamicSettings
from labelwh.study.recovery import ControlSettings
from tests.dynamic.cohorts import ORACLES, admission_only


@pytest.mark.parametrize("name", ORACLES)
def test_aalen_johansen_is_cuminc(shared, name):
    rows = pl.read_csv(shared / "oracles" / name / "input.csv", infer_schema_length=None)
    expected = pl.read_csv(shared / "oracles" / name / "aalen_johansen.csv").sort("cause", "time")
    times = expected["time"].unique().sort().to_numpy()
    found = controls.aalen_johansen(rows["time"].to_numpy(), rows["event"].to_numpy(), 2, times)
    assert found.ravel() == pytest.approx(expected["cif"].to_numpy(), abs=1e-12)


def test_the_control_starts_again_from_those_at_risk_at_each_landmark():
    follow_up = admission_only(np.zeros((5, 1)), [1, 2, 2, 3, 4], [1, 2, 0, 1, 0], [0.0, 1.0])
    settings = ControlSettings()
    (variant,) = controls.variants(settings, DynamicSettings(events=("a", "b")), False)
    fitted = controls.fit(follow_up, settings, variant, np.array([1, np.inf]))
    by_hand = [[[1 / 5, 1 / 2], [0, 1 / 5]], [[0, 3 / 8], [1 / 4, 1 / 4]]]
    found = controls.predict(fitted, follow_up.histories, settings)
    assert found == pytest.approx(np.array([by_hand] * 5))
