"""Raw EEG in EDF, BDF or WFDB, by their own libraries, in pieces of bounded size."""

import re
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from labelwh.errors import Refusal
from labelwh.ingest.series import qeeg
from labelwh.ingest.series.timeline import Timeline
from labelwh.tables.problems import quoted
from labelwh.tables.table import reading

SUFFIXES = (".edf", ".bdf", ".hea")

_MICROVOLTS = {
    "nv": 1e-3,
    "uv": 1,
    "\N{MICRO SIGN}v": 1,
    "\N{GREEK SMALL LETTER MU}v": 1,
    "mv": 1e3,
    "v": 1e6,
}
_EPOCHS_AT_ONCE = 12
_MAX_RATE = 50_000
# Clocks are not exact, and exporters repeat a few records where they cut a file.
_OVERLAP_MILLISECONDS = 30_000


class Channel(NamedTuple):
    label: str
    unit: str
    rate: float
    # A physical value is gain * digital + offset. The rails are the lowest and highest digital.
    gain: float
    offset: float
    rails: tuple[int, int]


@dataclass(frozen=True)
class Recording:
    channels: Sequence[Channel]
    # In milliseconds: since 1970 if `by_clock`, and otherwise since the patient's time zero.
    start: float | None
    by_clock: bool
    # Each unbroken stretch, in seconds: its onset, and where it begins and ends in the file.
    stretches: Sequence[tuple[float, float, float]]
    # The digital values of these channels, from one sample to another.
    read: Callable[[Sequence[int], int, int], np.ndarray]


def read_recordings(paths: Sequence[Path], timeline: Timeline, patient: int) -> None:
    """All of one patient's recordings."""
    if not (find_spec("edfio") and find_spec("wfdb")):
        raise Refusal("Raw EEG needs two more libraries: install labelwh with its extra [eeg].")
    recordings = {}
    for path in paths:
        with reading(path.name):
            recordings[path] = _wfdb(path) if path.suffix.lower() == ".hea" else _edf(path)
    end, earlier = -np.inf, paths[0]
    for path, recording in sorted(recordings.items(), key=lambda item: item[1].start or 0):
        if recording.start is not None:
            starts = [each.start or 0 for each in recordings.values() if each.by_clock]
            start = recording.start - (
                timeline.zero_of(patient, starts) if recording.by_clock else 0
            )
        elif len(paths) == 1 and timeline.zeros(np.array([patient])) is None:
            start = timeline.zero_of(patient, [0])
        else:
            raise Refusal(
                f"{path.name} does not say when it starts. Put its date and time in its header."
            )
        if start < end - _OVERLAP_MILLISECONDS:
            raise Refusal(
                f"{path.name} starts before {earlier.name} ends. Remove a copy, or correct the "
                "start times in their headers, which anonymizing may have reset."
            )
        onset, begin, last = recording.stretches[-1]
        end, earlier = start + 1000 * (onset + last - begin), path
        with reading(path.name):
            _add(recording, path.name, start, timeline, patient)


def _add(recording: Recording, place: str, start: float, timeline: Timeline, patient: int) -> None:
    settings = timeline.study.series_settings(timeline.name)
    used = _montage_channels(recording.channels, place)
    channels = [recording.channels[index] for index in used]
    derivations, rate = qeeg.montage([each.label for each in channels]), channels[0].rate
    scales = [
        _MICROVOLTS.get(each.unit.strip().lower(), settings.microvolts_per_unit)
        for each in channels
    ]
    if None in scales:
        raise Refusal(
            f"{place} is in the unit {quoted(channels[scales.index(None)].unit)}, which is "
            "no voltage. "
            f"Say how many microvolts that is in series.{timeline.name}.microvolts_per_unit."
        )
    gains, offsets = np.array([(each.gain, each.offset) for each in channels]).T * np.array(scales)
    low, high = np.array([each.rails for each in channels]).T[..., None]
    for onset, begin, end in recording.stretches:
        trends = qeeg.Trends(derivations, rate)
        epoch, first = trends.second * qeeg.EPOCH_SECONDS, round(begin * rate)
        length = (round(end * rate) - first) // trends.second * trends.second
        for done in range(0, length, epoch * _EPOCHS_AT_ONCE):
            until = min(done + epoch * _EPOCHS_AT_ONCE, length)
            digital = recording.read(used, first + done, first + until)
            # One sample at the rail is a peak: exporters fit the range to the signal.
            railed = (digital <= low) | (digital >= high)
            railed[:, 2:] &= railed[:, 1:-1] & railed[:, :-2]
            railed[:, :2] = False
            values = trends.of(digital * gains[:, None] + offsets[:, None], railed)
            # An epoch is known at its last sample.
            lasts = np.minimum(np.arange(done + epoch, until + epoch, epoch), until) - 1
            values = {
                k: v for k, v in values.items() if not settings.values or k in settings.values
            }
            times = np.floor(start + 1000 * (onset + lasts / rate))
            timeline.add(np.full(len(lasts), patient), times, values)


def _montage_channels(channels: Sequence[Channel], place: str) -> list[int]:
    def used_of(labels: list[str]) -> list[int]:
        return sorted({i for _, *pair in qeeg.montage(labels) for i in pair if i is not None})

    rates = [channels[index].rate for index in used_of([each.label for each in channels])]
    rate = statistics.mode(rates or [0])
    used = used_of([each.label if each.rate == rate else "" for each in channels])
    if not used:
        listed = ", ".join(quoted(each.label) for each in channels[:6])
        raise Refusal(
            f"{place} has no two neighboring electrodes of the 10-20 system, only {listed}."
        )
    if not qeeg.MIN_RATE <= rate <= _MAX_RATE:
        raise Refusal(
            f"{place} has {rate:g} samples a second; it takes {qeeg.MIN_RATE} to {_MAX_RATE:,}."
        )
    return used


def _edf(path: Path) -> Recording:
    import edfio

    read_file: Any = edfio.read_bdf if path.suffix.lower() == ".bdf" else edfio.read_edf
    file = read_file(path, header_encoding="latin-1")
    signals, channels = file.signals, []
    for each in signals:
        gain = (each.physical_max - each.physical_min) / (
            (each.digital_max - each.digital_min) or 1
        )
        offset = each.physical_min - gain * each.digital_min
        unit, rate = each.physical_dimension, each.sampling_frequency
        channels.append(Channel(each.label, unit, rate, gain, offset, each.digital_range))

    def read(used: Sequence[int], first: int, last: int) -> np.ndarray:
        rate = channels[used[0]].rate
        return np.stack([signals[i].get_digital_slice(first / rate, last / rate) for i in used])

    try:
        start = _milliseconds(file.startdate, file.starttime)
    except edfio.AnonymizedDateError:
        start = None
    return Recording(channels, start, True, _edf_stretches(file), read)


def _edf_stretches(file: Any) -> list[tuple[float, float, float]]:
    """Many files that are marked discontinuous have no gap, so the records' own onsets decide."""
    if not file.reserved.endswith("+D"):
        return [(0, 0, file.duration)]
    # edfio offers no public way to them.
    records = file._timekeeping_signal.digital.reshape(file.num_data_records, -1)
    onsets = np.array([float(record.tobytes().partition(b"\x14")[0]) for record in records])
    length = file.data_record_duration
    breaks = [0, *np.flatnonzero(abs(np.diff(onsets) - length) > 0.01) + 1, len(onsets)]
    # The header's start has the first onset's fraction of a second already.
    return [(onsets[a] - onsets[0] % 1, a * length, b * length) for a, b in pairwise(breaks)]


def _wfdb(path: Path) -> Recording:
    import wfdb

    # Absolute, since wfdb takes some names for addresses.
    name = str(path.absolute().with_suffix(""))
    header = wfdb.rdheader(name)
    channels = []
    for index, label in enumerate(header.sig_name):
        gain, half = 1 / header.adc_gain[index], 2 ** ((header.adc_res[index] or 16) - 1)
        zero = header.adc_zero[index] or 0
        # The lowest value of all stands for an invalid sample.
        rails = (zero - half + 1, zero + half - 1)
        offset = -gain * header.baseline[index]
        channels.append(Channel(label, header.units[index], header.fs, gain, offset, rails))

    def read(used: Sequence[int], first: int, last: int) -> np.ndarray:
        part = {"start": first, "stop": last, "channels": list(used), "resolution": 32}
        signals = wfdb.read_record(name, layout="uniform", kind="digital", **part).signals
        return signals.values.filled(np.iinfo(np.int32).min).T.copy()

    stretches = [(0, 0, header.sig_len / header.fs)]
    # I-CARE's counts from the arrest.
    if since := re.search(r"Start time: *(\d+):(\d\d):(\d\d)", "\n".join(header.comments)):
        seconds = 3600 * int(since[1]) + 60 * int(since[2]) + int(since[3])
        return Recording(channels, 1000 * seconds, False, stretches, read)
    start = _milliseconds(header.base_date, header.base_time) if header.base_date else None
    return Recording(channels, start, True, stretches, read)


def _milliseconds(day: date, clock: time) -> float:
    return (datetime.combine(day, clock) - datetime(1970, 1, 1)).total_seconds() * 1000
