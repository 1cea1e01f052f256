"""`predict`: a trained model's answers for new patients."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from labelwh.errors import Refusal
from labelwh.experiment.dataset import Dataset
from labelwh.experiment.designs import DESIGNS
from labelwh.experiment.drift import options_for
from labelwh.experiment.fit import Weights, with_weights
from labelwh.experiment.plan import plan, unknown_model
from labelwh.experiment.tasks import answers_of
from labelwh.frozen.model import TrainedModel
from labelwh.frozen.train import stored_model
from labelwh.ingest.cohort import read_cohort
from labelwh.store import data, snapshots
from labelwh.store.connection import reading
from labelwh.store.folder import Folder
from labelwh.study import Study
from labelwh.tables.table import Table

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Predictor:
    model: TrainedModel
    # The model's features and times, under this site's rules for reading files.
    study: Study
    # Ids and features of the training patients. A model file has none.
    training: pl.DataFrame | None

    @classmethod
    def find(
        cls, folder: Folder, local: Study | None, name: str | Path, weights: Weights
    ) -> "Predictor":
        """The model in the file `name`, or else the warehouse's model of that name."""
        if Path(name).is_file():
            model, training = TrainedModel.from_bytes(Path(name).read_bytes(), str(name)), None
            if model.family.name == "tabpfn":
                raise Refusal(f"{name} is a TabPFN model, which labelwh never writes to a file.")
        elif folder.database.exists():
            model, training, checkpoint = _from_warehouse(folder, str(name))
        else:
            raise Refusal(f"{name} is no file, and {folder.path} has no warehouse to look in.")
        study = _for_reading(model, local or model.card.study)
        if model.family.name == "tabpfn":
            path, version = weights.find()
            if version != checkpoint:
                raise Refusal(f"{path} is not the checkpoint that {name} was trained with.")
            study = with_weights(study, path)
        return cls(model, study, training)

    def needed_series(self, given: Mapping[str, Table]) -> dict[str, Table]:
        needed = sorted({name for name, _, _ in self.model.card.series_columns})
        if absent := [f"series.{name}" for name in needed if name not in given]:
            raise Refusal(f"{self.model.name} was trained on a series. Add {options_for(absent)}.")
        return {name: given[name] for name in needed}

    def trained_on(self, dataset: Dataset) -> list[str] | None:
        """Patients whose id and features both match a training row; None if that is unknowable."""
        if self.training is None:
            log.warning("Overlap was not checked: a model file has no training rows.")
            return None
        new = dataset.admission().insert_column(0, dataset.patients["patient_id"])
        same = new.join(self.training, on=new.columns, how="semi", nulls_equal=True)
        return same["patient_id"].sort().to_list()

    def answer(self, dataset: Dataset) -> dict[str, pl.DataFrame]:
        model, card = self.model, self.model.card
        for name, value, _ in card.series_columns:
            if value not in dataset.series[name]["feature"]:
                raise Refusal(f'The series {name} has no "{value}", which {model.name} needs.')
        for name, rows in dataset.series.items():
            if count := len(dataset.patients.join(rows, on="patient_id", how="anti")):
                log.warning("%s: %s patients have no samples.", name, f"{count:,}")
        design = DESIGNS[card.kind](dataset, card.series_columns)
        everyone = np.ones(dataset.patients.height, dtype=bool)
        try:
            inputs = design.inputs(card.encoding, everyone)
            answers = answers_of(
                model.family, model.fitted, inputs, model.family.settings(self.study)
            )
            tables = design.tables(model.variant, everyone, answers)
        except Refusal:
            raise
        except Exception as error:
            # Each library has its own exception for arrays that do not fit together.
            if self.training is not None:
                raise
            raise Refusal(f"The file of {model.name} is damaged ({error!r:.200}).") from error
        for surprise in card.encoding.surprises(design.features):
            log.warning("%s", surprise)
        return tables


def predict(predictor: Predictor, cohort: Table, series: Mapping[str, Table]) -> pl.DataFrame:
    study, sources = predictor.study, predictor.needed_series(series)
    found = read_cohort(cohort, study, labeled=False)
    notes, summaries = list(found.notes), {}
    for name, source in sources.items():
        from labelwh.ingest.series import read_series

        read = read_series(source, name, study, found.patients, frozenset())
        summaries[name] = read.rows
        notes += read.notes
    for note in notes:
        log.info("%s", note)
    dataset = Dataset(study, found.patients, found.covariates, summaries)
    if seen := predictor.trained_on(dataset):
        log.warning(
            "%s of these patients were trained on, which flatters the model.", f"{len(seen):,}"
        )
    tables = predictor.answer(dataset)
    if "predictions" in tables:
        return tables["predictions"]
    keys = ["patient_id", "landmark", "horizon", "event"]
    scored = tables["incidences"].filter(pl.col("landmark").is_in(study.dynamic.landmarks))
    return scored.select(*keys, "incidence").sort(keys)


def _from_warehouse(folder: Folder, name: str) -> tuple[TrainedModel, pl.DataFrame, str | None]:
    with reading(folder.database) as connection:
        snapshot = snapshots.current(connection)
        runs = {run.model: run for run in plan(snapshot)} if snapshot else {}
        if snapshot is None or name not in runs:
            raise unknown_model(name, list(runs))
        stored = stored_model(connection, runs[name])
        if stored is None:
            earlier = connection.execute("select 1 from stored.trained where model = ?", [name])
            state = (
                "was trained on other data or settings" if earlier.fetchall() else "is untrained"
            )
            raise Refusal(f"{name} {state}. Run `labelwh train {name}`.")
        cohort = Dataset(snapshot.study, *data.get_cohort(connection, snapshot.cohort))
    covered = DESIGNS[stored.card.kind].covered(cohort)
    training = covered.admission().insert_column(0, covered.patients["patient_id"])
    return stored, training, snapshot.tabpfn_weights


def _for_reading(model: TrainedModel, local: Study) -> Study:
    own = model.card.study
    uses_time = model.card.kind == "incidence" or own.cohort.landmark is not None
    if uses_time and local.time.unit != own.time.unit:
        raise Refusal(
            f"{model.name} counts time in {own.time.unit}, and study.toml in {local.time.unit}. "
            "Use a folder whose study has the model's unit."
        )
    fixed = {key: getattr(own.cohort, key) for key in ("numeric", "categorical", "landmark")}
    cohort = local.cohort.model_copy(update={**fixed, "group": None, "fold": None})
    return local.model_copy(
        update={
            "cohort": cohort,
            "series": own.series | local.series,
            **({"time": own.time, "dynamic": own.dynamic} if uses_time else {}),
        }
    )
