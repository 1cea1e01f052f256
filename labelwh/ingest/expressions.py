"""The study's SQL expressions, computed over columns that are typed by what they hold."""

import polars as pl

from labelwh.ingest.syntax import Expression, sealed
from labelwh.study.inputs import level_key
from labelwh.tables import cells, dates
from labelwh.tables.problems import counted, quoted
from labelwh.tables.rows import Rows


def evaluate(expression: Expression, rows: Rows) -> pl.Series | None:
    """A value for each row, or None when a problem was noted."""
    problems = rows.sheet.problems
    before = len(problems)
    typed = _inputs(expression, rows)
    if len(problems) > before:
        return None
    if expression.is_column:
        return typed[expression.sql]
    try:
        return _computed(expression, typed or {"line": rows.lines})
    except ValueError as error:
        kinds = ", ".join(f"{name} as {_kind(column)}" for name, column in typed.items())
        problems.add(f"cohort.{expression.key} cannot be computed. {error} (read: {kinds}).")
        return None


def warn_of_gaps(expression: Expression, rows: Rows) -> None:
    """SQL lets a row with a missing cell fall through to `else`, which is rarely what was meant."""
    typed = _inputs(expression, rows)
    guarded = {name.lower() for name in expression.guarded}
    for name, column in typed.items():
        if name.lower() in guarded or not 0 < column.null_count() < len(column):
            continue
        seen = column.drop_nulls().unique().sort()
        guesses = pl.concat([seen.head(10), seen.tail(10)])
        gaps = column.is_null().arg_true()
        # Each such row as it stands, then with each guess in the gap.
        trials = pl.DataFrame({"guess": guesses.extend_constant(None, 1)})
        trials = trials.join(gaps.to_frame("row"), how="cross")
        inputs = {other: values.gather(trials["row"]) for other, values in typed.items()}
        try:
            value = _computed(expression, inputs | {name: trials["guess"]})
        except ValueError:
            continue
        swayed = trials.with_columns(value=value).group_by("row").agg(pl.n_unique("value"))
        if count := int((swayed["value"] > 1).sum()):
            rows.sheet.notes.append(
                f"Warning: the {expression.key} depends on {name}, which is missing in "
                f"{counted(count, 'row')}. They fell through to a later branch. Exclude them, "
                f'or say what is meant with "is null" or coalesce.'
            )


def _inputs(expression: Expression, rows: Rows) -> dict[str, pl.Series]:
    # DuckDB takes Age and age for one name, and so does the sheet.
    names = {name.lower(): name for name in expression.columns}.values()
    typed = {name: _typed(rows, name, expression) for name in names}
    zoned = {dates.have_zones(rows.cells(n)) for n in names if typed[n].dtype == pl.Datetime}
    if len(zoned) > 1:
        rows.sheet.problems.add(
            f"cohort.{expression.key} reads times with a time zone and times without. "
            "Export them all alike."
        )
    return typed


def _computed(expression: Expression, inputs: dict[str, pl.Series]) -> pl.Series:
    import pyarrow as pa

    with sealed() as connection:
        connection.register("cohort", pa.table({n: c.to_arrow() for n, c in inputs.items()}))
        result = connection.sql(f"select (\n{expression.sql}\n) as value from cohort")
        kind = str(result.types[0])
        if kind == "INTERVAL":
            seconds = result.project("epoch(value)").pl().to_series()
            return (seconds * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Duration("us"))
        if "[" in kind or "STRUCT" in kind:
            raise ValueError("It gives a list, not one value")
        return result.pl().to_series()


def _kind(column: pl.Series) -> str:
    if column.dtype.is_temporal():
        return "dates"
    return "numbers" if column.dtype.is_numeric() else "text"


def _typed(rows: Rows, name: str, expression: Expression) -> pl.Series:
    """A column of numbers is a number, and one of dates a date-time."""
    column, texts = rows.cells(name), expression.columns[name]
    if rows.sheet.find(name) == rows.sheet.find(rows.sheet.settings.id):
        return cells.text(rows.raw(name))
    if column.dtype == pl.Duration:
        return column
    stated = cells.stated(column)
    if not stated.count():
        blank = cells.text(column).count() == 0 or not texts
        return pl.Series([None] * len(rows)) if blank else rows.text(name)
    if dates.are_dates(column, rows.sheet.settings.date_format):
        return rows.moments(name)

    words = cells.numbers(pl.Series(sorted(texts), dtype=pl.String), ".")[1] is not None
    words |= any(level_key(text) in ("yes", "no") and text.isalpha() for text in texts)
    words |= any("%" in text for text in texts)
    numeric = rows.try_numbers(column)[0].count() + cells.is_ambiguous(stated).sum()
    if not words and numeric > stated.count() / 2:
        return rows.numbers(name)
    return _respelled(rows, name, expression)


def _respelled(rows: Rows, name: str, expression: Expression) -> pl.Series:
    """Text, with each cell spelled as the expression spells it."""
    spelled = rows.text(name)
    found = spelled.drop_nulls().unique()
    answers = cells.answers(found) is not None or set(found) <= {"0", "1"}
    same = (lambda text: level_key(cells.tidy(text))) if answers else cells.key
    wanted = {same(text): text for text in sorted(expression.columns[name])}
    changes = {cell: wanted[same(cell)] for cell in found if same(cell) in wanted}
    present = set(map(same, changes))
    for column, text in sorted(expression.sought):
        if column == name and text and same(text) not in present:
            rows.sheet.notes.append(
                f"Warning: cohort.{expression.key} looks for {quoted(text)} in {name}, "
                "and no row has it."
            )
    return spelled.replace(changes) if changes else spelled
