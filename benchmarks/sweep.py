"""`labelwh fit` against the plain script, on the same folds: time, and the same answers."""

import json
import sys
import tempfile
from dataclasses import fields
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from benchmarks import yardstick
from benchmarks.harness import labelwh, measure, only, support2_study, synthetic_study
from labelwh import open_study
from labelwh.experiment import dataset
from labelwh.experiment.designs import design_for
from labelwh.experiment.sweep import Splits
from labelwh.recovery import forest, neural
from labelwh.recovery.cases import Cases
from labelwh.store import data, snapshots
from labelwh.store.connection import reading
from labelwh.study.recovery import ForestSettings, NeuralSettings

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
METRICS = ["auroc", "brier", "mae"]
YARDSTICK = yardstick.__file__


def wide_study(folder):
    """Another synthetic cohort, with 141 more numbers that each hint at its hidden severity."""
    study = synthetic_study(folder, seed=202, patients=1000)
    cohort, truth = (pl.read_csv(folder / f"synthetic-{name}.csv") for name in ("cohort", "truth"))
    random = np.random.default_rng(202)
    hints = {
        f"lab{k}": random.normal(random.normal(0, 0.1) * truth["severity"], 1).round(2)
        for k in range(141)
    }
    text = study.folder.study.read_text()
    study.folder.study.write_text(text.replace('["age"]', json.dumps(["age", *hints])))
    study.ingest(cohort.with_columns(**hints))
    return study


COHORTS = {
    "demo": synthetic_study,
    "small": lambda folder: synthetic_study(folder, seed=201, patients=300),
    "wide": wide_study,
    "support2": support2_study,
}


def export_folds(study):
    """The encoded folds, so that the plain script pays for no reading or encoding."""
    with reading(study.folder.database) as connection:
        snapshot = snapshots.require_current(connection)
        design = design_for(dataset.load(connection, snapshot), "recovery", reads_series=False)
        splits = Splits(design, data.get(connection, "folds", snapshot.folds))
    for split in splits.all:
        (cases, test_x), rows = splits.arrays(split), splits.test_rows(split)
        test = design.training(design.encoding(~rows), rows, 0)
        tested = {"test_x": test_x, "test_y": test.y, "test_reference": test.reference}
        path = study.folder.path / f"fold{split[1]}.npz"
        np.savez(path, **vars(cases), reference=cases.reference, number=split[1], **tested)
        yield path


def fit_afresh(study, root, *families):
    folder = Path(tempfile.mkdtemp(dir=root))
    for path in (study.folder.study, study.folder.database):
        (folder / path.name).write_bytes(path.read_bytes())
    return labelwh(folder, "fit", *only(*families)), open_study(folder)


def show_differences(fitted, scores):
    ours = fitted.query("select model, auroc, brier, mae from tradeoff")
    theirs = pl.DataFrame(scores).group_by("model").agg(pl.col(METRICS).mean())
    gaps = ours.join(theirs, on="model").with_columns(
        *(pl.col(name) - pl.col(f"{name}_right") for name in METRICS),
        family=pl.col("model").str.extract("(.*)/"),
    )
    for (family,), rows in gaps.sort("family").partition_by("family", as_dict=True).items():
        means = ", ".join(f"{name} {rows[name].mean():+.4f}" for name in METRICS)
        size, name, model = max(
            (abs(r[m]), m, r["model"]) for r in rows.to_dicts() for m in METRICS
        )
        print(f"  {family:<8} mean difference: {means}; largest {size:.4f} ({name}, {model})")


def show_seed_spread(folds, scores, seeds=8):
    """On few patients one seed's luck outweighs any bias, since a fold's networks share theirs."""
    theirs = (
        pl.DataFrame(scores)
        .group_by(family=pl.col("model").str.extract("(.*)/"))
        .agg(pl.col(METRICS).mean())
    )
    for name, family, settings in [
        ("forest", forest, ForestSettings()),
        ("neural", neural, NeuralSettings()),
    ]:
        found = []
        for seed, fold in product(range(seeds), map(np.load, folds)):
            cases = Cases(
                *(fold[field.name] for field in fields(Cases)[:-1]),
                seed=1000 * seed + int(fold["number"]),
            )
            for model in family.fit(cases, settings, family.variants(settings)):
                found.append(
                    {"seed": seed}
                    | yardstick.scores(fold, family.predict(model, fold["test_x"], settings))
                )
        ours, plain = pl.DataFrame(found).group_by("seed").mean(), theirs.filter(family=name)
        gaps = (
            f"{m} {ours[m].mean() - plain[m].item():+.4f} (SD {ours[m].std():.4f})" for m in METRICS
        )
        print(f"  {name:<8} over {seeds} seeds: {', '.join(gaps)}")


def compare(name, root):
    if not (study := COHORTS[name](root / name)):
        return
    folds = list(export_folds(study))
    groups = {"networks": ["neural"], "trees": ["forest", "xgboost"]}
    groups["all 62"] = groups["networks"] + groups["trees"]
    runs = {group: fit_afresh(study, root, *families) for group, families in groups.items()}
    whole, fitted = runs["all 62"]
    print(f"{name}: {whole.wall:.0f} s of wall time, {whole.megabytes:.0f} MB")
    if name == "demo":
        plain = measure(sys.executable, YARDSTICK, *folds).wall
        print(f"  wall time: {plain:.0f} s / {whole.wall:.1f} s = {plain / whole.wall:.1f}x")
    # One thread, so that no idle spinning counts against the plain script.
    found = json.loads(measure(sys.executable, YARDSTICK, *folds, env=ONE_THREAD).output)
    for group, families in groups.items():
        plain, ours = sum(found["cpu"][family] for family in families), runs[group][0].cpu
        print(f"  {group:<8} CPU time: {plain:.0f} s / {ours:.1f} s = {plain / ours:.1f}x")
    show_differences(fitted, found["scores"])
    if name == "small":
        with threadpool_limits(1):
            show_seed_spread(folds, found["scores"])


def scaling(root):
    small, large = (
        fit_afresh(synthetic_study(root / f"n{n}", 203, n), root, "neural", "forest", "xgboost")[0]
        for n in (2497, 24_970)
    )
    print(
        f"ten times the patients: {large.cpu / small.cpu:.1f}x the CPU time, "
        f"{large.wall / small.wall:.1f}x the wall time, {large.megabytes:.0f} MB"
    )


def main(names):
    with tempfile.TemporaryDirectory() as root:
        # Compiles labelwh's kernels, which happens once for each installation.
        fit_afresh(synthetic_study(Path(root) / "warm", 200, 100), root, "neural", "forest")
        for name in names or [*COHORTS, "scaling"]:
            scaling(Path(root)) if name == "scaling" else compare(name, Path(root))
            sys.stdout.flush()


if __name__ == "__main__":
    main(sys.argv[1:])
