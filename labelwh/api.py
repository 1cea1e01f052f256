"""The Python interface, which the command line calls too.

Each method imports its own workflow, so that no command pays for another's libraries.
"""

from __future__ import annotations

import logging
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from labelwh.errors import Refusal
from labelwh.files import write_private
from labelwh.store.folder import Folder

if TYPE_CHECKING:
    import altair as alt
    import polars as pl
    from duckdb import DuckDBPyConnection

    from labelwh.experiment.compare import Comparison
    from labelwh.experiment.fit import FitSummary, Weights
    from labelwh.experiment.purge import PurgeSummary
    from labelwh.experiment.status import Status
    from labelwh.frozen.predict import Predictor
    from labelwh.ingest.workflow import IngestSummary
    from labelwh.study import Study
    from labelwh.tables.table import Table

    Source = Table | str

log = logging.getLogger(__name__)

FOLDER_VARIABLE = "LABELWH_WAREHOUSE"
WEIGHTS_VARIABLE = "LABELWH_TABPFN_WEIGHTS"


def open_study(folder: str | Path | None = None) -> Warehouse:
    """The study in `folder`: by default the one in LABELWH_WAREHOUSE, or in `warehouse`."""
    return Warehouse(Folder(Path(folder or os.environ.get(FOLDER_VARIABLE) or "warehouse")))


class Warehouse:
    """A study's folder. No lock or connection outlives a call, and refusals raise `Refusal`."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder

    def init(self, cohort: str | Path | None = None, dictionary: str | Path | None = None) -> Path:
        """Draft study.toml, from a cohort file's own columns when one is given."""
        from labelwh.ingest.draft import draft_study

        if self.folder.study.exists():
            raise Refusal(f"{self.folder.study} exists already. Edit it, or move it away first.")
        draft = draft_study(_source(cohort), _source(dictionary))
        self.folder.create()
        write_private(self.folder.study, draft.encode())
        return self.folder.study

    def ingest(
        self,
        cohort: Source | None = None,
        *,
        ratings: Source | None = None,
        series: Mapping[str, Source] | None = None,
        drop: Collection[str] = (),
        dry_run: bool = False,
    ) -> IngestSummary:
        """Check and store files or frames. What is omitted carries over, unless it is in `drop`."""
        from labelwh.ingest.workflow import ingest

        if not self.folder.study.exists() and isinstance(cohort, str | Path) and not dry_run:
            raise Refusal(
                f"There was no study, so {self.init(cohort)} was drafted from the file's columns. "
                "Check its features and outcome, then run this again; nothing was stored."
            )
        study = self._study()
        with nullcontext() if dry_run else self.folder.turn():
            return ingest(
                self.folder,
                study,
                cohort=_source(cohort),
                ratings=_source(ratings),
                series=_sources(series),
                drop=drop,
                dry_run=dry_run,
            )

    def fit(
        self,
        only: str | Sequence[str] = (),
        *,
        jobs: int | None = None,
        scheduler: str | None = None,
        tabpfn_weights: str | Path | None = None,
        download_tabpfn: bool = False,
        dry_run: bool = False,
    ) -> FitSummary:
        """Cross-validate the missing models, or those of them that the globs in `only` name."""
        from labelwh.experiment.fit import FitSummary, fit, prepare

        patterns = [only] if isinstance(only, str) else only
        weights = _weights(tabpfn_weights, download_tabpfn and not dry_run)
        self.folder.require_database()
        with nullcontext() if dry_run else self.folder.turn():
            at_hand = weights if weights.file or not dry_run else None
            work = prepare(self.folder, self._study(), patterns, at_hand, training=False)
            failed = {} if dry_run else fit(self.folder, work, jobs, scheduler)
        fitted = [run.model for run in work.missing if run.model not in failed]
        return FitSummary([run.model for run in work.selected], fitted, failed)

    def status(self) -> Status:
        from labelwh.experiment.status import status

        with self._reading() as (connection, _):
            return status(connection)

    def query(self, sql: str, parameters: Sequence[Any] | Mapping[str, Any] = ()) -> pl.DataFrame:
        """Run read-only SQL, and return the last statement's rows."""
        from labelwh.store.query import run_query

        with self._reading() as (connection, _):
            return run_query(connection, sql, parameters)

    def compare(self, a: str, b: str) -> Comparison:
        """Paired differences between two recovery models, and where either surely wins."""
        from labelwh.experiment.compare import compare

        with self._reading() as (connection, _):
            return compare(connection, a, b)

    def report(self, path: str | Path | None = None, *, patient: str | None = None) -> Path:
        """Write the study's report, or one patient's page, as one offline HTML file."""
        with self._reading() as (connection, notice):
            if patient is None:
                from labelwh.report.page import render_report

                page, default = render_report(connection, notice), self.folder.report
            else:
                from labelwh.report.patient import render_patient

                page = render_patient(connection, patient, notice)
                default = self.folder.patient_page(patient)
        return self.write(path or default, page.encode())

    def figures(self, folder: str | Path, model: str | None = None) -> list[Path]:
        """Write each figure as SVG, PDF and PNG with the CSV of its numbers, and the tables."""
        from labelwh.report.figures import export_figures

        with self._reading() as (connection, _):
            return export_figures(connection, Path(folder), model)

    def chart_names(self) -> list[str]:
        from labelwh.report.figures import chart_names

        with self._reading() as (connection, _):
            return chart_names(connection)

    def chart(self, name: str, model: str | None = None) -> alt.TopLevelMixin:
        """One of the report's charts, for a notebook."""
        from labelwh.report.figures import chart

        with self._reading() as (connection, _):
            return chart(connection, name, model)

    def import_predictions(self, predictions: Source, name: str) -> str:
        """Store out-of-fold predictions made elsewhere as the model `imported/NAME`."""
        from labelwh.ingest.imported import import_predictions

        self._announce_drift()
        with self.folder.turn():
            return import_predictions(self.folder, _source(predictions), name)

    def train(
        self,
        model: str,
        path: str | Path | None = None,
        *,
        tabpfn_weights: str | Path | None = None,
    ) -> None:
        """Fit a model on all patients and keep it. With `path`, also write its model file."""
        from labelwh.frozen.train import train

        if path and model.startswith("tabpfn/"):
            raise Refusal(
                "A TabPFN model is its training rows, so a file of it would hold patients. "
                "Train it without -o, and predict in this warehouse."
            )
        self.folder.require_database()
        with self.folder.turn():
            trained = train(self.folder, self._study(), model, _weights(tabpfn_weights))
        if path:
            self.write(path, trained.to_bytes())

    def predict(
        self,
        model: str | Path,
        cohort: Source,
        *,
        series: Mapping[str, Source] | None = None,
        tabpfn_weights: str | Path | None = None,
    ) -> pl.DataFrame:
        """The answers of a trained model, or of a model file, for new patients."""
        from labelwh.frozen.predict import predict

        return predict(self._predictor(model, tabpfn_weights), _source(cohort), _sources(series))

    def validate(
        self,
        model: str | Path,
        cohort: Source,
        *,
        ratings: Source | None = None,
        series: Mapping[str, Source] | None = None,
        name: str | None = None,
        tabpfn_weights: str | Path | None = None,
    ) -> str:
        """Score a model on an external cohort. Returns its run id in schema `external`."""
        from labelwh.frozen.validate import validate

        predictor = self._predictor(model, tabpfn_weights)
        name = name or (Path(cohort).stem if isinstance(cohort, str | Path) else "external")
        with self.folder.turn():
            return validate(
                self.folder,
                predictor,
                name,
                cohort=_source(cohort),
                ratings=_source(ratings),
                series=_sources(series),
            )

    def purge(self, *, dry_run: bool = False) -> PurgeSummary:
        """Rewrite the warehouse with only current data and runs. This cannot be undone."""
        from labelwh.experiment.purge import purge

        self.folder.require_database()
        if dry_run:
            self._announce_drift()
        with nullcontext() if dry_run else self.folder.turn():
            return purge(self.folder, dry_run=dry_run)

    def write(self, path: str | Path, content: bytes) -> Path:
        """Write a result for its owner alone, and never over the study itself."""
        path = Path(path)
        if path.resolve() in (self.folder.database.resolve(), self.folder.study.resolve()):
            raise Refusal(f"{path} is part of the study. Choose another name for the output.")
        write_private(path, content)
        return path

    def _study(self) -> Study:
        from labelwh.study import load_study

        if not self.folder.study.exists():
            raise Refusal(f"There is no {self.folder.study}. Run `labelwh init --cohort FILE`.")
        return load_study(self.folder.study)

    def _predictor(self, model: str | Path, weights: str | Path | None) -> Predictor:
        from labelwh.frozen.predict import Predictor

        if self.folder.database.exists():
            self._announce_drift()
        local = self._study() if self.folder.study.exists() else None
        return Predictor.find(self.folder, local, model, _weights(weights))

    def _announce_drift(self) -> None:
        with self._reading():
            pass

    @contextmanager
    def _reading(self) -> Iterator[tuple[DuckDBPyConnection, str]]:
        """A read-only connection, and what has been said if study.toml has moved on."""
        from labelwh.experiment.drift import notice_for
        from labelwh.store.connection import reading

        self.folder.require_database()
        with reading(self.folder.database) as connection:
            if notice := notice_for(connection, self.folder.study):
                log.warning("%s", notice)
            yield connection, notice


def _source(source: Any) -> Any:
    return Path(source) if isinstance(source, str) else source


def _sources(series: Mapping[str, Source] | None) -> dict[str, Table]:
    return {name: _source(source) for name, source in (series or {}).items()}


def _weights(file: str | Path | None, download: bool = False) -> Weights:
    from labelwh.experiment.fit import Weights

    return Weights(_source(file or os.environ.get(WEIGHTS_VARIABLE) or None), download)
