"""Commands that build a study: from files to cross-validated models."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from labelwh.api import Warehouse
from labelwh.cli import options
from labelwh.cli.tables import echo_rows, table_text
from labelwh.errors import Refusal

if TYPE_CHECKING:
    from labelwh.experiment.fit import FitSummary
    from labelwh.ingest.workflow import IngestSummary


@click.command()
@click.option("--quick", is_flag=True, help="Fit a small selection of the models.")
@options.jobs
@click.pass_obj
def demo(warehouse: Warehouse, quick: bool, jobs: int | None) -> None:
    """Write a synthetic study, then ingest, fit and report it.

    \b
    Example:
      labelwh -w demo demo --quick
    """
    from labelwh.demo import QUICK_MODELS, ingest_demo

    _show_ingest(ingest_demo(warehouse), dry_run=False)
    _show_fit(warehouse, warehouse.fit(QUICK_MODELS if quick else (), jobs=jobs))
    click.echo(f"\nThese patients are synthetic. The report is {warehouse.report()}")


@click.command()
@options.cohort()
@click.option("--dictionary", metavar="FILE", type=options.PATH, help="REDCap's data dictionary.")
@click.pass_obj
def init(warehouse: Warehouse, cohort: Path | None, dictionary: Path | None) -> None:
    """Draft study.toml, from a cohort file's own columns.

    \b
    Example:
      labelwh init --cohort cohort.xlsx
    """
    if dictionary and not cohort:
        raise click.UsageError("--dictionary describes an export. Give that with --cohort.")
    draft = warehouse.init(cohort, dictionary)
    advice = "Check its features and outcome, then run `labelwh ingest --cohort FILE`."
    click.echo(f"Drafted {draft}. {options.in_folder(advice, click.get_current_context())}")


@click.command()
@options.cohort()
@options.ratings
@options.series
@click.option("--drop", metavar="NAME", multiple=True, help="Stop using ratings, or a series.")
@click.option("--dry-run", is_flag=True, help="Check the files, and store nothing.")
@click.pass_obj
def ingest(warehouse: Warehouse, dry_run: bool, **inputs: Any) -> None:
    """Check and store a cohort, ratings and series.

    An input that is left out carries over from the last ingest.

    \b
    Example:
      labelwh ingest --cohort cohort.csv --ratings ratings.csv --eeg trends/
    """
    _show_ingest(warehouse.ingest(**inputs, dry_run=dry_run), dry_run=dry_run)


@click.command()
@click.option("--only", metavar="GLOB", multiple=True, help="Fit only the models that match.")
@options.jobs
@click.option("--scheduler", metavar="ADDRESS", help="Send the work, and its data, to Dask.")
@options.tabpfn_weights
@click.option("--download-tabpfn", is_flag=True, help="Let TabPFN download its weights.")
@click.option("--dry-run", is_flag=True, help="List the missing models, and fit nothing.")
@click.pass_obj
def fit(warehouse: Warehouse, dry_run: bool, **choices: Any) -> None:
    """Cross-validate the models that are missing.

    It can be stopped at any moment, and takes up where it was.

    \b
    Example:
      labelwh fit --only 'xgboost/*' --only neural/w8_l0.5
    """
    summary = warehouse.fit(**choices, dry_run=dry_run)
    if dry_run:
        click.echo(f"{len(summary.fitted)} of {len(summary.selected)} models are missing.")
        click.echo("".join(f"  {model}\n" for model in summary.fitted), nl=False)
    else:
        _show_fit(warehouse, summary)


@click.command()
@click.pass_obj
def status(warehouse: Warehouse) -> None:
    """Show the stored data, and where each model stands.

    \b
    Example:
      labelwh status
    """
    found = warehouse.status()
    if found.title or found.synthetic:
        click.echo(f"{found.title}{' (synthetic data)' * found.synthetic}\n")
    if found.inputs:
        click.echo(table_text(("input", "version", "patients"), found.inputs))
    rows = []
    for state in ("done", "pending", "outdated", "failed"):
        models = [each.model for each in found.models if each.state == state]
        for family, members in groupby(models, key=lambda model: model.partition("/")[0]):
            names = [model.partition("/")[2] for model in members]
            rows.append((state, family, len(names), ", ".join(names)))
    if rows:
        totals = Counter(each.state for each in found.models)
        click.echo("Models: " + ", ".join(f"{count} {state}" for state, count in totals.items()))
    for state, family, count, listed in rows:
        lead = f"  {state:<9}{count:>3} {family + '/':<11}"
        click.echo(click.wrap_text(listed, 100, lead, " " * len(lead)))
    for each in found.models:
        if each.reason:
            click.echo(f"{each.model} failed in {each.reason}")
    if found.trained:
        click.echo(f"Trained on all patients: {', '.join(found.trained)}")
    for model, cohort in found.validated:
        click.echo(f"Validated: {model} on {cohort}")


@click.command()
@click.option("--yes", is_flag=True, help="Do not ask for confirmation.")
@click.pass_obj
def purge(warehouse: Warehouse, yes: bool) -> None:
    """Erase everything but the current data and runs.

    When a patient withdraws consent, take them out of the cohort file, ingest it, and purge.

    \b
    Example:
      labelwh ingest --cohort cohort.csv && labelwh purge
    """
    doomed = warehouse.purge(dry_run=True)
    click.echo(
        f"To be erased for good: {doomed.patients:,} former patients, {doomed.runs:,} outdated "
        f"runs, {doomed.trained:,} outdated trained models, {doomed.pages:,} patient pages, "
        "unfinished work, and any table or view of your own in the file."
    )
    if not yes:
        click.confirm("Go on?", abort=True, err=True)
    warehouse.purge()
    click.echo("Erased. Your input files, exports, reports and backups are yours to clean.")


def _show_ingest(summary: "IngestSummary", *, dry_run: bool) -> None:
    stored = "Would store" if dry_run else "Stored"
    click.echo(f"{stored}:" if summary.changed else "Nothing has changed:")
    for line in summary.inputs:
        click.echo(f"  {line}")
    for note in summary.notes:
        click.echo(note)
    if summary.outdated:
        click.echo(f"Outdated, and kept in schema history: {_by_family(summary.outdated)}.")
    if summary.restored:
        click.echo(f"Current again: {_by_family(summary.restored)}.")


def _show_fit(warehouse: Warehouse, summary: "FitSummary") -> None:
    if summary.fitted:
        click.echo(f"Fitted {_by_family(summary.fitted)}.\n")
        for query in ("from recovery_digest", "from incidence_digest"):
            echo_rows(warehouse.query(query))
    elif not summary.failed:
        click.echo(f"Nothing to fit: all {len(summary.selected)} models are done.")
    if summary.failed:
        reasons = (f"{model}, {reason}" for model, reason in summary.failed.items())
        raise Refusal("\n  ".join(["Some models failed; the others are stored.", *reasons]))


def _by_family(models: Sequence[str]) -> str:
    counts = Counter(model.partition("/")[0] for model in models)
    listed = ", ".join(f"{count} {family}" for family, count in counts.items())
    return f"{len(models)} model{'s' * (len(models) > 1)} ({listed})"
