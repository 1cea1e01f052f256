"""`validate`: a trained model on an external cohort, stored for the views of schema `external`."""

import logging
from collections.abc import Mapping

from labelwh.errors import Refusal
from labelwh.experiment.dataset import Dataset
from labelwh.experiment.designs import DESIGNS
from labelwh.experiment.ledger import Ledger
from labelwh.experiment.plan import Run
from labelwh.experiment.saving import Part, save_runs
from labelwh.frozen.predict import Predictor
from labelwh.identity import version_of
from labelwh.ingest.batch import Batch
from labelwh.store import snapshots
from labelwh.store.connection import writing
from labelwh.store.folder import Folder
from labelwh.tables.table import Table

log = logging.getLogger(__name__)


def validate(
    folder: Folder,
    predictor: Predictor,
    name: str,
    *,
    cohort: Table,
    ratings: Table | None,
    series: Mapping[str, Table],
) -> str:
    """Returns the id of the stored run."""
    model, card = predictor.model, predictor.model.card
    batch = Batch.read(predictor.study, cohort, ratings, predictor.needed_series(series))
    for line in (*batch.describe(), *batch.notes):
        log.info("%s", line)
    summaries = {series: rows.frame for series, rows in batch.cohort_series.items()}
    design = DESIGNS[card.kind]
    dataset = design.covered(Dataset(batch.study, batch.patients, batch.covariates, summaries))
    if dataset.patients.is_empty():
        raise Refusal(
            f"No patient of this cohort has the {design.label} that {model.name} predicts."
        )
    if seen := predictor.trained_on(dataset):
        raise Refusal(
            f"{len(seen):,} patients have the id and features of a training patient "
            f"({', '.join(seen[:5])}{', ...' * (len(seen) > 5)}), so this cohort is not external. "
            "Take them out of the file; nothing was stored."
        )
    tables = predictor.answer(dataset)
    snapshot = batch.snapshot().model_copy(update={"external_name": name})
    recipe = {
        "trained": card.run_id,
        "answers": version_of(next(iter(tables.values()))),
        "snapshot": snapshots.name_of(snapshot, {}),
    }
    run = Run(model.family, model.variant, recipe)
    with writing(folder.database) as connection:
        batch.put(connection)
        snapshot_id = snapshots.add(connection, snapshot, {})
        if not Ledger.read(connection).has(run):
            save_runs(connection, snapshot_id, [(run, [Part(1, 1, tables)])])
        connection.execute(
            """
            insert into stored.validations
            select coalesce(max(position), 0) + 1, ?, ?, ?, ?, ? from stored.validations
            """,
            [
                run.run_id,
                card.run_id,
                predictor.training is None,
                card.patients,
                [row.model_dump() for row in card.mix],
            ],
        )
    return run.run_id
