"""Samples on the patient's clock: which are kept, and what is said of the others."""

import threading
from collections.abc import Mapping, Sequence, Set

import numpy as np
import polars as pl

from labelwh.errors import Refusal
from labelwh.ingest.outcomes import time_zero_column
from labelwh.ingest.series.summaries import Summaries
from labelwh.study import Study
from labelwh.study.inputs import SECONDS
from labelwh.tables.ids import lookalikes, not_in_cohort
from labelwh.tables.problems import Problems, counted, quoted

# Patients' numbers are their rows in the cohort. These stand for the ids that have none.
_EXCLUDED, _STRANGER = -1, -2


class Timeline:
    """Any thread may add samples. Their times are milliseconds since the patient's time zero."""

    def __init__(self, name: str, study: Study, patients: pl.DataFrame, excluded: Set[str]) -> None:
        self.name, self.study, self.patients = name, study, patients
        self.unit = SECONDS[study.time.unit] * 1000
        self.numbers = dict.fromkeys(excluded, _EXCLUDED)
        self.numbers |= {patient: row for row, patient in enumerate(patients["patient_id"])}
        self.notes: list[str] = []
        self._strangers: set[str] = set()
        ends = patients["event_time"]
        # A study without events has nothing to cut at. Otherwise a missing end keeps nothing.
        self._ends = (
            (ends * self.unit).round().fill_null(-np.inf if ends.count() else np.inf).to_numpy()
        )
        zeros = patients["time_zero"].str.strip_suffix("Z").str.to_datetime("%Y-%m-%dT%H:%M:%S%.f")
        self._zeros = zeros.dt.epoch("ms").cast(pl.Float64).to_numpy()
        self._summaries = Summaries(max(round(study.time.step * self.unit), 1))
        self._late, self._early = np.zeros((2, len(patients)), np.int64)
        self._kept = 0
        self._last_kept = np.full(len(patients), -1, np.int64)
        self._lock = threading.Lock()

    def number(self, patient_id: str | None) -> int:
        if patient_id is not None and patient_id not in self.numbers:
            self._strangers.add(patient_id)
        return self.numbers.get(patient_id or "", _STRANGER)

    def zeros(self, patients: np.ndarray, *, zoned: bool = False) -> np.ndarray | None:
        """Each one's time zero by the clock; None in a study that has no column for it."""
        column = time_zero_column(self.study.cohort)
        if not column:
            return None
        zeros = np.where(patients < 0, 0, self._zeros[patients.clip(0)])
        if (lacking := patients[np.isnan(zeros) & (self._ends[patients.clip(0)] > 0)]).size:
            patient = quoted(self.patients["patient_id"][int(lacking[0])])
            raise Refusal(
                f"The series {self.name} is timed by the clock, and patient {patient} has no date "
                f"and time in the cohort's column {column}. Fill it in, or set "
                'cohort.time_zero = "" if each patient\'s first recording starts at time zero.'
            )
        if self.patients["time_zero"].str.ends_with("Z").any() != zoned:
            raise Refusal(
                f"Of the series {self.name} and the cohort's column {column}, one has a time zone "
                "and the other has none. Export both in local time."
            )
        return np.nan_to_num(zeros)

    def zero_of(self, patient: int, starts: Sequence[float]) -> float:
        """For a patient's recordings, which began at these times by the clock."""
        if (zeros := self.zeros(np.array([patient]))) is not None:
            return zeros[0]
        self.notes.append(
            f"{self.name}: each patient's first recording starts at time zero, from which event "
            "times must count too. If they do not, name a date-time column in cohort.time_zero."
        )
        return min(starts)

    def add(
        self, patients: np.ndarray, times: np.ndarray, values: Mapping[str, np.ndarray]
    ) -> None:
        """A sample whose time is NaN is skipped."""
        times = np.rint(times)
        kept = (patients >= 0) & (times >= 0) & (times < self._ends.take(patients, mode="clip"))
        late = early = patients[:0]
        if not kept.all():
            dropped = ~kept & (patients >= 0) & ~np.isnan(times)
            is_late = times[dropped] >= self._ends[patients[dropped]]
            late, early = patients[dropped][is_late], patients[dropped][~is_late]
            patients, times = patients[kept], times[kept]
            values = {feature: column[kept] for feature, column in values.items()}
        times = times.astype(np.int64)
        with self._lock:
            np.add.at(self._late, late, 1)
            np.add.at(self._early, early, 1)
            np.maximum.at(self._last_kept, patients, times)
            self._kept += len(times)
            self._summaries.add(patients, times, values)

    def close(self, problems: Problems) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The summaries, and where each patient's samples were cut."""
        self._check(problems)
        problems.refuse_if_any()
        ids, timed = self.patients["patient_id"], self._ends > -np.inf
        sampled = self._last_kept >= 0
        counts = {
            "at or after the patient's event": self._late[timed].sum(),
            "before time zero": self._early.sum(),
            "of patients with no event time": self._late[~timed].sum(),
        }
        left_out = [f"{counted(count, 'sample')} {why}" for why, count in counts.items() if count]
        if self._strangers:
            left_out.append(f"{counted(len(self._strangers), 'patient')} not in the cohort")
        if left_out:
            self.notes.append(f"{self.name}: left out {'; '.join(left_out)}.")
        if bare := (timed & ~sampled).sum():
            self.notes.append(
                f"{self.name}: no samples for {counted(bare, 'patient')}, who still take part."
            )
        rows = self._summaries.rows()
        rows = rows.with_columns(
            pl.col("step").cast(pl.Int32), patient_id=ids.gather(rows["patient"])
        )
        last_kept = pl.Series(
            np.where(sampled, self._last_kept / self.unit, np.nan), nan_to_null=True
        )
        cut = pl.DataFrame({"patient_id": ids, "last_kept": last_kept, "dropped": self._late})
        return (
            rows.drop("patient").sort("patient_id", "step", "feature"),
            cut.filter(sampled | (self._late + self._early > 0)),
        )

    def _check(self, problems: Problems) -> None:
        """Other patients' rows are usual in a hospital's export. A damaged id is a mistake."""
        originals = lookalikes(sorted(self._strangers), self.numbers)
        for stranger, original in originals.items():
            problems.add(not_in_cohort(stranger, original))
        kept = self._kept
        outside = self._late[self._ends > -np.inf].sum() + self._early.sum()
        if len(problems) or kept > outside / 20:
            return
        if outside:
            unit = self.study.series_settings(self.name).unit or self.study.time.unit
            problems.add(
                f"{outside:,} of its {counted(kept + outside, 'sample')} fall before time zero or "
                f"after the patient's event. Are its times in {unit}? If not, set "
                f"series.{self.name}.unit."
            )
        else:
            example = f" Its ids include {quoted(min(self._strangers))}." if self._strangers else ""
            problems.add(f"it has no sample of a patient who takes part.{example}")
