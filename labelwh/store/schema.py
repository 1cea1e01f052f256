"""Bringing a warehouse's tables and views up to this release."""

import re
import tomllib
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

from duckdb import DuckDBPyConnection

from labelwh.errors import Refusal
from labelwh.identity import digest

SQL = Path(__file__).parents[1] / "sql"
SCHEMAS = ("history", "external", "main")

_DEFINITION = re.compile(r"^create or replace (view|macro) (\w+)", re.MULTILINE)
_USE = re.compile(r"(?:from|join)\s+(\w+)|(\w+)\(")
_PROSE = re.compile(r"--.*|'[^']*'")


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def create(connection: DuckDBPyConnection) -> None:
    connection.execute("""
        create schema stored;
        create table stored.format (migrations integer, views varchar, definitions varchar[][]);
        insert into stored.format values (0, '', []);
    """)
    upgrade(connection)


def is_current(connection: DuckDBPyConnection) -> bool:
    [(migrations, views)] = connection.execute(
        "select migrations, views from stored.format"
    ).fetchall()
    if migrations > len(_migrations()):
        raise Refusal(
            "This warehouse was written by a newer labelwh. Upgrade labelwh to open it; "
            "the file has not been touched."
        )
    return migrations == len(_migrations()) and views == _views_version()


def upgrade(connection: DuckDBPyConnection) -> None:
    """Run the missing migrations and reinstall the views, inside the caller's transaction."""
    [(done, _, installed)] = connection.execute("from stored.format").fetchall()
    for migration in _migrations()[done:]:
        connection.execute(migration.read_text(encoding="utf-8"))
    scripts = _in_reading_order(_view_scripts())
    for schema in SCHEMAS:
        connection.execute(f"create schema if not exists {schema}; set schema = '{schema}'")
        # Only labelwh's own: users may keep views of theirs in the file.
        for kind, name in installed:
            kind = "view" if kind == "view" else "macro"
            connection.execute(f"drop {kind} if exists {schema}.{identifier(name)}")
        connection.execute((SQL / "scopes" / f"{schema}.sql").read_text(encoding="utf-8"))
        connection.execute("\n".join(scripts))
    definitions = [list(found) for script in scripts for found in _DEFINITION.findall(script)]
    _apply_glossary(connection)
    connection.execute(
        "update stored.format set migrations = ?, views = ?, definitions = ?",
        [len(_migrations()), _views_version(), definitions],
    )


def _migrations() -> list[Path]:
    return sorted((SQL / "migrations").glob("*.sql"))


def _view_scripts() -> list[str]:
    return [path.read_text(encoding="utf-8") for path in sorted(SQL.glob("views/**/*.sql"))]


@cache
def _views_version() -> str:
    others = [*sorted(SQL.glob("scopes/*.sql")), SQL / "glossary.toml"]
    return digest(_view_scripts(), [path.read_text(encoding="utf-8") for path in others])


def _in_reading_order(scripts: list[str]) -> list[str]:
    """Each script after those that define the views and macros that it uses."""
    homes = {name: script for script in scripts for _, name in _DEFINITION.findall(script)}
    order: TopologicalSorter[str] = TopologicalSorter()
    for script in scripts:
        used = (table or macro for table, macro in _USE.findall(_PROSE.sub("", script)))
        order.add(script, *(homes[name] for name in used if homes.get(name, script) != script))
    return list(order.static_order())


def _apply_glossary(connection: DuckDBPyConnection) -> None:
    glossary = tomllib.loads((SQL / "glossary.toml").read_text(encoding="utf-8"))
    bare = connection.execute(
        """
        select schema_name, table_name, column_name
        from duckdb_columns()
        where not internal and schema_name in $schemas and comment is null and column_name in $known
        """,
        {"schemas": list(SCHEMAS), "known": list(glossary)},
    ).fetchall()
    statements = []
    for *place, column in bare:
        name = ".".join(map(identifier, [*place, column]))
        comment = glossary[column].replace("'", "''")
        statements.append(f"comment on column {name} is '{comment}'")
    connection.execute(";".join(statements))
