"""One small invented cohort, and a short way to read it."""

import tomllib

import polars as pl

from labelwh.ingest.cohort import read_cohort
from labelwh.store.data import cohort_version
from labelwh.study import parse_study

FEATURES = '[cohort]\nnumeric = ["age", "ph"]\ncategorical = ["witnessed", "ward"]\n'
COHORT = pl.DataFrame(
    {
        "patient_id": ["007", "1E5", "#3", "A 4", "0050"],
        "age": [54.0, 71, 38, 89, 60],
        "ph": [7.31, None, 6.9, 7.05, 7.4],
        "witnessed": ["yes", "no", "no", None, "yes"],
        "ward": ["Süd", "None", "Nord; 2", "Süd", 'the "old" one'],
        "outcome": ["favorable", "uncertain", "unfavorable", "uncertain", "favorable"],
    }
)


def study_of(settings=FEATURES):
    return parse_study(tomllib.loads(settings), "study.toml")


def read(source, settings=FEATURES):
    return read_cohort(source, study_of(settings))


def version(source, settings=FEATURES):
    found = read(source, settings)
    return cohort_version(found.patients, found.covariates)


def written(folder, text, name="cohort.csv"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name
