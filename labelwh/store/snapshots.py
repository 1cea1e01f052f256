"""Snapshots: the data versions and settings that were in force together."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from duckdb import DuckDBPyConnection
from pydantic import Field

from labelwh.errors import Refusal
from labelwh.identity import digest
from labelwh.store.exact_intervals import store_exact_intervals
from labelwh.study import Study
from labelwh.study.section import Section


class StoredRatings(Section):
    # `source` is the file as it was read, and `version` the part of it that is in today's cohort.
    source: str
    version: str
    skipped_excluded: bool = False


class StoredSeries(Section):
    source: str
    version: str
    cuts: str


class Contents(Section):
    """What the data supports."""

    outcomes: bool
    uncertain: bool
    rated: bool
    events: bool


class Snapshot(Section):
    study: Study
    cohort: str
    contents: Contents
    exclusions: tuple[tuple[str, int], ...] = ()
    excluded: str | None = None
    ratings: StoredRatings | None = None
    series: dict[str, StoredSeries] = Field(default_factory=dict)
    folds: str | None = None
    tabpfn_weights: str | None = None
    # The version of each imported model's predictions.
    imports: dict[str, str] = Field(default_factory=dict)
    external_name: str | None = None


def current(connection: DuckDBPyConnection) -> Snapshot | None:
    found = connection.execute(
        "select definition from stored.snapshots semi join visible_snapshots using (snapshot_id)"
    ).fetchall()
    return Snapshot.model_validate_json(found[0][0]) if found else None


def require_current(connection: DuckDBPyConnection) -> Snapshot:
    if snapshot := current(connection):
        return snapshot
    raise Refusal("No cohort has been stored here. Run `labelwh ingest --cohort FILE`.")


def name_of(snapshot: Snapshot, plan: Mapping[str, str]) -> str:
    # The plan is part of the name, since a release may plan other runs from the same settings.
    return digest(snapshot.model_dump_json(by_alias=True), plan)


def is_active(connection: DuckDBPyConnection, snapshot_id: str) -> bool:
    return connection.execute("from visible_snapshots").fetchall() == [(snapshot_id,)]


def add(connection: DuckDBPyConnection, snapshot: Snapshot, plan: Mapping[str, str]) -> str:
    """Store a snapshot with the run id of each model that it calls for."""
    snapshot_id = name_of(snapshot, plan)
    row = {"snapshot_id": snapshot_id, **_columns(snapshot)}
    connection.execute(
        f"insert or ignore into stored.snapshots ({', '.join(row)}) "
        f"values ({', '.join('?' * len(row))})",
        list(row.values()),
    )
    connection.execute(
        """
        insert or ignore into stored.plans
        select $1, unnest($2::varchar[]), unnest($3::varchar[]), generate_subscripts($2, 1)
        """,
        [snapshot_id, list(plan), list(plan.values())],
    )
    store_exact_intervals(connection, snapshot_id)
    return snapshot_id


def activate(connection: DuckDBPyConnection, snapshot: Snapshot, plan: Mapping[str, str]) -> str:
    """Make a snapshot the one that schema `main` shows."""
    snapshot_id = add(connection, snapshot, plan)
    if not is_active(connection, snapshot_id):
        connection.execute(
            """
            insert into stored.activations
            select coalesce(max(position), 0) + 1, ?, ? from stored.activations
            """,
            [snapshot_id, now()],
        )
    return snapshot_id


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None, microsecond=0)


def _columns(snapshot: Snapshot) -> dict[str, Any]:
    study = snapshot.study
    first = study.ratings.first_category
    roles = {event: role for role, event in study.dynamic.roles.items()}
    return {
        "definition": snapshot.model_dump_json(by_alias=True),
        "external_name": snapshot.external_name,
        "title": study.title,
        "note": study.note,
        "synthetic": study.synthetic,
        "cohort_version": snapshot.cohort,
        "ratings_version": snapshot.ratings and snapshot.ratings.version,
        "series_versions": [
            {"series": name, "version": series.version} for name, series in snapshot.series.items()
        ],
        "folds_version": snapshot.folds,
        "seed": study.seed,
        "threshold": study.threshold,
        "mapping": study.ratings.mapping,
        "scale": [
            {"category": category, "upper_end": float(end)}
            for category, end in enumerate(study.ratings.scale, first)
        ],
        "mappings": [
            {"mapping": name, "category": category, "probability": probability}
            for name, values in study.all_mappings.items()
            for category, probability in enumerate(values, first)
        ],
        "features": [*study.cohort.numeric, *study.cohort.categorical],
        "subgroups": list(study.cohort.subgroups),
        "exclusions": [
            {"step": step, "reason": reason, "patients": count}
            for step, (reason, count) in enumerate(snapshot.exclusions, 1)
        ],
        "cohort_landmark": study.cohort.landmark,
        "time_unit": study.time.unit,
        "time_step": study.time.step,
        "events": [
            {"event": event, "position": position, "role": roles.get(event)}
            for position, event in enumerate(study.dynamic.events, 1)
        ],
        "landmarks": sorted(study.dynamic.landmarks),
        "horizons": sorted(study.dynamic.horizons),
        "curve_times": study.curve_times,
    }
