"""Time and peak memory of every command, every view and the Python interface, at three sizes."""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import LABELWH, labelwh, measure, only, synthetic_study
from labelwh import open_study
from labelwh.demo import write_study
from labelwh.experiment.plan import imported_run, plan, run_ids
from labelwh.experiment.saving import Part, save_runs
from labelwh.store import snapshots
from labelwh.store.connection import reading, writing

SIZES = (300, 2497, 25_000)
MODEL = "xgboost/experts_average"


def large_study(folder, patients, repeats, models):
    """Noisy copies of the synthetic truth as imported models: the views' load, with no fitting."""
    study = synthetic_study(folder, 301, patients, settings=f"repeats = {repeats}\n")
    rows = study.query("from folds").join(
        pl.read_csv(folder / "synthetic-truth.csv"), on="patient_id"
    )
    random, names = np.random.default_rng(0), [f"m{number}" for number in range(models)]

    def parts(number):
        logits = (
            0.7 - 1.2 * rows["severity"].to_numpy() - number / 25 + random.normal(size=len(rows))
        )
        drawn = rows.select("patient_id", "repeat", "fold", probability=1 / (1 + np.exp(-logits)))
        return [Part(*key, {"predictions": part}) for key, part in drawn.group_by("repeat", "fold")]

    with writing(study.folder.database) as connection:
        snapshot = snapshots.require_current(connection).model_copy(
            update={"imports": dict.fromkeys(names, "")}
        )
        snapshot_id = snapshots.activate(connection, snapshot, run_ids(plan(snapshot)))
        save_runs(
            connection,
            snapshot_id,
            ((imported_run(snapshot, name), parts(k)) for k, name in enumerate(names)),
        )
    return study


def commands(root, patients):
    folder, other = root / f"n{patients}", root / f"other{patients}"
    write_study(folder, 301, patients, eeg=True)
    write_study(other, 302, patients)
    cohort, new = folder / "synthetic-cohort.csv", other / "new.csv"
    pl.read_csv(other / "synthetic-cohort.csv").with_columns(
        patient_id="x" + pl.col("patient_id")
    ).write_csv(new)
    files = [
        "--ratings",
        folder / "synthetic-ratings.csv",
        "--eeg",
        folder / "synthetic-eeg.parquet",
    ]
    # The two incidence networks would take an hour at the largest size.
    families = only("xgboost", "forest", "neural", "frontier", "control", "fine_gray")
    export = (
        "select patient_id, repeat, fold, probability from predictions where model = 'frontier/mu1'"
    )
    yield "--help", measure(LABELWH, "--help")
    yield "init", labelwh(root / f"draft{patients}", "init", "--cohort", cohort)
    yield "ingest", labelwh(folder, "ingest", "--cohort", cohort, *files)
    yield "fit", labelwh(folder, "fit", *families)
    yield "fit, nothing to do", labelwh(folder, "fit", *families)
    yield "status", labelwh(folder, "status")
    yield 'sql "from tradeoff"', labelwh(folder, "sql", "from tradeoff")
    yield "sql -o", labelwh(folder, "sql", export, "-o", other / "rows.csv")
    yield "compare", labelwh(folder, "compare", MODEL, "frontier/mu1")
    yield "report", labelwh(folder, "report")
    patient = open_study(folder).query("select min(patient_id) from prognoses").item()
    yield "report --patient", labelwh(folder, "report", "--patient", patient)
    yield "report --figures", labelwh(folder, "report", "--figures", other / "figures")
    yield "import", labelwh(folder, "import", other / "rows.csv", "--name", "copy")
    yield "train", labelwh(folder, "train", MODEL)
    yield "predict", labelwh(folder, "predict", MODEL, "--cohort", new)
    yield "validate", labelwh(folder, "validate", MODEL, "--cohort", new)
    yield "purge", labelwh(folder, "purge", "--yes")


def seconds(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def show_views(study):
    with reading(study.folder.database) as connection:
        names = [name for name, _ in connection.sql("from contents").fetchall() if "(" not in name]
        times = {
            name: seconds(lambda name=name: connection.sql(f"from {name}").pl()) for name in names
        }
    slowest = ", ".join(
        f"{name} {times[name]:.2f} s" for name in sorted(times, key=times.get)[:-6:-1]
    )
    print(
        f"  {len(times)} views: median {np.median(list(times.values())):.2f} s; slowest {slowest}"
    )


def show_browser(page):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.goto(page.as_uri())
        tab.wait_for_selector("body[data-state=drawn]")
        drawn = tab.evaluate("performance.now()") / 1000
    print(f"  the report: {page.stat().st_size / 2**20:.1f} MB, drawn in Chromium in {drawn:.1f} s")


def show(name, cost):
    print(
        f"  {name:<24}{cost.wall:7.2f} s{cost.cpu:8.2f} CPU s{cost.megabytes:7.0f} MB", flush=True
    )


def main(names):
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        for patients in [int(name) for name in names if name != "scale"] if names else SIZES:
            print(f"{patients:,} synthetic patients")
            for name, cost in commands(root, patients):
                show(name, cost)
            study = open_study(root / f"n{patients}")
            calls = [
                ("status",),
                ("query", "from tradeoff"),
                ("chart", "calibration"),
                ("chart_names",),
            ]
            print(
                "  Python: "
                + ", ".join(
                    f"{name} {seconds(getattr(study, name), *given):.2f} s"
                    for name, *given in calls
                )
            )
            show_views(study)
            show_browser(study.folder.report)
        for patients in (2500, 25_000) if not names or "scale" in names else ():
            print(f"{patients:,} patients, 5 repeats, 82 models: {patients * 5 * 82:,} predictions")
            folder = large_study(root / f"large{patients}", patients, 5, 82).folder.path
            show(
                "one model's metrics",
                labelwh(folder, "sql", "from fold_metrics where model = 'imported/m7'"),
            )
            show("tradeoff", labelwh(folder, "sql", "from tradeoff"))
            show("report", labelwh(folder, "report"))


if __name__ == "__main__":
    main(sys.argv[1:])
