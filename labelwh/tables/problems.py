"""All that is wrong with one input, gathered into one refusal."""

import json
from collections import Counter
from collections.abc import Callable

import polars as pl

from labelwh.errors import Refusal

MAX_SHOWN = 30
# So that one column of bad cells cannot crowd out the other columns' problems.
MAX_ALIKE = 5


def quoted(value: object) -> str:
    """A cell as a message shows it: short, and with no control characters."""
    text = str(value)
    text = text if len(text) <= 60 else text[:57] + "..."
    return _printable(json.dumps(text, ensure_ascii=False))


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() else "?" for char in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


class Problems:
    def __init__(self, place: str, row: Callable[[int], str] = "line {}".format) -> None:
        self.place = place
        # What a message calls the row of that number.
        self.row = row
        self._shown: dict[str, int] = {}
        self._alike: Counter[tuple[str | None, str]] = Counter()
        self._hidden = 0

    def __len__(self) -> int:
        return len(self._shown) + self._hidden

    def add(self, message: str, line: int | None = None, column: str | None = None) -> None:
        place = ", ".join(part for part in (line and self.row(line), column) if part)
        if len(self._shown) < MAX_SHOWN:
            self._shown[_printable(f"{place}: {message}" if place else message)] = line or 0
        else:
            self._hidden += 1

    def add_cells(
        self, lines: pl.Series, column: str | None, values: pl.Series, complaint: str
    ) -> None:
        """One problem for each of `lines`; `{}` in the complaint stands for its value."""
        room = max(MAX_ALIKE - self._alike[column, complaint], 0)
        self._alike[column, complaint] += len(lines)
        # Different values first, since each may need a remedy of its own.
        order = values.is_first_distinct().not_().to_frame("again").with_row_index()
        shown = order.sort("again", "index")["index"].head(room)
        for line, value in zip(lines.gather(shown), values.gather(shown), strict=True):
            self.add(complaint.replace("{}", quoted(value), 1), line, column)
        self.add_unshown(len(lines) - len(shown))

    def add_unshown(self, count: int) -> None:
        self._hidden += count

    def refusal(self) -> Refusal:
        listed = sorted(self._shown, key=self._shown.__getitem__)
        if self._hidden:
            listed.append(f"... and {self._hidden:,} more.")
        heading = f"{self.place} has {counted(len(self), 'problem')}; nothing was stored."
        return Refusal("\n  ".join([heading, *listed]))

    def refuse_if_any(self) -> None:
        if len(self):
            raise self.refusal()
