"""Writing files that hold patient data: for their owner alone, and whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def owner_only() -> Iterator[None]:
    """Keep private whatever is created meanwhile, by libraries too (DuckDB's log and spills)."""
    previous = os.umask(0o077)
    try:
        yield
    finally:
        os.umask(previous)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft's path, and give it the name `path` only once it is complete."""
    draft = path.with_name(f".{path.name}.part")
    with owner_only():
        draft.unlink(missing_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def write_private(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
