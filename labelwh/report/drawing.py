"""What all charts share: how one is declared, and how it looks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import altair as alt
import polars as pl

# A chart names its rows rather than holding them, so that a page can swap in another model's.
ROWS = alt.NamedData("rows")
# The model that the reader has picked, for charts that show all models and mark one.
PICKED = "picked"

# Okabe and Ito's colors, which the common kinds of color blindness can tell apart.
BLUE, ORANGE, GREEN, RED, PINK, SKY = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#d55e00",
    "#cc79a7",
    "#56b4e9",
)
INK, GRAY = "#1c2733", "#7a8591"
PALETTE = (BLUE, RED, GREEN, ORANGE, PINK, SKY, INK, GRAY, "#8c6d31", "#f0e442")

_FONT = "Helvetica, Arial, Liberation Sans, sans-serif"
_LABELS = {"labelFontSize": 12, "titleFontSize": 12, "labelColor": INK, "titleColor": INK}
_CONFIG = {
    "font": _FONT,
    "view": {"stroke": None, "continuousWidth": 360, "continuousHeight": 260},
    "axis": {**_LABELS, "titleFontWeight": "normal", "gridColor": "#e9edf1", "domainColor": GRAY},
    "legend": {**_LABELS, "orient": "top", "labelLimit": 260},
    "header": {**_LABELS, "labelFontWeight": "bold", "labelLimit": 260},
    "title": {"fontSize": 13, "color": INK, "subtitleColor": INK},
    "range": {"category": list(PALETTE)},
}

# Takes the rows that the chart will show, for its layout, and the row of `snapshots`.
Draw = Callable[[pl.DataFrame, Mapping[str, Any]], Any]


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    query: str
    draw: Draw
    # Whether it shows one recovery model at a time, by the query's column `model`.
    per_model: bool = False

    def chart(self, rows: pl.DataFrame, study: Mapping[str, Any], model: str | None) -> Any:
        """Without its data, which belongs under the name of `ROWS`."""
        # Checking each part against the schema is most of Altair's time. A test checks it all.
        with alt.utils.schemapi.debug_mode(False):
            chart = self.draw(rows, study)
            chart.params = [alt.VariableParameter(name=PICKED, value=model or "")]
        chart.config = _CONFIG
        return chart


FIGURES: dict[str, Figure] = {}


def figure(title: str, query: str, *, per_model: bool = False) -> Callable[[Draw], Draw]:
    """Offer a chart under its function's name. Every column of its query ends up in the page."""

    def register(draw: Draw) -> Draw:
        FIGURES[draw.__name__] = Figure(draw.__name__, title, query, draw, per_model)
        return draw

    return register


def base() -> alt.Chart:
    return alt.Chart(ROWS)


def tips(*fields: str, **formats: str) -> list[alt.Tooltip]:
    """Fields of text, then fields of numbers with their formats."""
    texts = [alt.Tooltip(f"{name}:N", title=name.replace("_", " ")) for name in fields]
    return texts + [
        alt.Tooltip(f"{name}:Q", title=name.replace("_", " "), format=style)
        for name, style in formats.items()
    ]


def either(channel: Any, test: str, if_true: object, if_false: object) -> Any:
    """As a channel object, since Altair searches its whole schema for the meaning of a dict."""
    return channel(if_false, condition={"test": test, "value": if_true})


def in_order(rows: pl.DataFrame, column: str) -> Sequence[Any]:
    return rows[column].unique(maintain_order=True).to_list()


def log_rate(title: str) -> alt.X:
    axis = alt.Axis(values=[0.001, 0.01, 0.1, 1], format="~%")
    return alt.X("fpr:Q", title=title, scale=alt.Scale(type="log", domain=[0.001, 1]), axis=axis)


def share(channel: Any, field: str, title: str | None) -> Any:
    """An axis from 0 to 100%."""
    axis = alt.Axis(format="%", tickCount=5)
    return channel(f"{field}:Q", title=title, scale=alt.Scale(domain=[0, 1]), axis=axis)


def calibration_plot(source: alt.Chart, predicted: str, observed: str) -> Any:
    """Points of `predicted` and `observed`, around the line on which they would agree."""
    points = source.encode(
        share(alt.X, "predicted", predicted),
        share(alt.Y, "observed", observed),
        tooltip=tips(predicted=".1%", observed=".1%", patients=",.0f"),
    )
    size = alt.Size("patients:Q", legend=None, scale=alt.Scale(range=[15, 250]))
    return alt.layer(
        diagonal(source),
        points.mark_line(color=BLUE, strokeWidth=1),
        points.mark_circle(color=BLUE, opacity=0.9).encode(size),
    )


def diagonal(source: alt.Chart) -> alt.Chart:
    line = source.transform_sample(1).mark_rule(color=GRAY, strokeDash=[4, 3])
    return line.encode(x=alt.XDatum(0), y=alt.YDatum(0), x2=alt.X2Datum(1), y2=alt.Y2Datum(1))


def heat_map(x: alt.X, y: alt.Y, value: str, style: str, domain: Sequence[float]) -> Any:
    """Cells that say their value. It has no data of its own, so that it can be faceted."""
    cells = alt.Chart().transform_filter(f"isValid(datum.{value})").encode(x, y)
    scale = alt.Scale(scheme="cividis", domain=list(domain), nice=False)
    is_dark = f"datum.{value} < {(domain[0] + domain[1]) / 2}"
    return alt.layer(
        cells.mark_rect(stroke="white").encode(alt.Color(f"{value}:Q", scale=scale, legend=None)),
        cells.mark_text(fontSize=10).encode(
            alt.Text(f"{value}:Q", format=style),
            color=either(alt.ColorValue, is_dark, "white", "black"),
        ),
    )
