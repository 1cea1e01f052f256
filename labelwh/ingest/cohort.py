"""The cohort file: who the patients are, what was known of them, and what happened."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from labelwh.ingest import cells, dates, redcap
from labelwh.ingest.expressions import Expression, evaluate, parse
from labelwh.ingest.grid import LINE
from labelwh.ingest.leaks import leak_warnings
from labelwh.ingest.problems import MAX_ALIKE, counted, quoted
from labelwh.ingest.rows import Rows
from labelwh.ingest.table import Sheet, Table, open_table
from labelwh.study import Study
from labelwh.study.inputs import CENSORED, OUTCOMES, SECONDS, CohortSettings

MAX_LEVELS = 200

_PATIENTS = pl.Schema(
    {
        "patient_id": pl.String,
        "outcome": pl.String,
        "event": pl.String,
        "event_time": pl.Float64,
        "group": pl.String,
        "fold": pl.String,
    }
)
_TOTALS = ["total", "totals", "grand total", "sum", "mean", "average"]


@dataclass(frozen=True)
class Cohort:
    patients: pl.DataFrame
    covariates: pl.DataFrame
    exclusions: tuple[tuple[str, int], ...] = ()
    excluded_ids: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()


def read_cohort(source: Table, study: Study, *, labeled: bool = True) -> Cohort:
    """With `labeled` false, only ids and features are read, as for new patients."""
    settings = study.cohort
    if not labeled:
        unneeded = {"subgroups": (), "group": None, "fold": None, "exclude": {}}
        settings = settings.model_copy(update=unneeded)
    features = [*settings.numeric, *settings.categorical]
    sheet = open_table(source, settings, "cohort", [settings.id, *features])
    named = _named_columns(sheet, settings)
    labels = _labels(sheet, settings) if labeled else {}
    conditions = {why: parse(sql, "exclude", sheet) for why, sql in settings.exclude.items()}
    _check_features(sheet, settings, labels)
    expressions = [*labels.values(), *conditions.values()]
    rows = _read_rows(sheet, settings, [*named, *(n for e in expressions for n in e.columns)])

    ids = rows.ids(settings.id)
    totals = ids.str.to_lowercase().str.strip_chars(":").is_in(_TOTALS)
    rows.complain(totals, settings.id, ids, "{} is not a patient. Delete the row.")
    reasons = _exclusion_reasons(rows, conditions)
    everyone = pl.DataFrame({"patient_id": ids, "exclusion": reasons})
    _one_row_each(rows, everyone)
    excluded = everyone.drop_nulls().unique()
    rows, ids = rows.filter(reasons.is_null()), ids.filter(reasons.is_null())
    if not len(rows):
        sheet.problems.add("every patient is excluded. Check [cohort.exclude].")
        raise sheet.problems.refusal()

    patients = _patients(rows, ids, settings, labels, study)
    covariates = _covariates(rows, ids, settings)
    keep = _one_row_each(rows, patients, covariates)
    sheet.problems.refuse_if_any()

    notes = sheet.notes
    if repeats := len(rows) - int(keep.sum()):
        notes.append(
            f"Merged {counted(repeats, 'row')} that agreed with an earlier row of the patient."
        )
    patients, covariates = (f.filter(keep).sort("patient_id") for f in (patients, covariates))
    if "event" in labels and (untimed := patients["event_time"].null_count()):
        notes.append(
            f"Left {counted(untimed, 'patient')} with no event time out of the dynamic models."
        )
    notes += leak_warnings(covariates.select(features), patients)
    return Cohort(
        patients,
        covariates,
        tuple((why, int((excluded["exclusion"] == why).sum())) for why in conditions),
        frozenset(excluded["patient_id"]),
        tuple(dict.fromkeys(notes)),
    )


def _named_columns(sheet: Sheet, settings: CohortSettings) -> list[str]:
    by_key = {
        "id": [settings.id],
        "numeric": settings.numeric,
        "categorical": settings.categorical,
        "subgroups": settings.subgroups,
        "group": [settings.group] if settings.group else [],
        "fold": [settings.fold] if settings.fold else [],
    }
    for key, names in by_key.items():
        sheet.require(names, key)
    return [name for names in by_key.values() for name in names]


def _labels(sheet: Sheet, settings: CohortSettings) -> dict[str, Expression]:
    """The outcome, event and event time, as far as the study states them or the file has them."""
    sheet.require_recoded()
    sheet.require(settings.from_event, "from_event")
    wanted = {}
    if settings.outcome or sheet.has("outcome"):
        wanted["outcome"] = settings.outcome or "outcome"
    timed = sheet.has("event_time") or (sheet.has("event") and not wanted)
    if settings.event or settings.event_time or (timed and sheet.has("event")):
        wanted["event"] = settings.event or "event"
        wanted["event_time"] = settings.event_time or "event_time"
    elif wanted and (sheet.has("event") or sheet.has("event_time")):
        sheet.notes.append(
            "No events were read: they need both cohort.event and cohort.event_time."
        )
    if not wanted:
        sheet.problems.add(
            'no column is named "outcome", nor "event" and "event_time". '
            "Under [cohort], set outcome to a column or an expression."
        )
    return {key: parse(sql, key, sheet) for key, sql in wanted.items()}


def _check_features(sheet: Sheet, settings: CohortSettings, labels: dict[str, Expression]) -> None:
    """No model may be given the answer, nor one column twice."""
    roles = {settings.id: "is the id"}
    for key, label in labels.items():
        if len(label.columns) == 1:
            roles[next(iter(label.columns))] = f"gives the {key.replace('_', ' ')}"
        elif key != "event_time":
            sheet.notes += [
                f"Warning: the feature {name} is also used to define the {key}."
                for name in (*settings.numeric, *settings.categorical)
                if any(sheet.find(name) == sheet.find(other) for other in label.columns)
            ]
    taken = {position: role for name, role in roles.items() for position in sheet.find(name)}
    for name in (*settings.numeric, *settings.categorical):
        for position in sheet.find(name)[:1]:
            if position in taken:
                sheet.problems.add(
                    f"{quoted(name)} {taken[position]}. Take it out of the features."
                )
            taken[position] = f"is listed already, as {quoted(name)}"
    stored = {"patient_id": "patient_id"}
    for name in (*settings.numeric, *settings.categorical, *settings.subgroups):
        # SQL does not tell names apart by their case.
        if name == "patient_id" or stored.setdefault(name.lower(), name) != name:
            sheet.problems.add(
                f"{quoted(name)} cannot be stored beside {quoted(stored[name.lower()])}. "
                "Spell them alike if they are one column, or else rename it."
            )


def _read_rows(sheet: Sheet, settings: CohortSettings, names: list[str]) -> Rows:
    layout = redcap.layout_columns(sheet)
    rows = sheet.read([*names, *layout])
    if not layout:
        return rows
    from_event = {name: event for name, event in settings.from_event.items() if sheet.has(name)}
    return redcap.one_row_each(rows, names, from_event)


def _exclusion_reasons(rows: Rows, conditions: dict[str, Expression]) -> pl.Series:
    """The first reason that holds for each row. Later ones do not look at a row that is out."""
    reasons = pl.Series([None] * len(rows), dtype=pl.String)
    for reason, condition in conditions.items():
        left = reasons.is_null()
        holds = evaluate(condition, rows.filter(left)) if left.any() else None
        if holds is None:
            continue
        if holds.dtype != pl.Boolean and not set(cells.text(holds).drop_nulls()) <= {"0", "1"}:
            rows.sheet.problems.add(
                f"cohort.exclude: {quoted(condition.sql)} is not true or false."
            )
            continue
        holds = holds.cast(pl.Float64).fill_null(0) == 1
        reasons = reasons.scatter(left.arg_true().filter(holds), reason)
    return reasons


def _patients(
    rows: Rows,
    ids: pl.Series,
    settings: CohortSettings,
    labels: dict[str, Expression],
    study: Study,
) -> pl.DataFrame:
    columns = {"patient_id": ids}
    if label := labels.get("outcome"):
        columns["outcome"] = _choices(rows, label, OUTCOMES, pl.repeat(True, len(rows), eager=True))
    if label := labels.get("event"):
        times = _event_times(rows, labels["event_time"], SECONDS[study.time.unit])
        events = _choices(rows, label, (*study.dynamic.events, CENSORED), times.is_not_null())
        columns |= {"event": events.set(times.is_null(), None), "event_time": times}
        if not times.count() and "outcome" not in labels and not len(rows.sheet.problems):
            rows.sheet.problems.add("no patient has an outcome or an event time.")
    for key, name in (("group", settings.group), ("fold", settings.fold)):
        if name:
            columns[key] = values = rows.levels(name)
            rows.complain(values.is_null(), name, values, f"is empty. Every patient needs a {key}.")
    absent = {name: pl.lit(None) for name in _PATIENTS if name not in columns}
    return pl.DataFrame(columns).with_columns(**absent).select(_PATIENTS.names()).cast(_PATIENTS)


def _choices(rows: Rows, label: Expression, allowed: Iterable[str], needed: pl.Series) -> pl.Series:
    """One of the allowed words for each row, spelled as the study spells it."""

    def same(word: str) -> str:
        return cells.name_key(word).replace("favour", "favor")

    values = rows.text(label.sql) if label.is_column else evaluate(label, rows)
    if values is None:
        return pl.Series([None] * len(rows), dtype=pl.String)
    spelled = cells.text(values)
    known = {same(word): word for word in allowed}
    found = {word: known.get(same(word)) for word in spelled.drop_nulls().unique()}
    chosen = spelled.replace_strict(found, default=None, return_dtype=pl.String)

    column = label.sql if label.is_column else label.key
    listed = ", ".join(known.values())
    remedy = f"Correct it, or translate it in cohort.{label.key}."
    unknown = spelled.is_not_null() & chosen.is_null()
    rows.complain(unknown, column, spelled, f"{{}} is not one of {listed}. {remedy}")
    remedy = f"Give one of {listed}, or exclude the patient under [cohort.exclude]."
    absent = needed & spelled.is_null()
    if label.is_column or not label.columns:
        rows.complain(absent, column, spelled, f"has no {label.key}. {remedy}")
    elif absent.any():
        inputs = [name + " = " + rows.text(name).fill_null("missing") for name in label.columns]
        given = pl.select(pl.concat_str(inputs, separator=", ")).to_series()
        rows.complain(absent, column, given, f"has no {label.key} for {{}}. {remedy}")
    return chosen


def _event_times(rows: Rows, label: Expression, unit_seconds: int) -> pl.Series:
    column = label.sql if label.is_column else label.key
    values = rows.cells(column) if label.is_column else evaluate(label, rows)
    if values is None:
        return pl.Series([None] * len(rows), dtype=pl.Float64)
    if values.dtype == pl.Duration:
        values = values.dt.total_microseconds() / (unit_seconds * 10**6)
    elif dates.are_dates(values):
        rows.sheet.problems.add(
            "cohort.event_time gives dates. Subtract each patient's time zero, "
            'as in "died_at - admitted_at".'
        )
        return pl.Series([None] * len(rows), dtype=pl.Float64)
    times = rows.as_numbers(column, values)
    complaint = "{} is before time zero. Correct it, or list it under [cohort.missing]."
    rows.complain(times < 0, column, cells.text(times), complaint)
    return times


def _covariates(rows: Rows, ids: pl.Series, settings: CohortSettings) -> pl.DataFrame:
    columns = {"patient_id": ids} | {name: rows.numbers(name) for name in settings.numeric}
    for name in (*settings.categorical, *settings.subgroups):
        if name in columns:
            continue
        columns[name] = rows.levels(name)
        count = columns[name].drop_nulls().n_unique()
        # Some patients share a level of any real category.
        if count > MAX_LEVELS or count == ids.n_unique() > 50:
            rows.sheet.problems.add(
                f"has {count:,} levels among {counted(ids.n_unique(), 'patient')}, too many for a "
                f"category (the limit is {MAX_LEVELS}). If it is a number, list it as numeric; "
                "if an id or free text, leave it out.",
                column=name,
            )
    return pl.DataFrame(columns)


def _one_row_each(rows: Rows, *frames: pl.DataFrame) -> pl.Series:
    """Which rows are their patient's first. Any later one must agree with it."""
    ids = frames[0]["patient_id"]
    is_first = ids.is_first_distinct() | ids.is_null()
    if is_first.all():
        return is_first
    first = ids.to_frame().with_row_index().select(pl.first("index").over("patient_id"))["index"]
    for column in (column for frame in frames for column in frame.drop("patient_id")):
        differs = (column.ne_missing(column.gather(first)) & ~is_first).arg_true()
        for index in differs.head(MAX_ALIKE):
            here, there = (
                "nothing" if value is None else quoted(value)
                for value in (column[index], column[first[index]])
            )
            rows.sheet.problems.add(
                f"patient {quoted(ids[index])} has {here} here, but {there} on "
                f"{rows.sheet.problems.row_word} {rows.frame[LINE][first[index]]}. Keep one row.",
                rows.lines[index],
                column.name,
            )
        rows.sheet.problems.add_unshown(len(differs[MAX_ALIKE:]))
    return is_first
