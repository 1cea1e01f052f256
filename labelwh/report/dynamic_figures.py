"""The competing-risks models, and external validation."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import polars as pl

from labelwh.report.drawing import (
    GRAY,
    ROWS,
    base,
    diagonal,
    figure,
    in_order,
    log_rate,
    share,
    tips,
)


def landmarks(channel: Any, study: Mapping[str, Any]) -> Any:
    """The unit is one of a few known words, so it is safe in an expression."""
    label = f"'From ' + datum.value + ' {study['time_unit']}'"
    return channel("landmark:O", title=None, header=alt.Header(labelExpr=label))


def horizons(study: Mapping[str, Any]) -> alt.Column:
    label = f"'Within ' + datum.value + ' {study['time_unit']}'"
    return alt.Column("horizon:O", title=None, header=alt.Header(labelExpr=label))


def incidence_curves(study: Mapping[str, Any], field: str) -> Any:
    events = [each["event"] for each in study["events"]]
    curves = (
        base()
        .mark_line()
        .encode(
            alt.X("horizon:Q", title=f"{study['time_unit'].capitalize()} after that").axis(
                tickCount=6
            ),
            alt.Y(f"{field}:Q", title="Chance of being the first event").axis(
                format="%", tickCount=5
            ),
            alt.Color("event:N", title=None).scale(domain=events),
            alt.StrokeDash("event:N", title=None).scale(domain=events),
            tooltip=tips("event", horizon=".3~f", **{field: ".1%"}),
        )
    )
    return curves.properties(width=260, height=200).facet(landmarks(alt.Facet, study), columns=3)


@figure(
    "Observed cumulative incidence",
    "select landmark, horizon, event, at_risk, observed from aalen_johansen",
)
def observed_incidence(rows: pl.DataFrame, study: Mapping[str, Any]) -> Any:
    return incidence_curves(study, "observed")


@figure(
    "ROC curves of the derived classifier",
    """
    select model, landmark, horizon, fpr, tpr
    from classifier_roc join complete_models using (model)
    where family <> 'control'
    order by position, landmark, horizon, fpr
    """,
)
def classifier_roc(rows: pl.DataFrame, study: Mapping[str, Any]) -> Any:
    curves = (
        base()
        .mark_line(interpolate="step-after", strokeWidth=1.5)
        .encode(
            log_rate("False-positive rate (log scale)"),
            share(alt.Y, "tpr", "Sensitivity"),
            _models(rows),
            tooltip=tips("model", fpr=".2%", tpr=".1%"),
        )
    )
    panels = curves.properties(width=230, height=180)
    return panels.facet(row=landmarks(alt.Row, study), column=horizons(study))


@figure(
    "Calibration of the incidences at the longest horizon",
    """
    select model, landmark, horizon, event, bin, patients, predicted, observed
    from landmark_calibration join complete_models using (model)
    where family <> 'control' and horizon = (select list_max(horizons) from snapshots)
    order by position, landmark, event, bin
    """,
)
def incidence_calibration(rows: pl.DataFrame, study: Mapping[str, Any]) -> Any:
    curves = (
        alt.Chart()
        .mark_line(point=True, strokeWidth=1.2)
        .encode(
            share(alt.X, "predicted", "Predicted incidence"),
            share(alt.Y, "observed", "Observed incidence"),
            _models(rows),
            tooltip=tips("model", predicted=".1%", observed=".1%", patients=",.0f"),
        )
    )
    panels = (diagonal(alt.Chart()) + curves).properties(width=230, height=200)
    events = alt.Column("event:N", title=None, sort=[each["event"] for each in study["events"]])
    return panels.facet(row=landmarks(alt.Row, study), column=events, data=ROWS)


@figure(
    "Case mix of the external cohorts",
    """
    select distinct external_name as cohort, variable || coalesce(': ' || level, '') as variable,
        training_mean, external_mean, standardized_difference
    from external.case_mix_shift
    where standardized_difference is not null
    order by all
    """,
)
def case_mix(rows: pl.DataFrame, study: Mapping[str, Any]) -> Any:
    points = (
        base()
        .mark_point(filled=True, size=60, opacity=1)
        .encode(
            alt.X(
                "standardized_difference:Q",
                title="Standardized difference from the training cohort",
            ),
            alt.Y("variable:N", title=None).axis(labelLimit=260, grid=True),
            alt.Color("cohort:N", title=None),
            alt.Shape("cohort:N", title=None),
            tooltip=tips("cohort", "variable", training_mean=".3~f", external_mean=".3~f"),
        )
    )
    zero = base().transform_sample(1).mark_rule(color=GRAY).encode(x=alt.XDatum(0))
    return (zero + points).properties(width=420, height=alt.Step(18))


def _models(rows: pl.DataFrame) -> alt.Color:
    return alt.Color("model:N", title=None).scale(domain=in_order(rows, "model"))
