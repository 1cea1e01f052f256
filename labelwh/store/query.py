"""Users' own SQL."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import duckdb
import polars as pl
from duckdb import DuckDBPyConnection

from labelwh.errors import Refusal
from labelwh.store.schema import identifier

# Arrow's form of these is one that polars cannot take, or takes as bare bytes.
_AS_TEXT = ("INTERVAL", "UNION", "BIT", "BIGNUM", "VARIANT", "TIME WITH")


def run_query(
    connection: DuckDBPyConnection, sql: str, parameters: Sequence[Any] | Mapping[str, Any]
) -> pl.DataFrame:
    try:
        relation = connection.sql(sql, params=parameters or None)
        if relation is None:
            return pl.DataFrame()
        if any(kind in str(column) for column in relation.types for kind in _AS_TEXT):
            relation = relation.select(", ".join(_columns(relation)))
        return relation.pl()
    except duckdb.PermissionException as error:
        raise Refusal(
            "A query reads the warehouse and no other file. Save its result with -o FILE."
        ) from error
    except duckdb.Error as error:
        if re.search("Corrupt database|Could not read", str(error)):
            raise
        raise Refusal(str(error)) from error


def _columns(relation: duckdb.DuckDBPyRelation) -> list[str]:
    return [
        f"#{position}{'::varchar' * any(kind in str(column) for kind in _AS_TEXT)} "
        f"as {identifier(name)}"
        for position, (name, column) in enumerate(
            zip(relation.columns, relation.types, strict=True), 1
        )
    ]
