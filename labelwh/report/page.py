"""The study's report, which holds aggregates only."""

from duckdb import DuckDBPyConnection

from labelwh.report.figures import available
from labelwh.report.html import embedded, render
from labelwh.report.results import Results
from labelwh.report.tables import TABLES


def render_report(connection: DuckDBPyConnection, notice: str) -> str:
    results = Results(connection)
    results.share_work()
    figures = {
        name: embedded(figure, results.select(figure.query), results.study)
        for name, figure in available(results).items()
    }
    tables = {name: results.select(query).to_dicts() for name, query in TABLES.items()}
    return render(
        "report.html",
        study=results.study,
        notice=notice,
        models=results.models,
        figures=figures,
        tables=tables,
    )
