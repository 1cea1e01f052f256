"""`compare`: two recovery models against each other, on the same patients."""

from dataclasses import dataclass

import polars as pl
from duckdb import DuckDBPyConnection

from labelwh.errors import Refusal
from labelwh.experiment.plan import unknown_model
from labelwh.store import snapshots


@dataclass(frozen=True)
class Comparison:
    synthetic: bool
    # The rows of paired_differences(a, b).
    differences: pl.DataFrame
    # The rows of paired_verdicts(a, b); none when every outcome is known.
    verdicts: pl.DataFrame


def compare(connection: DuckDBPyConnection, a: str, b: str) -> Comparison:
    snapshot = snapshots.require_current(connection)
    kinds = dict(
        connection.execute(
            "select model, kind from visible_runs join stored.plans using (snapshot_id, run_id) "
            "left join (select run_id, kind from runs) using (run_id)"
        ).fetchall()
    )
    for model in (a, b):
        if model not in kinds:
            raise unknown_model(model, list(kinds))
        if kinds[model] is None:
            raise Refusal(f"{model} is not fitted on this data. Run `labelwh fit --only {model}`.")
        if kinds[model] != "recovery":
            raise Refusal(
                f"{model} predicts incidences, and `compare` takes recovery models. "
                'See `labelwh sql "from landmark_metrics"`.'
            )
    differences, verdicts = (
        connection.sql(f"from {macro}($1, $2)", params=[a, b]).pl()
        for macro in ("paired_differences", "paired_verdicts")
    )
    return Comparison(
        snapshot.study.synthetic,
        differences.rename({"a_estimate": "A", "b_estimate": "B", "difference": "A - B"}),
        verdicts if snapshot.contents.uncertain else verdicts.clear(),
    )
