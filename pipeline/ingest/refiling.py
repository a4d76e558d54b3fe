"""Giving a segment the speaker or the split that a newer import has for it."""

from typing import NamedTuple

from django.db.models import QuerySet

from corpus import segments
from corpus.models import Corpus, Provenance, Recording, Release, ReleaseEntry, Segment, Status


class Move(NamedTuple):
    """A blank leaves it as it is."""

    segment: Segment
    speaker: str
    split: str


def is_released(segment: Segment) -> bool:
    """Then its speaker stays, since exports read it from the segment."""
    return _entries(segment.corpus_id).filter(segment__in=_with_heirs(segment)).exists()


def apply(corpus: Corpus, moves: list[Move]) -> None:
    kin = [(pk, move) for move in moves for pk in _with_heirs(move.segment)]
    splits = {pk: Provenance(segment_id=pk, split=move.split) for pk, move in kin if move.split}
    Provenance.objects.bulk_create(
        splits.values(), update_conflicts=True, unique_fields=["segment"], update_fields=["split"]
    )
    if speakers := {pk: move.speaker for pk, move in kin if move.speaker}:
        segments.set_speakers(corpus.pk, speakers)
    renamed = {(m.segment.recording_id, m.segment.speaker): m.speaker for m in moves if m.speaker}
    for (recording, old), new in renamed.items():
        # The speaker stood in for a missing source, by which a takedown finds its speech.
        stood_in = Recording.objects.filter(pk=recording, source__name=old)
        if (
            stood_in.exclude(segments__speaker=old).exists()
            and not _entries(corpus.pk).filter(recording=recording).exists()
        ):
            stood_in.update(source=corpus.sources.get_or_create(name=new)[0])


def _with_heirs(segment: Segment) -> list[int]:
    """And what it was split or joined into."""
    if segment.status != Status.RETIRED:
        return [segment.pk]
    near = segments.overlapping(segment.recording_id, segment.start_ms, segment.end_ms)
    heirs = near.filter(speaker=segment.speaker, pk__gt=segment.pk)
    return [segment.pk, *heirs.values_list("pk", flat=True)]


def _entries(corpus: int) -> QuerySet[ReleaseEntry]:
    """Not those that a discarded draft has left."""
    numbers = Release.objects.filter(corpus=corpus).values("number")
    return ReleaseEntry.objects.filter(added_in__in=numbers)
