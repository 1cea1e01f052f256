"""All recovery models at once: the trade-off, and the neural sweep."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import polars as pl

from labelwh.report.drawing import (
    BLUE,
    GRAY,
    GREEN,
    INK,
    ORANGE,
    PICKED,
    PINK,
    RED,
    ROWS,
    SKY,
    base,
    either,
    figure,
    heat_map,
    in_order,
    tips,
)

_COLORS = {"xgboost": BLUE, "forest": GREEN, "tabpfn": PINK, "neural": ORANGE}
_COLORS |= {"frontier": RED, "control": INK, "imported": SKY}
_SHAPES = {"xgboost": "square", "forest": "triangle-up", "tabpfn": "diamond"}
_SHAPES |= {"control": "cross", "imported": "triangle-down"}
_TITLES = {
    "auroc": "AUROC, certain patients (higher is better)",
    "brier": "Brier score, certain patients (lower is better)",
    "mae": "MAE from the experts, uncertain patients",
}
_POINTS = """
    select model, tradeoff.family, auroc, auroc_sd, brier, brier_sd, mae, mae_sd,
        (parameters ->> 'mu')::double as mu
    from tradeoff join runs using (model)
    where {} order by position
"""
_SWEEP = """
    select model, (parameters ->> 'omega')::double as omega,
        (parameters ->> 'lambda')::double as lambda, {}
    from {} join (select model, parameters from runs where family = 'neural') using (model)
    qualify count(distinct model) over () > 3
    order by all
"""


@figure("Brier score against distance from the experts", _POINTS.format("mae is not null"))
def tradeoff_brier(rows: pl.DataFrame, study: Mapping[str, Any]) -> Any:
    return _scatter(rows, "brier", "mae")


@figure("AUROC against distance from the experts", _POINTS.format("mae is not null"))
def tradeoff_auroc(rows: pl.DataFrame, study: Mapping[str, Any]) -> Any:
    return _scatter(rows, "auroc", "mae")


@figure("Brier score against AUROC", _POINTS.format("(select count(mae) from tradeoff) = 0"))
def accuracy(rows: pl.DataFrame, study: Mapping[str, Any]) -> Any:
    return _scatter(rows, "brier", "auroc")


@figure("The neural sweep", _SWEEP.format("auroc, brier, mae", "tradeoff"))
def neural_sweep(rows: pl.DataFrame, study: Mapping[str, Any]) -> Any:
    titles = {"auroc": "AUROC", "brier": "Brier score", "mae": "MAE"}
    maps = [
        _grid(rows, metric, ".3f").properties(title=title)
        for metric, title in titles.items()
        if rows[metric].count()
    ]
    return alt.hconcat(*maps, data=ROWS).resolve_scale(color="independent")


@figure(
    "Median distance above the threshold, by expert group",
    _SWEEP.format("'Group ' || expert_group as expert_group, median_distance", "threshold_medians"),
)
def sweep_threshold_medians(rows: pl.DataFrame, study: Mapping[str, Any]) -> Any:
    columns = alt.Column("expert_group:N", title=None)
    return _grid(rows, "median_distance", ".3f").facet(column=columns, data=ROWS)


@figure(
    "MAE under each mapping of the ratings",
    """
    select model, mapping, mapping_sensitivity.mae, tradeoff.mae as primary_mae
    from mapping_sensitivity join tradeoff using (model)
    where mapping <> (select mapping from snapshots)
    order by all
    """,
)
def mapping_sensitivity(rows: pl.DataFrame, study: Mapping[str, Any]) -> Any:
    points = base().encode(
        alt.X("primary_mae:Q", title=f"MAE under the mapping {study['mapping']}")
    )
    others = points.mark_point(size=30).encode(
        alt.Y("mae:Q", title="MAE under another mapping"),
        alt.Color("mapping:N", title=None),
        alt.Shape("mapping:N", title=None),
        tooltip=tips("model", "mapping", mae=".3f", primary_mae=".3f"),
    )
    return points.mark_line(color=GRAY, strokeDash=[4, 3]).encode(y=alt.Y("primary_mae:Q")) + others


def _scatter(rows: pl.DataFrame, x: str, y: str) -> Any:
    families = in_order(rows, "family")

    def by_family(channel: Any, looks: Mapping[str, str], default: str) -> Any:
        scale = alt.Scale(domain=families, range=[looks.get(name, default) for name in families])
        return channel("family:N", title=None, scale=scale)

    def placed(suffix: str = "") -> alt.Chart:
        return base().encode(
            alt.X(f"{x}{suffix}:Q", title=_TITLES[x]).scale(zero=False).axis(tickCount=7),
            alt.Y(f"{y}{suffix}:Q", title=_TITLES[y]).scale(zero=False).axis(tickCount=7),
        )

    color = by_family(alt.Color, _COLORS, GRAY)
    ellipses = (
        placed("_edge")
        .transform_filter(f"datum.family != 'frontier' || datum.model == {PICKED}")
        .transform_calculate(step="sequence(0, 12)")
        .transform_flatten(["step"])
        .transform_calculate(
            **{
                f"{axis}_edge": f"datum.{axis} + datum.{axis}_sd * {wave}(datum.step * PI / 6)"
                for axis, wave in ((x, "cos"), (y, "sin"))
            }
        )
        .mark_line(interpolate="cardinal-closed", strokeWidth=0, fillOpacity=0.12, filled=True)
        .encode(color, detail=alt.Detail("model:N"), order=alt.Order("step:Q"))
    )
    curve = placed().transform_filter("isValid(datum.mu)").mark_line(color=RED, strokeWidth=1.5)
    points = (
        placed()
        .mark_point(filled=True, opacity=1, cursor="pointer")
        .encode(
            color,
            by_family(alt.Shape, _SHAPES, "circle"),
            size=either(alt.SizeValue, "datum.family == 'frontier'", 22, 52),
            tooltip=tips("model", auroc=".3f", brier=".3f", mae=".3f"),
        )
    )
    shown = either(alt.SizeValue, f"datum.model == {PICKED}", 260, 0)
    ring = placed().mark_point(color=INK).encode(size=shown)
    layers = alt.layer(
        ellipses, *[curve.encode(order=alt.Order("mu:Q"))] * ("frontier" in families), ring, points
    )
    return layers.properties(width=400, height=360)


def _grid(rows: pl.DataFrame, value: str, style: str) -> Any:
    x = alt.X("lambda:O", title="λ: pull toward the experts").axis(labelAngle=0, labelFontSize=10)
    y = alt.Y("omega:O", title="ω: weight of poor outcomes")
    domain = rows[value].drop_nulls().sort().gather([0, -1]).to_list()
    cells = heat_map(x, y, value, style, domain).encode(tooltip=tips("model", **{value: style}))
    return cells.properties(width=alt.Step(35), height=alt.Step(28))
