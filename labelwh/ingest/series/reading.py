"""One table of all patients, or a folder with files for each."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Callable, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from tqdm import tqdm

from labelwh.errors import Refusal
from labelwh.ingest.series import persyst, recordings
from labelwh.ingest.series.timeline import Timeline
from labelwh.ingest.series.trends import read_trends, value_columns
from labelwh.study import Study
from labelwh.tables import cells, statistical
from labelwh.tables.problems import MAX_ALIKE, Problems, quoted
from labelwh.tables.table import Sheet, Table, open_table

log = logging.getLogger(__name__)

_TABLES = (".csv", ".tsv", ".txt", ".gz", ".parquet", ".xlsx", *statistical.READERS)
# I-CARE keeps these beside each EEG record.
_NOT_EEG = ("_ECG", "_REF", "_OTHER")

# The ids that a path names.
Named = tuple[str, ...]


@dataclass(frozen=True)
class Series:
    rows: pl.DataFrame
    # For each patient with samples: the time of the last that was kept, and how many came too late.
    cut: pl.DataFrame
    notes: tuple[str, ...] = ()


def read_series(
    source: Table, name: str, study: Study, patients: pl.DataFrame, excluded_ids: Set[str]
) -> Series:
    timeline = Timeline(name, study, patients, excluded_ids)
    if not isinstance(source, Path):
        sheet = _open(source, timeline)
        read_trends(sheet, timeline, value_columns(sheet, timeline), None)
        return _closed(timeline, sheet.problems)
    files = _files(source) if source.is_dir() else [source]
    if (size := sum(file.stat().st_size for file in files if file.exists())) > 10**8:
        log.info("Reading %.1f GB of the series %s.", size / 1e9, name)
    root = source if source.is_dir() else source.parent
    problems, columns = Problems(source.name), {}
    if not _is_recording(files[0]) and not persyst.is_export(sheet := _open(files[0], timeline)):
        columns = value_columns(sheet, timeline)
        sheet.problems.refuse_if_any()
    groups: dict[Named, list[Path]] = defaultdict(list)
    for file in files:
        groups[_named_in(file.relative_to(root), timeline) or ("", str(file))].append(file)

    def read(named: Named) -> str:
        try:
            _read_group(
                groups[named], named if named[0] else (), timeline, columns, source.is_dir()
            )
        except Refusal as refusal:
            return str(refusal)
        return ""

    refusals = list(dict.fromkeys(filter(None, _on_all_cores(read, list(groups), name))))
    if more := len(refusals[MAX_ALIKE:]):
        refusals[MAX_ALIKE:] = [f"... and problems with {more:,} more patients' files."]
    if refusals:
        raise Refusal("\n".join(refusals))
    return _closed(timeline, problems)


def _on_all_cores(read: Callable[[Named], str], groups: list[Named], name: str) -> list[str]:
    if len(groups) == 1:
        # Here, so that Ctrl-C need not wait for the end of one long file.
        return [read(groups[0])]
    cores = ThreadPoolExecutor(os.cpu_count())
    try:
        results = cores.map(read, groups)
        return list(
            tqdm(results, name, len(groups), leave=False, unit="patient", delay=3, disable=None)
        )
    finally:
        cores.shutdown(cancel_futures=True)


def _closed(timeline: Timeline, problems: Problems) -> Series:
    rows, cut = timeline.close(problems)
    return Series(rows, cut, tuple(dict.fromkeys(timeline.notes)))


def _read_group(
    files: list[Path],
    named: Named,
    timeline: Timeline,
    columns: dict[str, str],
    in_folder: bool,
) -> None:
    """The files whose paths name the same patients: nearly always one patient, or none."""

    def owner() -> int:
        if len(named) > 1:
            raise Refusal(
                f"{files[0].parent.name}/{files[0].name} could belong to patient "
                f"{' or '.join(map(quoted, named))}. Begin its name with the id of its folder."
            )
        # A stranger is known by the start of the file's name.
        return timeline.number(named[0] if named else re.split("[_. ]", files[0].name)[0])

    if _is_recording(files[0]):
        if (patient := owner()) >= 0:
            recordings.read_recordings(files, timeline, patient)
        return
    sheets = [_open(file, timeline) for file in files]
    if any(persyst.is_export(sheet) == bool(columns) for sheet in sheets):
        raise Refusal(f"{files[0].name}: the folder mixes Persyst exports with other tables.")
    if not columns:
        if (patient := owner()) >= 0:
            persyst.read_exports(sheets, timeline, patient)
        return
    known = set(map(cells.name_key, columns))
    for sheet in sheets:
        for extra in (n for n in value_columns(sheet, timeline) if cells.name_key(n) not in known):
            sheet.problems.add(
                f"has a column {quoted(extra)} that the folder's first file lacks. "
                f"List the columns to read in {sheet.section}.values."
            )
        has_ids = sheet.has(sheet.settings.id) or not (in_folder or named)
        read_trends(sheet, timeline, columns, None if has_ids else owner())


def _open(source: Table, timeline: Timeline) -> Sheet:
    settings = timeline.study.series_settings(timeline.name)
    expected = [settings.id, settings.time, persyst.CLOCK]
    return open_table(source, settings, f"series.{timeline.name}", expected)


def _is_recording(file: Path) -> bool:
    return file.suffix.lower() in recordings.SUFFIXES


def _files(folder: Path) -> list[Path]:
    """The recordings, if there are any, since notes often lie beside them; or else the tables."""
    visible = [
        file
        for file in sorted(folder.rglob("*"))
        if not any(
            part.startswith((".", "~$", "__MACOSX")) for part in file.relative_to(folder).parts
        )
    ]
    found = [file for file in visible if _is_recording(file) and not file.stem.endswith(_NOT_EEG)]
    found = found or [file for file in visible if file.suffix.lower() in _TABLES and file.is_file()]
    if not found:
        raise Refusal(f"{folder} holds no table, and no EDF or WFDB recording.")
    return found


def _named_in(path: Path, timeline: Timeline) -> Named:
    """The ids that are a folder's name, or the longest that begins the file's, as in 0284_2.edf."""
    starts = [path.name[: cut.start()] for cut in re.finditer("[-_. ]", path.name)]
    by_name = [start for start in starts if start in timeline.numbers][-1:]
    return tuple(dict.fromkeys([*(p for p in path.parts[:-1] if p in timeline.numbers), *by_name]))
