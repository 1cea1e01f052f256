"""Tables whose columns have types already: data frames and Parquet."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from labelwh.tables.grid import LINE, Grid
from labelwh.tables.problems import Problems

_BATCH_ROWS = 250_000


def frame_grid(frame: pl.DataFrame, labels: Mapping[int, Mapping[str, str]] | None = None) -> Grid:
    def scan(positions: Sequence[int], _: Collection[int], __: Problems) -> Iterator[pl.DataFrame]:
        for start in range(0, len(frame), _BATCH_ROWS):
            batch = frame.slice(start, _BATCH_ROWS)
            yield numbered([batch.to_series(p) for p in positions], positions, start)

    return Grid(frame.columns, scan, row="row {}".format, labels=labels or {})


def pandas_grid(frame: Any) -> Grid:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()

    def scan(positions: Sequence[int], _: Collection[int], __: Problems) -> Iterator[pl.DataFrame]:
        for start in range(0, len(frame), _BATCH_ROWS):
            columns = [frame.iloc[start : start + _BATCH_ROWS, p] for p in positions]
            # A column of objects may mix numbers with words.
            typed = [c.astype("string") if c.dtype == object else c for c in columns]
            yield numbered([pl.Series(values=c.rename(None)) for c in typed], positions, start)

    return Grid([str(name) for name in frame.columns], scan, row="row {}".format)


def parquet_grid(path: Path) -> Grid:
    import pyarrow.parquet

    names = pyarrow.parquet.read_schema(path).names

    def scan(positions: Sequence[int], _: Collection[int], __: Problems) -> Iterator[pl.DataFrame]:
        start = 0
        with pyarrow.parquet.ParquetFile(path, pre_buffer=False) as file:
            for batch in file.iter_batches(_BATCH_ROWS, columns=[names[p] for p in positions]):
                yield numbered([pl.Series(batch[names[p]]) for p in positions], positions, start)
                start += len(batch)

    return Grid(names, scan, row="row {}".format)


def numbered(columns: list[pl.Series], positions: Sequence[int], start: int) -> pl.DataFrame:
    frame = pl.DataFrame({str(p): c for p, c in zip(positions, columns, strict=True)})
    return frame.with_columns(
        pl.col(pl.Categorical, pl.Enum, pl.Null).cast(pl.String),
        pl.int_range(start + 1, start + 1 + len(frame)).alias(LINE),
    )
