"""The study's SQL expressions, computed row by row with no reach beyond the row."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import duckdb
import polars as pl

from labelwh.ingest import cells, dates
from labelwh.ingest.problems import quoted
from labelwh.ingest.rows import Rows
from labelwh.ingest.table import Sheet

MAX_EXPRESSION = 10_000

_SEALED: dict[str, Any] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "default_collation": "nocase",
    "memory_limit": "1GB",
    "temp_directory": "",
    "threads": 1,
    "lock_configuration": True,
}
# Lists of what is allowed, so that a new DuckDB cannot bring in a clock, a die or a file.
_SYNTAX = {"BETWEEN", "CASE", "CAST", "COLUMN_REF", "COMPARISON", "CONJUNCTION", "CONSTANT"}
_SYNTAX |= {"FUNCTION", "OPERATOR", "TYPE"}
_TYPES = r"(?i)\w*int\w*|double|float|real|decimal|numeric|varchar|text|bool\w*|date|timestamp"
_OPERATORS = {"+", "-", "*", "/", "//", "%", "**", "^", "||", "~~", "!~~", "~~*", "!~~*"}
FUNCTIONS = {
    *("abs", "ceil", "floor", "round", "trunc", "sign", "sqrt", "exp", "ln", "log10", "power"),
    *("least", "greatest", "nullif", "if", "ifnull"),
    *("lower", "upper", "trim", "ltrim", "rtrim", "length", "left", "right", "substr", "substring"),
    *("concat", "contains", "starts_with", "ends_with", "split_part"),
    *("regexp_matches", "regexp_full_match", "regexp_extract"),
    *("year", "month", "day", "hour", "epoch", "date_part", "date_diff", "datediff", "date_trunc"),
    *("to_years", "to_months", "to_weeks", "to_days", "to_hours", "to_minutes", "to_seconds"),
}


@dataclass
class Expression:
    key: str
    sql: str
    # Each column that it reads, and the quoted texts that the column is used with.
    columns: dict[str, set[str]] = field(default_factory=dict)
    # Of those, the ones that it is tested to equal.
    sought: set[tuple[str, str]] = field(default_factory=set)
    is_column: bool = False


def parse(sql: str, key: str, sheet: Sheet) -> Expression:
    """Check an expression, or a column's bare name, noting any problem on the sheet."""
    expression = Expression(key, sql)
    if sheet.has(sql) or re.fullmatch(r"[^\W\d]\w*", sql):
        expression.columns[sql], expression.is_column = set(), True
    else:
        try:
            _inspect(_syntax_tree(sql), expression)
        except (ValueError, RecursionError, duckdb.Error) as error:
            sheet.problems.add(f"cohort.{key} = {quoted(sql)}: {error}.")
            return Expression(key, sql)
    for name in expression.columns:
        if "." in name and f'"{name}"' not in sql and not expression.is_column:
            sheet.problems.add(f"cohort.{key}: put double quotes around {name}, for its dot.")
    sheet.require(expression.columns, key)
    return expression


def _syntax_tree(sql: str) -> dict[str, Any]:
    if len(sql) > MAX_EXPRESSION:
        raise ValueError(f"it is longer than the limit of {MAX_EXPRESSION:,} characters")

    def parsed(query: str) -> dict[str, Any]:
        with duckdb.connect(config=_SEALED) as connection:
            serialized = connection.execute("select json_serialize_sql(?)", [query]).fetchall()
        return json.loads(serialized[0][0])

    # Only one whole expression parses both bare and in brackets.
    bare, bracketed = parsed(f"select {sql}"), parsed(f"select (\n{sql}\n)")
    if bare["error"] or bracketed["error"]:
        cause = (bare if bare["error"] else bracketed)["error_message"].splitlines()[0]
        raise ValueError(f"it is neither a column nor one SQL expression ({cause})")
    return bracketed["statements"][0]["node"]["select_list"][0]


def _children(node: Any) -> Iterator[dict[str, Any]]:
    for child in node.values() if isinstance(node, dict) else node:
        if isinstance(child, dict) and "class" in child:
            yield child
        elif isinstance(child, dict | list):
            yield from _children(child)


def _inspect(node: dict[str, Any], expression: Expression) -> tuple[set[str], set[str]]:
    """Record what a node reads. Returns the columns and texts that make up its value."""
    kind, function = node["class"], node.get("function_name", "").lower()
    if kind not in _SYNTAX:
        raise ValueError(f"it may use only the row's own cells, not a {kind.lower()}")
    if function and function not in FUNCTIONS | _OPERATORS:
        known = ", ".join(sorted(FUNCTIONS))
        raise ValueError(f"{quoted(function)} is not allowed here. The functions are {known}")
    if kind == "TYPE" and not re.fullmatch(_TYPES, node["type_name"]):
        raise ValueError(f"the type {quoted(node['type_name'])} is not allowed here")
    if kind == "COLUMN_REF":
        name = ".".join(node["column_names"])
        expression.columns.setdefault(name, set())
        return {name}, set()
    if kind == "CONSTANT":
        literal = node.get("literal", {})
        return set(), {literal["text"]} if literal.get("kind") == "STRING" else set()

    columns: set[str] = set()
    texts: set[str] = set()
    for child in _children(node):
        its_columns, its_texts = _inspect(child, expression)
        columns, texts = columns | its_columns, texts | its_texts
    if kind in ("CASE", "CONJUNCTION"):
        return set(), set()
    for name in columns:
        expression.columns[name] |= texts
    if re.fullmatch("COMPARE_(NOT_?)?(EQUAL|IN)", node["type"]):
        if all(child["class"] in ("COLUMN_REF", "CONSTANT") for child in _children(node)):
            expression.sought |= {(name, text) for name in columns for text in texts}
        return set(), set()
    return columns, texts


def evaluate(expression: Expression, rows: Rows) -> pl.Series | None:
    """A value for each row, or None when a problem was noted."""
    problems = rows.sheet.problems
    before = len(problems)
    # DuckDB takes Age and age for one name, and so does the sheet.
    spellings = {name.lower(): name for name in expression.columns}
    typed = {name: _typed(rows, name, expression) for name in spellings.values()}
    if len(problems) > before:
        return None
    if expression.is_column:
        return typed[expression.sql]
    with duckdb.connect(config=_SEALED) as connection:
        connection.register("cohort", pl.DataFrame(typed or {"line": rows.lines}).to_arrow())
        try:
            result = connection.sql(f"select (\n{expression.sql}\n) as value from cohort")
            if str(result.types[0]) == "INTERVAL":
                return (result.project("epoch(value) * 1e6").pl().to_series().round()).cast(
                    pl.Duration("us")
                )
            return result.pl().to_series()
        except duckdb.Error as error:
            cause = "".join(c for c in str(error).splitlines()[0][:300] if c.isprintable())
            kinds = ", ".join(f"{name} as {_kind(column)}" for name, column in typed.items())
            problems.add(f"cohort.{expression.key} cannot be computed. {cause} (read: {kinds}).")
            return None


def _kind(column: pl.Series) -> str:
    if column.dtype.is_temporal():
        return "dates"
    return "numbers" if column.dtype.is_numeric() else "text"


def _typed(rows: Rows, name: str, expression: Expression) -> pl.Series:
    """A column of numbers is a number, and one of dates a date-time."""
    column, texts = rows.cells(name), expression.columns[name]
    if rows.sheet.find(name) == rows.sheet.find(rows.sheet.settings.id):
        return cells.text(column)
    if column.dtype == pl.Duration:
        return column
    stated = cells.stated(column)
    if not stated.count():
        blank = cells.text(column).count() == 0 or not texts
        return pl.Series([None] * len(rows)) if blank else rows.text(name)
    if dates.are_dates(column, rows.sheet.settings.date_format):
        return rows.moments(name)

    words = cells.numbers(pl.Series(sorted(texts), dtype=pl.String), ".")[1] is not None
    words |= any(cells.level_key(text) in ("yes", "no") and text.isalpha() for text in texts)
    words |= any("%" in text for text in texts)
    numeric = rows.try_numbers(column)[0].count() + cells.is_ambiguous(stated).sum()
    if not words and numeric > stated.count() / 2:
        return rows.numbers(name)
    return _respelled(rows, name, expression)


def _respelled(rows: Rows, name: str, expression: Expression) -> pl.Series:
    """Text, with each cell spelled as the expression spells it."""
    spelled = rows.text(name)
    found = spelled.drop_nulls().unique()
    answers = cells.answers(found) is not None or set(found) == {"0", "1"}
    same = cells.level_key if answers else cells.key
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
