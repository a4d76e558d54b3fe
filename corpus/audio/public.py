"""A recording as people may hear it: with hidden speech silenced.

Every clip, context and export takes its samples from here.
"""

from collections.abc import Iterator

from django.db.models import QuerySet

from corpus.audio import decode
from corpus.models import Recording, Segment
from corpus.prepared import prepared
from corpus.speech import SAMPLES_PER_MS, Samples

Span = tuple[int, int]  # start and end in milliseconds


def hidden_spans(recording: Recording) -> list[Span]:
    if recording.withdrawn:
        return [(0, recording.duration_ms + 1)]
    return sorted(_hidden(recording.pk))


@prepared
def _hidden(recording: int) -> QuerySet[Segment, Span]:
    hidden = Segment.objects.filter(recording=recording, hidden=True)
    return hidden.values_list("start_ms", "end_ms")


def read(recording: Recording, start_ms: int, end_ms: int, hidden: list[Span]) -> Samples:
    return _silenced(
        decode.read(recording.audio, start_ms, end_ms), start_ms * SAMPLES_PER_MS, hidden
    )


def stream(recording: Recording, hidden: list[Span]) -> Iterator[Samples]:
    position = 0
    for block in decode.stream(recording.audio):
        yield _silenced(block, position, hidden)
        position += len(block)


def _silenced(block: Samples, position: int, hidden: list[Span]) -> Samples:
    for span in hidden:
        start, end = (max(0, ms * SAMPLES_PER_MS - position) for ms in span)
        block[start:end] = 0
    return block
