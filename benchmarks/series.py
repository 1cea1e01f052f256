"""Ingesting trends at one row a second against one direct DuckDB aggregation; and raw EEG."""

import sys
import tempfile
from pathlib import Path

import duckdb
import edfio
import numpy as np
import polars as pl

from benchmarks.harness import labelwh, measure
from labelwh import open_study

HOURS = 12
TRENDS = [f"trend{index}" for index in range(12)]
ELECTRODES = "Fp1 Fp2 F3 F4 C3 C4 P3 P4 O1 O2 F7 F8 T3 T4 T5 T6 Fz Cz Pz"

DIRECT = """
    with minutes as (
        select patient_id, time // 60 as minute, avg(columns('trend.*')) from {} group by all
    )
    select patient_id, minute // 60 as hour, min(columns('trend.*')), max(columns('trend.*')),
        avg(columns('trend.*')), quantile_cont(columns('trend.*'), [0.25, 0.5, 0.75])
    from minutes group by all
"""


def study_of(folder, patients):
    folder.mkdir()
    (folder / "study.toml").write_text('[series.eeg]\nunit = "seconds"\n')
    ids = [f"p{index}" for index in range(patients)]
    open_study(folder).ingest(pl.DataFrame({"patient_id": ids, "event": "death", "event_time": 99}))
    return ids


def trends(root, patients):
    (root / "folder").mkdir()
    random = np.random.default_rng(0)
    for index in range(patients):
        values = {name: random.gamma(2, 9, HOURS * 3600).round(1) for name in TRENDS}
        rows = pl.DataFrame({"patient_id": f"p{index}", "time": range(HOURS * 3600), **values})
        rows.write_csv(root / "folder" / f"p{index}.csv")
    for name in ("all.csv", "all.parquet"):
        duckdb.sql(f"copy (from '{root}/folder/*.csv') to '{root / name}'")
    for name, pattern in [("folder", "folder/*.csv"), ("all.csv",) * 2, ("all.parquet",) * 2]:
        study_of(root / f"{name}-study", patients)
        query = DIRECT.format(f"'{root / pattern}'")
        direct = measure(sys.executable, "-c", f"import duckdb; duckdb.sql({query!r}).pl()")
        ours = labelwh(root / f"{name}-study", "ingest", "--eeg", root / name)
        print(
            f"{patients * HOURS * 3600:,} rows, {name}: {ours.wall:.1f} s and "
            f"{ours.megabytes:.0f} MB, "
            f"{ours.wall / direct.wall:.2f}x the {direct.wall:.1f} s of DuckDB"
        )


def raw(root, patients=4, hours=6):
    (root / "edf").mkdir()
    random = np.random.default_rng(0)
    for patient in study_of(root / "raw-study", patients):
        signals = [
            edfio.EdfSignal(
                random.normal(0, 20, hours * 3600 * 256), 256, label=label, physical_dimension="uV"
            )
            for label in ELECTRODES.split()
        ]
        edfio.Edf(signals).write(root / "edf" / f"{patient}.edf")
    ours = labelwh(root / "raw-study", "ingest", "--eeg", root / "edf")
    print(
        f"raw EEG, 19 channels at 256 Hz: {patients * hours * 3600 / ours.cpu:,.0f}x real time "
        f"for each core, {ours.megabytes:.0f} MB"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        raw(Path(scratch))
        trends(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 922)
