"""The demo's time, and how far its models are from the synthetic truth that ingest never reads."""

import tempfile
from pathlib import Path

import polars as pl

from benchmarks.harness import labelwh
from labelwh import open_study


def recovery(study):
    truth = pl.read_csv(study.folder.path / "synthetic-truth.csv")
    rows = study.query("from scored_predictions").join(truth, on="patient_id")
    errors, hidden = (
        (pl.col("probability") - pl.col("true_outcome")) ** 2,
        pl.col("outcome") == "uncertain",
    )
    scores = rows.group_by("model").agg(
        everyone=errors.mean(),
        uncertain=errors.filter(hidden).mean(),
        recoveries=pl.col("true_outcome").filter(hidden).sum(),
    )
    expected = study.query("select avg(expected_recoveries) from if_experts_calibrated").item()
    print(f"hidden recoveries: {scores['recoveries'][0]}; the experts expect {expected:.0f}")
    ranked = (
        scores.join(study.query("from tradeoff"), on="model")
        .sort("everyone")
        .with_row_index("rank", 1)
    )
    is_first = pl.col("family").is_first_distinct()
    for row in ranked.filter(is_first | (pl.col("family") == "xgboost")).to_dicts():
        print(
            f"{row['rank']:>3} {row['model']:<36}true Brier {row['everyone']:.3f}, on the "
            "uncertain "
            f"{row['uncertain']:.3f}; seen: Brier {row['brier']:.3f}, MAE {row['mae']:.3f}"
        )


def incidence(study):
    truth = pl.read_parquet(study.folder.path / "synthetic-truth-incidences.parquet")
    rows = study.query("from incidences where isfinite(horizon)").join(truth, on=truth.columns[:-1])
    distances = rows.group_by("model").agg(
        (pl.col("incidence") - pl.col("incidence_right")).abs().mean()
    )
    for model, c_index, brier, distance in (
        study.query("from incidence_digest").join(distances, on="model").rows()
    ):
        print(
            f"{model:<24}c-index {c_index:.3f}, Brier {brier:.4f}, {distance:.3f} from the "
            "true incidence"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name, options in [("quick", ["--quick"]), ("whole", [])]:
            cost = labelwh(Path(scratch) / name, "demo", *options)
            print(f"the {name} demo: {cost.wall:.0f} s, {cost.megabytes:.0f} MB")
        recovery(study := open_study(Path(scratch) / "whole"))
        incidence(study)
