"""The jobs that put segments in error-first order, and that learn from what people settle."""

from collections.abc import Sequence
from dataclasses import astuple

from django.db.models import OuterRef, Q, QuerySet, Subquery
from more_itertools import chunked

from corpus import bulk, jobs
from corpus.models import Corpus, Job, Segment, Status, Tally
from corpus.models.segments import FRONT, IN_LINE
from corpus.prepared import prepared
from review import consensus, reliability, suspicion
from review.dossier import weak_labels
from review.models import Audit, Calibration, Case, Vote
from review.reliability import calibration

BATCH = 1000
RERANK_BATCH = 5000  # segments to a job, so that other jobs get their turn
FIRST_LESSON = 25  # settled segments; the next is at twice as many as the last
LESSON_SEGMENTS = 3000  # the most recent


def rank(job: Job, segments: Sequence[int]) -> None:
    """Follows new text or a new reading of it."""
    _rank(job, segments)
    # One that a machine hid needs a case too, by which moderators find it.
    found = Segment.objects.filter(Q(opened=True) | Q(hidden=True), bulk.among(segments))
    if again := sorted(found.values_list("pk", flat=True)):
        with jobs.committing(job):
            jobs.enqueue(job.corpus, "resettle", segments=again)


def learn_if_due(corpus: Corpus) -> None:
    settled = _settled(corpus)
    if settled >= FIRST_LESSON and settled >= 2 * calibration(corpus.pk).settled_segments:
        jobs.ensure(corpus, "learn")


def learn(job: Job) -> None:
    """Refit the error estimate and measure the machine, then rank the line again."""
    corpus, settled = job.corpus, _settled(job.corpus)
    if settled < 2 * calibration(corpus.pk).settled_segments:
        return
    closed = Case.objects.filter(corpus=corpus, state=Case.State.CLOSED).order_by("-since")
    heard = closed.filter(segment__status=Status.SETTLED).exclude(unheard_status=Status.SETTLED)
    truths = dict(heard.values_list("pk", "segment__current__text")[:LESSON_SEGMENTS])
    if not truths:
        return
    labels = {pk: weak for pk, (_, weak) in weak_labels(list(truths)).items()}
    seen = [suspicion.examples(labels[pk], truths[pk], corpus.language) for pk in truths]
    at_desk = Vote.objects.filter(segment__in=list(truths), answer__task__isnull=False)
    machine = consensus.Reliability()
    for pk in set(at_desk.values_list("segment", flat=True)):
        machine += consensus.measure(labels[pk].text, truths[pk], corpus.language)
    learnt = {
        "coefficients": suspicion.fit(seen),
        "settled_segments": settled,
        "machine": astuple(machine),
    }
    with jobs.committing(job):
        Calibration.objects.update_or_create(corpus=corpus, defaults=learnt)
        reliability.reassess(corpus)
        jobs.enqueue(corpus, "rerank", lesson=settled, after=0)


def rerank(job: Job, lesson: int, after: int) -> None:
    """One stretch of the line, then a job for the next, unless a later lesson has taken over."""
    corpus = job.corpus
    if calibration(corpus.pk).settled_segments != lesson:
        return
    stretch = corpus.segments.filter(pk__gt=after).order_by("pk")[:RERANK_BATCH]
    ids = list(stretch.values_list("pk", flat=True))
    waiting = Segment.objects.filter(IN_LINE, bulk.among(ids)).values_list("pk", flat=True)
    drawn = Audit.objects.filter(bulk.among(ids), priority__isnull=False).values_list(
        "pk", flat=True
    )
    _rank(job, sorted({*waiting, *drawn}))
    if len(ids) == RERANK_BATCH:
        with jobs.committing(job):
            jobs.enqueue(corpus, "rerank", lesson=lesson, after=ids[-1])


def _rank(job: Job, segment_ids: Sequence[int]) -> None:
    corpus = job.corpus
    coefficients = calibration(corpus.pk).coefficients or suspicion.DEFAULTS
    for batch in chunked(segment_ids, BATCH):
        priorities = {
            pk: suspicion.priority(
                suspicion.features(weak, corpus.language), coefficients, base.end_ms - base.start_ms
            )
            for pk, (base, weak) in weak_labels(batch).items()
        }
        doubted = Segment.objects.filter(bulk.among(batch), dialect_doubt__isnull=False)
        for pk, start_ms, end_ms in doubted.values_list("pk", "start_ms", "end_ms"):
            # A wrong dialect counts as one wrong word.
            priorities[pk] += 1 / ((end_ms - start_ms) / 1000 + suspicion.OVERHEAD_S)
        first = Segment.objects.filter(bulk.among(batch), recording__held_out__asked=True)
        for pk in first.values_list("pk", flat=True):
            priorities[pk] += FRONT
        with jobs.committing(job):
            rows = Segment.objects.filter(bulk.among(batch)).order_by("pk")
            ours = rows.filter(priority__lt=FRONT)
            locked = ours.select_for_update(no_key=True).values_list("pk", flat=True)
            bulk.update(Segment, "priority", [(priorities[pk], pk) for pk in locked])
            drawn = Audit.objects.filter(bulk.among(batch), priority__isnull=False)
            drawn.update(priority=Subquery(rows.filter(pk=OuterRef("pk")).values("priority")))


def _settled(corpus: Corpus) -> int:
    return sum(tally.segments for tally in _tallies(corpus.pk))


@prepared
def _tallies(corpus: int) -> QuerySet[Tally]:
    return Tally.objects.filter(corpus=corpus, status=Status.SETTLED)
