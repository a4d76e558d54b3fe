"""Model work on text that exists already: aligning it, a second opinion, scoring people's readings.

Each job stores what it finds and queues the review job that reads it.
"""

import logging
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from more_itertools import chunked, map_reduce

from corpus import bulk, jobs, policy
from corpus.audio import decode
from corpus.errors import Refusal
from corpus.models import Corpus, Fit, Job, Origin, Reading, Segment, Status
from corpus.speech import Samples, Word
from corpus.threads import ahead
from pipeline import labellers, language
from pipeline.validation import store as validations

log = logging.getLogger(__name__)

JOB_SEGMENTS = 200
PAGE = 10 * JOB_SEGMENTS  # segments to a query
BATCH = 16  # segments to a transaction

Found = TypeVar("Found")
Clips = list[tuple[Segment, Samples]]
Heard = list[tuple[Segment, str, list[Word]]]  # each with the model that heard it


def follow_up(corpus: Corpus, segment_ids: list[int]) -> None:
    """Queue the work that new text calls for. Call it in the transaction that stores the text."""
    if not segment_ids:
        return
    jobs.enqueue(corpus, "rank", segments=segment_ids)
    for ids in chunked(segment_ids, PAGE):
        new = Segment.objects.filter(bulk.among(ids))
        _queue(corpus, "align", _imported(new))
        if corpus.second_model:
            _queue(corpus, "second_opinion", _without_second_opinion(corpus, new))


def catch_up(corpus: Corpus) -> None:
    """Queue whatever work is outstanding."""
    if corpus.second_model:
        _queue(corpus, "second_opinion", _without_second_opinion(corpus, corpus.segments.all()))
    if _pending_fits(corpus).exists():
        jobs.ensure(corpus, "score")


def validate_again(corpus: Corpus, segments: QuerySet[Segment]) -> None:
    """Queue imported text that has been validated, but by another model or under another policy."""
    _queue(corpus, "align", _imported(segments), again=True)


def align(job: Job, segments: list[int], again: bool = False) -> None:
    """Validate imported text, and give it the times and confidences that a weak label has."""
    from pipeline.validation.check import check, listen

    corpus = job.corpus

    def hear(clips: Clips) -> list[validations.Result]:
        spoken, results = language.of(corpus), []
        by_model = map_reduce(clips, lambda pair: language.model_for(corpus, pair[0].dialect))
        for model, some in by_model.items():
            heard = listen(labellers.load(model), [clip for _, clip in some], spoken)
            for (segment, _), evidence in zip(some, heard, strict=True):
                write_back = bool(policy.of(corpus, segment.dialect).write_back)
                checked = check(evidence, segment.current.text, spoken, write_back=write_back)
                results.append((segment, model, checked))
        return results

    found = _imported(Segment.objects.filter(pk__in=segments))
    if not again:
        found = found.exclude(validation__revision_number=F("revision_number"))
    _read(job, list(_with_audio(found)), hear, validations.save)


def second_opinion(job: Job, segments: list[int]) -> None:
    corpus = job.corpus

    def hear(clips: Clips) -> Heard:
        model, spoken = corpus.second_model, language.of(corpus)
        heard = labellers.load(model).transcribe([clip for _, clip in clips], spoken)
        return [(s, model, words) for (s, _), words in zip(clips, heard, strict=True)]

    if corpus.second_model:
        waiting = _without_second_opinion(corpus, Segment.objects.filter(pk__in=segments))
        _read(job, list(_with_audio(waiting)), hear, _store_opinions)


def score(job: Job) -> None:
    """Fill in every pending fit, with one pass of the model over each segment."""
    corpus = job.corpus
    while ids := _next_to_score(job):
        fits = list(Fit.objects.filter(segment__in=ids).order_by("pk"))
        unreadable: list[Refusal] = []
        for segment, clip in _clips(_with_audio(Segment.objects.filter(pk__in=ids)), unreadable):
            spoken = language.of(corpus)
            model = language.model_for(corpus, segment.dialect)
            # Scores are compared with each other, so all of a segment's must be one model's.
            due = [fit for fit in fits if fit.segment_id == segment.pk and fit.model != model]
            scores = labellers.load(model).score(clip, [fit.text for fit in due], spoken)
            for fit, value in zip(due, scores, strict=True):
                fit.score, fit.model = value, model
        for refusal in unreadable:
            log.warning("%s Its answers are weighed without the audio.", refusal)
        with jobs.committing(job):
            bulk.update(Fit, "score model pending", [(f.score, f.model, False, f.pk) for f in fits])
            jobs.enqueue(corpus, "resettle", segments=sorted(ids))


def _next_to_score(job: Job) -> list[int]:
    """Some of those that have waited longest, by lot, so that other workers take others."""
    oldest = list(set(_pending_fits(job.corpus).values_list("segment", flat=True)[: 10 * BATCH]))
    if not (oldest and jobs.is_wary(job)):
        return random.sample(oldest, min(len(oldest), BATCH))
    # Given up beforehand: if it kills this worker too, its answers are weighed without the audio.
    with jobs.committing(job, done=job.done + 1):
        Fit.objects.filter(segment=oldest[0]).update(pending=False)
        jobs.enqueue(job.corpus, "resettle", segments=oldest[:1])
    return oldest[:1]


def _store_opinions(heard: Heard) -> None:
    kind = Reading.Kind.SECOND_OPINION
    Reading.objects.bulk_create(
        Reading(segment=s, kind=kind, model=model, packed_words=Reading.pack(words, s.start_ms))
        for s, model, words in heard
    )


def _read(
    job: Job,
    segments: Sequence[Segment],
    hear: Callable[[Clips], Found],
    store: Callable[[Found], None],
) -> None:
    unreadable: list[Refusal] = []
    for clips in ahead(chunked(_clips(segments, unreadable), BATCH)):
        heard = hear(clips)
        with jobs.committing(job, done=min(job.done + len(clips), job.total)):
            store(heard)
            jobs.enqueue(job.corpus, "rank", segments=[segment.pk for segment, _ in clips])
        jobs.give_way(job)
    if unreadable:
        raise Refusal("\n".join(dict.fromkeys(map(str, unreadable))))


def _clips(
    segments: Iterable[Segment], unreadable: list[Refusal]
) -> Iterator[tuple[Segment, Samples]]:
    for segment in segments:
        try:
            yield segment, decode.read(segment.recording.audio, segment.start_ms, segment.end_ms)
        except Refusal as refusal:
            unreadable.append(refusal)


def _queue(corpus: Corpus, kind: str, segments: QuerySet[Segment], **arguments: bool) -> None:
    ids, after = segments.order_by("pk").values_list("pk", flat=True), 0
    while page := list(ids.filter(pk__gt=after)[: PAGE + 1]):
        for batch in chunked(page, JOB_SEGMENTS):
            jobs.enqueue(corpus, kind, total=len(batch), segments=batch, **arguments)
        if len(page) <= PAGE:
            return
        after = page[-1]


def _imported(segments: QuerySet[Segment]) -> QuerySet[Segment]:
    """A fix leaves it a given text, if it was validated as one."""
    is_fixed = Q(current__origin=Origin.FIX, validation__isnull=False)
    is_given = Q(current__origin=Origin.IMPORT) | is_fixed
    return segments.filter(is_given, status=Status.WEAK, hidden=False)


def _without_second_opinion(corpus: Corpus, segments: QuerySet[Segment]) -> QuerySet[Segment]:
    given = Reading.objects.filter(
        segment=OuterRef("pk"), kind=Reading.Kind.SECOND_OPINION, model=corpus.second_model
    )
    return segments.filter(~Exists(given), status=Status.WEAK, hidden=False)


def _pending_fits(corpus: Corpus) -> QuerySet[Fit]:
    return Fit.objects.filter(corpus=corpus, pending=True).order_by("pk")


def _with_audio(segments: QuerySet[Segment]) -> QuerySet[Segment]:
    return segments.select_related("recording", "current").order_by("pk")
