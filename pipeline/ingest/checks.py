"""The job that decodes what a large import took on trust, while volunteers are already at work."""

import logging
from collections.abc import Iterator, Sequence

from more_itertools import chunked

from corpus import bulk, jobs, segments
from corpus.audio import decode
from corpus.audio.trial import Trial
from corpus.errors import Refusal
from corpus.formats.entry import BadRow
from corpus.models import Corpus, Import, Job, Recording, Refused, Segment, Status
from corpus.models.recordings import PLACE
from corpus.releases import takedown
from corpus.speech import SAMPLES_PER_MS
from corpus.threads import in_parallel
from pipeline.ingest import named_audio, recordings, spans
from pipeline.ingest.report import Report, columns

log = logging.getLogger(__name__)

RECORDINGS_AT_ONCE = 50
# Flags. The first goes again once the audio can be read.
BAD_AUDIO, OUTSIDE_AUDIO = "bad_audio", "outside_audio"


def queue(corpus: Corpus, ids: Sequence[int], record: Import | None) -> None:
    if ids:
        jobs.enqueue(corpus, "check_audio", total=len(ids), ids=ids, record=record and record.pk)


def run(job: Job, ids: list[int], record: int | None) -> None:
    corpus, report = job.corpus, Report(trial=Trial() if jobs.is_wary(job) else None)
    due = list(Recording.objects.filter(pk__in=ids, audio_hash="").order_by("pk"))
    done = len(ids) - len(due)
    measured = in_parallel(lambda r: recordings.measure(corpus, r.audio, report, copy=False), due)
    try:
        for batch in chunked(zip(due, measured, strict=True), RECORDINGS_AT_ONCE):
            done += len(batch)
            with jobs.committing(job, done=done):
                problems = [columns(refusal) for refusal in settle(batch)]
                if record and Import.objects.filter(pk=record).exists():
                    bulk.insert(Refused, "place name cause", problems, record_id=record)
            erase_withdrawn([recording.pk for recording, _ in batch])
            for _, name, cause in problems:
                log.warning("%s", f"{name} is left out: {cause}" if name else cause)
            jobs.give_way(job)
    finally:
        report.stop_decoding()


def settle(found: Sequence[tuple[Recording, Recording | Refusal]]) -> Iterator[Refusal]:
    """Store what decoding found of each recording, and leave out segments that it proves wrong."""
    good = {old.pk: (old, new) for old, new in found if isinstance(new, Recording)}
    rows = [(new.samples, new.file_hash, new.audio_hash, pk) for pk, (_, new) in good.items()]
    bulk.update(Recording, named_audio.MEASURES, rows)
    copies = [(*new.place, pk) for pk, (_, new) in good.items() if new.is_master]
    bulk.update(Recording, PLACE, copies)
    for recording, cause in found:
        if isinstance(cause, Refusal):
            for segment in recording.segments.filter(status=Status.WEAK):
                segments.mark(segment, status=Status.EXCLUDED, flags=[*segment.flags, BAD_AUDIO])
            yield cause
    for segment in Segment.objects.filter(recording__in=good).exclude(status=Status.RETIRED):
        old, new = good[segment.recording_id]
        if BAD_AUDIO in segment.flags:
            status = Status.WEAK if segment.status == Status.EXCLUDED else None
            segments.mark(segment, status=status, flags=set(segment.flags) - {BAD_AUDIO})
        if problem := _fit(segment, old, new.duration_ms):
            segments.mark(segment, status=Status.EXCLUDED, flags=[*segment.flags, OUTSIDE_AUDIO])
            yield BadRow(str(old.audio), segment.name, problem)


def erase_withdrawn(ids: Sequence[int]) -> None:
    """From new copies in the store. It may encode audio, so call it outside any transaction."""
    for recording in Recording.objects.filter(pk__in=ids):
        takedown.erase_audio(recording)


def _fit(segment: Segment, stated: Recording, audio_ms: int) -> str | None:
    """Bring a segment's end into line with its audio, or say why that cannot be."""
    end_ms = segment.end_ms
    if end_ms == stated.duration_ms != audio_ms and end_ms == _header_ms(stated):
        end_ms = audio_ms  # it was to run to the end, wherever that was
    if problem := spans.problem(segment.start_ms, end_ms, audio_ms):
        return problem
    if min(end_ms, audio_ms) != segment.end_ms:
        segments.correct_end(segment, min(end_ms, audio_ms))
    return None


def _header_ms(recording: Recording) -> int | None:
    try:
        return decode.stated_samples(recording.audio) // SAMPLES_PER_MS
    except Refusal:
        return None
