"""Patients as the arrays that each kind of model takes, and its answers as rows again."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import polars as pl

from labelwh.dynamic.histories import FollowUp, Histories
from labelwh.experiment.dataset import Dataset, SeriesColumn
from labelwh.experiment.encoding import Encoding
from labelwh.experiment.families import Kind
from labelwh.experiment.folds import inner_split, keys_of
from labelwh.fitted import Variant
from labelwh.recovery.cases import Cases
from labelwh.study import Study
from labelwh.study.inputs import CENSORED


class Design(ABC):
    """Cross-validation, `train`, `predict` and `validate` all go through one of these."""

    # The column of `patients` that is predicted.
    label: str

    def __init__(self, dataset: Dataset, series_columns: tuple[SeriesColumn, ...]) -> None:
        self.dataset = dataset
        self.series_columns = series_columns
        self.patients = dataset.patients
        self.features = dataset.admission()

    @staticmethod
    @abstractmethod
    def covered(dataset: Dataset) -> Dataset:
        """The patients that such a model is trained and scored on."""

    @abstractmethod
    def essential_patients(self) -> dict[str, pl.Series]:
        """The kinds of patient that no training set can do without."""

    @abstractmethod
    def inputs(self, encoding: Encoding, rows: np.ndarray) -> Any:
        """What the family's `predict` takes. `rows` is a mask over the patients."""

    @abstractmethod
    def training(self, encoding: Encoding, rows: np.ndarray, seed: int) -> Any:
        """What the family's `fit` takes."""

    @abstractmethod
    def tables(
        self, variant: Variant, rows: np.ndarray, answers: np.ndarray
    ) -> dict[str, pl.DataFrame]:
        """What `predict` returned, as rows of the warehouse's tables."""

    def encoding(self, rows: np.ndarray) -> Encoding:
        return Encoding.learn(self.features.filter(rows))


class RecoveryDesign(Design):
    label = "outcome"

    def __init__(self, dataset: Dataset, series_columns: tuple[SeriesColumn, ...]) -> None:
        super().__init__(dataset, series_columns)
        steps = dataset.steps(series_columns, dataset.study.cohort.landmark or 0)
        if steps.size:
            self.features = self.features.hstack(_course(steps, series_columns))

    @staticmethod
    def covered(dataset: Dataset) -> Dataset:
        patients, landmark = dataset.patients, dataset.study.cohort.landmark
        at_risk = True if landmark is None else (patients["event_time"] > landmark).fill_null(False)
        return dataset.only(patients["outcome"].is_not_null() & at_risk)

    def essential_patients(self) -> dict[str, pl.Series]:
        outcomes = self.patients["outcome"]
        landmark = self.dataset.study.cohort.landmark
        who = (
            "patients" if landmark is None else "patients with an event time after cohort.landmark"
        )
        return {f"{name} {who}": outcomes == name for name in ("favorable", "unfavorable")}

    def inputs(self, encoding: Encoding, rows: np.ndarray) -> np.ndarray:
        return encoding.apply(self.features.filter(rows))

    def training(self, encoding: Encoding, rows: np.ndarray, seed: int) -> Cases:
        assert self.dataset.panels is not None
        patients = self.patients.filter(rows).join(
            self.dataset.panels, on="patient_id", how="left", maintain_order="left"
        )
        width = int(patients["panel"].list.len().fill_null(1).to_numpy().max())
        panels = [patients["panel"].list.get(k, null_on_oob=True) for k in range(width)]
        y = patients["outcome"].replace_strict({"favorable": 1.0, "unfavorable": 0.0}, default=None)
        return Cases(
            x=self.inputs(encoding, rows),
            y=y.to_numpy(writable=True),
            panels=np.column_stack(panels),
            all_low=patients["expert_group"].eq_missing("A").to_numpy(),
            all_high=patients["expert_group"].eq_missing("B").to_numpy(),
            held_out=inner_split(patients, pl.col(self.label), seed),
            keys=keys_of(patients["patient_id"], "ties", seed).to_numpy(writable=True),
            seed=seed,
        )

    def tables(
        self, variant: Variant, rows: np.ndarray, answers: np.ndarray
    ) -> dict[str, pl.DataFrame]:
        ids = self.patients["patient_id"].filter(rows)
        return {"predictions": pl.DataFrame({"patient_id": ids, "probability": answers})}


class IncidenceDesign(Design):
    label = "event"

    def __init__(self, dataset: Dataset, series_columns: tuple[SeriesColumn, ...]) -> None:
        super().__init__(dataset, series_columns)
        study = dataset.study
        steps = dataset.steps(series_columns, max(study.dynamic.landmarks))
        # Rounded, so that the third step of 0.1 ends at the landmark 0.3.
        ends = np.round(np.arange(1, steps.shape[1] + 1) * study.time.step, 9)
        self.landmarks = np.union1d(ends, study.dynamic.landmarks)
        shape = (len(steps), len(self.landmarks), len(series_columns))
        self.series = np.full(shape, np.nan, dtype=np.float32)
        self.series[:, np.searchsorted(self.landmarks, ends)] = steps

    @staticmethod
    def covered(dataset: Dataset) -> Dataset:
        return dataset.only(dataset.patients["event"].is_not_null())

    def essential_patients(self) -> dict[str, pl.Series]:
        return {"patients with an event": self.patients["event"] != CENSORED}

    def inputs(self, encoding: Encoding, rows: np.ndarray) -> Histories:
        return Histories(
            landmarks=self.landmarks,
            admission=encoding.apply(self.features.filter(rows)),
            series=self.series[rows],
            names=(*encoding.names, *(" ".join(column) for column in self.series_columns)),
        )

    def training(self, encoding: Encoding, rows: np.ndarray, seed: int) -> FollowUp:
        patients = self.patients.filter(rows)
        events = (CENSORED, *self.dataset.study.dynamic.events)
        return FollowUp(
            histories=self.inputs(encoding, rows),
            time=patients["event_time"].to_numpy(writable=True),
            event=patients["event"].cast(pl.Enum(events)).to_physical().to_numpy().astype(int),
            held_out=inner_split(patients, pl.col(self.label), seed),
            seed=seed,
        )

    def tables(
        self, variant: Variant, rows: np.ndarray, answers: np.ndarray
    ) -> dict[str, pl.DataFrame]:
        study = self.dataset.study
        patients = self.patients.filter(rows)
        # A new patient's event time is unknown, and NaN is at risk at every landmark.
        at_risk = ~(patients["event_time"].to_numpy()[:, None] <= self.landmarks)
        patient, landmark, event = np.nonzero(
            np.broadcast_to(at_risk[..., None], answers.shape[:3])
        )
        cells = pl.DataFrame(
            {
                "patient_id": patients["patient_id"].gather(patient),
                "landmark": self.landmarks[landmark],
                "event": pl.Series(variant.parameters["events"]).gather(event),
            }
        )
        times = prediction_times(study).tolist()
        incidences = pl.concat(
            cells.with_columns(
                horizon=pl.lit(horizon, pl.Float64),
                incidence=answers[patient, landmark, event, times.index(horizon)],
            )
            for horizon in (*study.dynamic.horizons, np.inf)
        )
        drawn = np.isin(self.landmarks[landmark], study.dynamic.landmarks)
        curves = answers[patient[drawn], landmark[drawn], event[drawn], :-1].astype(np.float32)
        return {
            "incidences": incidences,
            "curves": cells.filter(drawn).with_columns(curve=pl.Series(curves)),
        }


DESIGNS: dict[Kind, type[Design]] = {"recovery": RecoveryDesign, "incidence": IncidenceDesign}


def design_for(dataset: Dataset, kind: Kind, *, reads_series: bool) -> Design:
    """The study's own patients, as one kind of model sees them."""
    design = DESIGNS[kind]
    return design(design.covered(dataset), dataset.series_columns() if reads_series else ())


def prediction_times(study: Study) -> np.ndarray:
    return np.array([*study.curve_times, np.inf])


def _course(steps: np.ndarray, columns: tuple[SeriesColumn, ...]) -> pl.DataFrame:
    """Each summary's latest observed value, and its mean over the observed steps."""
    seen = ~np.isnan(steps)
    last_seen = steps.shape[1] - 1 - seen[:, ::-1].argmax(axis=1)
    latest = np.take_along_axis(steps, last_seen[:, None], axis=1)[:, 0]
    with np.errstate(invalid="ignore"):
        average = np.nansum(steps, axis=1) / seen.sum(axis=1)
    return pl.DataFrame(
        [
            pl.Series(f"{' '.join(column)}, {label}", values[:, position], nan_to_null=True)
            for label, values in (("latest", latest), ("average", average))
            for position, column in enumerate(columns)
        ]
    )
