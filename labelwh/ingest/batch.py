"""A cohort with its ratings and series, checked against one another and named by their content."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import polars as pl
from duckdb import DuckDBPyConnection

from labelwh.errors import Refusal
from labelwh.experiment.drift import options_for
from labelwh.identity import version_of
from labelwh.ingest.cohort import read_cohort
from labelwh.ingest.ratings import read_ratings
from labelwh.store import data
from labelwh.store.snapshots import Contents, Snapshot, StoredRatings, StoredSeries
from labelwh.study import Study
from labelwh.tables.table import Table


@dataclass(frozen=True)
class Rows:
    frame: pl.DataFrame

    @cached_property
    def version(self) -> str:
        return version_of(self.frame)

    def where(self, keep: pl.Expr | pl.Series) -> "Rows":
        kept = self.frame.filter(keep)
        return self if kept.height == self.frame.height else Rows(kept)


@dataclass
class Batch:
    """Ratings and series are held as they were read, so that an old cohort gets them all back."""

    study: Study
    patients: pl.DataFrame
    covariates: pl.DataFrame
    exclusions: tuple[tuple[str, int], ...]
    excluded_ids: frozenset[str]
    ratings: Rows | None = None
    ratings_skipped_excluded: bool = False
    # Each series' summaries, and where each patient's were cut.
    series: dict[str, tuple[Rows, Rows]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def stored(
        cls, connection: DuckDBPyConnection, snapshot: Snapshot, inputs: Collection[str]
    ) -> Self:
        excluded = data.get(connection, "excluded", snapshot.excluded or "")["patient_id"]
        cohort = data.get_cohort(connection, snapshot.cohort)
        batch = cls(snapshot.study, *cohort, snapshot.exclusions, frozenset(excluded))
        if snapshot.ratings and "ratings" in inputs:
            batch.ratings = Rows(data.get(connection, "ratings", snapshot.ratings.source))
            batch.ratings_skipped_excluded = snapshot.ratings.skipped_excluded
        for name, series in snapshot.series.items():
            if f"series.{name}" in inputs:
                batch.series[name] = (
                    Rows(data.get(connection, "series", series.source)),
                    Rows(data.get(connection, "series_cuts", series.cuts)),
                )
        return batch

    @classmethod
    def read(
        cls,
        study: Study,
        cohort: Table | None,
        ratings: Table | None,
        series: Mapping[str, Table],
        carried: "Batch | None" = None,
    ) -> Self:
        if cohort is None and carried is None:
            raise Refusal("No cohort has been stored yet. Give one with --cohort FILE.")
        found = carried if cohort is None else read_cohort(cohort, study)
        assert found is not None
        batch = cls(study, found.patients, found.covariates, found.exclusions, found.excluded_ids)
        batch.notes += found.notes
        if carried:
            batch._carry_over(carried)
        problems = []
        for name, source in [(None, ratings), *series.items()]:
            try:
                if name is not None and source is not None:
                    batch._read_series(name, source)
                elif source is not None:
                    batch._read_ratings(source)
            except Refusal as refusal:
                problems.append(str(refusal))
        if problems:
            raise Refusal("\n".join(problems))
        return batch

    @cached_property
    def cohort_version(self) -> str:
        return data.cohort_version(self.patients, self.covariates)

    @cached_property
    def excluded(self) -> Rows:
        return Rows(
            pl.DataFrame({"patient_id": list(self.excluded_ids)}, {"patient_id": pl.String})
        )

    @cached_property
    def cohort_ratings(self) -> Rows | None:
        ids = self.patients["patient_id"].implode()
        return self.ratings and self.ratings.where(pl.col("patient_id").is_in(ids))

    @cached_property
    def cohort_series(self) -> dict[str, Rows]:
        return {name: self._before_events(*pair) for name, pair in sorted(self.series.items())}

    def snapshot(self) -> Snapshot:
        ratings = None
        uncertain = self.patients.filter(pl.col("outcome") == "uncertain")
        rated = uncertain.clear()
        if self.ratings and self.cohort_ratings:
            ratings = StoredRatings(
                source=self.ratings.version,
                version=self.cohort_ratings.version,
                skipped_excluded=self.ratings_skipped_excluded,
            )
            rated = uncertain.join(self.ratings.frame, on="patient_id", how="semi")
        return Snapshot(
            study=self.study,
            cohort=self.cohort_version,
            contents=Contents(
                outcomes=self.patients["outcome"].count() > 0,
                uncertain=not uncertain.is_empty(),
                rated=not rated.is_empty(),
                events=self.patients["event"].count() > 0,
            ),
            exclusions=self.exclusions,
            excluded=self.excluded.version,
            ratings=ratings,
            series={
                name: StoredSeries(
                    source=self.series[name][0].version,
                    version=rows.version,
                    cuts=self.series[name][1].version,
                )
                for name, rows in self.cohort_series.items()
            },
        )

    def put(self, connection: DuckDBPyConnection) -> None:
        data.put_cohort(connection, self.cohort_version, self.patients, self.covariates)
        tables: list[tuple[data.Versioned, Rows | None]] = [
            ("excluded", self.excluded),
            ("ratings", self.ratings),
            ("ratings", self.cohort_ratings),
        ]
        for name, (source, cuts) in self.series.items():
            tables += [("series", source), ("series", self.cohort_series[name])]
            tables.append(("series_cuts", cuts))
        for table, rows in tables:
            if rows:
                data.put(connection, table, rows.version, rows.frame)

    def describe(self) -> list[str]:
        lines = [f"cohort {self.cohort_version}: {self.patients.height:,} patients"]
        for label in ("outcome", "event"):
            counts = self.patients[label].drop_nulls().value_counts().sort(label).rows()
            if counts:
                lines.append(f"  {label}s: " + ", ".join(f"{n:,} {name}" for name, n in counts))
        lines += [f"  excluded {count:,}: {reason}" for reason, count in self.exclusions]
        parts = [("ratings", "ratings", self.cohort_ratings)]
        parts += [(f"series {n}", "summaries", rows) for n, rows in self.cohort_series.items()]
        return lines + [
            f"{name} {rows.version}: {rows.frame.height:,} {unit} "
            f"of {rows.frame['patient_id'].n_unique():,} patients"
            for name, unit, rows in parts
            if rows
        ]

    @property
    def _has_events(self) -> bool:
        return self.patients["event_time"].count() > 0

    def _read_ratings(self, source: Table) -> None:
        known = set(self.patients["patient_id"])
        found = read_ratings(source, self.study, known, set(self.excluded_ids))
        self.ratings, self.ratings_skipped_excluded = Rows(found.rows), found.of_excluded > 0
        self.notes += found.notes

    def _read_series(self, name: str, source: Table) -> None:
        from labelwh.ingest.series import read_series

        found = read_series(source, name, self.study, self.patients, self.excluded_ids)
        cuts = found.cut.join(self.patients.select("patient_id", "event_time"), on="patient_id")
        self.series[name] = Rows(found.rows), Rows(cuts)
        self.notes += found.notes

    def _carry_over(self, old: "Batch") -> None:
        """Keep the old ratings and series, unless this cohort needs rows that they left out."""
        ids = set(self.patients["patient_id"])
        readmitted = ids & old.excluded_ids
        incomplete = ["ratings"] if readmitted and old.ratings_skipped_excluded else []
        rezeroed = old.patients.join(self.patients, on="patient_id").filter(
            pl.col("time_zero").ne_missing(pl.col("time_zero_right"))
        )
        for name, (_, cuts) in old.series.items():
            times = cuts.frame.join(self.patients, on="patient_id", suffix="_now")
            later = pl.col("event_time_now") > pl.col("event_time").fill_null(-1)
            lacking = times.filter(later | (not self._has_events), pl.col("dropped") > 0)
            moved = rezeroed.join(cuts.frame, on="patient_id", how="semi")
            if readmitted - set(cuts.frame["patient_id"]) or len(lacking) or len(moved):
                incomplete.append(f"series.{name}")
        if incomplete:
            raise Refusal(
                "This cohort has patients who were excluded before, later event times or another "
                f"time zero, so what was stored will not do. Add {options_for(incomplete)} to read "
                "that again; nothing was stored."
            )
        self.ratings, self.ratings_skipped_excluded = old.ratings, old.ratings_skipped_excluded
        self.series = dict(old.series)
        if (old.ratings or old.series) and (new := ids - set(old.patients["patient_id"])):
            self.notes.append(
                f"{len(new):,} patients are new to the cohort. Ratings and series that carried "
                "over cover them only if they did when those files were read."
            )

    def _before_events(self, summaries: Rows, cuts: Rows) -> Rows:
        """Without the steps that a corrected, earlier event time now falls in or before."""
        ends = pl.col("event_time") if self._has_events else pl.lit(math.inf).alias("event_time")
        timed = self.patients.select("patient_id", ends).join(
            cuts.frame.select("patient_id", "last_kept"), on="patient_id"
        )
        rows = summaries.frame.join(timed, on="patient_id", how="left", maintain_order="left")
        ended = pl.col("step") * self.study.time.step <= pl.col("event_time")
        keep = ended | (pl.col("last_kept") < pl.col("event_time"))
        return summaries.where(rows.select(keep.fill_null(False)).to_series())
