"""Short-lived connections to the warehouse. Nothing holds one while it computes."""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from labelwh.errors import Refusal
from labelwh.files import owner_only, replacing
from labelwh.store import schema

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 120.0

_CONFIG: dict[str, str | bool | int | float | list[str]] = {
    # Users bring their own clients, and a default file does not open in older ones.
    "storage_compatibility_version": "v1.4.0",
    # No query reaches the network or any other file, so none can overwrite this one.
    "autoinstall_known_extensions": False,
    "enable_external_access": False,
    "lock_configuration": True,
}

_FILE_ERRORS = (
    duckdb.IOException,
    duckdb.FatalException,
    duckdb.SerializationException,
    duckdb.TransactionException,
)


class Busy(Refusal):
    """Another program kept the file for longer than the caller would wait."""


@contextmanager
def reading(path: Path, patience: float = PATIENCE_SECONDS) -> Iterator[DuckDBPyConnection]:
    with _connected(path, patience, read_only=True) as connection:
        if schema.is_current(connection):
            yield connection
            return
    with writing(path, patience):
        log.info("Brought the views of %s up to this release.", path)
    with reading(path, patience) as connection:
        yield connection


@contextmanager
def writing(path: Path, patience: float = PATIENCE_SECONDS) -> Iterator[DuckDBPyConnection]:
    """One transaction: all of it is stored, or none."""
    if not path.exists():
        with creating(path) as connection:
            yield connection
        return
    with _connected(path, patience, read_only=False) as connection:
        connection.begin()
        if not schema.is_current(connection):
            schema.upgrade(connection)
        yield connection
        connection.commit()


@contextmanager
def creating(path: Path) -> Iterator[DuckDBPyConnection]:
    """A new warehouse, which takes the place of `path` only when it is complete."""
    with replacing(path) as draft:
        Path(f"{draft}.wal").unlink(missing_ok=True)
        with _explained(path), duckdb.connect(draft, config=_CONFIG) as connection:
            connection.begin()
            schema.create(connection)
            yield connection
            connection.commit()
            # Closing would swallow a failure here, and leave the rows in the draft's log.
            connection.execute("checkpoint")


@contextmanager
def _connected(path: Path, patience: float, *, read_only: bool) -> Iterator[DuckDBPyConnection]:
    with owner_only(), _explained(path), _open(path, patience, read_only) as connection:
        try:
            connection.execute("from stored.format")
        except duckdb.CatalogException as error:
            raise Refusal(f"{path} is not a labelwh warehouse. Use another folder.") from error
        yield connection


def _open(path: Path, patience: float, read_only: bool) -> DuckDBPyConnection:
    started, announced = time.monotonic(), False
    while True:
        try:
            return duckdb.connect(path, read_only=read_only, config=_CONFIG)
        except duckdb.ConnectionException as error:
            raise Busy(f"This program has {path} open already. Close that connection.") from error
        except duckdb.IOException as error:
            holder = re.search(r"(?:lock is held|already open) in\s+(.*?\(PID \d+\))", str(error))
            if not holder:
                raise
            waited = time.monotonic() - started
            if waited >= patience:
                raise Busy(f"{path} is held by {holder[1]}. Close it there.") from error
            # labelwh's own writes are over sooner than this.
            if waited > 1 and not announced:
                log.info("%s is held by %s; waiting for it to be closed.", path, holder[1])
                announced = True
            time.sleep(0.05)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        # A failed checksum has no class of its own.
        if type(error) is not duckdb.Error and not isinstance(error, _FILE_ERRORS):
            raise
        cause = str(error).splitlines()[0]
        if re.search("No space left|quota exceeded|File too large", cause):
            advice = "The disk is full. Free some space and run the command again"
        elif re.search("Permission denied|Read-only file system", cause):
            advice = f"{path} cannot be opened for this. Check its and its folder's permissions"
        else:
            raise Refusal(
                f"{path} is damaged, or is no warehouse. Restore it from a backup, or move it "
                f"away and ingest again. ({cause})"
            ) from error
        raise Refusal(f"{advice}; what was stored before is intact. ({cause})") from error
