"""One recovery model at a time: how wrong it could be, and whom it affects."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import polars as pl

from labelwh.report.drawing import (
    BLUE,
    GRAY,
    INK,
    ORANGE,
    RED,
    ROWS,
    base,
    calibration_plot,
    either,
    figure,
    log_rate,
    share,
    tips,
)


@figure(
    "Whole-cohort bounds",
    """
    select model, 'bounds' as kind, hidden_recoveries, hidden_recoveries / uncertain as share,
        avg(columns('_(low|high)$'))
    from cohort_bounds
    -- Denser near the ends, where the bands bend most, and at the false-positive rate's corners.
    semi join (
        select model, round(unnest(
            [flagged_uncertain, patients * uncertain_share - flagged_uncertain]
            || [sin(i * pi() / 80) ^ 2 * patients * uncertain_share for i in range(41)]
        ))::bigint as hidden_recoveries
        from flag_rates where uncertain_share > 0
    ) using (model, hidden_recoveries)
    group by model, hidden_recoveries, uncertain
    union all by name
    select model, 'experts' as kind, avg(expected_recoveries) as hidden_recoveries,
        avg(expected_recoveries) / (select count(*) from patient_strata where stratum = 'uncertain')
            as share,
        avg(auroc) as auroc, avg(brier) as brier, avg(fpr) as fpr
    from if_experts_calibrated
    group by model
    order by model, kind, share
    """,
    per_model=True,
)
def cohort_bounds(rows: pl.DataFrame, study: Mapping[str, Any]) -> Any:
    def panel(metric: str, title: str, style: str) -> Any:
        along = base().encode(share(alt.X, "share", "Uncertain patients who would recover"))
        bounds = along.transform_filter("datum.kind == 'bounds'")
        ends = {f"{metric}_low": style, f"{metric}_high": style}
        band = bounds.mark_area(color=BLUE, opacity=0.3).encode(
            alt.Y(f"{metric}_low:Q", title=None).scale(zero=metric != "auroc").axis(format=style),
            alt.Y2(f"{metric}_high:Q"),
            tooltip=tips(hidden_recoveries=",", **ends),
        )
        edges = [
            bounds.mark_line(color=BLUE, strokeWidth=1).encode(y=alt.Y(f"{end}:Q")) for end in ends
        ]
        experts = along.transform_filter("datum.kind == 'experts'")
        point = experts.mark_circle(color=RED, size=70, opacity=1).encode(
            y=alt.Y(f"{metric}:Q"), tooltip=tips(hidden_recoveries=",.0f", **{metric: style})
        )
        marks = [experts.mark_rule(color=RED, strokeDash=[4, 3]), point]
        layers = alt.layer(band, *edges, *marks * ("experts" in rows["kind"]))
        return layers.properties(title=title, width=245, height=210)

    return alt.hconcat(
        panel("auroc", "AUROC", ".2f"),
        panel("brier", "Brier score", ".2f"),
        panel("fpr", "False-positive rate", ".1~%"),
    )


@figure("ROC curve", "select model, fpr, tpr from roc_curves order by all", per_model=True)
def roc(rows: pl.DataFrame, study: Mapping[str, Any]) -> Any:
    curve = base().encode(log_rate("False-positive rate (log scale)"))
    chance = curve.mark_line(color=GRAY, strokeDash=[4, 3]).encode(y=alt.Y("fpr:Q"))
    found = curve.mark_line(color=BLUE, interpolate="step-after").encode(
        share(alt.Y, "tpr", "Sensitivity for a poor outcome"), tooltip=tips(fpr=".2%", tpr=".1%")
    )
    return (chance + found).properties(width=230, height=230)


@figure(
    "Calibration",
    "select * exclude (run_id, snapshot_id) from calibration_curves",
    per_model=True,
)
def calibration(rows: pl.DataFrame, study: Mapping[str, Any]) -> Any:
    plot = calibration_plot(base(), "Predicted chance of recovery", "Share who recovered")
    return plot.properties(width=230, height=230)


@figure("Net benefit", "select model, threshold, net_benefit from net_benefit", per_model=True)
def net_benefit(rows: pl.DataFrame, study: Mapping[str, Any]) -> Any:
    curve = (
        base()
        .mark_line(color=BLUE, point=alt.OverlayMarkDef(color=BLUE))
        .encode(
            alt.X("threshold:Q", title="Threshold for a flag").axis(format="~%", tickCount=5),
            alt.Y("net_benefit:Q", title="Net benefit over treating all").axis(format=".3~f"),
            tooltip=tips(threshold=".1%", net_benefit=".4f"),
        )
    )
    zero = (
        base().transform_sample(1).mark_rule(color=GRAY, strokeDash=[4, 3]).encode(y=alt.YDatum(0))
    )
    return (zero + curve).properties(width=230, height=230)


_DISTRIBUTIONS = """
    select model, stratum, lower_end, upper_end, share, patients, mean, median
    from prediction_distributions
    join prediction_centers using (model, stratum)
    where stratum {} like 'group %'
    order by all
"""


@figure("Predictions by outcome", _DISTRIBUTIONS.format("not"), per_model=True)
def predictions_by_outcome(rows: pl.DataFrame, study: Mapping[str, Any]) -> Any:
    return _histograms()


@figure("Predictions by expert group", _DISTRIBUTIONS.format(""), per_model=True)
def predictions_by_expert_group(rows: pl.DataFrame, study: Mapping[str, Any]) -> Any:
    return _histograms()


def _histograms() -> Any:
    is_certain = "indexof(datum.stratum, 'favorable') >= 0"
    bars = (
        alt.Chart()
        .mark_rect(stroke="white", strokeWidth=0.5)
        .encode(
            share(alt.X, "lower_end", "Predicted chance of recovery"),
            alt.X2("upper_end:Q"),
            alt.Y("share:Q", title=None).axis(format="%", tickCount=2),
            y2=alt.Y2Datum(0),
            color=either(alt.ColorValue, is_certain, BLUE, ORANGE),
            tooltip=tips("stratum", lower_end=".0%", upper_end=".0%", share=".1%"),
        )
    )
    centers = (
        alt.Chart()
        .transform_sample(1)
        .encode(tooltip=tips("stratum", patients=",", mean=".1%", median=".1%"))
    )
    median = centers.mark_rule(color=INK, strokeWidth=1.5).encode(x=alt.X("median:Q"))
    mean = centers.mark_circle(color=INK, size=50, opacity=1).encode(
        x=alt.X("mean:Q"), y=alt.YValue(6)
    )
    header = alt.Header(labelOrient="top", labelAnchor="start", labelPadding=2)
    order = ["favorable", "unfavorable", "uncertain", "group A", "group C", "group B"]
    strata = alt.Row("stratum:N", title=None, header=header, sort=order)
    layers = alt.layer(bars, median, mean).properties(width=390, height=72)
    return layers.facet(row=strata, data=ROWS, spacing=8).resolve_scale(y="independent")


@figure(
    "Figures by subgroup",
    """
    select model, variable || ': ' || coalesce(level, 'missing') as subgroup,
        metric, estimate, low, high, patients
    from subgroup_intervals
    where estimate is not null
    order by all
    """,
    per_model=True,
)
def subgroups(rows: pl.DataFrame, study: Mapping[str, Any]) -> Any:
    lines = alt.Chart().encode(
        alt.Y("subgroup:N", title=None).axis(labelLimit=230, grid=True),
        tooltip=tips("subgroup", estimate=".3f", low=".3f", high=".3f", patients=","),
    )
    estimate = alt.X("estimate:Q", title=None).scale(zero=False).axis(tickCount=4)
    layers = alt.layer(
        lines.mark_rule(color=BLUE).encode(x=alt.X("low:Q"), x2=alt.X2("high:Q")),
        lines.mark_circle(color=BLUE, size=50, opacity=1).encode(estimate),
    ).properties(width=200, height=alt.Step(20))
    names = "{'auroc': 'AUROC', 'brier': 'Brier score', 'mae': 'MAE'}[datum.value]"
    metrics = alt.Column("metric:N", title=None, header=alt.Header(labelExpr=names))
    return layers.facet(column=metrics, data=ROWS).resolve_scale(x="independent")
