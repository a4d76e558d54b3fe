"""What an ingest did and refused."""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, fields

from django.db import transaction

from corpus import bulk, store
from corpus.audio.trial import Trial
from corpus.errors import Refusal
from corpus.formats import spreadsheet
from corpus.formats.entry import BadRow
from corpus.formats.roots import Outside, Roots
from corpus.management.console import count, duration
from corpus.models import Import, Refused
from corpus.text.written import clean

REFUSALS_AT_ONCE = 2000


class SomeOutside(Refusal):
    """One message for all that lies outside the folders given."""


@dataclass
class Report:
    """How an ingest is going. Another thread may read it at any time."""

    tell: Callable[[Refusal], None] = lambda refusal: None  # hears each refusal as it happens
    roots: Roots = field(default_factory=lambda: Roots([]))  # what may be read
    record: Import | None = None  # where it is stored
    between_steps: Callable[[], None] = lambda: None  # may raise, to stop the ingest
    trial: Trial | None = None  # if given, each file must pass it before it is decoded here
    how_to_allow: str = "To read from there, add: --allow {folder}"
    recordings: int = 0
    duration_ms: int = 0
    segments: int = 0
    updated: int = 0  # segments that took newer text
    kept: int = 0  # segments that did not, because people have worked on them
    known: int = 0  # files and rows that the corpus had already
    refused: int = 0
    screened: int = 0  # files that the corpus's rules kept out
    undecoded: int = 0  # recordings that a job will check
    passed_over: int = 0  # files in a folder that are neither audio nor a manifest
    rows_read: int = 0
    rows_expected: int = 0  # an estimate
    files_read: int = 0
    files_found: int = 0
    decoded_ms: int = 0
    stopped: threading.Event = field(default_factory=threading.Event)  # ends decoding threads
    _tables: list[str] = field(default_factory=list)  # the first few that were passed over
    _unsaved: list[tuple[str, str, str]] = field(default_factory=list)
    _outside: tuple[Refusal, int, str] | None = None  # the first, their number, their folder

    def refuse(self, refusal: Refusal) -> None:
        self.refused += 1
        cause = refusal.cause if isinstance(refusal, BadRow) else refusal
        if isinstance(cause, Outside):  # one wrong folder would refuse every row
            parent = cause.path.rpartition(os.sep)[0] or os.sep
            first, number, folder = self._outside or (refusal, 0, parent)
            if not parent.startswith(folder + os.sep) and parent != folder:
                above = [store.place(folder), *store.place(folder).parents]
                common = next(filter(store.place(parent).is_relative_to, above), None)
                folder = str(common) if common and common.name else folder
            self._outside = first, number + 1, folder
        else:
            self._note(refusal)

    def pass_over(self, name: str) -> None:
        self.passed_over += 1
        if len(self._tables) < 3 and name.lower().endswith(tuple(spreadsheet.SUFFIXES)):
            self._tables.append(name)

    def step(self) -> None:
        """Store the report so far. Call it outside any transaction."""
        self.between_steps()
        self._save()

    def stop_decoding(self) -> None:
        self.stopped.set()
        if self.trial:
            self.trial.close()

    def close(self) -> None:
        self.stop_decoding()
        if self._outside:
            first, number, folder = self._outside
            others = f" So are {number - 1:,} more." if number > 1 else ""
            self._note(SomeOutside(f"{first}{others} {self.how_to_allow.format(folder=folder)}"))
        self._save()

    def progress(self) -> tuple[str, int, int]:
        if self.files_found or not self.rows_expected:
            return f"Reading audio: {duration(self.decoded_ms)}", self.files_read, self.files_found
        audio = f", and {duration(self.decoded_ms)} of audio" if self.decoded_ms else ""
        total = max(self.rows_read, self.rows_expected)
        return f"Read {count(self.rows_read, 'row')}{audio}", self.rows_read, total

    def __str__(self) -> str:
        added = f"added {count(self.recordings, 'recording')} ({duration(self.duration_ms)})"
        tables = f" (no column of files and of texts in {', '.join(self._tables)})"
        others = count(self.passed_over, "other file") + (tables if self._tables else "")
        parts = {
            f"{added} and {count(self.segments, 'segment')}" if self.segments else added: 1,
            f"updated {self.updated:,}": self.updated,
            f"kept {self.kept:,} that people have worked on": self.kept,
            f"{self.known:,} there already": self.known,
            f"screened out {count(self.screened, 'file')}": self.screened,
            f"passed over {others}": self.passed_over,
        }
        return "; ".join(part for part, shown in parts.items() if shown)

    def _note(self, refusal: Refusal) -> None:
        self.tell(refusal)
        self._unsaved.append(columns(refusal))
        if len(self._unsaved) >= REFUSALS_AT_ONCE:
            self._save()

    def _save(self) -> None:
        if self.record:
            counts = {f.name: getattr(self, f.name) for f in fields(self) if f.type is int}
            with transaction.atomic():
                Import.objects.filter(pk=self.record.pk).update(counts=counts)
                bulk.insert(Refused, "place name cause", self._unsaved, record=self.record)
        self._unsaved = []


def columns(refusal: Refusal) -> tuple[str, str, str]:
    """Its place, the row's id and the cause."""
    if isinstance(refusal, BadRow):
        return clean(refusal.place), clean(refusal.name)[:255], clean(str(refusal.cause))
    return "", "", clean(str(refusal))
