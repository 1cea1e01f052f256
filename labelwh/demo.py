"""The demo: a synthetic study's files, which never take the place of a user's."""

import json
from pathlib import Path

from labelwh.api import Warehouse
from labelwh.errors import Refusal
from labelwh.export import csv_bytes, parquet_bytes
from labelwh.files import write_private
from labelwh.ingest.workflow import IngestSummary
from labelwh.store.folder import Folder
from labelwh.synthetic import cohort as generator
from labelwh.synthetic.eeg import draw_courses

QUICK_MODELS = (
    *("xgboost/observed_only", "xgboost/experts_average"),
    *("neural/w1_l0", "neural/w8_l0.5", "neural/w32_l4"),
    *("frontier/*", "control/*", "fine_gray/all", "fine_gray/admission"),
)

_EXCLUSIONS = "\n".join(f'"{reason}" = "{rule}"' for reason, rule in generator.EXCLUDE.items())
_STUDY = f"""\
# The demo's study. For your own patients, start another folder: labelwh -w DIR init --cohort FILE
title = "Recovery after cardiac arrest"
synthetic = true

[cohort]
numeric = {json.dumps(generator.NUMERIC)}
categorical = {json.dumps(generator.CATEGORICAL)}
subgroups = {json.dumps(generator.SUBGROUPS)}

[cohort.exclude]
{_EXCLUSIONS}
"""


def write_study(folder: Path, seed: int = 0, patients: int = 2497, *, eeg: bool = False) -> None:
    """Write the files that are missing. Those named truth are for checking, never for ingest."""
    drawn = generator.draw_cohort(seed, patients)
    cohort, files = drawn.cohort, {}
    if eeg:
        courses = draw_courses(drawn, seed)
        cohort = cohort.join(courses.events, on="patient_id", how="left", maintain_order="left")
        files["synthetic-eeg.parquet"] = parquet_bytes(courses.eeg)
        files["synthetic-truth-incidences.parquet"] = parquet_bytes(courses.true_incidences)
    files["synthetic-cohort.csv"] = csv_bytes(cohort)
    files["synthetic-ratings.csv"] = csv_bytes(drawn.ratings)
    files["synthetic-truth.csv"] = csv_bytes(drawn.truth)
    files["study.toml"] = _STUDY.encode()
    Folder(folder).create()
    for name, content in files.items():
        if not (folder / name).exists():
            write_private(folder / name, content)


def ingest_demo(warehouse: Warehouse) -> IngestSummary:
    folder = warehouse.folder
    occupied = Refusal(
        f"{folder.path} holds a study of yours, or a demo that you changed, and the demo leaves it "
        "alone. Name another folder: labelwh -w DIR demo"
    )
    resuming = folder.database.exists()
    if folder.study.read_bytes() != _STUDY.encode() if folder.study.exists() else resuming:
        raise occupied
    write_study(folder.path, eeg=True)
    summary = warehouse.ingest(
        folder.path / "synthetic-cohort.csv",
        ratings=folder.path / "synthetic-ratings.csv",
        series={"eeg": folder.path / "synthetic-eeg.parquet"},
        dry_run=resuming,
    )
    if resuming and summary.changed:
        raise occupied
    return summary
