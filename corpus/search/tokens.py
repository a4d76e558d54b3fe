"""A segment as a line of tokens: its normalised words in order, then `kind:value` for the rest.

Words, filters and histograms then share one index and one roll-up.
"""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from functools import lru_cache, partial
from statistics import fmean
from typing import Any

from django.db.models.functions import Coalesce
from django.utils import timezone

from corpus.bulk import among
from corpus.models import Corpus, Origin, Reading, Revision, Segment, Status
from corpus.segments import MACHINE_ORIGINS
from corpus.tallies import HIDDEN
from corpus.text import corrections

MAX_WORD = 60  # characters; the rest of a longer word is not indexed
MAX_LENGTH_S = 30  # the last bin of each histogram holds all that is beyond it
MAX_RATE = 30
SCORE_STEP = 5  # percent


class Kind(StrEnum):
    WORD = "word"
    LETTER = "u"  # a character, as written. There are many, so the name is short
    CORPUS = "corpus"
    RULES = "rules"  # the normaliser that made the words
    SOURCE = "source"
    DIALECT = "dialect"
    STATUS = "status"
    FLAG = "flag"
    LENGTH = "length"  # whole seconds
    RATE = "rate"  # letters a second
    SCORE = "score"  # the confidence of the weak label
    CORRECTION = "correction"  # that people made: the wrong words, a tab, the right ones
    BY_PEOPLE = "people"  # the day on which they changed the text
    BY_FIX = "fix"  # the day on which a fix did


_WORD = Kind.WORD.value


@lru_cache(maxsize=50_000)
def token(kind: Kind, value: object) -> str:
    """In hexadecimal, so that neither database splits a value or folds its case."""
    return f"{kind}:{str(value).encode().hex()}"


_letter = lru_cache(maxsize=50_000)(partial(token, Kind.LETTER))


def parse(text: str) -> tuple[str, str]:
    kind, colon, value = text.partition(":")
    return (kind, bytes.fromhex(value).decode()) if colon else (_WORD, text)


def words(corpus: Corpus, text: str) -> list[str]:
    return [word[:MAX_WORD] for word in corpus.normaliser.words(text)]


def describe(corpus: Corpus, ids: Sequence[int]) -> dict[int, str]:
    """The tokens of each as it is now. A retired one has none, and a hidden one has no text."""
    live = Segment.objects.filter(among(ids)).exclude(status=Status.RETIRED)
    rows = list(
        live.annotate(score=Coalesce("evidence__confidence", "provenance__confidence")).values_list(
            *"pk status flags hidden dialect start_ms end_ms score recording__source".split(),
            *("revision_number", "current__text"),
            named=True,
        )
    )
    aligned = Reading.objects.filter(among(ids, "segment"), kind=Reading.Kind.ALIGNMENT)
    scores = {
        pk: fmean(word[3] for word in heard)
        for pk, heard in aligned.order_by("pk").values_list("segment", "packed_words")
        if heard
    }
    histories: dict[int, list[Revision]] = {}
    changed = [row.pk for row in rows if row.revision_number > 1 and not row.hidden]
    for revision in Revision.objects.filter(segment__in=changed).order_by("number"):
        histories.setdefault(revision.segment_id, []).append(revision)
    same = [token(Kind.CORPUS, corpus.pk), token(Kind.RULES, corpus.normaliser.name)]
    return {
        row.pk: " ".join(
            [
                *_of_text(corpus, row),
                *_of_state(row, scores.get(row.pk) if row.score is None else row.score),
                *_of_history(corpus, row.status, histories.get(row.pk, [])),
                *same,
            ]
        )
        for row in rows
    }


def _of_text(corpus: Corpus, row: Any) -> list[str]:
    if row.hidden or not row.current__text:
        return []
    said = words(corpus, row.current__text)
    rate = 1000 * sum(map(len, said)) // max(1, row.end_ms - row.start_ms)
    letters = map(_letter, set(row.current__text.replace(" ", "")))
    return [*said, token(Kind.RATE, min(rate, MAX_RATE)), *letters]


def _of_state(row: Any, score: float | None) -> Iterator[str]:
    yield token(Kind.STATUS, row.status)
    yield token(Kind.SOURCE, row.recording__source)
    yield token(Kind.LENGTH, min((row.end_ms - row.start_ms) // 1000, MAX_LENGTH_S))
    if row.dialect:
        yield token(Kind.DIALECT, row.dialect)
    if score is not None:
        yield token(Kind.SCORE, min(max(0, int(100 * score)), 99) // SCORE_STEP * SCORE_STEP)
    for flag in [*row.flags, *[HIDDEN] * row.hidden]:
        yield token(Kind.FLAG, flag)


def _of_history(corpus: Corpus, status: str, history: list[Revision]) -> Iterator[str]:
    label = next((r for r in reversed(history) if r.origin in MACHINE_ORIGINS), None)
    if label is None:
        return
    now = history[-1]
    day = timezone.localdate(now.created_at)
    if now.origin == Origin.FIX:
        yield token(Kind.BY_FIX, day)
    elif now.text != label.text:
        yield token(Kind.BY_PEOPLE, day)
        if status == Status.SETTLED:
            for made in corrections.between(label.text, now.text, corpus.normaliser):
                yield token(Kind.CORRECTION, f"{made.wrong}\t{made.right}")
