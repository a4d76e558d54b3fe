"""Turning answers into votes, and settling the segments that they bear on.

Locks are taken in one order: member, segments, tallies, standings, jobs.
"""

import uuid
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from more_itertools import chunked

from corpus import bulk, jobs, tallies
from corpus.models import Corpus, Fit, Job, Membership, Role, Segment, Status
from corpus.prepared import prepared, setting
from corpus.segments import locked
from review import audit, grading, ranking, reliability
from review.dossier import Dossier, gather
from review.enact import enact
from review.models import Answer, Case, Task, Vote
from review.models.answers import LEASED
from review.verdict import SERIOUS, Verdict, reach

BATCH = 50  # segments to a transaction, so that volunteers never wait long for the database
TIME_TO_REVISE = timedelta(minutes=15)  # after this, a mistake stays on its author's record
CASE_FIELDS = [field.name for field in Case._meta.fields if not field.primary_key]

Changes = defaultdict[int, Counter[str]]


def answered(answer: Answer) -> None:
    """End the answer's lease and settle its segment, which must come from `lock`."""
    corpus, segment = answer.corpus, answer.segment
    _end_lease(segment.pk, answer.volunteer_id)
    changes: Changes = defaultdict(Counter)
    wants_scores = _cast(answer, segment, changes) and _settle(corpus, [segment], changes)
    reliability.credit(corpus, changes, reconsider=True)
    if wants_scores:
        jobs.ensure(corpus, "score")
    if segment.status == Status.SETTLED:
        ranking.learn_if_due(corpus)
    elif segment.status == Status.RETIRED and not SERIOUS.isdisjoint(answer.flags):
        _forward(answer, segment)


@transaction.atomic
def recompute(corpus: Corpus, segment_ids: Sequence[int]) -> None:
    """Settle up to BATCH segments again, from their stored answers and today's reliabilities."""
    changes: Changes = defaultdict(Counter)
    wants_scores = _settle(corpus, lock(segment_ids), changes)
    reliability.credit(corpus, changes)
    if wants_scores:
        jobs.ensure(corpus, "score")


def resettle(job: Job, segments: Sequence[int]) -> None:
    """The job that follows new scores or labels."""
    job.total = len(segments)
    for batch in chunked(segments[job.done :], BATCH):
        with jobs.committing(job, done=job.done + len(batch)):
            recompute(job.corpus, batch)


def reconsider(job: Job, volunteer: int) -> None:
    """The job that follows a change in how far someone is trusted."""
    resettle(job, touched_by(job.corpus, volunteer))


def touched_by(corpus: Corpus, volunteer: int) -> list[int]:
    votes = Vote.objects.filter(volunteer=volunteer, corpus=corpus, is_check=False)
    return list(votes.order_by("answer").values_list("segment", flat=True))


def withdraw(votes: Sequence[Vote], changes: Changes) -> None:
    for vote in votes:
        changes[vote.volunteer_id].subtract(reliability.evidence(vote))
        vote.delete()


def lock(segment_ids: Sequence[int]) -> list[Segment]:
    # A join made while waiting for the lock could miss a revision that was added meanwhile.
    locked(list(segment_ids))
    return _with_text(list(segment_ids))


@prepared
def _with_text(ids: list[int]) -> QuerySet[Segment]:
    return Segment.objects.filter(bulk.among(ids)).order_by("pk").select_related("current")


@prepared
def _end_lease(segment: int, volunteer: int) -> QuerySet[Task]:
    lease = Task.objects.filter(LEASED, segment=segment, volunteer=volunteer)
    return setting(lease, lease_until=None)


@prepared
def _votes_of(volunteer: int, segment: int) -> QuerySet[Vote]:
    return Vote.objects.filter(volunteer=volunteer, segment=segment).select_related("answer")


@prepared
def _as_moderator(corpus: int, user: int) -> QuerySet[Membership]:
    return Membership.objects.filter(corpus=corpus, user=user, role__gte=Role.MODERATOR)


def _cast(answer: Answer, segment: Segment, changes: Changes) -> bool:
    """Make the answer its author's vote. False if the segment's ballots stay as they were."""
    user, task = answer.volunteer_id, answer.task
    is_serious = not SERIOUS.isdisjoint(answer.flags)
    # A weak label that stands in for a known answer may well deserve its flag.
    is_report = is_serious or (answer.flags and segment.status != Status.SETTLED)
    check = task if task and task.is_check and not is_report else None
    earlier = [
        vote
        for vote in _votes_of(user, answer.segment_id)
        if vote.is_check == bool(check) or (task and vote.answer.task_id == task.pk)
    ]
    if not is_serious and any(_is_old_mistake(vote, answer) for vote in earlier):
        return False
    withdraw(earlier, changes)
    withdrew = any(not vote.is_check for vote in earlier)
    if answer.kind == Answer.Kind.UNDO:
        if withdrew:  # so that it lies ahead of their cursor again
            Case.objects.filter(pk=answer.segment_id).update(since=timezone.now())
        return withdrew

    vote = Vote(
        corpus_id=answer.corpus_id, segment_id=answer.segment_id, volunteer_id=user, answer=answer
    )
    if check:
        vote.is_check = True
        _regrade(vote, grading.of_check(answer.corpus, answer, check), changes)
    else:
        vote.rules = bool(_as_moderator(answer.corpus_id, user))
    vote.save()
    return withdrew or not check


def _is_old_mistake(vote: Vote, revised: Answer) -> bool:
    """Feedback shows the right text, which anyone could then send in place of what they wrote."""
    if vote.rules or not vote.errors:
        return False
    is_old = vote.answer.created_at + TIME_TO_REVISE < revised.created_at
    return is_old and vote.answer.task_id == revised.task_id


@tallies.gathered()
def _settle(corpus: Corpus, segments: Sequence[Segment], changes: Changes) -> bool:
    """True if that asked for acoustic scores."""
    decided = [(dossier, reach(dossier)) for dossier in gather(corpus, segments)]
    cases = [enact(dossier, verdict) for dossier, verdict in decided]
    Case.objects.bulk_create(
        cases, update_conflicts=True, unique_fields=["segment"], update_fields=CASE_FIELDS
    )
    if unopened := [segment.pk for segment in segments if not segment.opened]:
        Segment.objects.filter(pk__in=unopened).update(opened=True)
    regraded = []
    for dossier, verdict in decided:
        audit.record(dossier, verdict)
        for ballot in dossier.ballots:
            if _regrade(ballot.vote, grading.of_ballot(ballot, dossier, verdict), changes):
                regraded.append(ballot.vote)
    Vote.objects.bulk_create(
        regraded,
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=["outcome", *reliability.EVIDENCE],
    )
    return bool(Fit.objects.bulk_create(fit for pair in decided for fit in _unscored(*pair)))


def _regrade(vote: Vote, grade: grading.Grade, changes: Changes) -> bool:
    outcome, found = grade
    before = reliability.evidence(vote)
    if (outcome, found) == (vote.outcome, before):
        return False
    vote.outcome = outcome
    for name in reliability.EVIDENCE:
        setattr(vote, name, found[name])
        changes[vote.volunteer_id][name] += found[name] - before[name]
    return True


def _unscored(dossier: Dossier, verdict: Verdict) -> list[Fit]:
    segment = dossier.segment
    if not verdict.consensus or segment.hidden or segment.status == Status.UNLABELLED:
        return []
    asked = {fit.text for fit in dossier.fits}
    return [
        Fit(corpus=dossier.corpus, segment=segment, text=text)
        for text in verdict.consensus.to_score
        if text not in asked
    ]


def _forward(flag: Answer, retired: Segment) -> None:
    """A late flag on a segment that was split or joined passes to what took its place."""
    heirs = Segment.objects.filter(
        recording=retired.recording_id, start_ms__lt=retired.end_ms, end_ms__gt=retired.start_ms
    ).exclude(status=Status.RETIRED)
    for heir in lock(list(heirs.values_list("pk", flat=True))):
        copy = Answer.objects.create(
            key=uuid.uuid4(),
            corpus=flag.corpus,
            segment=heir,
            revision=heir.current,
            volunteer_id=flag.volunteer_id,
            kind=flag.kind,
            flags=flag.flags,
        )
        answered(copy)
