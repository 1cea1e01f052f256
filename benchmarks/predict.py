"""`labelwh predict` on 100,000 patients, against reading and predicting with the bare library."""

import pickle
import sys
import tempfile
from pathlib import Path

import polars as pl
from sklearn.ensemble import RandomForestRegressor
from xgboost import XGBClassifier

from benchmarks.harness import labelwh, measure
from benchmarks.ingest import CATEGORICAL, STUDY, drawn
from labelwh import open_study
from labelwh.frozen.model import TrainedModel

BARE = """
import pickle, sys, polars as pl
model, names = pickle.load(open(sys.argv[1], "rb"))
rows = pl.read_csv(sys.argv[2])
x = rows.to_dummies(pl.selectors.starts_with("c")).select(names).to_numpy()
p = model.predict_proba(x)[:, 1] if hasattr(model, "predict_proba") else model.predict(x)
rows.select("patient_id", probability=p).write_csv(sys.argv[3])
"""


def bare_model(family, chosen):
    """The library's model of the size that labelwh's tuning chose."""
    if family == "xgboost":
        return XGBClassifier(
            n_estimators=chosen["rounds"],
            max_depth=chosen["max_depth"],
            learning_rate=chosen["eta"],
        )
    depth, leaf = chosen["max_depth"] or None, chosen["min_samples_leaf"]
    return RandomForestRegressor(chosen["n_estimators"], max_depth=depth, min_samples_leaf=leaf)


def main(root):
    training = drawn(2500)
    drawn(100_000, seed=1).drop("outcome").write_csv(root / "new.csv")
    (root / "study.toml").write_text(STUDY)
    study = open_study(root)
    study.ingest(training)
    x = training.drop("patient_id", "outcome").to_dummies(CATEGORICAL)
    for family in ("xgboost", "forest"):
        study.train(model := f"{family}/observed_only", root / "model")
        chosen = TrainedModel.from_bytes((root / "model").read_bytes(), model).card.details
        fitted = bare_model(family, chosen).fit(x.to_numpy(), training["outcome"] == "favorable")
        (root / "bare").write_bytes(pickle.dumps((fitted, x.columns)))
        bare = measure(
            sys.executable, "-c", BARE, root / "bare", root / "new.csv", root / "bare.csv"
        )
        ours = labelwh(
            root, "predict", model, "--cohort", root / "new.csv", "-o", root / "ours.csv"
        )
        both = pl.read_csv(root / "ours.csv").join(pl.read_csv(root / "bare.csv"), on="patient_id")
        alike = both.select(pl.corr("probability", "probability_right")).item()
        print(
            f"predict, {family}: {ours.wall:.1f} s, {ours.wall / bare.wall:.2f}x the bare "
            "library's "
            f"{bare.wall:.1f} s (answers correlate at {alike:.3f})"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
