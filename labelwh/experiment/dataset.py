"""Everything known about some patients, in memory, so that no connection is held while fitting."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection

from labelwh.errors import Refusal
from labelwh.store import data
from labelwh.store.snapshots import Snapshot
from labelwh.study import Study

MAX_STEPS = 500

# A series, one of its values, and a summary of it.
SeriesColumn = tuple[str, str, str]


@dataclass(frozen=True)
class Dataset:
    study: Study
    # In order of id, with the same rows in `covariates`.
    patients: pl.DataFrame
    covariates: pl.DataFrame
    series: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    # patient_id, panel, expert_group: for rated uncertain patients.
    panels: pl.DataFrame | None = None

    def only(self, rows: pl.Series | np.ndarray) -> "Dataset":
        patients, covariates = self.patients.filter(rows), self.covariates.filter(rows)
        return Dataset(self.study, patients, covariates, self.series, self.panels)

    def admission(self) -> pl.DataFrame:
        """The only columns of the cohort file that a model may see."""
        names = (*self.study.cohort.numeric, *self.study.cohort.categorical)
        return pl.DataFrame([self.covariates[name] for name in names], height=self.patients.height)

    def series_columns(self) -> tuple[SeriesColumn, ...]:
        return tuple(
            (name, value, summary)
            for name, rows in sorted(self.series.items())
            for value in sorted(rows["feature"].unique())
            for summary in sorted(self.study.series_settings(name).summaries)
        )

    def steps(self, columns: tuple[SeriesColumn, ...], until: float) -> np.ndarray:
        """(patients, steps that have ended by `until`, columns) float32; NaN where unobserved."""
        count = int(until / self.study.time.step + 1e-9) if columns else 0
        if count > MAX_STEPS:
            raise Refusal(
                f"A landmark at {until:g} spans {count:,} steps of the series, and the limit is "
                f"{MAX_STEPS}. Raise time.step in study.toml, and ingest the series again."
            )
        values = np.full((self.patients.height, count, len(columns)), np.nan, dtype=np.float32)
        places = self.patients.select("patient_id").with_row_index("place")
        parts = {
            (name, value): part
            for name, rows in self.series.items()
            for (value,), part in rows.filter(pl.col("step").is_between(1, count))
            .join(places, on="patient_id")
            .partition_by("feature", as_dict=True)
            .items()
        }
        for position, (name, value, summary) in enumerate(columns):
            if (part := parts.get((name, value))) is not None:
                cells = part["place"].to_numpy(), part["step"].to_numpy() - 1, position
                values[cells] = part[summary].to_numpy()
        return values


def load(connection: DuckDBPyConnection, snapshot: Snapshot) -> Dataset:
    """The current snapshot's data. Panels come from the views, so training and MAE agree."""
    panels = connection.sql("""
        select patient_id, expert_group, list(probability order by probability) as panel
        from ratings
        join expert_groups using (patient_id)
        group by all
    """).pl()
    series = {
        name: data.get(connection, "series", stored.version)
        for name, stored in snapshot.series.items()
    }
    return Dataset(snapshot.study, *data.get_cohort(connection, snapshot.cohort), series, panels)
