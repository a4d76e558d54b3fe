"""Cutting clips before their tasks are given out, so that a busy site's requests find them made."""

from collections import Counter
from contextlib import suppress

from django.utils import timezone
from more_itertools import interleave_longest

from corpus.audio import clips
from corpus.errors import Refusal
from corpus.models import Segment
from review import lanes
from review.models import Task
from review.models.answers import LEASED

MOST = 100  # of one lane


class Cutter:
    """Stays as far ahead in the cases, and in each dialect's line, as volunteers hold tasks."""

    def __init__(self) -> None:
        self._tried: set[int] = set()

    def catch_up(self) -> None:
        coming = _coming()
        # From the back: if it has fallen behind, requests are cutting those in front already.
        for pk in reversed(coming):
            if pk not in self._tried:
                self._tried.add(pk)  # first, so that one that fails holds up no other
                _cut(pk)
        self._tried = set(coming)


def _coming() -> list[int]:
    held = Task.objects.filter(LEASED, lease_until__gt=timezone.now())
    lines = list(held.values_list("corpus", "segment__dialect"))
    corpora = Counter(corpus for corpus, _ in lines)
    fronts = [lanes.coming_in_line(*line, min(n, MOST)) for line, n in Counter(lines).items()]
    fronts += [lanes.coming_cases(corpus, min(n, MOST)) for corpus, n in corpora.items()]
    return list(interleave_longest(*fronts))


def _cut(pk: int) -> None:
    for segment in Segment.objects.filter(pk=pk, hidden=False).select_related("recording"):
        with suppress(Refusal):  # the request for it will say why
            clips.mp3(clips.of(segment, context_ms=clips.CONTEXT_MS))
