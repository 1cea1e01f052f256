"""Prints schema.md from the comments in a new warehouse. `make docs` runs it."""

import duckdb

from labelwh.store import schema

INTRODUCTION = """\
# Schema

<!-- Written by `make docs`, from the comments in sql/. -->

The warehouse is one DuckDB file, which any client from version 1.4 opens without labelwh. Open it
read-only, and close it again: an open client holds up `labelwh fit`.

| Schema | Shows |
|---|---|
| `main` | The current data and its finished runs. Joins on `patient_id` and `model` are safe. |
| `history` | All runs, each scored on its own data. Join on `snapshot_id` and `run_id` too. |
| `external` | Trained models on external cohorts. |
| `stored` | The tables behind the views. They may change between releases. |

The first three have the same views. A macro reads the schema in use, so run `use history` to point
one there. An undefined figure is NULL. A view with no `repeat` column averages over repeats.
`main.covariates` has `patient_id`, and a column for each feature and subgroup of the study.
"""
KEYS = ("model", "patient_id", "repeat", "fold", "run_id", "snapshot_id")


def page():
    connection = duckdb.connect()
    schema.create(connection)
    ours = "where schema_name = 'main' and not internal"
    columns = connection.sql(f"from duckdb_columns() {ours} order by column_index").pl()
    comments = dict(connection.sql("from contents").fetchall())
    lines = [INTRODUCTION, "## Keys\n", "| Column | Meaning |", "|---|---|"]
    keys = columns.filter(table_name="predictions").select("column_name", "comment")
    lines += [f"| `{name}` | {comment} |" for name, comment in keys.rows() if name in KEYS]
    lines += ["\n## Macros\n", "| Macro | Gives |", "|---|---|"]
    lines += [f"| `{name}` | {comment} |" for name, comment in comments.items() if "(" in name]
    lines.append("\n## Views")
    for view in (name for name in comments if "(" not in name):
        own = columns.filter(table_name=view).select("column_name", "comment").rows()
        listed = ", ".join(f"`{name}`" for name, _ in own if name in KEYS)
        lines.append(f"\n### {view}\n\n{comments[view]}{f' Keys: {listed}.' if listed else ''}")
        if described := [f"- `{name}`: {comment}" for name, comment in own if name not in KEYS]:
            lines += ["", *described]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(page(), end="")
