"""Experts' ratings, long or wide, as categories of a scale or as probabilities."""

from collections.abc import Set
from dataclasses import dataclass

import polars as pl

from labelwh.ingest.scales import categories
from labelwh.study import Study
from labelwh.study.inputs import RatingsSettings
from labelwh.tables import cells
from labelwh.tables.grid import LINE
from labelwh.tables.ids import lookalikes, not_in_cohort
from labelwh.tables.problems import MAX_ALIKE, Problems, counted, quoted
from labelwh.tables.rows import Rows
from labelwh.tables.table import Table, open_table

_ROWS = pl.Schema(
    {
        "patient_id": pl.String,
        "rater_id": pl.String,
        "category": pl.Int32,
        "probability": pl.Float64,
    }
)


@dataclass(frozen=True)
class Ratings:
    rows: pl.DataFrame
    of_excluded: int = 0
    notes: tuple[str, ...] = ()


def read_ratings(
    source: Table, study: Study, known_ids: Set[str], excluded_ids: Set[str]
) -> Ratings:
    settings = study.ratings
    key = "probability" if settings.probability else "category"
    given = settings.probability or settings.category
    columns = [given] if isinstance(given, str) else list(given)
    sheet = open_table(source, settings, "ratings", [settings.id, *columns])
    rater = settings.rater or ("rater_id" if sheet.has("rater_id") else None)
    raters = [rater] if rater and isinstance(given, str) else []
    sheet.require([settings.id], "id")
    sheet.require(raters, "rater")
    sheet.require(columns, key)
    sheet.require_recoded()
    if not columns:
        sheet.problems.add("ratings.category names no column.")
    everything = sheet.read([settings.id, *raters, *columns])

    parts, of_excluded = [], 0
    for name in columns:
        rows = everything.filter(_is_rated(everything, name, settings))
        ids = rows.ids(settings.id)
        excluded = ids.is_in(list(excluded_ids)).fill_null(False)
        rows, of_excluded = rows.filter(~excluded), of_excluded + int(excluded.sum())
        part = pl.DataFrame({LINE: rows.lines, "patient_id": ids.filter(~excluded)})
        # In the wide form, each column is a rater.
        wide = pl.lit(None if isinstance(given, str) else name)
        part = part.with_columns(
            rater_id=rows.levels(raters[0]) if raters else wide,
            category=None if settings.probability else categories(rows, name, settings),
            probability=rows.probabilities(name, settings.percent)
            if settings.probability
            else None,
        )
        parts.append(part.select(LINE, *(pl.col(name).cast(kind) for name, kind in _ROWS.items())))
    ratings = pl.concat(parts).drop_nulls("patient_id").sort(LINE, maintain_order=True)
    _check_ids(ratings, known_ids | excluded_ids, settings.id, sheet.problems)
    kept = _without_repeats(ratings, settings, sheet.problems)
    if ratings.is_empty() and not of_excluded:
        sheet.problems.add(f"holds no rating in {', '.join(columns)}.")
    sheet.problems.refuse_if_any()

    if dropped := len(ratings) - len(kept):
        sheet.notes.append(
            f"Kept each rater's {settings.repeated} rating of a patient, "
            f"and left out {counted(dropped, 'other')}."
        )
    return Ratings(kept.drop(LINE).sort(_ROWS.names()), of_excluded, tuple(sheet.notes))


def _is_rated(rows: Rows, name: str, settings: RatingsSettings) -> pl.Series:
    """A scale may well call its lowest category "None"."""
    column = rows.cells(name)
    named = cells.text(column).str.to_lowercase().is_in([cells.key(w) for w in settings.labels])
    return cells.stated(column).is_not_null() | named.fill_null(False)


def _check_ids(ratings: pl.DataFrame, known: Set[str], column: str, problems: Problems) -> None:
    strangers = ratings.filter(~pl.col("patient_id").is_in(list(known)))
    strangers = strangers.unique("patient_id", keep="first", maintain_order=True)
    shown = strangers.head(2 * MAX_ALIKE)
    originals = lookalikes(shown["patient_id"], known)
    for line, patient in shown.select(LINE, "patient_id").iter_rows():
        problems.add(not_in_cohort(patient, originals.get(patient)), line, column)
    problems.add_unshown(len(strangers) - len(shown))


def _without_repeats(
    ratings: pl.DataFrame, settings: RatingsSettings, problems: Problems
) -> pl.DataFrame:
    """Ratings with no rater are each taken to be another expert's."""
    pair = pl.struct("patient_id", "rater_id")
    if settings.repeated == "all":
        return ratings
    chosen = pair.is_last_distinct() if settings.repeated == "last" else pair.is_first_distinct()
    kept = chosen | pl.col("rater_id").is_null()
    if settings.repeated == "refuse":
        again = ratings.with_columns(earlier=pl.col(LINE).first().over(pair)).filter(~kept)
        for row in again.head(MAX_ALIKE).iter_rows(named=True):
            problems.add(
                f"rater {quoted(row['rater_id'])} rated {quoted(row['patient_id'])} on "
                f"{problems.row(row['earlier'])} too. Keep one, or set "
                'ratings.repeated to "first", "last" or "all".',
                row[LINE],
            )
        problems.add_unshown(len(again[MAX_ALIKE:]))
    return ratings.filter(kept)
