"""Who hears which segment next: open cases first, then the most errors per second of effort."""

import random
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from django.db import transaction
from django.db.models import Case as Switch
from django.db.models import F, Min, Q, QuerySet, When
from django.utils import timezone

from corpus import bulk
from corpus.models import Corpus, Membership, Role, Segment, Status
from corpus.models.jobs import LABELLING
from corpus.models.segments import IN_LINE
from corpus.prepared import prepared, setting
from corpus.tallies import HIDDEN
from review import audit, checks, lanes, reliability, settle
from review.models import Case, Standing, Task, Vote
from review.models.answers import LEASED

LEASE = timedelta(minutes=5)
MAX_HELD = 10
COMMIT_LAG = timedelta(seconds=10)  # a case may be seen this long after its time
AUDIT_SHARE = 0.04  # draws for each segment taken from the line
MIN_SEGMENTS = 100  # a smaller corpus is quicker heard whole than sampled or used for checks


class Reason(StrEnum):
    READY = "ready"  # there is work after all
    LEASED = "leased"  # others hold all that is left
    LABELLING = "labelling"
    NEEDS_OTHERS = "needs_others"  # all that is left is their own work, or what they skipped
    OTHER_DIALECTS = "other_dialects"
    NEEDS_MODERATOR = "needs_moderator"
    DONE = "done"
    EMPTY = "empty"  # the corpus has no segments


@dataclass(frozen=True, slots=True)
class Outlook:
    reason: Reason
    come_back_at: datetime | None = None  # when the first lease ends, if LEASED


@transaction.atomic
def lease(member: Membership, count: int) -> list[Task]:
    """Top the member's tasks up to `count` and return all that they hold, oldest first."""
    # Two tabs take turns here.
    if not _locked_member(member.pk):
        return []
    renew(member)
    held = _holding(member.corpus_id, member.user_id)
    tasks = [task for task in held if task.is_wanted]
    if stale := [task.pk for task in held if not task.is_wanted]:
        Task.objects.filter(pk__in=stale).update(lease_until=None)
    wanted = min(count, MAX_HELD)
    if len(tasks) >= wanted:
        return tasks
    standing = reliability.standing_of(member)
    cursor = standing.seen_until, standing.seen_dialects
    new = _new_tasks(member, standing, wanted - len(tasks))
    # Moving this cursor is what spares the next call the cases that the member has answered.
    if cursor != (standing.seen_until, standing.seen_dialects):
        standing.save(update_fields=["seen_until", "seen_dialects"])
    return tasks + new


def renew(member: Membership) -> None:
    """Extend the member's leases, even those that ran out, unless someone took them since."""
    _extend(member.corpus_id, member.user_id, timezone.now() + LEASE)


def give_back(member: Membership) -> None:
    _held(member.corpus_id, member.user_id).update(lease_until=None)


def outlook(member: Membership) -> Outlook:
    """Why `lease` has nothing more for this member."""
    standing = reliability.standing_of(member)
    if lanes.has_work(member, standing):
        return Outlook(Reason.READY)
    theirs = Task.objects.filter(
        LEASED,
        lanes.known(member.dialects, "segment__"),
        ~lanes.voted(member.user_id, "segment"),
        corpus=member.corpus_id,
        segment__hidden=False,
        segment__status=Status.WEAK,
    ).exclude(volunteer=member.user_id)
    if first_end := theirs.aggregate(end=Min("lease_until"))["end"]:
        return Outlook(Reason.LEASED, first_end)
    return Outlook(_reason_to_rest(member))


def in_order(corpus: Corpus) -> QuerySet[Segment]:
    """Every segment that is not retired: those that the queue serves, in its order, then others."""
    is_open = Q(case__state=Case.State.OPEN, hidden=False, status__in=lanes.RELEASED)
    return corpus.segments.exclude(status=Status.RETIRED).order_by(
        Switch(When(is_open, then=0), When(IN_LINE, then=1), default=2),
        Switch(When(is_open, then=F("case__since"))),
        "-priority",
        "id",
    )


@transaction.atomic
def draw_audit(corpus: Corpus) -> None:
    """Put a random segment before the next listener."""
    if drawn := audit.draw(corpus):
        settle.recompute(corpus, [drawn.pk])


def _reason_to_rest(member: Membership) -> Reason:
    tallies = member.corpus.tallies.filter(segments__gt=0)
    kinds = {(Status.DISPUTED if t.reason == HIDDEN else t.status, t.dialect) for t in tallies}
    statuses = {status for status, _ in kinds}
    labelling = member.corpus.jobs.filter(kind__in=LABELLING, state__in=["queued", "running"])
    if Status.UNLABELLED in statuses or labelling.exists():
        return Reason.LABELLING
    if weak := {dialect for status, dialect in kinds if status == Status.WEAK}:
        known = not member.dialects or weak & {"", *member.dialects}
        return Reason.NEEDS_OTHERS if known else Reason.OTHER_DIALECTS
    if Status.DISPUTED in statuses:
        return Reason.NEEDS_MODERATOR
    return Reason.DONE if statuses else Reason.EMPTY


def _held(corpus: int, volunteer: int) -> QuerySet[Task]:
    return Task.objects.filter(LEASED, corpus=corpus, volunteer=volunteer)


@prepared
def _extend(corpus: int, volunteer: int, until: datetime) -> QuerySet[Task]:
    return setting(_held(corpus, volunteer), lease_until=until)


@prepared
def _locked_member(pk: int) -> QuerySet[Membership, int]:
    member = Membership.objects.select_for_update(no_key=True).filter(pk=pk, blocked=False)
    return member.values_list("pk", flat=True)


@prepared
def _holding(corpus: int, volunteer: int) -> QuerySet[Any]:
    held = _held(corpus, volunteer).order_by("id")
    is_wanted = Q(is_check=True, segment__hidden=False) | lanes.wanted("segment__")
    return held.annotate(is_wanted=is_wanted).select_related("segment__recording", "revision")


def _new_tasks(member: Membership, standing: Standing, count: int) -> list[Task]:
    level = reliability.trust(standing, reliability.machine_record(member.corpus_id)).level
    share = checks.SHARE[level] if member.role == Role.VOLUNTEER else 0
    due = sum(random.random() < share for _ in range(count))
    # Checks alone would keep someone busy for nothing.
    due = due if due and lanes.has_work(member, standing) and _may_be_sampled(member) else 0
    tests = [task for _ in range(due) for task in _check(member)]
    tasks = _from_cases(member, standing, count - len(tests))
    tasks += _from_line(member, count - len(tests) - len(tasks))
    return tests + tasks


def _from_cases(member: Membership, standing: Standing, count: int) -> list[Task]:
    horizon = timezone.now() - COMMIT_LAG
    first = lanes.first_unseen(member, standing)
    standing.seen_until, standing.seen_dialects = min(first or horizon, horizon), member.dialects
    if not (first and count and (cases := lanes.free_cases(member, first, count))):
        return []
    free = {s.pk: s for s in lanes.lock_wanted([case.pk for case in cases], timezone.now())}
    return _take(member, [_task_for(free[case.pk], case) for case in cases if case.pk in free])


def _from_line(member: Membership, count: int) -> list[Task]:
    tasks: list[Task] = []
    tried: list[int] = []
    while len(tasks) < count and (front := lanes.front_of_line(member, count - len(tasks), tried)):
        tried += [segment.pk for segment in front]
        tasks += _take(member, [_task_for(segment) for segment in front])
    if random.random() < AUDIT_SHARE * len(tasks) and _may_be_sampled(member):
        draw_audit(member.corpus)
    if tasks:
        audit.overtake(member.corpus_id, tasks[-1].segment, member.dialects)
    return tasks


def _check(member: Membership) -> list[Task]:
    task = checks.make(member)
    if not (task and (free := _lock_for_check(task.segment_id, timezone.now()))):
        return []
    task.segment, task.revision = free[0], free[0].current
    return _take(member, [task])


@prepared
def _lock_for_check(pk: int, now: datetime) -> QuerySet[Segment]:
    return lanes.lockable(Segment.objects.filter(checks.USABLE, ~lanes.leased(now), pk=pk))


def _may_be_sampled(member: Membership) -> bool:
    """Someone's first tasks are the plain front of the queue."""
    has_begun = bool(_a_vote(member.corpus_id, member.user_id))
    return has_begun and audit.population(member.corpus_id) >= MIN_SEGMENTS


@prepared
def _a_vote(corpus: int, volunteer: int) -> QuerySet[Vote, int]:
    votes = Vote.objects.filter(volunteer=volunteer, corpus=corpus).order_by("answer")
    return votes.values_list("answer", flat=True)[:1]


def _task_for(segment: Segment, case: Case | None = None) -> Task:
    task = Task(segment=segment, revision=segment.current, text=segment.current.text)
    if case:
        task.text, task.disputed, task.alternatives = case.text, case.disputed, case.alternatives
    return task


def _take(member: Membership, tasks: list[Task]) -> list[Task]:
    """Lease tasks whose segments are locked, but not one that was leased just before the lock."""
    now = timezone.now()
    ids = [task.segment_id for task in tasks]
    if lost := _under_lease(ids):
        # One that is locked is being renewed, by someone who may in turn be waiting for ours.
        ended = Task.objects.filter(segment__in=lost, lease_until__lte=now)
        free = ended.select_for_update(skip_locked=True, no_key=True).values_list("pk", flat=True)
        Task.objects.filter(pk__in=list(free)).update(lease_until=None)
        lost = _under_lease(ids)
    for task in tasks:
        task.corpus_id, task.volunteer_id = member.corpus_id, member.user_id
        task.lease_until = now + LEASE
    return Task.objects.bulk_create(task for task in tasks if task.segment_id not in lost)


@prepared
def _under_lease(ids: list[int]) -> QuerySet[Task, int]:
    leases = Task.objects.filter(LEASED, bulk.among(ids, "segment"))
    return leases.values_list("segment", flat=True)
