"""Giving a segment the speaker or the split that a newer import has for it."""

from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from corpus import bulk, segments
from corpus.models import Corpus, Provenance, Recording, Release, ReleaseEntry, Segment, Status
from pipeline.ingest import named_audio


class Move(NamedTuple):
    """A blank leaves it as it is."""

    segment: Segment
    speaker: str
    split: str


def released(found: list[Segment]) -> set[int]:
    """Those whose speaker must stay, since exports read it from the segment."""
    kin = {heir.pk: segment.pk for segment in found for heir in _with_heirs(segment)}
    entries = _entries(found[0].corpus_id).filter(segment__in=list(kin)) if found else []
    return {kin[entry.segment_id] for entry in entries}


def apply(corpus: Corpus, moves: list[Move]) -> None:
    kin = [(heir, move) for move in moves for heir in _with_heirs(move.segment)]
    splits = {
        heir.pk: Provenance(segment=heir, split=move.split)
        for heir, move in kin
        # The rest of a join may still be for testing.
        if move.split
        and not (
            move.split.lower().startswith("train") and heir.duration_ms > move.segment.duration_ms
        )
    }
    Provenance.objects.bulk_create(
        splits.values(), update_conflicts=True, unique_fields=["segment"], update_fields=["split"]
    )
    if speakers := {heir.pk: move.speaker for heir, move in kin if move.speaker}:
        segments.set_speakers(corpus.pk, speakers)
        _follow_speakers(corpus, [move for move in moves if move.speaker])


def _follow_speakers(corpus: Corpus, moves: list[Move]) -> None:
    """A speaker stands in for a missing source, by which a takedown finds speech."""
    renamed = {(m.segment.recording_id, m.segment.speaker): m.speaker for m in moves}
    still_there = Segment.objects.filter(recording=OuterRef("pk"), speaker=OuterRef("source__name"))
    free = Recording.objects.filter(
        ~Exists(still_there),
        ~Exists(_entries(corpus.pk).filter(recording=OuterRef("pk"))),
        pk__in={recording for recording, _ in renamed},
    )
    new = {row[0]: renamed[row] for row in free.values_list("pk", "source__name") if row in renamed}
    sources = named_audio.sources(corpus, set(new.values()))
    bulk.update(Recording, "source_id", [(sources[name], pk) for pk, name in new.items()])


def _with_heirs(segment: Segment) -> list[Segment]:
    """And what it was split or joined into."""
    if segment.status != Status.RETIRED:
        return [segment]
    near = segments.overlapping(segment.recording_id, segment.start_ms, segment.end_ms)
    return [segment, *near.filter(speaker=segment.speaker, pk__gt=segment.pk)]


def _entries(corpus: int) -> QuerySet[ReleaseEntry]:
    """Not those that a discarded draft has left."""
    numbers = Release.objects.filter(corpus=corpus).values("number")
    return ReleaseEntry.objects.filter(added_in__in=numbers)
