"""Where each planned model stands."""

from dataclasses import dataclass
from typing import Literal

from duckdb import DuckDBPyConnection

from labelwh.experiment.plan import Run

State = Literal["done", "pending", "failed", "outdated"]


@dataclass(frozen=True)
class Standing:
    model: str
    state: State
    reason: str = ""


@dataclass(frozen=True)
class Ledger:
    """What the warehouse remembers of every run that was ever tried."""

    models: dict[str, str]
    failures: dict[str, str]

    @classmethod
    def read(cls, connection: DuckDBPyConnection) -> "Ledger":
        finished = "select run_id, model from stored.runs"
        failed = "select run_id, reason from stored.failures order by failed_at, rowid"
        return cls(*(dict(connection.execute(query).fetchall()) for query in (finished, failed)))

    def has(self, run: Run) -> bool:
        return run.run_id in self.models

    def standing(self, run: Run) -> Standing:
        if self.has(run):
            return Standing(run.model, "done")
        if run.run_id in self.failures:
            return Standing(run.model, "failed", self.failures[run.run_id])
        return Standing(run.model, "outdated" if run.model in self.models.values() else "pending")
