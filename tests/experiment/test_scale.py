import numpy as np
import polars as pl
import pytest

from benchmarks.interfaces import large_study


@pytest.mark.stress
def test_ten_million_predictions_are_scored_and_reported(tmp_path):
    study = large_study(tmp_path, patients=25_000, repeats=5, models=82)
    assert study.query("select count(*) from predictions").item() > 10_000_000
    rows = study.query(
        "from scored_predictions where model = 'imported/m7' and recovered is not null"
    )
    errors = rows.group_by("repeat", "fold").agg(
        brier=((pl.col("probability") - pl.col("recovered")) ** 2).mean()
    )
    found = study.query("select model, brier from tradeoff")
    assert len(found) == 82
    assert found.filter(model="imported/m7")["brier"].item() == pytest.approx(
        np.mean(errors["brier"].to_numpy())
    )
    assert study.report().stat().st_size < 10 * 2**20
