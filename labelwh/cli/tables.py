"""Rows as aligned text."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    import polars as pl


def echo_rows(rows: "pl.DataFrame") -> None:
    """A short table of results, if there are any."""
    if not rows.is_empty():
        click.echo(table_text(rows.columns, rows.rows(), ".3f"))


def table_text(names: Sequence[str], rows: Sequence[Sequence[Any]], style: str = ".6g") -> str:
    """Aligned columns for a terminal, with every row and no cell cut short."""
    lines = [[_shown(value, style) for value in row] for row in (names, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    is_text = [any(isinstance(row[i], str) for row in rows) for i in range(len(names))]
    lines.insert(1, ["-" * width for width in widths])
    return "".join(
        "  ".join(
            cell.ljust(width) if text else cell.rjust(width)
            for cell, width, text in zip(line, widths, is_text, strict=True)
        ).rstrip()
        + "\n"
        for line in lines
    )


def _shown(value: Any, style: str) -> str:
    if isinstance(value, float):
        return format(value, style) if abs(value) < 10**6 else f"{value:.0f}"
    text = "NULL" if value is None else str(value)
    # Control characters in users' text would steer the terminal.
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)
