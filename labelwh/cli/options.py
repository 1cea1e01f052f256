"""Options that several commands share."""

import shlex
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from labelwh.api import WEIGHTS_VARIABLE

# Whether an input exists is for its reader to say: that is a refusal, not wrong usage.
PATH = click.Path(path_type=Path, readable=False)

ratings = click.option("--ratings", metavar="FILE", type=PATH, help="The experts' ratings.")
jobs = click.option(
    "--jobs", type=click.IntRange(min=1), help="Worker processes.  [default: one for each core]"
)
tabpfn_weights = click.option(
    "--tabpfn-weights",
    metavar="FILE",
    type=PATH,
    help=f"TabPFN's checkpoint.  [default: ${WEIGHTS_VARIABLE}, or TabPFN's cache]",
)


def in_folder(message: str, context: click.Context) -> str:
    """With the user's -w in each command that the message names, so that it can be pasted."""
    folder = context.find_root().params["warehouse"]
    return (
        message.replace("`labelwh ", f"`labelwh -w {shlex.quote(str(folder))} ")
        if folder
        else message
    )


def cohort(*, required: bool = False) -> Callable[[Any], Any]:
    text = "The patients: CSV, Excel, Parquet, SPSS, Stata or SAS."
    return click.option("--cohort", metavar="FILE", type=PATH, required=required, help=text)


def output(text: str) -> Callable[[Any], Any]:
    kind = click.Path(dir_okay=False, path_type=Path)
    return click.option("-o", "--output", metavar="FILE", type=kind, help=text)


def series(command: Callable[..., None]) -> Callable[..., None]:
    """--eeg and --series, which reach the command as one mapping of names to paths."""

    @click.option("--eeg", metavar="PATH", multiple=True, help="The same as --series eeg=PATH.")
    @click.option(
        "--series",
        metavar="NAME=PATH",
        multiple=True,
        help="Measurements over time: a file, or a folder with files for each patient.",
    )
    @wraps(command)
    def merged(*args: Any, eeg: tuple[str, ...], series: tuple[str, ...], **kwargs: Any) -> None:
        paths = {}
        for pair in (*(f"eeg={path}" for path in eeg), *series):
            name, _, path = pair.partition("=")
            if not name or not path:
                raise click.UsageError(f'--series takes NAME=PATH, not "{pair}".')
            if name in paths:
                raise click.UsageError(f"The series {name} is given twice. Give one folder.")
            paths[name] = Path(path).expanduser()
        command(*args, series=paths, **kwargs)

    return merged
