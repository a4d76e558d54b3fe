"""Keeping the tallies and the search backlog in step with what `corpus.segments` writes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from corpus import bulk
from corpus.models import Reason, Status, Tally
from corpus.search import backlog

HIDDEN = "hidden"  # the reason under which hidden segments are tallied


class Changes:
    def __init__(self) -> None:
        self.counts: Counter[tuple[int, str, str, str]] = Counter()
        self.durations = self.counts.copy()
        self.written: defaultdict[int, set[int]] = defaultdict(set)  # segments, by corpus

    def count(self, *, removed: Iterable[Any], added: Iterable[Any]) -> None:
        """Each is a segment, stored or new."""
        for sign, segments in (-1, removed), (1, added):
            for s in segments:
                key = s.corpus_id, s.status, s.dialect, _reason(s.status, s.flags, s.hidden)
                self.counts[key] += sign
                self.durations[key] += sign * (s.end_ms - s.start_ms)

    def store(self) -> None:
        for corpus, ids in self.written.items():
            backlog.note(corpus, sorted(ids))
        rows = [(*key, n, self.durations[key]) for key, n in self.counts.items()]
        changed = [row for row in rows if row[-2] or row[-1]]
        bulk.add(Tally, "corpus_id status dialect reason", "segments duration_ms", changed)


_gathering: ContextVar[Changes | None] = ContextVar("gathering", default=None)


@contextmanager
def gathered() -> Iterator[Changes]:
    """Inside a transaction, store all changes together when the outermost of these blocks ends.

    Every answer that changes a status waits for the tallies, from then until the commit.
    """
    if changes := _gathering.get():
        yield changes
        return
    token = _gathering.set(changes := Changes())
    try:
        yield changes
    finally:
        _gathering.reset(token)
    changes.store()


def _reason(status: str, flags: Sequence[str], hidden: bool) -> str:
    """Why a segment is out of releases, for the funnel; blank if it is not."""
    if status == Status.EXCLUDED:
        return next((reason for reason in Reason.values if reason in flags), "flagged")
    return HIDDEN if hidden else ""
