"""Cross-validating a list of runs: fold by fold into the spool, run by run into the warehouse."""

import math
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl
from tqdm import tqdm

from labelwh.errors import Refusal
from labelwh.experiment.dataset import Dataset
from labelwh.experiment.designs import Design, design_for, prediction_times
from labelwh.experiment.plan import Run
from labelwh.experiment.saving import Part, save_runs
from labelwh.experiment.spool import Spool
from labelwh.experiment.tasks import Task
from labelwh.experiment.workers import Pool
from labelwh.identity import derive_seed
from labelwh.store import snapshots
from labelwh.store.connection import Busy, writing
from labelwh.store.folder import Folder

Split = tuple[int, int]
Job = tuple[tuple[Run, ...], Split]

_BAR = "{desc}{percentage:3.0f}%|{bar:24}| {elapsed} spent, about {remaining} left"


class Splits:
    """A design's patients in their stored folds."""

    def __init__(self, design: Design, folds: pl.DataFrame) -> None:
        self.design = design
        ids = design.patients.select("patient_id")
        self.folds = {
            repeat: ids.join(rows, on="patient_id", maintain_order="left")["fold"].to_numpy()
            for (repeat,), rows in sorted(folds.partition_by("repeat", as_dict=True).items())
        }
        self.all: list[Split] = [
            (repeat, int(fold)) for repeat, drawn in self.folds.items() for fold in np.unique(drawn)
        ]
        # Families take turns over the same folds, and share each one's encoding.
        self.arrays = lru_cache(maxsize=10)(self._arrays)

    def test_rows(self, split: Split) -> np.ndarray:
        return self.folds[split[0]] == split[1]

    def check(self) -> None:
        """Refuse a cohort that is too small for its folds, before any work."""
        study = self.design.dataset.study
        count = study.folds if study.cohort.fold is None else 2
        for name, members in self.design.essential_patients().items():
            if members.sum() < count:
                raise Refusal(
                    f"The cohort is too small for {count} folds: it has {members.sum()} {name}, "
                    "and each fold needs one. Add patients, or lower `folds` in study.toml."
                )
            for split in self.all:
                if not members.filter(~self.test_rows(split)).any():
                    raise Refusal(
                        f"All {name} are in fold {split[1]}, so its model would have none to "
                        "learn from. Check cohort.fold and cohort.group in study.toml."
                    )
        if (
            study.cohort.group
            and study.cohort.fold is None
            and len(self.all) < count * study.repeats
        ):
            raise Refusal(
                f"cohort.group makes fewer groups than the {count} folds. Lower `folds` in "
                "study.toml, or use cohort.fold to hold out each group in turn."
            )

    def _arrays(self, split: Split) -> tuple[Any, Any]:
        test = self.test_rows(split)
        encoding = self.design.encoding(~test)
        seed = derive_seed(self.design.dataset.study.seed, *split)
        return self.design.training(encoding, ~test, seed), self.design.inputs(encoding, test)


class Sweep:
    def __init__(
        self, folder: Folder, dataset: Dataset, folds: pl.DataFrame, runs: Sequence[Run]
    ) -> None:
        self.folder = folder
        self.study = dataset.study
        self.spool = Spool(folder.spool)
        self.runs = {run.run_id: run for run in runs}
        by_need = {
            (kind, series): Splits(design_for(dataset, kind, reads_series=series), folds)
            for kind, series in sorted({(run.family.kind, run.reads_series) for run in runs})
        }
        for splits in by_need.values():
            splits.check()
        self.splits = {run.run_id: by_need[run.family.kind, run.reads_series] for run in runs}
        self.missing = {
            run_id: {split for split in splits.all if not self.spool.has(run_id, *split)}
            for run_id, splits in self.splits.items()
        }
        self.failures: dict[str, str] = {}

    def jobs(self) -> list[Job]:
        """The longest first, so that no core is left alone with a long one at the end."""
        grouped: dict[tuple[object, Split], list[Run]] = defaultdict(list)
        for run_id, splits in self.missing.items():
            run = self.runs[run_id]
            # The recovery models of a family share their tuning; incidence models share nothing.
            team = run.family if run.family.kind == "recovery" else run_id
            for split in sorted(splits):
                grouped[team, split].append(run)
        jobs = [(tuple(runs), split) for (_, split), runs in grouped.items()]
        return sorted(jobs, key=lambda job: -job[0][0].family.cost * len(job[0]))

    def run(self, pool: Pool, snapshot_id: str) -> dict[str, str]:
        """Fit and store every run. Returns why each model that failed did so."""
        jobs = self.jobs()
        total = sum(run.family.cost for runs, _ in jobs for run in runs)
        unsaved = set(self.runs)
        # A log file keeps every update.
        pause = 1 if sys.stderr.isatty() else 30
        with tqdm(total=total, bar_format=_BAR, smoothing=0, mininterval=pause, leave=False) as bar:
            for stage in _stages(jobs):
                for results in pool(self._task(job) for job in stage):
                    for result in results:
                        if result.failure:
                            self.failures.setdefault(result.run_id, result.failure)
                        else:
                            self.spool.put(result)
                            self.missing[result.run_id].remove((result.repeat, result.fold))
                    family = self.runs[results[0].run_id].family
                    bar.set_description(family.name, refresh=False)
                    bar.update(min(family.cost * len(results), total - bar.n))
                    # A notebook may hold the file. The spool keeps the work until it lets go.
                    with suppress(Busy):
                        unsaved -= self._save(snapshot_id, unsaved, patience=0)
        self._save(snapshot_id, unsaved, patience=math.inf)
        self._save_failures()
        return {self.runs[run_id].model: reason for run_id, reason in self.failures.items()}

    def _task(self, job: Job) -> Task:
        runs, split = job
        arrays = self.splits[runs[0].run_id].arrays(split)
        settings = runs[0].family.settings(self.study)
        return Task(runs, *split, settings, prediction_times(self.study), *arrays)

    def _save(self, snapshot_id: str, candidates: set[str], patience: float) -> set[str]:
        complete = [r for i, r in self.runs.items() if i in candidates and not self.missing[i]]
        if complete:
            with writing(self.folder.database, patience) as connection:
                save_runs(connection, snapshot_id, ((run, self._parts(run)) for run in complete))
        saved = {run.run_id for run in complete}
        if saved:
            self.spool.discard(saved)
        return saved

    def _parts(self, run: Run) -> list[Part]:
        splits, parts = self.splits[run.run_id], []
        for split in splits.all:
            answers, record = self.spool.get(run.run_id, *split)
            tables = splits.design.tables(run.variant, splits.test_rows(split), answers)
            parts.append(Part(*split, tables, record))
        return parts

    def _save_failures(self) -> None:
        if self.failures:
            with writing(self.folder.database, math.inf) as connection:
                rows = [(*failure, snapshots.now()) for failure in self.failures.items()]
                connection.executemany("insert into stored.failures values (?, ?, ?)", rows)


def _stages(jobs: list[Job]) -> Iterator[list[Job]]:
    """On macOS, XGBoost and torch bring two OpenMP runtimes, which crash in one process."""

    def apart(job: Job) -> bool:
        return sys.platform == "darwin" and job[0][0].family.name in ("xgboost", "frontier")

    for _, stage in groupby(sorted(jobs, key=apart), key=apart):
        yield list(stage)
