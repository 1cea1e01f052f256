"""Commands that read results, and change nothing."""

from itertools import groupby
from pathlib import Path
from typing import TextIO

import click

from labelwh.api import Warehouse
from labelwh.cli import options
from labelwh.cli.tables import echo_rows, table_text
from labelwh.errors import Refusal

_FORMATS = ("table", "csv", "json", "parquet")


@click.command()
@options.output("Where to write the page.  [default: in the study's folder]")
@click.option("--patient", metavar="ID", help="Write this patient's page instead.")
@click.option(
    "--figures",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also write each figure as SVG, PDF and PNG, and all numbers as CSV.",
)
@click.option("--model", help="For the figures that show one model.  [default: the first]")
@click.pass_obj
def report(
    warehouse: Warehouse,
    output: Path | None,
    patient: str | None,
    figures: Path | None,
    model: str | None,
) -> None:
    """Write the report, as one offline HTML file.

    \b
    Example:
      labelwh report -o report.html --figures figures/
    """
    if model and not figures:
        raise click.UsageError("--model goes with --figures. The page has its own model picker.")
    click.echo(warehouse.report(output, patient=patient))
    if figures:
        click.echo(f"{len(warehouse.figures(figures, model))} files in {figures}")


@click.command()
@click.argument("query", required=False)
@click.option(
    "-f", "--file", type=click.File(encoding="utf-8-sig"), help="Read the query from a file, or -."
)
@click.option(
    "--format", "kind", type=click.Choice(_FORMATS), help="[default: by -o's suffix, or table]"
)
@options.output("Write the rows to a .csv, .json or .parquet file.")
@click.pass_obj
def sql(
    warehouse: Warehouse,
    query: str | None,
    file: TextIO | None,
    kind: str | None,
    output: Path | None,
) -> None:
    """Run a read-only query. With none, list the views.

    \b
    Example:
      labelwh sql "from tradeoff where on_frontier"
      labelwh sql "from folds" -o folds.csv
    """
    from labelwh import export

    if query and file:
        raise click.UsageError("Give a query or -f FILE, not both.")
    kind = kind or (output.suffix.lower().lstrip(".") if output else "table")
    if kind not in _FORMATS or (kind == "parquet" and not output):
        raise click.UsageError("Name a .csv, .json or .parquet file with -o, or give --format.")
    try:
        text = file.read() if file else query
    except UnicodeError as error:
        raise Refusal("The query's file is not UTF-8 text; save it with that encoding.") from error
    rows = warehouse.query(text or "from contents")
    if kind == "table":
        content = table_text(rows.columns, rows.rows()).encode()
    else:
        content = getattr(export, f"{kind}_bytes")(rows)
    if output:
        click.echo(f"Wrote {rows.height:,} rows to {warehouse.write(output, content)}", err=True)
    else:
        click.echo(content, nl=False)


@click.command()
@click.argument("a")
@click.argument("b")
@click.pass_obj
def compare(warehouse: Warehouse, a: str, b: str) -> None:
    """Compare two recovery models, patient by patient.

    \b
    Example:
      labelwh compare xgboost/observed_only neural/w8_l0.5
    """
    found = warehouse.compare(a, b)
    click.echo(f"A is {a}, and B is {b}.{' The patients are synthetic.' * found.synthetic}\n")
    click.echo("Pooled over folds, with a 95% interval for A - B that holds the models fixed:")
    echo_rows(found.differences)
    if found.verdicts.is_empty():
        return
    click.echo("On the whole cohort, by how many uncertain patients would have recovered:")
    for metric, spans in groupby(found.verdicts.to_dicts(), key=lambda span: span["metric"]):
        for span in spans:
            counts = f"{span['least_recoveries']:,} to {span['most_recoveries']:,}"
            winner = span["winner"]
            verdict = f"{winner} surely wins" if winner in ("A", "B") else "neither surely wins"
            click.echo(f"  {metric:<6}{counts:>18}: {verdict}")
