"""What the benchmarks share: study folders, and timing a whole process."""

import contextlib
import os
import shutil
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from labelwh import open_study
from labelwh.demo import write_study

ROOT = Path(__file__).parents[1]
SUPPORT2 = Path(os.environ.get("SUPPORT2", ROOT.parent / "shared/data/support2/support2.csv"))
LABELWH = Path(sys.executable).with_name("labelwh")


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    # The highest total of the process and its workers, sampled ten times a second.
    megabytes: float
    output: str


def measure(*command, env=None):
    """Run a command. Its workers' CPU time counts too, since it waits for them."""
    before, started, sizes, ended = os.times(), time.perf_counter(), [0], threading.Event()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    process = subprocess.Popen(list(map(str, command)), env=os.environ | (env or {}), **pipes)

    def watch():
        while not ended.wait(0.1):
            with contextlib.suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                sizes.append(sum(p.memory_info().rss for p in [parent, *parent.children(True)]))

    threading.Thread(target=watch).start()
    output, errors = process.communicate()
    wall, after = time.perf_counter() - started, os.times()
    ended.set()
    if process.returncode:
        raise SystemExit(f"{command} failed:\n{errors[-2000:]}")
    return Cost(wall, sum(after[2:4]) - sum(before[2:4]), max(sizes) / 2**20, output)


def labelwh(folder, *arguments):
    return measure(LABELWH, "-w", folder, *arguments)


def only(*families):
    return [part for family in families for part in ("--only", f"{family}/*")]


def synthetic_study(folder, seed=0, patients=2497, *, eeg=False, settings=""):
    """A synthetic cohort, ingested. `settings` goes at the top of its study file."""
    write_study(folder, seed, patients, eeg=eeg)
    study = folder / "study.toml"
    study.write_text(settings + study.read_text())
    series = {"eeg": folder / "synthetic-eeg.parquet"} if eeg else {}
    cohort, ratings = folder / "synthetic-cohort.csv", folder / "synthetic-ratings.csv"
    open_study(folder).ingest(cohort, ratings=ratings, series=series)
    return open_study(folder)


def support2_study(folder):
    if not SUPPORT2.exists():
        print("SUPPORT2 is left out: set SUPPORT2 to its file (see examples/README.md).")
        return None
    folder.mkdir()
    shutil.copy(ROOT / "examples/support2/study.toml", folder)
    open_study(folder).ingest(SUPPORT2, ratings=SUPPORT2)
    return open_study(folder)
