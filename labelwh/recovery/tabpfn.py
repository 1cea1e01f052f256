"""TabPFN's regressor under the strategies that need no sample weights."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from labelwh.errors import Refusal
from labelwh.fitted import Fitted, Variant
from labelwh.recovery.cases import Cases, scramble
from labelwh.recovery.stored import stored
from labelwh.recovery.strategies import STRATEGIES, Targets, experts_all, observed_only, targets_of
from labelwh.recovery.tuning import grid, tune
from labelwh.study.recovery import TabPFNSettings

REVISION = 1
MAX_RATERS = 3

_HOW = "Pass --tabpfn-weights FILE or set LABELWH_TABPFN_WEIGHTS"


def variants(settings: TabPFNSettings) -> list[Variant]:
    return [strategy.variant for strategy in STRATEGIES.values() if not strategy.needs_weights]


def find_weights(given: Path | None, download: bool) -> Path:
    """The given checkpoint, or else the default v3 regressor in the package's cache."""
    if not find_spec("tabpfn"):
        raise Refusal("TabPFN is optional: install labelwh with its extra [tabpfn].")
    if given:
        if not given.is_file():
            raise Refusal(f"There is no TabPFN checkpoint at {given}. Check the path.")
        return given.resolve()

    from tabpfn.constants import ModelVersion
    from tabpfn.model_loading import ModelSource, download_model, get_cache_dir

    cached = get_cache_dir() / ModelSource.get_regressor_v3().default_filename
    if cached.is_file():
        return cached
    if not download:
        raise Refusal(
            f"TabPFN needs pretrained weights, and {cached} does not exist. {_HOW}; or pass "
            "--download-tabpfn to fetch them, which asks you to accept a non-commercial license."
        )
    if (errors := download_model(cached, version=ModelVersion.V3, which="regressor")) != "ok":
        raise Refusal(f"TabPFN's weights could not be downloaded: {errors[0]}\n{_HOW} instead.")
    return cached


def fit(cases: Cases, settings: TabPFNSettings, variants: Sequence[Variant]) -> Iterator[Fitted]:
    def context(targets: Targets, size: int) -> dict[str, np.ndarray]:
        rows = {"x": cases.x[targets.rows].astype(np.float32), "y": targets.y}
        return rows | {"ensemble": np.array([size, cases.seed], np.int64)}

    training = observed_only(cases).among(~cases.held_out)
    chosen, trials = tune(
        cases,
        grid(n_estimators=settings.n_estimators),
        lambda each, x: predict(Fitted(context(training, each["n_estimators"])), x, settings),
    )
    for variant in variants:
        duplicates = variant.name == experts_all.__name__
        targets = targets_of(variant, _with_few_raters(cases) if duplicates else cases)
        targets = replace(targets, weights=np.ones(len(targets.rows)))
        yield Fitted(context(targets, chosen["n_estimators"]), chosen | targets.sizes(), trials)


def predict(fitted: Fitted, x: np.ndarray, settings: TabPFNSettings) -> np.ndarray:
    network = _load(find_weights(settings.weights, download=False))

    import torch
    from tabpfn import TabPFNRegressor
    from tabpfn.errors import TabPFNError

    from labelwh.devices import find_device

    rows = stored(fitted, "x", np.float32, None, x.shape[1])
    size, seed = stored(fitted, "ensemble", np.int64, 2).tolist()
    torch.set_num_threads(1)
    regressor = TabPFNRegressor(
        n_estimators=size,
        model_path=network,
        device=find_device(settings.device),
        # Automatic precision differs from one processor to the next.
        inference_precision=torch.float32,
        random_state=seed,
    )
    try:
        # Its advice on presets and services would be repeated for every model and fold.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            mean = regressor.fit(rows, stored(fitted, "y", np.float64, len(rows))).predict(x)
    except TabPFNError as error:
        raise Refusal(f"TabPFN cannot use these {len(rows)} training rows: {error}") from error
    return np.clip(mean, 0, 1, dtype=np.float64)


@lru_cache(maxsize=1)
def _load(weights: Path) -> Any:
    """Built once in a process. Given a path, the regressor would download a missing file."""
    from tabpfn.base import ModelSpecs
    from tabpfn.model_loading import load_model

    try:
        model, criterion, architecture, inference = load_model(
            path=weights, estimator_type="regressor"
        )
    except Exception as error:  # A wrong file fails anywhere in torch or tabpfn.
        raise Refusal(
            f"{weights} is not a TabPFN regressor checkpoint ({type(error).__name__}). {_HOW}."
        ) from error
    return ModelSpecs(model, architecture, inference, criterion)


def _with_few_raters(cases: Cases) -> Cases:
    """The paper's stand-in for weights of 1/m: a sample of at most three ratings a patient."""
    panels = np.sort(cases.panels, axis=1)
    lots = scramble(cases.keys[:, None] + np.arange(panels.shape[1], dtype=np.uint64))
    drawn = np.lexsort((lots, np.isnan(panels)), axis=1)[:, :MAX_RATERS]
    return replace(cases, panels=np.take_along_axis(panels, drawn, axis=1))
