"""`fit`: bring the stored settings up to study.toml, and cross-validate what is missing.

Imports are late where they let a fit with nothing to do load no data frame library.
"""

import hashlib
import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from labelwh.errors import Refusal
from labelwh.experiment.drift import Drift
from labelwh.experiment.families import IMPORTED
from labelwh.experiment.ledger import Ledger
from labelwh.experiment.plan import Run, matching, plan, run_ids
from labelwh.store import snapshots
from labelwh.store.connection import reading, writing
from labelwh.store.folder import Folder
from labelwh.store.snapshots import Snapshot
from labelwh.study import Study
from labelwh.study.recovery import TabPFNSettings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Weights:
    """Where TabPFN's checkpoint may come from, besides the package's own cache."""

    file: Path | None = None
    download: bool = False

    def find(self) -> tuple[Path, str]:
        """The checkpoint, and a hash of it."""
        from labelwh.recovery.tabpfn import find_weights

        path = find_weights(self.file, self.download).absolute()
        with path.open("rb") as file:
            return path, hashlib.file_digest(file, "sha256").hexdigest()[:16]


@dataclass(frozen=True)
class FitSummary:
    """Model names. After a dry run, `fitted` holds those that would be."""

    selected: list[str]
    fitted: list[str]
    failed: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Work:
    """The stored data under the settings of study.toml, and the runs that were asked for."""

    snapshot: Snapshot
    # The snapshot's study, and where TabPFN's weights are.
    study: Study
    selected: list[Run]
    missing: list[Run]

    def activate(self, folder: Folder) -> str:
        snapshot_id = snapshots.name_of(self.snapshot, run_ids(plan(self.snapshot)))
        with reading(folder.database, math.inf) as connection:
            if snapshots.is_active(connection, snapshot_id):
                return snapshot_id
        from labelwh.experiment.saving import save_snapshot, with_folds
        from labelwh.store import data

        with writing(folder.database, math.inf) as connection:
            patients, _ = data.get_cohort(connection, self.snapshot.cohort)
            return save_snapshot(connection, *with_folds(self.snapshot, patients))


def prepare(
    folder: Folder, study: Study, only: Sequence[str], weights: Weights | None, *, training: bool
) -> Work:
    """Refuses now whatever would stop the work later. With no `weights`, none are looked for."""
    snapshot, ledger = _restated(folder, study)
    names_tabpfn = any(pattern.startswith("tabpfn") for pattern in only)
    if names_tabpfn and snapshot.tabpfn_weights is None:
        snapshot = snapshot.model_copy(update={"tabpfn_weights": "unknown"})
    left_out = {IMPORTED.name} if names_tabpfn or study.tabpfn else {IMPORTED.name, "tabpfn"}

    def select() -> list[Run]:
        runs = matching(plan(snapshot), only) if only else plan(snapshot)
        return [run for run in runs if run.family.name not in left_out]

    tabpfn = [run for run in select() if run.family.name == "tabpfn"]
    if weights and tabpfn and (training or weights.file or not all(map(ledger.has, tabpfn))):
        path, version = weights.find()
        snapshot = snapshot.model_copy(update={"tabpfn_weights": version})
        study = with_weights(study, path)
    selected = select()
    return Work(snapshot, study, selected, [run for run in selected if not ledger.has(run)])


def with_weights(study: Study, path: Path) -> Study:
    settings = (study.tabpfn or TabPFNSettings()).model_copy(update={"weights": path})
    return study.model_copy(update={"tabpfn": settings})


def fit(folder: Folder, work: Work, jobs: int | None, scheduler: str | None) -> dict[str, str]:
    """Returns why each model that failed did so."""
    snapshot_id = work.activate(folder)
    if not work.missing:
        return {}
    from joblib import cpu_count

    from labelwh.experiment import dataset
    from labelwh.experiment.sweep import Sweep
    from labelwh.experiment.workers import cluster_pool, local_pool
    from labelwh.store import data

    with reading(folder.database, math.inf) as connection:
        folds = data.get(connection, "folds", work.snapshot.folds or "")
        loaded = replace(dataset.load(connection, work.snapshot), study=work.study)
    sweep = Sweep(folder, loaded, folds, work.missing)
    tasks = len(sweep.jobs())
    workers = max(1, min(jobs or cpu_count(), tasks))
    log.info("Fitting %d models in %d tasks.", len(work.missing), tasks)
    with cluster_pool(scheduler) if scheduler else local_pool(workers) as pool:
        return sweep.run(pool, snapshot_id)


def _restated(folder: Folder, study: Study) -> tuple[Snapshot, Ledger]:
    with reading(folder.database, math.inf) as connection:
        stored = snapshots.require_current(connection)
        drift = Drift.between(stored, study)
        if drift.stale:
            raise Refusal(f"{drift.notice()} Nothing was fitted.")
        if drift.keys:
            log.info("study.toml has changed in %s; `fit` applies that.", ", ".join(drift.keys))
        snapshot = stored.model_copy(update={"study": study})
        if {"seed", "folds", "repeats"} & set(drift.keys):
            from labelwh.experiment.saving import with_folds
            from labelwh.store import data

            snapshot, _ = with_folds(snapshot, data.get_cohort(connection, stored.cohort)[0])
        return snapshot, Ledger.read(connection)
