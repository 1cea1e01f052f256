"""Ingesting a cohort of 100,000 patients and 50 columns, into a new warehouse."""

import json
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import labelwh

NUMERIC = [f"n{index}" for index in range(30)]
CATEGORICAL = [f"c{index}" for index in range(18)]
STUDY = f"[cohort]\nnumeric = {json.dumps(NUMERIC)}\ncategorical = {json.dumps(CATEGORICAL)}\n"


def drawn(patients, seed=0):
    random = np.random.default_rng(seed)
    columns = {name: random.normal(50, 10, patients).round(2) for name in NUMERIC}
    columns |= {
        name: random.choice(["low", "middle", "high", "unknown"], patients) for name in CATEGORICAL
    }
    good = sum(columns[name] for name in NUMERIC[:5]) + random.normal(0, 20, patients) > 250
    outcome = np.where(good, "favorable", "unfavorable")
    return pl.DataFrame(
        {"patient_id": [f"{seed}-{k}" for k in range(patients)], **columns, "outcome": outcome}
    )


def main(root):
    cohort = drawn(100_000)
    cohort.write_csv(root / "cohort.csv")
    cohort.write_csv(root / "european.csv", separator=";", decimal_comma=True)
    cohort.write_parquet(root / "cohort.parquet")
    for name in ("cohort.csv", "european.csv", "cohort.parquet"):
        (folder := root / f"{name}-study").mkdir()
        (folder / "study.toml").write_text(STUDY)
        cost = labelwh(folder, "ingest", "--cohort", root / name)
        print(f"100,000 x 50, {name}: {cost.wall:.1f} s, {cost.megabytes:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
