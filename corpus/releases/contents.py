"""What a version holds, recording by recording, in the same memory at any size."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any

import orjson
from django.db.models import QuerySet
from more_itertools import chunked

from corpus.audio.public import Span
from corpus.formats.released import BEFORE, Passage, ReleasedRecording, ReleasedSegment, file_name
from corpus.models import Excerpt, Recording, Release, ReleaseEntry, Retouched, Segment, Text
from corpus.releases import entries, figures, quoting, subsets
from corpus.text import normalisers

HIDDEN_AT_ONCE = 20_000
SEGMENT_COLUMNS = (
    "recording_id segment_id segment__name revision__start_ms revision__end_ms revision__text "
    "segment__speaker revision__dialect tier split grade draw wer imported_split confidence "
    "context fields"
).split()
RECORDING_COLUMNS = "pk name samples source__name title url licence fields".split()


def recordings(release: Release, suffix: str = ".opus") -> Iterator[ReleasedRecording]:
    """In a fixed order. `suffix` ends the name that each one's audio has in the export."""
    language = release.facts["language"]
    withheld = set(figures.withheld(release).values_list("segment", flat=True))
    quoters = quoting_hidden(release)
    for after, until in entries.stretches(release):
        inside = {"recording__gt": after, "recording__lte": until}
        hidden = _hidden(Segment.objects.filter(hidden=True, **inside))
        held = _segments(release, after, until, withheld, quoters, hidden)
        rows = Recording.objects.filter(pk__gt=after, pk__lte=until).order_by("pk")
        for pk, name, samples, source, *about, fields in rows.values_list(*RECORDING_COLUMNS):
            if pk in held:
                described = zip(("title", "url", "licence"), about, strict=True)
                fields = _sorted(fields) | {key: value for key, value in described if value}
                segments = sorted(held[pk], key=attrgetter("start_ms", "id"))
                audio = f"audio/{file_name(name)}{suffix}"
                yield ReleasedRecording(
                    pk, name, audio, samples, language, source, fields, hidden.get(pk, []), segments
                )


def quoting_hidden(release: Release) -> set[int]:
    """The segments that go out without their context, because it holds hidden words."""
    return _quoting(_hidden_in(release))


def unsteady(release: Release) -> set[str]:
    """The recordings of which two exports of one version may differ, by name."""
    retouched = Retouched.objects.filter(segment__corpus=release.corpus_id)
    ids = {*_hidden_in(release), *retouched.values_list("pk", flat=True)}
    found = (Segment.objects.filter(pk__in=some) for some in chunked(ids | _quoting(ids), 2000))
    return {name for some in found for name in some.values_list("recording__name", flat=True)}


def _hidden_in(release: Release) -> list[int]:
    everywhere = Segment.objects.filter(hidden=True).values_list("corpus", "pk")  # by its index
    return [pk for corpus, pk in everywhere if corpus == release.corpus_id]


def _quoting(quoted: Iterable[int]) -> set[int]:
    batches = chunked(quoted, HIDDEN_AT_ONCE)
    return {pk for ids in batches for pk in quoting.segments(Segment.objects.filter(pk__in=ids))}


def left_out(release: Release) -> Iterator[tuple[str, str]]:
    """The id of each segment that is in no split, and why."""
    for after, until in entries.stretches(release):
        rows = _inside(release, after, until).exclude(reason="").order_by("segment_id")
        yield from rows.values_list("segment__name", "reason")
    withheld = figures.withheld(release).order_by("segment_id")
    for name in withheld.values_list("segment__name", flat=True).iterator():
        yield name, "withheld"


def books(release: Release) -> QuerySet[Text]:
    """The texts that its segments were aligned to, but none that holds hidden words."""
    used = Excerpt.objects.filter(segment__in=release.entries().values("segment")).values("text")
    silenced = Segment.objects.filter(hidden=True).values("recording")  # halves have no excerpt
    spoilt = Excerpt.objects.filter(segment__recording__in=silenced).values("text")
    return release.corpus.texts.filter(pk__in=used).exclude(pk__in=spoilt).order_by("pk")


def _inside(release: Release, after: int, until: int) -> QuerySet[ReleaseEntry]:
    return release.accounts().filter(recording__gt=after, recording__lte=until)


def _hidden(segments: QuerySet[Segment]) -> dict[int, list[Span]]:
    spans = defaultdict(list)
    for recording, start_ms, end_ms in sorted(
        segments.values_list("recording", "start_ms", "end_ms")
    ):
        spans[recording].append((start_ms, end_ms))
    return spans


def _segments(
    release: Release,
    after: int,
    until: int,
    withheld: set[int],
    quoters: set[int],
    hidden: dict[int, list[Span]],
) -> dict[int, list[ReleasedSegment]]:
    normalise = normalisers.named(release.facts["normaliser"])
    subsets_of = functools.cache(functools.partial(subsets.of, limits=release.facts["limits"]))
    passages = _passages(after, until)
    held = defaultdict(list)
    rows = _inside(release, after, until).filter(reason="").values_list(*SEGMENT_COLUMNS)
    for (
        recording, pk, name, start_ms, end_ms, text, speaker, dialect, tier, split, grade, draw,
        wer, imported_split, confidence, context, fields,
    ) in rows:  # fmt: skip
        if pk in withheld:
            continue
        passage, before = passages.get(pk, (None, ""))
        given = _fields(fields, imported_split, split, confidence, wer)
        if recording in hidden or pk in quoters:  # the text before it may be the hidden words
            before = context = ""
            given.pop(BEFORE, None)
        held[recording].append(
            ReleasedSegment(
                *(name, start_ms, end_ms, text, normalise(text), speaker, dialect, tier, split),
                subsets_of(split, grade, draw),
                before or context,
                passage,
                given,
            )
        )
    return held


def _passages(after: int, until: int) -> dict[int, tuple[Passage, str]]:
    found = Excerpt.objects.filter(segment__recording__gt=after, segment__recording__lte=until)
    rows = found.values_list("pk", "text__sha256", "begin_byte", "end_byte", "heard", "before")
    return {row[0]: (Passage(*row[1:5]), row[5]) for row in rows}


def _fields(
    packed: str, imported_split: str, split: str, confidence: float | None, wer: float | None
) -> dict[str, Any]:
    fields = _sorted(orjson.loads(packed)) if packed else {}
    if imported_split not in ("", split):
        fields.setdefault("imported_split", imported_split)
    if confidence is not None:
        fields["confidence"] = confidence
    if wer is not None:
        fields["validation_wer"] = wer
    return fields


def _sorted(fields: dict[str, Any]) -> dict[str, Any]:
    """At every depth, because PostgreSQL and SQLite keep the keys of JSON in different orders."""
    return fields and orjson.loads(orjson.dumps(fields, option=orjson.OPT_SORT_KEYS))
