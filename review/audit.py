"""The audit lane: a uniform sample of the corpus, heard by people, that measures its text.

A drawn segment leaves the line but its place is remembered. Once the line gets there, the queue
would have corrected it anyway, and it stops counting as an error. So the sample goes on
representing the corpus while the queue improves it.
"""

import random
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate

from django.core.cache import cache
from django.db.models import Q, QuerySet
from django.utils import timezone

from corpus.models import Corpus, Segment, Status, Tally
from corpus.prepared import prepared
from corpus.text.errors import word_errors
from review import interval, lanes, reliability
from review.dossier import Dossier
from review.interval import Estimate
from review.lanes import RELEASED
from review.models import Audit, Case, Standing, Vote
from review.reliability import Level
from review.verdict import Reason, Verdict, by_people_alone, counted

MIN_AUDITS = 20
AUDITS_A_SECOND_KEPT = 200
FINDING = "pk last_segment_id population words errors machine_errors listeners overtaken"
DARTS = 200  # ids tried at once; most miss where corpora share a range of ids


def population(corpus_id: int) -> int:
    return sum(_released(corpus_id))


@prepared
def _released(corpus: int) -> QuerySet[Tally, int]:
    tallies = Tally.objects.filter(corpus=corpus, status__in=RELEASED, reason="")
    return tallies.values_list("segments", flat=True)


def draw(corpus: Corpus) -> Audit | None:
    """Pick a segment, every one as likely. Recompute it next, in the same transaction."""
    ids = corpus.segments.order_by("pk").values_list("pk", flat=True)
    first, last = ids.first(), ids.last()
    if first is None or last is None:
        return None
    darts = random.sample(range(first, last + 1), min(DARTS, last + 1 - first))
    eligible = corpus.segments.filter(status__in=RELEASED, hidden=False, audit=None)
    hits = sorted(eligible.filter(pk__in=darts).values_list("pk", flat=True))
    if not hits:
        return None
    pick = eligible.filter(pk=random.choice(hits)).select_related("current")
    segment = pick.select_for_update(skip_locked=True, no_key=True, of=["self"]).first()
    if segment is None:
        return None
    audit, _ = Audit.objects.get_or_create(
        segment=segment,
        defaults={
            "corpus": corpus,
            "drawn_text": segment.current.text,
            "drawn_at": timezone.now(),
            "population": population(corpus.pk),
            "last_segment_id": last,
            "priority": segment.priority if _is_in_line(segment) else None,
            "overtaken": _is_under_way(segment),
        },
    )
    return audit


def overtake(corpus_id: int, served: Segment, dialects: Sequence[str]) -> None:
    """Note that the line of these dialects has got as far as this segment."""
    if passed := _passed(corpus_id, served.priority, served.pk, dialects=(*dialects,)):
        Audit.objects.filter(pk__in=passed).update(priority=None, overtaken=True)


@prepared
def _passed(
    corpus: int, priority: float, pk: int, *, dialects: lanes.Dialects
) -> QuerySet[Audit, int]:
    ahead = Q(priority__gt=priority) | Q(priority=priority, pk__lt=pk)
    in_line = Audit.objects.filter(lanes.known(dialects, "segment__"), corpus=corpus)
    waiting = in_line.filter(ahead, priority__gte=priority)
    # One that is locked is being settled, and the next lease will pass it.
    return waiting.select_for_update(skip_locked=True, of=["self"]).values_list("pk", flat=True)


def record(dossier: Dossier, verdict: Verdict) -> None:
    """Keep an audit's finding in step with its verdict."""
    audit, fold = dossier.audit, dossier.corpus.normaliser
    if audit is None:
        return
    truth = None
    if verdict.reason == Reason.NO_AGREEMENT:  # leaving out the hardest would flatter the corpus
        truth = by_people_alone(dossier).text
    elif verdict.status == Status.SETTLED:  # even before a fresh listen, which may never come
        truth = verdict.text
    audit.words = None
    if truth is not None:
        errors = word_errors(truth, audit.drawn_text, fold)
        audit.words, audit.errors = errors.reference_length, errors.total
        audit.machine_errors = word_errors(truth, dossier.base.text, fold).total
        audit.listeners = len(counted(dossier.ballots))
    audit.save(update_fields=["words", "errors", "machine_errors", "listeners"])


def recent_estimate(corpus: Corpus) -> Estimate | None:
    """For pages. It reads every audit, so the more there are, the longer it is kept."""
    key = f"estimate-{corpus.pk}-{corpus.created_at.timestamp()}"
    if not (found := cache.get(key)) and (found := estimate(corpus)):
        cache.set(key, found, found.audits // AUDITS_A_SECOND_KEPT)
    return found


def estimate(corpus: Corpus, among: set[int] | None = None) -> Estimate | None:
    """The word error rate of the corpus's text today. None until MIN_AUDITS have been heard.

    `among` narrows it to the part of the corpus that these audited segments stand for.
    """
    audits = Audit.objects.filter(corpus=corpus, words__isnull=False).order_by("last_segment_id")
    rows = list(audits.values_list(*FINDING.split(), named=True))
    chosen = [audit for audit in rows if among is None or audit.pk in among]
    if len(chosen) < MIN_AUDITS:
        return None
    # In a growing corpus a segment has had a chance only in the draws since it was added.
    newest = [audit.last_segment_id for audit in rows]
    chances = list(accumulate(1 / max(audit.population, 1) for audit in reversed(rows)))[::-1]
    findings = [
        interval.Finding(
            weight=1 / chances[bisect_left(newest, audit.pk)],
            words=audit.words or 0,
            errors=0 if audit.overtaken else audit.errors,
            machine_errors=audit.machine_errors,
            listeners=audit.listeners,
        )
        for audit in chosen
    ]
    # Asked apart, or the planner goes through every vote of every member.
    votes = Vote.objects.filter(segment__in=audits.values("pk"))
    auditors = list(votes.values_list("volunteer", flat=True).distinct())
    standings = Standing.objects.filter(
        member__corpus=corpus, member__user__in=auditors, member__blocked=False
    )
    machine = reliability.machine_record(corpus.pk)
    heeded = [s for s in standings if reliability.trust(s, machine).level != Level.DISTRUSTED]
    return interval.estimate(
        findings, sum(s.planted for s in heeded), sum(s.caught for s in heeded)
    )


def _is_in_line(segment: Segment) -> bool:
    return segment.status == Status.WEAK and not segment.opened


def _is_under_way(segment: Segment) -> bool:
    """Whether volunteers at the desk are about to settle it, drawn or not."""
    at_desk = Case.objects.filter(
        pk=segment.pk, state=Case.State.OPEN, segment__votes__answer__task__isnull=False
    )
    return at_desk.exists()
