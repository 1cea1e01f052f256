"""What a study's SQL expression may say: nothing that reaches beyond a row's own cells."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from labelwh.tables.problems import quoted
from labelwh.tables.table import Sheet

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
    # The columns whose being missing it asks about.
    guarded: set[str] = field(default_factory=set)
    is_column: bool = False


@contextmanager
def sealed() -> Iterator[Any]:
    """A connection with no files, network or settings, whose errors are ValueErrors of one line."""
    import duckdb

    try:
        with duckdb.connect(config=_SEALED) as connection:
            yield connection
    except duckdb.Error as error:
        raise ValueError(str(error).splitlines()[0][:300]) from error


def parse(sql: str, key: str, sheet: Sheet) -> Expression:
    """Check an expression, or a column's bare name, noting any problem on the sheet."""
    expression = Expression(key, sql)
    if sheet.has(sql) or re.fullmatch(r"[^\W\d]\w*", sql):
        expression.columns[sql], expression.is_column = set(), True
    else:
        try:
            _inspect(_syntax_tree(sql), expression)
        except (ValueError, RecursionError) as error:
            sheet.problems.add(f"cohort.{key} = {quoted(sql)}: {error}.")
            return Expression(key, sql)
    for name in expression.columns:
        if "." in name and '"' not in name and f'"{name}"' not in sql and not expression.is_column:
            sheet.problems.add(f"cohort.{key}: put double quotes around {name}, for its dot.")
    sheet.require(expression.columns, key)
    return expression


def _syntax_tree(sql: str) -> dict[str, Any]:
    if len(sql) > MAX_EXPRESSION:
        raise ValueError(f"it is longer than the limit of {MAX_EXPRESSION:,} characters")

    # Only one whole expression parses both bare and in brackets.
    queries = [f"select {sql}", f"select (\n{sql}\n)"]
    with sealed() as connection:
        connection.execute("select json_serialize_sql(?), json_serialize_sql(?)", queries)
        bare, bracketed = map(json.loads, connection.fetchall()[0])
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
    if re.search("IS_(NOT_)?NULL|COALESCE|DISTINCT", node["type"]) or function == "ifnull":
        expression.guarded |= columns
    for name in columns:
        expression.columns[name] |= texts
    if re.fullmatch("COMPARE_(NOT_?)?(EQUAL|IN)", node["type"]):
        if all(child["class"] in ("COLUMN_REF", "CONSTANT") for child in _children(node)):
            expression.sought |= {(name, text) for name in columns for text in texts}
        return set(), set()
    return columns, texts
