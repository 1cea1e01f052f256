"""The frontier model against the others, by MAE at equal certain-case Brier score."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import labelwh, only, support2_study, synthetic_study

# The model was developed on seed 0 and on SUPPORT2.
SEEDS = (101, 102, 103)


def standing(study, families):
    """Each rival's relative gain in MAE from the frontier's curve, and what that costs in AUROC."""
    models = study.query("from tradeoff")
    # In order of Brier score, without the points that are beaten by another.
    curve = models.filter(family="frontier").sort("brier", "mae")
    curve = curve.filter(pl.col("mae") == pl.col("mae").cum_min())
    rivals = models.filter(pl.col("family").is_in(families))
    # A rival with a Brier score that the curve never reaches has won.
    mae = np.interp(rivals["brier"], curve["brier"], curve["mae"], left=np.inf)
    auroc = np.interp(rivals["brier"], curve["brier"], curve["auroc"])
    return 1 - mae / rivals["mae"].to_numpy(), auroc - rivals["auroc"].to_numpy()


def show(name, study):
    for families in (["neural"], ["xgboost", "forest"]):
        gains, aurocs = standing(study, families)
        print(
            f"{name:<20}{' and '.join(families):<20}beats {sum(gains > 0)} of {len(gains)}, "
            f"median gain {np.median(gains):.1%}, AUROC {np.median(aurocs):+.3f} "
            f"(at worst {aurocs.min():+.3f})"
        )


def main(names):
    for name in names or [*map(str, SEEDS), "support2"]:
        with tempfile.TemporaryDirectory() as root:
            folder = Path(root) / "study"
            study = (
                support2_study(folder) if name == "support2" else synthetic_study(folder, int(name))
            )
            if study:
                frontier, neural, _ = (
                    labelwh(folder, "fit", *only(*families))
                    for families in (["frontier"], ["neural"], ["xgboost", "forest"])
                )
                show(name if name == "support2" else f"synthetic, seed {name}", study)
                print(f"{'':<20}CPU time: {frontier.cpu / neural.cpu:.2f} of the neural sweep's")


if __name__ == "__main__":
    main(sys.argv[1:])
