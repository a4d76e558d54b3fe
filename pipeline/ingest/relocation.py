"""Audio that is used where it lies: finding what moved or changed, and taking its new place."""

from collections.abc import Iterator
from pathlib import Path

from django.db import transaction

from corpus import bulk
from corpus.audio.stored import ADVICE, Stored
from corpus.errors import Refusal
from corpus.models import Corpus, Recording
from corpus.threads import in_parallel
from pipeline.ingest import checks

RECORDINGS_AT_ONCE = 1000


def check(
    corpus: Corpus, *, moved_to: Path | None = None, quick: bool = False
) -> Iterator[tuple[Recording, Refusal | Path | None]]:
    """Each recording, with what is wrong with its audio, or the new place that it has taken.

    `moved_to` is a file, or a folder that holds the end of the old path. `quick` compares sizes
    only; a new place is always compared by hash, if the audio has one yet.
    """

    def look(recording: Recording) -> Refusal | Path | None:
        if not (problem := _problem(recording, recording.audio, quick=quick)):
            return None
        for place in _candidates(recording, moved_to) if moved_to else ():
            there = recording.audio._replace(location=str(place))
            if not _problem(recording, there, quick=False):
                return place
        return problem

    last = 0
    while page := list(corpus.recordings.filter(pk__gt=last).order_by("pk")[:RECORDINGS_AT_ONCE]):
        found = list(zip(page, in_parallel(look, page), strict=True))
        moved = [(recording, place) for recording, place in found if isinstance(place, Path)]
        with transaction.atomic():
            bulk.update(Recording, "location", [(str(place), r.pk) for r, place in moved])
            checks.queue(corpus, [r.pk for r, _ in moved if not r.audio_hash], None)
        yield from found
        last = page[-1].pk


def _problem(recording: Recording, audio: Stored, *, quick: bool) -> Refusal | None:
    try:
        if quick or recording.is_master or not recording.file_hash:
            audio.open().close()
        elif audio.sha256() != recording.file_hash:
            return Refusal(f"{audio}: the file has changed since it was ingested.")
    except Refusal as refusal:
        return Refusal(str(refusal).removesuffix(f" {ADVICE}"))
    return None


def _candidates(recording: Recording, moved_to: Path) -> Iterator[Path]:
    if recording.is_master:
        return
    parts = recording.path.parts
    ends = (moved_to.joinpath(*parts[cut:]) for cut in range(1, len(parts)))
    yield from (place.resolve() for place in (moved_to, *ends) if place.is_file())
