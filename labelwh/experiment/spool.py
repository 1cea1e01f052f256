"""Finished folds, kept on disk until their run is complete and the warehouse is free."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from labelwh.experiment.packing import unpack
from labelwh.experiment.tasks import Result
from labelwh.files import owner_only, write_private


class Spool:
    def __init__(self, path: Path) -> None:
        self.path = path

    def put(self, result: Result) -> None:
        with owner_only():
            self.path.mkdir(exist_ok=True)
        write_private(self._file(result.run_id, result.repeat, result.fold), result.content)

    def get(self, run_id: str, repeat: int, fold: int) -> tuple[np.ndarray, dict[str, Any]]:
        arrays, record = unpack(self._file(run_id, repeat, fold).read_bytes())
        return arrays["answers"], record

    def has(self, run_id: str, repeat: int, fold: int) -> bool:
        try:
            self.get(run_id, repeat, fold)
        except (FileNotFoundError, ValueError):
            # A power cut can leave a file short, and then the fold is simply fitted again.
            return False
        return True

    def discard(self, run_ids: Iterable[str]) -> None:
        unwanted = set(run_ids)
        for file in self.path.glob("*"):
            if file.name.lstrip(".").partition("-")[0] in unwanted:
                file.unlink()

    def clear(self) -> None:
        if self.path.exists():
            shutil.rmtree(self.path)

    def _file(self, run_id: str, repeat: int, fold: int) -> Path:
        return self.path / f"{run_id}-{repeat}-{fold}"
