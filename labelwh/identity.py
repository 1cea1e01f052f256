"""Content hashes, which name data versions and runs and derive every seed."""

import hashlib
import json
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

_NAME_LENGTH = 16


def digest(*parts: object) -> str:
    """A short name for JSON values, the same on every machine."""
    text = json.dumps(parts, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:_NAME_LENGTH]


def derive_seed(*parts: object) -> int:
    """A seed that every library accepts (31 bits)."""
    return int(digest(*parts), 16) % 2**31


def version_of(rows: "pl.DataFrame") -> str:
    """A name for a frame's content, whatever the order of its rows and columns."""
    columns = sorted(rows.columns)
    # Text, because Arrow's bytes and polars' own hashes change between releases.
    text = rows.select(columns).sort(columns).write_csv()
    return hashlib.sha256(text.encode()).hexdigest()[:_NAME_LENGTH]
