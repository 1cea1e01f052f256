"""The report's figures one by one: for a notebook, and as files for a paper."""

from pathlib import Path
from typing import Any

import altair as alt
import polars as pl
import vl_convert
from duckdb import DuckDBPyConnection

from labelwh.errors import Refusal
from labelwh.experiment.plan import unknown_model
from labelwh.export import csv_bytes
from labelwh.files import owner_only, write_private

# Importing these declares their figures.
from labelwh.report import cohort_figures, dynamic_figures, model_figures, tradeoff_figures  # noqa: F401
from labelwh.report.drawing import FIGURES, ROWS, Figure
from labelwh.report.results import Results
from labelwh.report.tables import TABLES

# Vega-Lite counts 72 pixels to the inch.
_PRINT_PPI = 300


def available(results: Results) -> dict[str, Figure]:
    """A figure whose data is absent is left out."""
    return {name: each for name, each in FIGURES.items() if len(results.select(each.query))}


def chart_names(connection: DuckDBPyConnection) -> list[str]:
    results = Results(connection)
    results.share_work()
    return list(available(results))


def chart(connection: DuckDBPyConnection, name: str, model: str | None) -> alt.TopLevelMixin:
    results = Results(connection)
    if name not in FIGURES or results.select(FIGURES[name].query).is_empty():
        raise Refusal(f'This study has no chart "{name}", only: {", ".join(available(results))}.')
    return _standalone(FIGURES[name], results, model)[0]


def export_figures(connection: DuckDBPyConnection, folder: Path, model: str | None) -> list[Path]:
    results = Results(connection)
    results.share_work()
    files = {}
    for name, figure in available(results).items():
        drawn, rows = _standalone(figure, results, model)
        # Drawn once, with nothing fetched; the other two formats are made from the SVG.
        svg = vl_convert.vegalite_to_svg(drawn.to_dict(validate=False), allowed_base_urls=[])
        files[f"{name}.svg"] = svg.encode()
        files[f"{name}.pdf"] = vl_convert.svg_to_pdf(svg)
        files[f"{name}.png"] = vl_convert.svg_to_png(svg, ppi=_PRINT_PPI)
        files[f"{name}.csv"] = _csv(rows, results)
    for name, query in TABLES.items():
        if len(rows := results.select(query)):
            files[f"table_{name}.csv"] = _csv(rows, results)
    with owner_only():
        folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        write_private(folder / name, content)
    return [folder / name for name in files]


def _standalone(figure: Figure, results: Results, model: str | None) -> tuple[Any, pl.DataFrame]:
    if model is not None and model not in results.models:
        raise unknown_model(model, results.models)
    rows, notes = results.select(figure.query), ["Synthetic data"] * results.study["synthetic"]
    if figure.per_model:
        model = model or results.models[0]
        rows = rows.filter(model=model)
        notes.insert(0, model)
    drawn = figure.chart(rows, results.study, model)
    drawn.title = alt.Title(figure.title, subtitle=" · ".join(notes), anchor="start")
    drawn.datasets = {ROWS.name: rows.to_dicts()}
    return drawn, rows


def _csv(rows: pl.DataFrame, results: Results) -> bytes:
    return csv_bytes(rows.with_columns(synthetic=True) if results.study["synthetic"] else rows)
