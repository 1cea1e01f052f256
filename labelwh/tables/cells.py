"""What a cell means: the typing rules of every table, whatever its format.

Each rule takes a column and gives null where a cell is missing or unreadable.
"""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence

import polars as pl

from labelwh.study.inputs import ANSWERS

_MISSING = r"(?i)^(|#?n/?a|n\.a\.|<na>|nan|nat|null|#null!|\\n|\.)$"
_DASHES = ["-", "--", "\N{EN DASH}", "\N{EM DASH}"]
# These can be levels ("None" of sedation), but where a number belongs they mean that there is none.
_NO_NUMBER = [*_DASHES, "?", "none", "missing", "unknown", "unk", "nd", "not done", "not recorded"]

SPREADSHEET_ERROR = r"^#(DIV/0!|NAME\?|NUM!|REF!|VALUE!|SPILL!|##+)$"

_INVISIBLE = "[\u200b-\u200f\u2060\ufeff\xad\x1a]"
# How exporters keep a spreadsheet from reading text as a number or a formula.
_GUARDED = r'^="(.*)"$|^\'([0-9=+@-].*)$'
_UNTIDY = f"[^ -~]|^ | $|  |{_GUARDED}|{_MISSING}"
# 1,234 and 1.234 are each a thousand in one country and about one in another.
_AMBIGUOUS = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_DECIMAL = r"^[+-]?[0-9]*{mark}[0-9]+([eE][+-]?[0-9]+)?$"
_GROUPED = r"^[+-]?[1-9][0-9]{0,2}([{others} '\u2019][0-9]{3})+({mark}[0-9]*)?$"


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", re.sub(_INVISIBLE, "", text)).split())


def key(text: str) -> str:
    """What two spellings of one word have in common."""
    return tidy(text).lower()


def name_key(text: str) -> str:
    """The same for names, in which `Patient ID` is `patient_id`."""
    return re.sub(r"[ _.-]+", "_", key(text))


def spell(number: float) -> str:
    """A number as text that reads the same under either decimal mark."""
    text = repr(number).removesuffix(".0")
    return text + "0" if re.match(_AMBIGUOUS, text) else text


def text(column: pl.Series) -> pl.Series:
    """Cells as tidy text, with the usual spellings of missing as null."""
    if column.dtype.is_float():
        spelled = column.cast(pl.String).str.strip_suffix(".0")
        return _unless(spelled, column.is_nan())
    if column.dtype == pl.Duration:
        return column.dt.to_string()
    column = column.cast(pl.String)
    distinct = column.unique()
    untidy = distinct.filter(distinct.str.contains(_UNTIDY))
    if untidy.is_empty():
        return column
    tidied = untidy.str.replace_all(_INVISIBLE, "").str.normalize("NFC")
    tidied = tidied.str.replace_all(r"\s+", " ").str.strip_chars().str.replace(_GUARDED, "$1$2")
    return _respelled(column, untidy, _unless(tidied, tidied.str.contains(_MISSING)))


def recoded(
    column: pl.Series, missing: Sequence[float | str], replace: Mapping[str, float | str]
) -> pl.Series:
    """Apply a site's own codes. A number matches by value, and text whatever its case or spaces."""
    if column.dtype.is_temporal():
        return column
    codes = {code(old): new for old, new in replace.items()} | dict.fromkeys(map(code, missing), "")
    spelled = text(column)
    if column.dtype.is_numeric():
        spelled = spelled.str.replace(_AMBIGUOUS, "${0}0")
    changes = {
        cell: new if isinstance(new, str) else spell(new)
        for cell in spelled.drop_nulls().unique()
        if (new := codes.get(code(cell))) is not None
    }
    return spelled.replace(changes) if changes else column


def code(cell: float | str) -> float | str:
    """What a cell and the study's mention of it have in common."""
    squeezed = "".join(str(cell).split()).lower().replace(",", ".").replace("\N{MINUS SIGN}", "-")
    return float(squeezed) if re.fullmatch(r"[+-]?[0-9]+(\.[0-9]*)?", squeezed) else key(squeezed)


def stated(column: pl.Series) -> pl.Series:
    """The text of the cells that claim to hold a number or a date."""
    spelled = text(column)
    return _unless(spelled, spelled.str.to_lowercase().is_in(_NO_NUMBER))


def answers(spelled: pl.Series) -> pl.Series | None:
    """Yes and no, if the column is one of those. F alone is not, and nor are 0 and 1 alone."""
    lower = spelled.str.to_lowercase().str.replace(r"^([01])[.,]0+$", "$1")
    found = set(lower.drop_nulls().unique().head(len(ANSWERS) + 1))
    if not found <= ANSWERS.keys() or found <= {"0", "1"} or found == {"f"}:
        return None
    return lower.replace(ANSWERS)


def levels(column: pl.Series) -> pl.Series:
    """Categories, with one spelling for each."""
    if column.dtype != pl.String:
        column = text(column)
    counts = column.alias("cell").value_counts()
    spelled = text(counts["cell"])
    if not (spelled == "+").any():
        spelled = _unless(spelled, spelled.is_in(_DASHES))
    if (answered := answers(spelled)) is not None:
        return _respelled(column, counts["cell"], answered)
    spelled = spelled.str.replace(r"^(-?[0-9]+)[.,]0{1,2}$", "$1")
    if spelled.str.contains(r"^-?(0|[1-9][0-9]*)?([.,][0-9]+)?$").all():
        short = spelled.str.replace(",", ".").cast(pl.Float64, strict=False)
        # Unless they are codes, of which 1.1 and 1.10 are two.
        if short.n_unique() == spelled.n_unique() and spelled.str.contains("[.,]").any():
            spelled = text(short)
    # Words that differ only in case all become the commonest of them.
    word, total = pl.col("word"), pl.col("count").sum().over("word")
    commonest = word.sort_by("total", "word", descending=[True, False]).first()
    usual = counts.with_columns(word=spelled).with_columns(total=total)
    usual = usual.select(commonest.over(word.str.to_lowercase()))
    return _respelled(column, counts["cell"], usual.to_series())


def shows_mark(spelled: pl.Series, mark: str) -> bool:
    """Whether some cell can only be a number with this decimal mark."""
    decimal = spelled.str.contains(_DECIMAL.replace("{mark}", f"[{mark}]"))
    return bool((decimal & ~spelled.str.contains(_AMBIGUOUS)).any())


def numbers(
    column: pl.Series, decimal: str | None = None, usual_mark: str | None = "."
) -> tuple[pl.Series, pl.Series | None]:
    """Finite numbers, and the text of the cells that are not (None when all are).

    `decimal` is the mark that the study states. Without it an ambiguous cell is read as a decimal
    where its column, or failing that its file (`usual_mark`), shows that mark alone. It is never
    guessed to be a thousand.
    """
    if column.dtype == pl.Float32:
        # By its shortest spelling, or 0.1 would become 0.10000000149.
        column, decimal = column.cast(pl.String), "."
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        column, decimal = column.cast(pl.Float64), "."
        # A sum is the quickest look for NaN and infinity.
        if math.isfinite(column.sum()) or (column := column.fill_nan(None)).is_finite().all():
            return column, None
    column = column if column.dtype == pl.String else text(column)
    if (plain := _plain_numbers(column, decimal or usual_mark)) is not None:
        return plain, None

    distinct = column.unique()
    spelled = stated(distinct)
    values = _parsed(spelled, decimal, usual_mark)
    unread = _unless(spelled, values.is_not_null())
    read = column.replace_strict(distinct, values, return_dtype=pl.Float64)
    if unread.null_count() == len(unread):
        return read, None
    return read, column.replace_strict(distinct, unread, return_dtype=pl.String)


def _plain_numbers(column: pl.Series, mark: str | None) -> pl.Series | None:
    """The quick way, for a column in which each cell is missing or a bare number with this mark."""
    bare = column.str.strip_chars()
    if mark is None and is_ambiguous(bare).any():
        return None
    if mark == ",":
        bare = bare.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
    values = bare.cast(pl.Float64, strict=False)
    odd = ~values.is_finite().fill_null(False)
    return None if stated(column.filter(odd).unique()).count() else _unless(values, odd)


def _parsed(spelled: pl.Series, decimal: str | None, usual_mark: str | None) -> pl.Series:
    if (answered := answers(spelled)) is not None:
        return (answered == "yes").cast(pl.Float64)
    spelled = spelled.str.replace("^\N{MINUS SIGN}", "-")
    if spelled.str.ends_with("%").all():
        spelled = spelled.str.replace(" ?%$", "")
    marks = decimal or "".join(m for m in ".," if shows_mark(spelled, m)) or usual_mark or ".,"

    cell = pl.first()
    ambiguous = cell.str.contains(_AMBIGUOUS)
    plain = (
        pl.when(ambiguous & cell.str.contains(marks[0], literal=True) & (len(marks) == 1))
        .then(cell.str.replace(",", "."))
        .when(ambiguous)
        .then(cell.str.replace("[.,]", "") if decimal else None)
    )
    for mark, other in (".,", ",."):
        grouped = _GROUPED.replace("{others}", other).replace("{mark}", f"[{mark}]")
        digits = cell.str.replace_all(f"[^0-9{mark}+-]", "").str.replace(",", ".")
        plain = plain.when(cell.str.contains(grouped)).then(digits)
    parsed = plain.otherwise(cell.str.replace(",", ".")).cast(pl.Float64, strict=False)
    values = spelled.to_frame().select(parsed).to_series()
    return _unless(values, ~values.is_finite())


def is_ambiguous(spelled: pl.Series) -> pl.Series:
    return spelled.str.contains(_AMBIGUOUS)


def _respelled(column: pl.Series, old: pl.Series, new: pl.Series) -> pl.Series:
    changed = old.ne_missing(new)
    return column.replace(old.filter(changed), new.filter(changed)) if changed.any() else column


def _unless(column: pl.Series, mask: pl.Series) -> pl.Series:
    return column.set(mask.fill_null(False), None) if mask.any() else column
