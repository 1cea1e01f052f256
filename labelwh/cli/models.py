"""Commands that bring a model into a study, or take one to new patients."""

from pathlib import Path
from typing import Any

import click

from labelwh.api import Warehouse
from labelwh.cli import options
from labelwh.cli.tables import echo_rows


@click.command("import")
@click.argument("file", type=options.PATH)
@click.option("--name", required=True, help="The model becomes imported/NAME.")
@click.pass_obj
def import_(warehouse: Warehouse, file: Path, name: str) -> None:
    """Add out-of-fold predictions made elsewhere, as a model.

    FILE has the columns patient_id and probability (of a favorable outcome), and may have repeat
    and fold.

    \b
    Example:
      labelwh import predictions.csv --name lasso
    """
    model = warehouse.import_predictions(file, name)
    click.echo(f"Stored {model}.\n")
    query = "select model, auroc, brier, mae from tradeoff where model = ?"
    echo_rows(warehouse.query(query, [model]))


@click.command()
@click.argument("model")
@options.output("Also write a model file for another site. It holds no patient's row or id.")
@options.tabpfn_weights
@click.pass_obj
def train(
    warehouse: Warehouse, model: str, output: Path | None, tabpfn_weights: Path | None
) -> None:
    """Fit one model on all patients, and keep it.

    \b
    Example:
      labelwh train xgboost/experts_average -o average.model
    """
    warehouse.train(model, output, tabpfn_weights=tabpfn_weights)
    click.echo(f"{model} is trained and kept{f', and written to {output}' if output else ''}.")


@click.command()
@click.argument("model")
@options.cohort(required=True)
@options.series
@options.output("Write the CSV here.  [default: standard output]")
@options.tabpfn_weights
@click.pass_obj
def predict(warehouse: Warehouse, output: Path | None, **inputs: Any) -> None:
    """Write a trained model's answers for new patients.

    MODEL is the name of a trained model, or a model file.

    \b
    Example:
      labelwh predict xgboost/experts_average --cohort new.csv -o answers.csv
    """
    from labelwh.export import csv_bytes

    content = csv_bytes(warehouse.predict(**inputs))
    if output:
        warehouse.write(output, content)
    else:
        click.echo(content, nl=False)


@click.command()
@click.argument("model")
@options.cohort(required=True)
@options.ratings
@options.series
@click.option("--name", help="What to call the cohort.  [default: its file's name]")
@options.tabpfn_weights
@click.pass_obj
def validate(warehouse: Warehouse, **inputs: Any) -> None:
    """Score a trained model on an external cohort.

    MODEL is the name of a trained model, or a model file. The result is in the report, and in the
    views of schema external.

    \b
    Example:
      labelwh validate average.model --cohort other-hospital.csv
    """
    run_id = warehouse.validate(**inputs)
    for query in (
        "select model, metric, estimate, low, high, patients from external.metric_intervals",
        "select model, landmark, horizon, event, c_index, auc, brier "
        "from external.landmark_metrics",
    ):
        echo_rows(warehouse.query(f"{query} where run_id = ? order by all", [run_id]))
