"""What a cell means: the typing rules of every table, whatever its format.

Each rule takes a column and gives null where a cell is missing or unreadable.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence

import polars as pl

_MISSING = [
    "",
    "na",
    "n/a",
    "n.a.",
    "#n/a",
    "#na",
    "<na>",
    "nan",
    "nat",
    "null",
    "#null!",
    "\\n",
    ".",
]
_DASHES = ["-", "--", "\N{EN DASH}", "\N{EM DASH}"]
# These can be levels ("None" of sedation), but where a number belongs they mean that there is none.
_NO_NUMBER = [*_DASHES, "?", "none", "missing", "unknown", "unk", "nd", "not done", "not recorded"]

_YES = ("yes", "y", "true", "t", "checked", "1")
_NO = ("no", "n", "false", "f", "unchecked", "0")
_ANSWERS = dict.fromkeys(_YES, "yes") | dict.fromkeys(_NO, "no")

_INVISIBLE = "[\u200b-\u200f\u2060\ufeff\xad\x1a]"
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


def level_key(level: str) -> str:
    """What a level has in common with the same level in another file."""
    return _ANSWERS.get(key(level), key(level))


def spell(number: float) -> str:
    """A number as text that reads the same under either decimal mark."""
    text = repr(number).removesuffix(".0")
    return text + "0" if re.match(_AMBIGUOUS, text) else text


def text(column: pl.Series) -> pl.Series:
    """Cells as tidy text, with the usual spellings of missing as null."""
    if column.dtype.is_float():
        spelled = (column.cast(pl.String)).str.strip_suffix(".0")
        return _unless(spelled, column.is_nan())
    if column.dtype == pl.Duration:
        return column.dt.to_string()
    column = column.cast(pl.String)
    distinct = column.drop_nulls().unique()
    tidied = distinct.str.replace_all(_INVISIBLE, "").str.normalize("NFC")
    tidied = tidied.str.replace_all(r"\s+", " ").str.strip_chars()
    tidied = _unless(tidied, tidied.str.to_lowercase().is_in(_MISSING))
    return column if tidied.equals(distinct) else column.replace(distinct, tidied)


def recoded(
    column: pl.Series, missing: Sequence[float | str], replace: Mapping[str, float | str]
) -> pl.Series:
    """Apply a site's own codes. A number matches by value, and text whatever its case or spaces."""
    codes = {_code(str(old)): new for old, new in replace.items()}
    codes |= {_code(str(old)): "" for old in missing}
    if column.dtype.is_numeric() and not replace:
        values = numbers(column)[0]
        return _unless(values, values.is_in([code for code in codes if isinstance(code, float)]))
    spelled = text(column)
    if column.dtype.is_numeric():
        spelled = spelled.str.replace(_AMBIGUOUS, "${0}0")
    changes = {
        cell: new if isinstance(new, str) else spell(new)
        for cell in spelled.drop_nulls().unique()
        if (new := codes.get(_code(cell))) is not None
    }
    return spelled.replace(changes) if changes else spelled


def _code(cell: str) -> float | str:
    squeezed = key(cell).replace(" ", "").replace(",", ".").replace("\N{MINUS SIGN}", "-")
    return float(squeezed) if re.fullmatch(r"[+-]?[0-9]+(\.[0-9]*)?", squeezed) else squeezed


def stated(column: pl.Series) -> pl.Series:
    """The text of the cells that claim to hold a number or a date."""
    spelled = text(column)
    return _unless(spelled, spelled.str.to_lowercase().is_in(_NO_NUMBER))


def answers(spelled: pl.Series) -> pl.Series | None:
    """True and false, if the column is one of yes and no. A column of F alone is not."""
    lower = spelled.str.to_lowercase().str.replace(r"^([01])[.,]0+$", "$1")
    found = set(lower.drop_nulls().unique().head(len(_ANSWERS) + 1))
    if not found <= _ANSWERS.keys() or found <= {"0", "1"} or found == {"f"}:
        return None
    return lower.is_in(_YES)


def levels(column: pl.Series) -> pl.Series:
    """Categories, with one spelling for each."""
    spelled = text(column)
    if not (spelled == "+").any():
        spelled = _unless(spelled, spelled.is_in(_DASHES))
    if (yes := answers(spelled)) is not None:
        return yes.replace_strict({True: "yes", False: "no"}, return_dtype=pl.String)
    spelled = spelled.str.replace(r"^(-?[0-9]+)[.,]0{1,2}$", "$1")
    distinct = spelled.drop_nulls().unique()
    if distinct.str.contains(r"^-?(0|[1-9][0-9]*)?([.,][0-9]+)?$").all():
        short = distinct.str.replace(",", ".").cast(pl.Float64, strict=False).cast(pl.String)
        # Unless they are codes, of which 1.1 and 1.10 are two.
        if short.drop_nulls().n_unique() == len(distinct) and distinct.str.contains("[.,]").any():
            return spelled.replace(distinct, short.str.strip_suffix(".0"))
    return one_spelling(spelled)


def one_spelling(spelled: pl.Series) -> pl.Series:
    """Words that differ only in case all become the commonest of them."""
    counts = spelled.drop_nulls().rename("cell").value_counts()
    usual = counts.sort(["count", "cell"], descending=[True, False]).with_columns(
        usual=pl.col("cell").first().over(pl.col("cell").str.to_lowercase())
    )
    return spelled.replace(usual["cell"], usual["usual"])


def shows_mark(spelled: pl.Series, mark: str) -> bool:
    """Whether some cell can only be a number with this decimal mark."""
    decimal = spelled.str.contains(_DECIMAL.replace("{mark}", f"[{mark}]"))
    return bool((decimal & ~spelled.str.contains(_AMBIGUOUS)).any())


def numbers(
    column: pl.Series, decimal: str | None = None, usual_mark: str = "."
) -> tuple[pl.Series, pl.Series | None]:
    """Finite numbers, and the text of the cells that are not (None when all are).

    `decimal` is the mark that the study states. Without it an ambiguous cell is read as a decimal
    where its column, or failing that its file (`usual_mark`), shows that mark alone. It is never
    guessed to be a thousand.
    """
    if column.dtype == pl.Float32:
        # By its shortest spelling, or 0.1 would become 0.10000000149.
        column, decimal = column.cast(pl.String), "."
    if column.dtype.is_numeric() or column.dtype == pl.Boolean or (decimal or usual_mark) == ".":
        plain = column.cast(pl.Float64, strict=False) if not column.dtype.is_temporal() else None
        if plain is not None and plain.null_count() == column.null_count():
            if plain.is_finite().all():
                return plain, None
            if not plain.is_infinite().any():
                return plain.fill_nan(None), None
    if column.dtype.is_numeric():
        decimal = "."

    distinct = column.unique()
    spelled = stated(distinct)
    values = _parsed(spelled, decimal, usual_mark)
    unread = _unless(spelled, values.is_not_null())
    read = column.replace_strict(distinct, values, return_dtype=pl.Float64)
    if unread.null_count() == len(unread):
        return read, None
    return read, column.replace_strict(distinct, unread, return_dtype=pl.String)


def _parsed(spelled: pl.Series, decimal: str | None, usual_mark: str) -> pl.Series:
    if (yes := answers(spelled)) is not None:
        return yes.cast(pl.Float64)
    spelled = spelled.str.replace("^\N{MINUS SIGN}", "-")
    if spelled.str.ends_with("%").all():
        spelled = spelled.str.replace(" ?%$", "")
    marks = [decimal] if decimal else [m for m in ".," if shows_mark(spelled, m)] or [usual_mark]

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


def _unless(column: pl.Series, mask: pl.Series) -> pl.Series:
    return column.set(mask.fill_null(False), None) if mask.any() else column
