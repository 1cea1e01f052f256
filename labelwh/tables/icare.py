"""I-CARE as its publisher ships it: a folder for each patient, with `Key: value` lines."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import polars as pl

from labelwh.errors import Refusal
from labelwh.tables.grid import MAX_CELL, Grid, batched
from labelwh.tables.problems import Problems, quoted


def icare_grid(folder: Path) -> Grid:
    root = folder / "training" if (folder / "training").is_dir() else folder
    patients = sorted(p for p in root.iterdir() if p.is_dir() and not p.name.startswith("."))
    files = [patient / f"{patient.name}.txt" for patient in patients]
    if not any(file.is_file() for file in files):
        raise Refusal(
            f"{folder} is a folder, but not I-CARE's, which has files such as 0284/0284.txt. "
            "Give the table's own file."
        )
    problems = Problems(folder.name)
    records = [_record(file, problems) for file in files]
    problems.refuse_if_any()
    names = list(dict.fromkeys(name for record in records for name in record))

    def scan(positions: Sequence[int], _: Collection[int], __: Problems) -> Iterator[pl.DataFrame]:
        rows = ([record.get(name) for name in names] for record in records)
        return batched(enumerate(rows, 1), positions)

    return Grid(names, scan, row=lambda number: f"file {files[number - 1].name}")


def _record(file: Path, problems: Problems) -> dict[str, str]:
    if not file.is_file() or not 0 < file.stat().st_size <= MAX_CELL:
        problems.add(f"{file.parent.name}/{file.name} is absent or damaged. Download it again.")
        return {}
    record: dict[str, str] = {}
    for line in file.read_text(encoding="utf-8-sig").splitlines():
        name, colon, value = (part.strip() for part in line.partition(":"))
        if name in record or (name and not colon):
            problems.add(f"{file.name}: {quoted(line)} is not a new key and its value.")
        elif name:
            record[name] = value
    return record
