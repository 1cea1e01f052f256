"""The command line: parse, call the Python interface, print."""

import logging
import sys
from pathlib import Path
from typing import Any

import click

from labelwh.api import FOLDER_VARIABLE, open_study
from labelwh.cli import models, results, study
from labelwh.cli.options import in_folder
from labelwh.errors import Refusal


class _Commands(click.Group):
    """The one place where an error becomes a message and an exit code."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Refusal as refusal:
            raise click.ClickException(in_folder(str(refusal), ctx)) from refusal
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(
                f"{place}{error.strerror or error}. What was stored before is intact; "
                "put that right and run the command again."
            ) from error
        except KeyboardInterrupt as interrupt:
            raise click.ClickException("Interrupted. Finished work is kept.") from interrupt

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    commands=[
        *(study.demo, study.init, study.ingest, study.fit, study.status),
        *(results.report, results.sql, results.compare),
        *(models.import_, models.train, models.predict, models.validate, study.purge),
    ],
)
@click.option(
    "-w",
    "--warehouse",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help=f"The study's folder.  [default: ${FOLDER_VARIABLE}, or warehouse]",
)
@click.version_option(package_name="labelwh")
@click.pass_context
def main(context: click.Context, warehouse: Path | None) -> None:
    """Build and judge prognostic models when treatment decisions hide the outcome.

    \b
    Example:
      labelwh -w mystudy init --cohort cohort.csv
      labelwh -w mystudy ingest --cohort cohort.csv --ratings ratings.csv
      labelwh -w mystudy fit
      labelwh -w mystudy report
    """
    log, handler = logging.getLogger("labelwh"), logging.StreamHandler(sys.stderr)
    handler.format = lambda record: in_folder(record.getMessage(), context)  # type: ignore[method-assign]
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    context.call_on_close(lambda: log.removeHandler(handler))
    context.obj = open_study(warehouse)
