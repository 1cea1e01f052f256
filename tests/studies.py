"""Small synthetic studies, with settings that fit every family in seconds."""

import subprocess
import sys
from pathlib import Path

import polars as pl
from click.testing import CliRunner

from labelwh import open_study
from labelwh.cli import main
from labelwh.demo import write_study

LABELWH = str(Path(sys.executable).with_name("labelwh"))
SMALL_MODELS = """
[xgboost]
eta = [0.3]
max_depth = [2]
min_child_weight = [1]
subsample = [0.8, 1.0]
rounds = 15
[forest]
n_estimators = [8]
max_depth = [0, 3]
min_samples_leaf = [2]
[neural]
omega = [1, 4]
lambda = [0, 1]
epochs = 6
learning_rate = 0.01
[frontier]
mu = [0, 0.5, 4]
[control]
shift = [2]
[dynamic]
landmarks = [2, 4]
horizons = [24, 72]
[series.eeg]
values = ["suppression_left", "aeeg_median_right"]
summaries = ["mean", "max"]
[fine_gray]
penalty = [10, 100]
[deephit]
epochs = 2
hidden = 8
dropout = 0.2
ablations = false
[ddrsa]
epochs = 2
hidden = 8
dropout = 0.2
"""


def small_study(folder, seed=0, patients=240):
    write_study(folder, seed, patients, eeg=True)
    study = folder / "study.toml"
    study.write_text("folds = 3\n" + study.read_text() + SMALL_MODELS)
    warehouse = open_study(folder)
    warehouse.ingest(**inputs(warehouse))
    return warehouse


def inputs(warehouse):
    """The study's files as frames, to change and to ingest."""
    folder = warehouse.folder.path
    return {
        "cohort": pl.read_csv(folder / "synthetic-cohort.csv"),
        "ratings": pl.read_csv(folder / "synthetic-ratings.csv"),
        "series": {"eeg": pl.read_parquet(folder / "synthetic-eeg.parquet")},
    }


def edit(warehouse, old, new):
    text = warehouse.folder.study.read_text()
    assert old in text
    warehouse.folder.study.write_text(text.replace(old, new, 1))


def run(warehouse, *arguments, code=0, **options):
    """A command, in this process."""
    words = ["-w", str(warehouse.folder.path), *map(str, arguments)]
    result = CliRunner().invoke(main, words, catch_exceptions=False, **options)
    assert result.exit_code == code, result.output
    return result


def start(warehouse, *arguments, **options):
    """A command, in a process group of its own."""
    words = [LABELWH, "-w", warehouse.folder.path, *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(list(map(str, words)), start_new_session=True, **pipes, **options)


def answers(warehouse, where="true"):
    return [
        warehouse.query(
            f"select * exclude (run_id, snapshot_id) from {view} where {where} order by all"
        )
        for view in ("predictions", "incidences")
    ]


def same_answers(first, second):
    return all(a.equals(b) for a, b in zip(first, second, strict=True))
