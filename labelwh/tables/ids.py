"""Matching another file's patient ids with the cohort's."""

import re
from collections.abc import Iterable

from labelwh.tables import cells
from labelwh.tables.problems import quoted


def _bare(patient: str) -> str:
    """What is left of an id when a spreadsheet, or a typist, has had its way with it."""
    text = re.sub(r"[.,]0+$", "", cells.key(patient))
    if power := re.fullmatch(r"([0-9]+)e([0-9]{1,2})", text):
        text = power[1] + "0" * int(power[2])
    return re.sub(r"(?<![0-9])0+(?=[0-9])|[\s'_-]", "", text)


def lookalikes(strangers: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """For each unknown id that looks like a damaged cohort id, that id."""
    originals = {_bare(patient): patient for patient in sorted(known)}
    return {other: originals[_bare(other)] for other in strangers if _bare(other) in originals}


def not_in_cohort(patient: str, original: str | None) -> str:
    if original is None:
        return f"{quoted(patient)} is not in the cohort. Correct the id, or delete the row."
    if original.lstrip("0") == patient:
        question = f"Did Excel drop the zeros of {quoted(original)}?"
        return f"{quoted(patient)} is not in the cohort. {question}"
    return (
        f"{quoted(patient)} is not in the cohort, which has {quoted(original)}. Spell them alike."
    )
