"""`train`: one configuration, fitted on all patients by the code that cross-validation uses."""

import logging
from dataclasses import replace

import numpy as np
from duckdb import DuckDBPyConnection
from threadpoolctl import threadpool_limits

from labelwh.errors import Refusal
from labelwh.experiment import dataset
from labelwh.experiment.designs import design_for, prediction_times
from labelwh.experiment.families import IMPORTED
from labelwh.experiment.fit import Weights, prepare
from labelwh.experiment.plan import Run, unknown_model
from labelwh.experiment.tasks import answers_of, fit_models, library_versions
from labelwh.experiment.workers import one_thread
from labelwh.frozen.model import FORMAT, Card, Mix, TrainedModel, shareable
from labelwh.identity import derive_seed
from labelwh.store import snapshots
from labelwh.store.connection import reading, writing
from labelwh.store.folder import Folder
from labelwh.study import Study

log = logging.getLogger(__name__)


def train(folder: Folder, study: Study, model: str, weights: Weights) -> TrainedModel:
    if model.startswith(f"{IMPORTED.name}/"):
        raise Refusal(f"{model} was fitted elsewhere, so labelwh cannot train it.")
    work = prepare(folder, study, [model], weights, training=True)
    if [run.model for run in work.selected] != [model]:
        raise unknown_model(model, [run.model for run in work.selected])
    [run] = work.selected
    snapshot_id = work.activate(folder)
    with reading(folder.database) as connection:
        if stored := stored_model(connection, run):
            return stored
        loaded = replace(dataset.load(connection, work.snapshot), study=work.study)
        mix = _case_mix(connection, study)
    log.info("Training %s on all patients.", model)
    trained = _fit(loaded, run, mix)
    with writing(folder.database) as connection:
        connection.execute(
            "insert into stored.trained values (?, ?, ?, ?, ?)",
            [run.run_id, model, snapshot_id, trained.to_bytes(), snapshots.now()],
        )
    return trained


def stored_model(connection: DuckDBPyConnection, run: Run) -> TrainedModel | None:
    query = "select content from stored.trained where run_id = ?"
    for (content,) in connection.execute(query, [run.run_id]).fetchall():
        return TrainedModel.from_bytes(content, f"The stored {run.model}")
    return None


def _fit(loaded: dataset.Dataset, run: Run, mix: tuple[Mix, ...]) -> TrainedModel:
    study, family = loaded.study, run.family
    design = design_for(loaded, family.kind, reads_series=run.reads_series)
    everyone = np.ones(design.patients.height, dtype=bool)
    for name, members in design.essential_patients().items():
        if not members.any():
            raise Refusal(f"The cohort has no {name}, so {run.model} has nothing to learn from.")
    encoding = design.encoding(everyone)
    training = design.training(encoding, everyone, derive_seed(study.seed, "all patients"))
    settings = family.settings(study)
    with one_thread(), threadpool_limits(1):
        [fitted] = fit_models(family, training, settings, [run.variant], prediction_times(study))
        # A diverged model is refused now, rather than at the first prediction.
        answers_of(family, fitted, design.inputs(encoding, everyone.cumsum() <= 10), settings)
    card = Card(
        format=FORMAT,
        family=family.name,
        kind=family.kind,
        variant=run.variant.name,
        parameters=dict(run.variant.parameters),
        run_id=run.run_id,
        study=shareable(study),
        encoding=encoding,
        series_columns=design.series_columns,
        details=dict(fitted.details),
        libraries=library_versions(),
        patients=design.patients.height,
        mix=mix,
    )
    return TrainedModel(card, dict(fitted.arrays))


def _case_mix(connection: DuckDBPyConnection, study: Study) -> tuple[Mix, ...]:
    rows = connection.sql(
        """
        select variable, level, mean, sd
        from case_mix
        where variable in $1 or variable = '(outcome)'
        order by all
        """,
        params=[[*study.cohort.numeric, *study.cohort.categorical]],
    ).pl()
    return tuple(Mix(**row) for row in rows.to_dicts())
