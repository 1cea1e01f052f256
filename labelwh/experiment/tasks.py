"""The unit of work: some models of one family, in one fold. A task needs no file or connection."""

import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distributions
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from labelwh.errors import Refusal
from labelwh.experiment.families import Family
from labelwh.experiment.packing import pack
from labelwh.experiment.plan import Run
from labelwh.fitted import Fitted, Variant
from labelwh.study.section import Section

_LIBRARIES = "labelwh numba numpy scikit-learn scipy tabpfn torch xgboost xgboost-cpu"

# Random state and thread limits belong to the process, and a Dask worker may have many threads.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Task:
    runs: tuple[Run, ...]
    repeat: int
    fold: int
    settings: Section
    times: np.ndarray
    training: Any
    test: Any


@dataclass(frozen=True)
class Result:
    """One model's work in one fold: packed answers and details, or why there are none."""

    run_id: str
    repeat: int
    fold: int
    content: bytes = b""
    failure: str = ""


def fit_models(
    family: Family,
    training: Any,
    settings: Section,
    variants: Sequence[Variant],
    times: np.ndarray,
) -> Iterator[Fitted]:
    if family.kind == "recovery":
        return family.module.fit(training, settings, variants)
    return (family.module.fit(training, settings, variant, times) for variant in variants)


def answers_of(family: Family, fitted: Fitted, inputs: Any, settings: Section) -> np.ndarray:
    answers = np.asarray(family.module.predict(fitted, inputs, settings), dtype=np.float64)
    if not np.isfinite(answers).all():
        raise Refusal("The model diverged: some of its predictions are not numbers.")
    # Sums of probabilities overshoot by a rounding error.
    return answers.clip(0, 1)


def perform(task: Task) -> list[Result]:
    """A result for each of the task's runs. One model's failure does not stop the others."""
    with _ONE_AT_A_TIME, threadpool_limits(1):
        started = time.process_time()
        outcomes = list(_attempts(task))
        seconds = (time.process_time() - started) / len(task.runs)
    return [
        _result(task, run, outcome, seconds)
        for run, outcome in zip(task.runs, outcomes, strict=True)
    ]


def _attempts(task: Task) -> Iterator[tuple[np.ndarray, dict[str, Any]] | Exception]:
    family = task.runs[0].family
    variants = [run.variant for run in task.runs]
    models = None
    for position in range(len(variants)):
        try:
            models = models or fit_models(
                family, task.training, task.settings, variants[position:], task.times
            )
            fitted = next(models)
        except Exception as error:
            # A generator that has raised is spent, so the later models need a new one.
            models = None
            yield error
            continue
        try:
            record = {"details": fitted.details, "trials": fitted.trials}
            yield answers_of(family, fitted, task.test, task.settings), record
        except Exception as error:
            yield error


def _result(
    task: Task, run: Run, outcome: tuple[np.ndarray, dict[str, Any]] | Exception, seconds: float
) -> Result:
    place = (run.run_id, task.repeat, task.fold)
    if isinstance(outcome, Exception):
        cause = str(outcome) if isinstance(outcome, Refusal) else repr(outcome)
        return Result(*place, failure=f"repeat {task.repeat}, fold {task.fold}: {cause[:500]}")
    answers, record = outcome
    record |= {"seconds": seconds, "libraries": library_versions()}
    return Result(*place, content=pack({"answers": answers}, record))


@cache
def library_versions() -> dict[str, str]:
    return {
        name: found.version for name in _LIBRARIES.split() for found in distributions(name=name)
    }
