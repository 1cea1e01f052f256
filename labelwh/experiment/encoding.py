"""Features as numbers, by rules learned from training patients alone."""

from typing import Self

import numpy as np
import polars as pl

from labelwh.study.inputs import level_key
from labelwh.study.section import Section


class Number(Section):
    name: str
    median: float
    low: float
    high: float
    # Only a column with gaps in training gets an indicator: any other would be constant.
    has_gaps: bool


class Category(Section):
    name: str
    # None is missing, a level of its own. The first, and commonest, is the reference: it has no
    # column, and so stands in for any level that training never saw.
    levels: tuple[str | None, ...]


class Encoding(Section):
    numbers: tuple[Number, ...]
    categories: tuple[Category, ...]

    @classmethod
    def learn(cls, features: pl.DataFrame) -> Self:
        columns = sorted(features.get_columns(), key=lambda column: column.name)
        return cls(
            numbers=tuple(_number(column) for column in columns if column.dtype.is_numeric()),
            categories=tuple(_category(column) for column in columns if column.dtype == pl.String),
        )

    @property
    def names(self) -> tuple[str, ...]:
        return (
            *(number.name for number in self.numbers),
            *(f"{number.name} is missing" for number in self.numbers if number.has_gaps),
            *(
                f"{category.name} is missing" if level is None else f"{category.name} = {level}"
                for category in self.categories
                for level in category.levels[1:]
            ),
        )

    def apply(self, features: pl.DataFrame) -> np.ndarray:
        """(patients, len(names)) float32."""
        columns = [
            *(features[number.name].fill_null(number.median) for number in self.numbers),
            *(features[number.name].is_null() for number in self.numbers if number.has_gaps),
        ]
        for category in self.categories:
            positions = _positions(features[category.name], category)
            columns += [positions.eq_missing(level) for level in range(1, len(category.levels))]
        x = np.empty((len(columns), features.height), dtype=np.float32)
        for row, column in zip(x, columns, strict=True):
            row[:] = column.to_numpy()
        return np.ascontiguousarray(x.T)

    def surprises(self, features: pl.DataFrame) -> list[str]:
        """What these patients have that no training patient had."""
        found = []
        for number in self.numbers:
            values = features[number.name]
            if count := (~values.is_between(number.low, number.high)).sum():
                span = f"{number.low:g} to {number.high:g}"
                found.append(f"{number.name}: {count:,} outside the training range, {span}.")
            if not number.has_gaps and (count := values.null_count()):
                found.append(f"{number.name}: {count:,} missing, which none was in training.")
        for category in self.categories:
            if count := _positions(features[category.name], category).null_count():
                found.append(
                    f"{category.name}: {count:,} with a level unseen in training, "
                    f"read as {category.levels[0] or 'missing'}."
                )
        return found


def _number(column: pl.Series) -> Number:
    seen = column.drop_nulls().to_numpy()
    low, median, high = np.quantile(seen, [0, 0.5, 1]) if len(seen) else (0, 0, 0)
    return Number(name=column.name, median=median, low=low, high=high, has_gaps=column.has_nulls())


def _category(column: pl.Series) -> Category:
    counts = column.alias("level").value_counts().sort("count", "level", descending=[True, False])
    return Category(name=column.name, levels=tuple(counts["level"]))


def _positions(column: pl.Series, category: Category) -> pl.Series:
    # Another site's file may spell a level in another case, or write 1 for yes.
    is_answer = any({*category.levels} <= {*pair, None} for pair in (("yes", "no"), ("1", "0")))
    key = level_key if is_answer else str.casefold
    known = {level and key(level): place for place, level in enumerate(category.levels)}
    seen = column.unique()
    places = [known.get(level and key(level)) for level in seen]
    return column.replace_strict(seen, pl.Series(places, dtype=pl.Int32))
