"""Who is in the study, and what the experts said."""

import textwrap
from collections.abc import Mapping
from typing import Any

import altair as alt
import polars as pl

from labelwh.report.drawing import (
    BLUE,
    GRAY,
    INK,
    ORANGE,
    base,
    calibration_plot,
    either,
    figure,
    tips,
)

_WIDTH, _ROW, _BOX = 760, 92, 54


@figure("Cohort flow", "select stage, label, patients from cohort_flow order by position")
def cohort_flow(rows: pl.DataFrame, study: Mapping[str, Any]) -> Any:
    boxes: list[dict[str, Any]] = []
    links, top, middle = [], 0.0, _WIDTH / 2

    def box(row: dict[str, Any], x: float, width: float, words: str) -> None:
        lines = textwrap.wrap(words, int(width / 6.6), max_lines=2, placeholder="...")
        text = [*lines, f"n = {row['patients']:,}"]
        fill = "#fdf1d8" if row["label"] == "uncertain" else "#eef3f8"
        edges = {"x": x - width / 2, "x2": x + width / 2, "y": top, "y2": top + _BOX}
        boxes.append(edges | {"cx": x, "cy": top + 38 - 7 * len(text), "text": text, "fill": fill})

    def link(x: float, y: float, x2: float, y2: float) -> None:
        links.append({"x": x, "y": y, "x2": x2, "y2": y2})

    for (stage,), part in rows.partition_by("stage", as_dict=True).items():
        if stage == "screened" and "excluded" not in rows["stage"]:
            continue
        width = min(_WIDTH / len(part), 250)
        for index, row in enumerate(part.to_dicts()):
            if stage in ("outcome", "event"):
                x = middle + (index - (len(part) - 1) / 2) * width
                box(row, x, width - 14, f"{stage.capitalize()}: {row['label']}")
                link(middle, top - 18, x, top - 18)
                link(x, top - 18, x, top)
            elif stage in ("excluded", "not_at_risk"):
                top -= 24
                box(row, _WIDTH - 150, 290, f"Excluded: {row['label']}")
                link(middle, top + _BOX / 2, _WIDTH - 150, top + _BOX / 2)
                top += _ROW - 6
            else:
                box(row, middle, 200, row["label"])
        if stage not in ("excluded", "not_at_risk"):
            # Events split the whole cohort anew, so their line starts clear of the outcomes.
            start = (
                boxes[0]["y2"] if stage != "event" or "outcome" not in rows["stage"] else top - 18
            )
            link(middle, start, middle, max(start, top - 18))
            top += _ROW

    def placed(values: list[dict[str, Any]], **fields: str) -> alt.Chart:
        ends = [alt.X2("x2:Q"), alt.Y2("y2:Q")] * ("x2" in fields)
        x, y = alt.X(f"{fields['x']}:Q", scale=None), alt.Y(f"{fields['y']}:Q", scale=None)
        return alt.Chart(alt.InlineData(values)).encode(x, y, *ends)

    corners = {name: name for name in ("x", "y", "x2", "y2")}
    return alt.layer(
        placed(links, **corners).mark_rule(color=GRAY),
        placed(boxes, **corners)
        .mark_rect(stroke=GRAY, cornerRadius=4)
        .encode(alt.Fill("fill:N", scale=None)),
        placed(boxes, x="cx", y="cy")
        .mark_text(fontSize=12, lineHeight=14, color=INK)
        .encode(text=alt.Text("text:N")),
    ).properties(width=_WIDTH, height=top - _ROW + _BOX)


@figure(
    "The experts' ratings of uncertain patients",
    """
    select
        case
            when upper_end = 0 then '0%'
            when lower_end = 0 then printf('up to %g%%', 100 * upper_end)
            else printf('%g–%g%%', 100 * lower_end, 100 * upper_end)
        end as chance,
        category,
        ratings,
        share
    from rating_distribution
    order by upper_end
    """,  # noqa: RUF001
)
def rating_distribution(rows: pl.DataFrame, study: Mapping[str, Any]) -> Any:
    bars = base().encode(
        alt.X("chance:N", sort=None, title="Chance of recovery").axis(labelAngle=0),
        alt.Y("share:Q", title="Share of ratings").axis(format="%", tickCount=5),
        tooltip=tips("chance", ratings=",", share=".1%"),
    )
    labels = bars.mark_text(dy=-7, color=INK).encode(alt.Text("share:Q", format=".0%"))
    return (bars.mark_bar(color=BLUE) + labels).properties(
        width=max(400, 62 * len(rows)), height=200
    )


@figure(
    "Each expert's leaning",
    "select row_number() over (order by leaning) as rank, ratings, leaning from rater_leanings",
)
def rater_leanings(rows: pl.DataFrame, study: Mapping[str, Any]) -> Any:
    return (
        base()
        .mark_bar()
        .encode(
            alt.X("rank:O", title="Experts, from least to most hopeful").axis(
                labels=False, ticks=False
            ),
            alt.Y("leaning:Q", title="Difference from co-raters").axis(format="+~%", tickCount=5),
            color=either(alt.ColorValue, "datum.leaning > 0", BLUE, ORANGE),
            tooltip=tips(ratings=",", leaning="+.1%"),
        )
        .properties(width=340, height=200)
    )


@figure(
    "The experts' calibration on certain patients",
    "select * exclude (snapshot_id) from expert_calibration",
)
def expert_calibration(rows: pl.DataFrame, study: Mapping[str, Any]) -> Any:
    return calibration_plot(base(), "Experts' chance of recovery", "Share who recovered")
