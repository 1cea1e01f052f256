"""`init`: a commented study.toml, from a cohort file's own columns."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
import polars as pl

from labelwh.ingest.leaks import giveaways
from labelwh.ingest.outcomes import word_key
from labelwh.study.inputs import OUTCOMES, CohortSettings, Source
from labelwh.tables import cells, dates, redcap
from labelwh.tables.rows import Rows
from labelwh.tables.table import ID_NAME, Sheet, Table, open_table

_TEMPLATE = Path(__file__).parents[1] / "templates" / "study.toml"
_MOST_LEVELS = 30
_LONGEST_LEVEL = 60

# Patterns over a column's `_words`.
_IDENTIFYING = re.compile(
    r"(^|_)(mrn|ssn|nhs|dob|birth_?date|date_of_birth|(sur|first|last|full)?name|initials|address"
    r"|street|zip|zip_?code|post_?code|(tele)?phone|e_?mail|record_number|identifier)(_|$)"
)
_OUTCOME_LIKE = re.compile(
    r"(^|_)(outcome|cpc|mrs|gose?|dead|death|died|hospdead|mortality|surviv\w*|alive|wlst"
    r"|dnr|withdraw\w*|discharge\w*|disposition|event|los)(_|$|\d)"
)


@dataclass
class Draft:
    id: str = "patient_id"
    numeric: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    # Each column that is left out, and why.
    left_out: dict[str, str] = field(default_factory=dict)
    # The column that seems to hold the outcome, its values, and whether they are labelwh's words.
    outcome: str | None = None
    outcome_values: list[str] = field(default_factory=list)
    outcome_is_ready: bool = False
    # For a REDCap column that is filled in at several events, the first of them.
    from_event: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Field:
    """What REDCap's data dictionary says of a column."""

    kind: str
    identifies: bool


def draft_study(cohort: Table | None, dictionary: Table | None) -> str:
    draft = Draft()
    if cohort is not None:
        sheet = open_table(cohort, CohortSettings(), "cohort", ())
        draft = _drafted(sheet, _read_dictionary(dictionary) if dictionary is not None else {})
    environment = jinja2.Environment(
        trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    environment.filters["quoted"] = lambda text: json.dumps(text, ensure_ascii=False).replace(
        "\x7f", "\\u007f"
    )
    environment.filters["sql_name"] = lambda name: '"' + name.replace('"', '""') + '"'
    environment.filters["sql_text"] = lambda text: "'" + text.replace("'", "''") + "'"
    return environment.from_string(_TEMPLATE.read_text(encoding="utf-8")).render(vars(draft))


def _drafted(sheet: Sheet, fields: Mapping[str, Field]) -> Draft:
    draft = Draft(id=_id_column(sheet, first=bool(fields or redcap.layout_columns(sheet))))
    names = [name for name in dict.fromkeys(sheet.names) if name and len(sheet.find(name)) == 1]
    draft.left_out = {
        n: "several columns have this name" for n in sheet.names if n and n not in names
    }
    if draft.id not in names:
        # R's row names, or a file with nothing like an id.
        sheet = Sheet(sheet.grid, sheet.problems.place, CohortSettings(id=draft.id), "cohort")
    rows = sheet.read([*filter(sheet.has, [draft.id]), *names])
    sheet.problems.refuse_if_any()
    ids = cells.text(rows.raw(draft.id)) if sheet.has(draft.id) else rows.lines
    bookkeeping = {cells.name_key(name) for name in (draft.id, *redcap.BOOKKEEPING)}
    names = [name for name in names if cells.name_key(name) not in bookkeeping]

    columns = {}
    for name in names:
        own = _of_first_event(rows, name, draft)
        about = fields.get(cells.name_key(name.partition("___")[0]))
        column, why = _typed(rows, name, own, about)
        values = pl.DataFrame({"id": ids, "value": column}).filter(own).drop_nulls().unique()
        if not why and values["id"].is_duplicated().any():
            why = "differs between a patient's rows; it may belong in --series or --ratings"
        elif not why and values["value"].n_unique() < 2:
            why = "has one value, or none"
        patients = ids.unique().sort().to_frame("id")
        if why:
            draft.left_out[name] = why
        else:
            columns[name] = patients.join(values, on="id", how="left", maintain_order="left")[
                "value"
            ]
    _set_outcome_apart(draft, columns)
    for name, column in columns.items():
        if name not in draft.left_out and name != draft.outcome:
            (draft.numeric if column.dtype.is_numeric() else draft.categorical).append(name)
    kept = {*draft.numeric, *draft.categorical, draft.outcome}
    draft.from_event = {name: event for name, event in draft.from_event.items() if name in kept}
    return draft


def _words(name: str) -> str:
    """`WLST?` as wlst_, and `LastName` as last_name."""
    return re.sub(r"\W+", "_", re.sub("(?<=[a-z])(?=[A-Z][a-z])", "_", name).lower())


def _id_column(sheet: Sheet, *, first: bool) -> str:
    named = [name for name in sheet.names if re.fullmatch(ID_NAME, cells.name_key(name))]
    named.sort(key=lambda name: cells.name_key(name) != "patient_id")
    return (sheet.names[0] if first or not named else named[0]) or "row_name"


def _of_first_event(rows: Rows, name: str, draft: Draft) -> pl.Series:
    filled, events = cells.text(rows.raw(name)).is_not_null(), redcap.events_of(rows)
    if events is None or events.filter(filled).n_unique() < 2:
        return filled
    draft.from_event[name] = events.filter(filled).drop_nulls()[0]
    return filled & events.eq_missing(draft.from_event[name])


def _typed(rows: Rows, name: str, own: pl.Series, about: Field | None) -> tuple[pl.Series, str]:
    """The column as numbers or levels, and any reason to leave it out."""
    key, text, kind = cells.name_key(name), rows.text(name), about.kind if about else ""
    if (
        (about and about.identifies)
        or _IDENTIFYING.search(_words(name))
        or re.fullmatch(ID_NAME, key)
    ):
        return text, "may identify the patient"
    if re.fullmatch(r"(\w+_)?complete\??", key) or key.startswith("redcap_"):
        return text, "is REDCap's own bookkeeping"
    if kind in ("notes", "file"):
        return text, "is free text or a file"
    if dates.are_dates(rows.raw(name)):
        return text, "holds dates; use it in event_time or exclude"
    stated = cells.stated(text).filter(own)
    numbers = rows.try_numbers(rows.raw(name))[0]
    is_coded = kind in ("radio", "dropdown", "yesno", "truefalse", "checkbox") or rows.labels(name)
    mostly_numbers = numbers.count() + cells.is_ambiguous(stated).sum() > 0.8 * stated.count() > 0
    if (
        mostly_numbers
        and cells.answers(stated) is None
        and (not is_coded or text.n_unique() > _MOST_LEVELS)
    ):
        return numbers.fill_null(cells.numbers(text, ".")[0]), ""
    levels = cells.levels(text)
    count = levels.filter(own).n_unique()
    if (
        count > min(_MOST_LEVELS, max(own.sum() / 2, 5))
        or (levels.str.len_chars() > _LONGEST_LEVEL).any()
    ):
        return levels, "looks like free text or an id"
    return levels, ""


def _set_outcome_apart(draft: Draft, columns: Mapping[str, pl.Series]) -> None:
    labels = {name: c for name, c in columns.items() if _OUTCOME_LIKE.search(_words(name))}
    draft.left_out |= dict.fromkeys(labels, "is named like an outcome, or what follows from one")
    few = {name: column for name, column in labels.items() if column.n_unique() <= 7}
    ready = [
        name
        for name, c in columns.items()
        if {word_key(str(v)) for v in c.drop_nulls()} <= {*OUTCOMES}
    ]
    if candidates := ready or sorted(few, key=lambda name: "outcome" not in name.lower()):
        draft.outcome, draft.outcome_is_ready = candidates[0], bool(ready)
        draft.outcome_values = cells.text(
            columns[draft.outcome].drop_nulls().unique().sort()
        ).to_list()
        draft.left_out.pop(draft.outcome, None)
        few[draft.outcome] = columns[draft.outcome]
    features = {name: c for name, c in columns.items() if name not in labels and name not in few}
    for name, (auroc, label) in giveaways(features, few).items():
        draft.left_out[name] = f"alone nearly predicts {label} (AUROC {auroc:.2f})"


def _read_dictionary(source: Table) -> dict[str, Field]:
    # As downloaded from the project's page, and as the API names them.
    spellings = [
        ("Variable / Field Name", "Field Type", "Identifier?"),
        ("field_name", "field_type", "identifier"),
    ]
    sheet = open_table(
        source, Source(), "dictionary", [name for each in spellings for name in each]
    )
    names = spellings[sheet.has("field_name")]
    sheet.require(names)
    rows = sheet.read(names)
    sheet.problems.refuse_if_any()
    return {
        cells.name_key(name): Field(kind or "", (identifies or "").lower() == "y")
        for name, kind, identifies in zip(*map(rows.text, names), strict=True)
        if name
    }
