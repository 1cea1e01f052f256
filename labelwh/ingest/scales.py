"""A rating as a category of the study's scale: from its number, its label or its percentages."""

import re

import polars as pl

from labelwh.study.inputs import RatingsSettings
from labelwh.tables import cells
from labelwh.tables.rows import Rows

# How the paper's seven answers begin.
_PAPER_LABELS = ("no", "trivial", "very small", "small", "moderate", "good", "more likely than not")
_PERCENT = r"([0-9]+(?:[.,][0-9]+)?) ?%?"
_INTERVAL = rf"(?:>|<|<=|\u2264|up to)? ?(?:{_PERCENT} ?(?:-|\u2013|to) ?)?{_PERCENT}"
# "3 - very small" and "very small (>1 to 5%)".
_FIGURE = r"[<>\u2264]?[ =0-9](?:[-\u2013 0-9.,%]|to)*?"
_TWO_PARTS = (
    rf"(?P<figure>{_FIGURE}) ?[-\u2013=:,.()] ?(?P<words>[^\W\d].*?)\)?",
    rf"(?P<words>[^\W\d].*?) \((?P<figure>{_FIGURE})\)",
)


def categories(rows: Rows, name: str, settings: RatingsSettings) -> pl.Series:
    spelled = cells.text(rows.cells(name))
    distinct = spelled.drop_nulls().unique().to_list()
    # A labeled file's codes may start anywhere, so its labels count if they are all the scale's.
    labels = rows.labels(name)
    found = {cell: _by_words(cells.key(labels.get(cell, cell)), settings) for cell in distinct}
    if None in found.values():
        found = {cell: _category(cells.key(cell), settings) for cell in distinct}
    numbers = spelled.replace_strict(found, default=None, return_dtype=pl.Int32)

    scale = _numbers(settings)
    complaint = f"{{}} is not on the scale {scale[0]}-{scale[-1]}."
    remedy = "Name the scale's words in ratings.labels, or set ratings.probability."
    whole = spelled.str.contains("^-?[0-9]+$")
    rows.complain(numbers.is_null() & whole, name, spelled, complaint)
    rows.complain(numbers.is_null() & ~whole, name, spelled, f"{complaint} {remedy}")
    return numbers


def _numbers(settings: RatingsSettings) -> range:
    return range(settings.first_category, settings.first_category + len(settings.scale))


def _category(cell: str, settings: RatingsSettings) -> int | None:
    parts = next(filter(None, (re.fullmatch(form, cell[:200]) for form in _TWO_PARTS)), None)
    whole = _by_words(cell, settings)
    if whole is not None or parts is None:
        return _by_figure(cell, settings) if whole is None else whole
    by_words, figure = _by_words(parts["words"], settings), parts["figure"].strip()
    # "0, no chance" gives a probability where the other answers give an interval.
    if figure == "0" and by_words == settings.first_category and not settings.scale[0]:
        return by_words
    by_figure = _by_figure(figure, settings)
    return by_figure if by_words in (None, by_figure) else None


def _by_words(words: str, settings: RatingsSettings) -> int | None:
    known = [cells.key(label) for label in settings.labels]
    if not known and settings.scale == RatingsSettings.model_fields["scale"].default:
        known = list(_PAPER_LABELS)
        words = re.sub(r" (chance( of awakening.*)?|to awaken.*)$", "", words)
    return _numbers(settings)[known.index(words)] if words in known else None


def _by_figure(cell: str, settings: RatingsSettings) -> int | None:
    numbers = _numbers(settings)
    if whole := re.fullmatch(r"(-?[0-9]{1,4})([.,]0+)?", cell):
        return int(whole[1]) if int(whole[1]) in numbers else None
    interval = re.fullmatch(_INTERVAL, cell[:200])
    if interval is None or "%" not in cell:
        return None
    low = float(interval[1].replace(",", ".")) if interval[1] else None
    high = float(interval[2].replace(",", "."))
    if low is None and cell.startswith(">"):
        low, high = high, 100
    elif low is None and not cell[0].isdigit():
        low = 0
    ends = [round(100 * end, 9) for end in settings.scale]
    for number, below, end in zip(numbers, [0, *ends], ends, strict=False):
        # A single percentage falls in a category. An interval must be one, as 1-5% or 2-5%.
        if high <= end and (low is None or (high == end and below <= low <= below + 1)):
            return number
    return None
