"""Refusals for a terminal: the first of them on the screen, and all of them in a table."""

import csv
from collections.abc import Callable
from pathlib import Path
from typing import TextIO

from corpus.errors import Refusal
from corpus.formats import table
from corpus.formats.entry import BadRow
from pipeline.ingest.report import SomeOutside, columns

MAX_SHOWN = 100
HEADER = "place", "id", "cause"


class Listing:
    def __init__(self, path: Path, show: Callable[[Refusal], None]) -> None:
        self.path, self.count, self._show = path, 0, show
        self._shown: set[str] = set()
        self._file: TextIO | None = None

    def add(self, refusal: Refusal) -> None:
        self.count += 1
        if not self._file:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self.path.open("w", encoding="utf-8-sig", newline="")
            csv.writer(self._file).writerow(HEADER)
        csv.writer(self._file).writerow(table.as_text(columns(refusal)))
        # A bad file is told of once, however many rows name it.
        cause = refusal.cause if isinstance(refusal, BadRow) else None
        key = str(cause if isinstance(cause, Refusal) else refusal)
        has_room = len(self._shown) < MAX_SHOWN or isinstance(refusal, SomeOutside)
        if key not in self._shown and has_room:
            self._shown.add(key)
            self._show(refusal)

    def close(self) -> None:
        if self._file:
            self._file.close()
