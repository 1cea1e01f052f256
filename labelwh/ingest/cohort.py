"""The cohort file: who the patients are, what was known of them, and what happened."""

from dataclasses import dataclass

import polars as pl

from labelwh.ingest.leaks import leak_warnings
from labelwh.ingest.outcomes import (
    exclusion_reasons,
    parse_labels,
    read_labels,
    read_time_zeros,
    time_zero_column,
)
from labelwh.ingest.syntax import Expression, parse
from labelwh.study import Study
from labelwh.study.inputs import CohortSettings
from labelwh.tables import redcap
from labelwh.tables.problems import MAX_ALIKE, counted, quoted
from labelwh.tables.rows import Rows
from labelwh.tables.table import Sheet, Table, open_table

MAX_LEVELS = 200

_PATIENTS = pl.Schema(
    {
        "patient_id": pl.String,
        "outcome": pl.String,
        "event": pl.String,
        "event_time": pl.Float64,
        "time_zero": pl.String,
        "group": pl.String,
        "fold": pl.String,
    }
)
_TOTALS = "(?i)^((grand )?totals?|sum|mean|average):?$"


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
        unneeded: dict[str, object] = {"subgroups": (), "group": None, "fold": None, "exclude": {}}
        settings = settings.model_copy(update=unneeded)
    features = [*settings.numeric, *settings.categorical]
    sheet = open_table(source, settings, "cohort", [settings.id, *features])
    _require_columns(sheet, settings)
    labels = {}
    if labeled:
        sheet.require_recoded()
        sheet.require(settings.from_event, "from_event")
        labels = parse_labels(sheet, settings)
    conditions = {why: parse(sql, "exclude", sheet) for why, sql in settings.exclude.items()}
    _check_features(sheet, settings, labels)
    rows = _read_rows(sheet, settings, [*labels.values(), *conditions.values()])

    ids = rows.ids(settings.id)
    rows.complain(
        ids.str.contains(_TOTALS), settings.id, ids, "{} is not a patient. Delete the row."
    )
    fates = pl.DataFrame({"patient_id": ids, "exclusion": exclusion_reasons(rows, conditions)})
    excluded = fates.drop_nulls().unique()
    if len(excluded):
        _one_row_each(rows, fates)
        kept = fates["exclusion"].is_null()
        rows, ids = rows.filter(kept), ids.filter(kept)
    if not len(rows):
        sheet.problems.add("every patient is excluded. Check [cohort.exclude].")
        raise sheet.problems.refusal()

    patients = _patients(rows, settings, {"patient_id": ids} | read_labels(rows, labels, study))
    covariates = _covariates(rows, ids, settings)
    if labeled:
        _check_levels(sheet, covariates)
    firsts = _one_row_each(rows, patients, covariates).arg_true()
    sheet.problems.refuse_if_any()
    order = firsts.gather(ids.gather(firsts).arg_sort())
    patients, covariates = patients[order], covariates[order]

    notes = sheet.notes
    if repeats := len(rows) - len(patients):
        notes.append(
            f"Merged {counted(repeats, 'row')} that agreed with an earlier row of the patient."
        )
    if "event" in labels and (untimed := patients["event_time"].null_count()):
        notes.append(
            f"Left {counted(untimed, 'patient')} with no event time out of the dynamic models."
        )
    if labeled:
        notes += leak_warnings({name: covariates[name] for name in features}, patients)
    return Cohort(
        patients,
        covariates,
        tuple((why, int((excluded["exclusion"] == why).sum())) for why in conditions),
        frozenset(excluded["patient_id"]),
        tuple(dict.fromkeys(notes)),
    )


def _text_columns(settings: CohortSettings) -> dict[str, tuple[str, ...]]:
    return {
        "id": (settings.id,),
        "categorical": settings.categorical,
        "subgroups": settings.subgroups,
        "time_zero": (settings.time_zero,) if settings.time_zero else (),
        "group": (settings.group,) if settings.group else (),
        "fold": (settings.fold,) if settings.fold else (),
    }


def _require_columns(sheet: Sheet, settings: CohortSettings) -> None:
    for key, names in (_text_columns(settings) | {"numeric": settings.numeric}).items():
        sheet.require(names, key)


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


def _read_rows(sheet: Sheet, settings: CohortSettings, expressions: list[Expression]) -> Rows:
    texts = [name for names in _text_columns(settings).values() for name in names]
    texts += [name for expression in expressions for name in expression.columns]
    if (zero := time_zero_column(settings)) and sheet.has(zero):
        texts.append(zero)
    names = [*texts, *settings.numeric]
    if layout := redcap.layout_columns(sheet):
        return redcap.one_row_each(sheet.read([*names, *layout]), names, settings.from_event)
    as_text = {position for name in texts for position in sheet.find(name)}
    return sheet.read(names, [n for n in settings.numeric if as_text.isdisjoint(sheet.find(n))])


def _patients(rows: Rows, settings: CohortSettings, columns: dict[str, pl.Series]) -> pl.DataFrame:
    for key, name in (("group", settings.group), ("fold", settings.fold)):
        if name:
            columns[key] = values = rows.levels(name)
            rows.complain(values.is_null(), name, values, f"is empty. Every patient needs a {key}.")
    if (zero := time_zero_column(settings)) and rows.sheet.has(zero):
        columns["time_zero"] = read_time_zeros(rows, zero, settings)
    absent = {name: pl.lit(None) for name in _PATIENTS if name not in columns}
    return pl.DataFrame(columns).with_columns(**absent).select(_PATIENTS.names()).cast(_PATIENTS)


def _covariates(rows: Rows, ids: pl.Series, settings: CohortSettings) -> pl.DataFrame:
    columns = {"patient_id": ids} | {name: rows.numbers(name) for name in settings.numeric}
    for name in (*settings.categorical, *settings.subgroups):
        if name not in columns:
            columns[name] = rows.levels(name)
    return pl.DataFrame(columns)


def _check_levels(sheet: Sheet, covariates: pl.DataFrame) -> None:
    ids, *columns = covariates.get_columns()
    patients = ids.n_unique()
    for column in columns:
        count = column.drop_nulls().n_unique() if column.dtype == pl.String else 0
        # Some patients share a level of any real category.
        if count > MAX_LEVELS or count == patients > 50:
            sheet.problems.add(
                f"has {count:,} levels among {counted(patients, 'patient')}, too many for a "
                f"category (the limit is {MAX_LEVELS}). If it is a number, list it as numeric; "
                "if an id or free text, leave it out.",
                column=column.name,
            )


def _one_row_each(rows: Rows, *frames: pl.DataFrame) -> pl.Series:
    """Which rows are their patient's first. Any later one must agree with it."""
    ids = frames[0]["patient_id"]
    is_first = ids.is_first_distinct() | ids.is_null()
    if is_first.all():
        return is_first
    first = ids.to_frame().with_row_index().select(pl.first("index").over("patient_id"))["index"]
    for named in (column for frame in frames for column in frame.get_columns()[1:]):
        column = named.alias("cell")
        differs = (column.ne_missing(column.gather(first)) & ~is_first).arg_true()
        for index in differs.head(MAX_ALIKE):
            here, there = (
                "nothing" if value is None else quoted(value)
                for value in (column[index], column[first[index]])
            )
            rows.sheet.problems.add(
                f"patient {quoted(ids[index])} has {here} here, but {there} on "
                f"{rows.sheet.problems.row(rows.lines[first[index]])}. Keep one row.",
                rows.lines[index],
                named.name,
            )
        rows.sheet.problems.add_unshown(len(differs[MAX_ALIKE:]))
    return is_first
