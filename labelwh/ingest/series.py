"""Measurements over time, as summaries of each step of each patient."""

from collections.abc import Set
from dataclasses import dataclass

import polars as pl

from labelwh.ingest.summaries import STATISTICS, Summaries
from labelwh.ingest.table import Table, open_table
from labelwh.study import Study
from labelwh.study.inputs import SECONDS


@dataclass(frozen=True)
class Series:
    rows: pl.DataFrame
    cut: pl.DataFrame
    notes: tuple[str, ...] = ()


def read_series(
    source: Table, name: str, study: Study, patients: pl.DataFrame, excluded_ids: Set[str]
) -> Series:
    settings = study.series_settings(name)
    sheet = open_table(source, settings, f"series.{name}", [settings.id, settings.time])
    keys = sheet.find(settings.id) + sheet.find(settings.time)
    values = settings.values or [n for p, n in enumerate(sheet.names) if n and p not in keys]
    sheet.require([settings.id], "id")
    sheet.require([settings.time], "time")
    sheet.require(values, "values")
    unit = SECONDS[study.time.unit] * 1000
    summaries = Summaries(round(study.time.step * unit))
    cuts = []
    for rows in sheet.batches([settings.id, settings.time, *values], [settings.time, *values]):
        time = rows.numbers(settings.time) * (SECONDS[settings.unit or study.time.unit] * 1000)
        frame = pl.DataFrame({"patient_id": rows.ids(settings.id), "time": time.round()})
        frame = frame.join(
            patients.with_columns(known=True), on="patient_id", how="left", maintain_order="left"
        ).with_columns(
            kept=pl.col("time")
            .is_between(0, (pl.col("event_time") * unit).round(), "left")
            .fill_null(False)
        )
        cuts.append(frame.filter("known").select("patient_id", "time", "kept"))
        kept = frame.filter("kept")
        columns = [rows.numbers(name).filter(frame["kept"]).alias(name) for name in values]
        summaries.add(kept["patient_id"], kept["time"].cast(pl.Int64), columns)
    sheet.problems.refuse_if_any()
    cut = (
        pl.concat(cuts)
        .group_by("patient_id")
        .agg(
            last_kept=pl.col("time").filter("kept").max() / unit,
            dropped=(~pl.col("kept")).sum().cast(pl.Int64),
        )
    )
    result = summaries.rows().select(
        pl.col("patient").alias("patient_id"), pl.col("step").cast(pl.Int32), "feature", *STATISTICS
    )
    return Series(result.sort("patient_id", "step", "feature"), cut.sort("patient_id"))
