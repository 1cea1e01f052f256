"""Reading study.toml, with every problem explained at once."""

import difflib
import tomllib
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from labelwh.errors import Refusal
from labelwh.study.section import Section
from labelwh.study.settings import Study


def load_study(path: Path) -> Study:
    try:
        # utf-8-sig, because Notepad writes a byte-order mark.
        keys = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise Refusal(f"{path} is not UTF-8 text; save it again with that encoding.") from error
    except tomllib.TOMLDecodeError as error:
        raise Refusal(f"{path} is not valid TOML: {error}.") from error
    return parse_study(keys, str(path))


def parse_study(keys: dict[str, Any], place: str) -> Study:
    try:
        study = Study.model_validate(keys)
    except ValidationError as error:
        problems = [_explain(problem) for problem in _causes(error)]
        count = "1 problem" if len(problems) == 1 else f"{len(problems)} problems"
        raise Refusal("\n  ".join([f"{place} has {count}.", *problems])) from error
    if study.tabpfn and study.tabpfn.weights:
        raise Refusal(
            f"{place} may not name TabPFN weights, because loading them can run code. "
            "Pass --tabpfn-weights or set LABELWH_TABPFN_WEIGHTS."
        )
    return study


def _causes(error: ValidationError) -> list[ErrorDetails]:
    """Leave out "too short" where a list is only short because its items were rejected."""
    return [
        problem
        for problem in error.errors()
        if not (problem["type"] == "too_short" and len(problem["input"]) > 0)
    ] or error.errors()


def _explain(problem: ErrorDetails) -> str:
    path = [part for part in problem["loc"] if isinstance(part, str) and "[" not in part]
    key = ".".join(path)
    if problem["type"] == "extra_forbidden":
        return f"{key}: unknown key. {_suggestion(path)}"
    if problem["type"] == "value_error":
        cause = f"{problem['ctx']['error']}."
        return f"{key}: {cause}" if key else cause
    if problem["type"] == "tuple_type":
        return f"{key}: should be a list, such as [{problem['input']!r}]."
    return f"{key}: {problem['msg']}, not {problem['input']!r:.60}."


def _suggestion(path: list[str]) -> str:
    section: type[Section] = Study
    for part in path[:-1]:
        if field := section.model_fields.get(part):
            kinds = (field.annotation, *get_args(field.annotation))
            section = next(k for k in kinds if isinstance(k, type) and issubclass(k, Section))
    if path[-1] in Study.model_fields:
        return "It belongs at the top of the file, before the first [section]."
    known = [field.alias or key for key, field in section.model_fields.items() if not field.exclude]
    if nearest := difflib.get_close_matches(path[-1], known, n=1):
        return f'Did you mean "{nearest[0]}"?'
    return f"The keys here are: {', '.join(known)}."
