"""The rows behind a page, each query run once."""

from typing import Any

import polars as pl
from duckdb import DuckDBPyConnection

from labelwh.errors import Refusal

# Results that are slow to compute, and that several other views or queries read.
_SHARED = (
    *("expert_references", "expert_groups", "subgroups", "tradeoff", "control_losses"),
    *("cohort_ranks", "if_experts_calibrated", "subgroup_intervals", "flag_rates", "roc_curves"),
    *("prediction_distributions", "prediction_centers"),
    *("landmark_metrics", "landmark_fold_means", "classifier_metrics"),
)


class Results:
    def __init__(self, connection: DuckDBPyConnection) -> None:
        self._plain = self._own = connection
        self._frames: dict[str, pl.DataFrame] = {}
        self._validated = bool(connection.sql("from stored.validations").fetchall())
        studies = self.select("from snapshots")
        # A site that only validates a colleague's model has no cohort of its own.
        if studies.is_empty():
            studies = self.select("from external.snapshots order by external_name")
        if studies.is_empty():
            raise Refusal("There is nothing to report yet. Run `labelwh ingest --cohort FILE`.")
        self.study: dict[str, Any] = studies.row(0, named=True)
        recovery = self.select("select model from runs where kind = 'recovery' order by position")
        self.models: list[str] = recovery["model"].to_list()

    def share_work(self) -> None:
        """A temporary table hides the view of its name, in every schema, from its own cursor."""
        self._own = self._plain.cursor()
        for view in _SHARED:
            self._own.execute(f"create temporary table {view} as from main.{view}")

    def select(self, query: str) -> pl.DataFrame:
        # Merely planning a query over the empty schema takes a twentieth of a second.
        if "external." in query and not self._validated:
            return pl.DataFrame()
        if query not in self._frames:
            connection = self._plain if "external." in query else self._own
            self._frames[query] = connection.sql(query).pl().cast({pl.Decimal: pl.Float64})
        return self._frames[query]
