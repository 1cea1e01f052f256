"""One patient's page: what the models said of them, out of fold, hour by hour."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import polars as pl
from duckdb import DuckDBPyConnection

from labelwh.errors import Refusal
from labelwh.report.drawing import BLUE, ROWS, Figure, heat_map, share, tips
from labelwh.report.dynamic_figures import horizons, incidence_curves
from labelwh.report.html import embedded, render
from labelwh.report.results import Results
from labelwh.tables.ids import lookalikes
from labelwh.tables.problems import quoted

Study = Mapping[str, Any]

_FACTS = """
    select patient_id, outcome, event, event_time, reference, expert_group,
        avg(lowest) as lowest, avg(highest) as highest, max(models) as models
    from patients
    left join (from expert_references where is_primary) using (patient_id)
    left join expert_groups using (patient_id)
    left join multiplicity using (patient_id)
    where patient_id = $1
    group by all
"""
_MODELS = "select model from complete_models order by position"


def render_patient(connection: DuckDBPyConnection, patient_id: str, notice: str) -> str:
    def select(query: str) -> pl.DataFrame:
        return connection.sql(query, params=[patient_id]).pl()

    results, facts = Results(connection), select(_FACTS)
    if facts.is_empty():
        known = results.select("select patient_id from patients")["patient_id"]
        original = lookalikes([patient_id], known).get(patient_id)
        hint = f" Did you mean {quoted(original)}?" if original else ""
        raise Refusal(f"There is no patient {quoted(patient_id)} in the cohort.{hint}")
    figures = {
        figure.name: embedded(figure, rows, results.study)
        for figure in _FIGURES
        if len(rows := select(figure.query))
    }
    return render(
        "patient.html",
        study=results.study,
        notice=notice,
        patient=facts.row(0, named=True),
        models=results.select(_MODELS)["model"].to_list() if "curves" in figures else [],
        figures=figures,
    )


def _trends(rows: pl.DataFrame, study: Study) -> Any:
    steps = alt.Chart().encode(
        alt.X("known_at:Q", title=study["time_unit"].capitalize()).axis(tickCount=6),
        tooltip=tips("trend", known_at="~g", p25=".3~f", median=".3~f", p75=".3~f"),
    )
    band = steps.mark_area(color=BLUE, opacity=0.25).encode(y=alt.Y("p25:Q"), y2=alt.Y2("p75:Q"))
    line = steps.mark_line(color=BLUE, point=alt.OverlayMarkDef(color=BLUE, size=14))
    layers = band + line.encode(alt.Y("median:Q", title=None).axis(tickCount=3))
    panels = layers.properties(width=180, height=70)
    trends = alt.Facet("trend:N", title=None, header=alt.Header(labelLimit=200))
    return panels.facet(trends, data=ROWS, columns=4).resolve_scale(y="independent")


def _moment(study: Study) -> str:
    return f"Prediction made at ({study['time_unit']})"


def _chances(study: Study, value: str) -> Any:
    x = alt.X("landmark:O", title=_moment(study)).axis(labelAngle=0, labelOverlap=True)
    y = alt.Y("horizon:O", title=f"Within ({study['time_unit']})")
    return heat_map(x, y, value, ".0%", (0, 1)).properties(width=alt.Step(56), height=alt.Step(26))


def _heat_map(rows: pl.DataFrame, study: Study) -> Any:
    shown = tips(if_never_limited=".1%", band_low=".1%", band_high=".1%")
    return _chances(study, "if_never_limited").encode(tooltip=shown).properties(data=ROWS)


def _band(rows: pl.DataFrame, study: Study) -> Any:
    moments = alt.Chart().encode(
        alt.X("landmark:Q", title=_moment(study)).axis(tickCount=6),
        tooltip=tips(landmark="~g", band_low=".1%", band_high=".1%", if_never_limited=".1%"),
    )
    band = moments.mark_bar(color=BLUE, opacity=0.4, size=12).encode(
        share(alt.Y, "band_low", "Chance under continued treatment"), y2=alt.Y2("band_high:Q")
    )
    points = moments.mark_circle(color="black", opacity=1).encode(y=alt.Y("if_never_limited:Q"))
    return (
        (band + points)
        .properties(width=250, height=190)
        .facet(horizons(study), data=ROWS, columns=3)
    )


def _alphas(rows: pl.DataFrame, study: Study) -> Any:
    label = "'If ' + format(datum.value, '.0%') + ' of the limited would have recovered (alpha)'"
    header = alt.Header(labelExpr=label, labelOrient="top", labelAnchor="start", labelLimit=600)
    maps = _chances(study, "chance").encode(tooltip=tips(alpha="~g", chance=".1%"))
    return maps.facet(row=alt.Row("alpha:O", title=None, header=header), data=ROWS, spacing=6)


_PROGNOSES = """
    select model, landmark, horizon, avg(favorable_if_never_limited) as if_never_limited,
        avg(band_low) as band_low, avg(band_high) as band_high
    from prognoses where patient_id = $1 and isfinite(horizon) group by all order by all
"""
_FIGURES = (
    Figure(
        "trends",
        "Measurements over time",
        """
        select case when count(distinct series) over () > 1 then series || ': ' else '' end
            || feature as trend, known_at, p25, median, p75
        from series_summaries where patient_id = $1 order by all
        """,
        _trends,
    ),
    Figure(
        "curves",
        "What comes first",
        """
        select model, landmark, event, horizon, avg(incidence) as incidence
        from (
            select *, unnest([0] || times) as horizon, unnest([0] || curve) as incidence
            from incidence_curves where patient_id = $1
        )
        group by all order by all
        """,
        lambda rows, study: incidence_curves(study, "incidence"),
        per_model=True,
    ),
    Figure("heat_map", "Among patients who are never limited", _PROGNOSES, _heat_map, True),
    Figure("band", "The range under continued treatment", _PROGNOSES, _band, True),
    Figure(
        "alphas",
        "The chance under each assumption",
        """
        select model, alpha, landmark, horizon, avg(favorable_chance) as chance
        from alpha_prognoses where patient_id = $1 and isfinite(horizon) group by all order by all
        """,
        _alphas,
        per_model=True,
    ),
)
