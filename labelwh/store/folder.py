"""A study's folder, and the turn that every command that changes it must take."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from labelwh.errors import Refusal
from labelwh.files import owner_only

log = logging.getLogger(__name__)

# An allow-list, so that whatever a user drops into the folder stays out of git.
_GITIGNORE = "*\n!.gitignore\n!study.toml\n!queries/\n!queries/*.sql\n"


@dataclass(frozen=True)
class Folder:
    path: Path

    PATIENT_PAGES = "patient-*.html"

    @property
    def study(self) -> Path:
        return self.path / "study.toml"

    @property
    def database(self) -> Path:
        return self.path / "labelwh.duckdb"

    @property
    def spool(self) -> Path:
        return self.path / ".spool"

    @property
    def report(self) -> Path:
        return self.path / "report.html"

    def patient_page(self, patient_id: str) -> Path:
        # Quoted, so that no id can name another folder.
        return self.path / self.PATIENT_PAGES.replace("*", quote(patient_id, safe="")[:200])

    def require_database(self) -> None:
        if not self.database.exists():
            raise Refusal(
                f"There is no warehouse in {self.path}. Run `labelwh ingest --cohort FILE`, "
                "or name another folder with -w."
            )

    def create(self) -> None:
        with owner_only():
            self.path.mkdir(parents=True, exist_ok=True)
        gitignore = self.path / ".gitignore"
        if not gitignore.exists():
            gitignore.write_text(_GITIGNORE)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Be the only labelwh that changes the folder. Readers are not held up."""
        from filelock import FileLock, Timeout

        self.create()
        lock = FileLock(self.path / ".lock", mode=0o600)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            log.info("Another labelwh command is changing %s; waiting for it to end.", self.path)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()
