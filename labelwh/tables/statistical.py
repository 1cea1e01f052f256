"""SPSS, Stata and SAS files, with their value labels and without their declared missing codes."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from labelwh.tables.frames import numbered
from labelwh.tables.grid import Grid
from labelwh.tables.problems import Problems

READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
_BATCH_ROWS = 500_000


def statistical_grid(path: Path, encoding: str | None) -> Grid:
    import pyreadstat

    read = getattr(pyreadstat, READERS[path.suffix.lower()])
    options: dict[str, Any] = {
        "encoding": encoding and encoding.removesuffix("-sig"),
        "output_format": "polars",
    }
    _, about = read(path, metadataonly=True, **options)
    names = about.column_names
    # SAS keeps its labels in a catalog beside the data.
    for catalog in (path.with_name("formats.sas7bcat"), path.with_suffix(".sas7bcat")):
        if path.suffix.lower() == ".sas7bdat" and catalog.is_file():
            about.value_labels |= pyreadstat.read_sas7bcat(catalog, **options)[1].value_labels
    labels = {
        position: {str(code).removesuffix(".0"): label for code, label in codes.items()}
        for position, name in enumerate(names)
        if (codes := about.value_labels.get(about.variable_to_label.get(name)))
    }
    # Stata's default type has single precision, in which 1.7 is not 1.70000005.
    single = {name for name, kind in about.readstat_variable_types.items() if kind == "float"}

    def scan(positions: Sequence[int], _: Collection[int], __: Problems) -> Iterator[pl.DataFrame]:
        wanted, start, count = [names[position] for position in positions], 0, _BATCH_ROWS
        while count == _BATCH_ROWS:
            batch = read(path, usecols=wanted, row_offset=start, row_limit=count, **options)[0]
            columns = [batch[name] for name in wanted]
            exact = [
                c.cast(pl.Float32) if c.name in single and c.dtype.is_float() else c
                for c in columns
            ]
            yield numbered(exact, positions, start)
            start, count = start + len(batch), len(batch)

    return Grid(names, scan, row="row {}".format, labels=labels)
