"""A template and its charts as one file that can reach nothing outside itself."""

import base64
import hashlib
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import altair as alt
import jinja2
import polars as pl
import vl_convert

from labelwh.report.drawing import Figure

TEMPLATES = Path(__file__).parents[1] / "templates"

_UNDEFINED = "\N{EN DASH}"


def embedded(figure: Figure, rows: pl.DataFrame, study: Mapping[str, Any]) -> dict[str, Any]:
    """What the page's script needs to draw a figure."""
    # Enough digits that rounding again, for a label, gives what the views give.
    short = rows.with_columns(pl.col(pl.Float64).round_sig_figs(10))
    return {
        "title": figure.title,
        "spec": figure.chart(rows, study, None).to_dict(validate=False),
        "perModel": figure.per_model,
        "columns": short.to_dict(as_series=False),
    }


def render(template: str, **context: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": _number, "percent": _percent, "plain": "{:,.6g}".format}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    scripts = [_vega(), (TEMPLATES / "assets" / "page.js").read_text(encoding="utf-8")]
    hashes = [base64.b64encode(hashlib.sha256(each.encode()).digest()).decode() for each in scripts]
    return environment.get_template(template).render(
        scripts=scripts, hashes=hashes, version=version("labelwh"), **context
    )


@cache
def _vega() -> str:
    release: Any = alt.VEGALITE_VERSION.rpartition(".")[0]
    return vl_convert.javascript_bundle(None, release)  # type: ignore[arg-type]


def _number(value: float | None, digits: int = 3) -> str:
    return _UNDEFINED if value is None else f"{value:z,.{digits}f}".replace("-", "\N{MINUS SIGN}")


def _percent(value: float | None, digits: int = 1) -> str:
    """Never 0% or 100% for what is not."""
    if value is None:
        return _UNDEFINED
    least = 10**-digits
    if 0 < 100 * value < least:
        return f"<{least:g}%"
    if 0 < 100 * (1 - round(value, 12)) < least:
        return f">{100 - least:g}%"
    return f"{_number(100 * value, digits)}%"
