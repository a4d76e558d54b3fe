"""Where the queue looks for work: among open cases, and in the line of unheard segments."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from corpus import bulk
from corpus.models import Membership, Segment, Status
from corpus.models.segments import IN_LINE
from corpus.prepared import prepared
from review.models import Case, Standing, Task, Vote
from review.models.answers import LEASED

RELEASED = [Status.WEAK, Status.SETTLED]
# A case is closed a little after its segment is left out, and by then that may be back.
SERVABLE = Q(segment__hidden=False, segment__status__in=RELEASED)
EVER = datetime(2000, 1, 1, tzinfo=UTC)

Dialects = tuple[str, ...]  # that someone knows; empty: all


def first_unseen(member: Membership, standing: Standing) -> datetime | None:
    """Since when the oldest case that they have not answered is open."""
    since = _cursor(member, standing)
    found = _first_unseen(member.corpus_id, member.user_id, since, dialects=(*member.dialects,))
    return found[0] if found else None


def free_cases(member: Membership, since: datetime, count: int) -> list[Case]:
    """Oldest first, of those that they have not answered and that nobody holds."""
    who, now = (member.corpus_id, member.user_id), timezone.now()
    return _free_cases(*who, since, now, dialects=(*member.dialects,), count=count)


def front_of_line(member: Membership, count: int, tried: Sequence[int]) -> list[Segment]:
    """Free segments, locked. An index gives each dialect's line in order but cannot merge them."""
    fronts = [
        segment
        for dialect in _lines(member)
        for segment in _front(
            member.corpus_id, timezone.now(), dialect=dialect, tried=(*tried,), count=count
        )
    ]
    return sorted(fronts, key=lambda segment: (-segment.priority, segment.pk))[:count]


def coming_cases(corpus: int, count: int) -> list[int]:
    """The ids of the segments that are next to get another listener."""
    cases = Case.objects.filter(corpus=corpus, state=Case.State.OPEN).order_by("since", "pk")
    return _first_unheld(cases, count)


def coming_in_line(corpus: int, dialect: str, count: int) -> list[int]:
    return _first_unheld(_line(corpus, dialect), count)


def _first_unheld(lane: QuerySet[Case] | QuerySet[Segment], count: int) -> list[int]:
    return list(lane.filter(_passing_leases(timezone.now())).values_list("pk", flat=True)[:count])


def has_work(member: Membership, standing: Standing) -> bool:
    corpus, now = member.corpus_id, timezone.now()
    in_line = (_first_free(corpus, now, dialect=dialect) for dialect in _lines(member))
    return any(in_line) or bool(free_cases(member, _cursor(member, standing), 1))


@prepared
def lock_wanted(ids: list[int], now: datetime) -> QuerySet[Segment]:
    """Those of the segments that still need a listener and that nobody holds."""
    return lockable(Segment.objects.filter(wanted(), bulk.among(ids), ~leased(now)))


def lockable(segments: QuerySet[Segment]) -> QuerySet[Segment]:
    whole = segments.select_related("current", "recording")
    return whole.select_for_update(skip_locked=True, no_key=True, of=["self"])


def wanted(path: str = "") -> Q:
    """Segments that need a listener. A settled one does only when it is drawn for an audit."""
    audited = Q((f"{path}status", Status.SETTLED), (f"{path}case__state", Case.State.OPEN))
    return Q((f"{path}hidden", False)) & (Q((f"{path}status", Status.WEAK)) | audited)


def leased(now: datetime) -> Exists:
    """For a few segments. It hides from the index of leases, which a planner whose statistics
    date from a quiet hour takes to be empty, and reads whole for each of them."""
    tasks = Task.objects.alias(end=Coalesce("lease_until", Value(EVER)))
    return Exists(tasks.filter(segment=OuterRef("pk"), end__gt=now))


def _passing_leases(now: datetime) -> Q:
    """For the front of a line, where all that are held lie. Their ids are read once.

    LEASED follows from the time, but a plan that is kept cannot see that.
    """
    return ~Q(pk__in=Task.objects.filter(LEASED, lease_until__gt=now).values("segment"))


def voted(user: int, segment: str = "pk") -> Exists:
    return Exists(Vote.objects.filter(segment=OuterRef(segment), volunteer=user, is_check=False))


def known(dialects: Sequence[str], path: str = "") -> Q:
    return Q((f"{path}dialect__in", ["", *dialects])) if dialects else Q()


def _cursor(member: Membership, standing: Standing) -> datetime:
    return (standing.seen_dialects == member.dialects and standing.seen_until) or EVER


def _lines(member: Membership) -> set[str | None]:
    return {"", *member.dialects} if member.dialects else {None}


def _line(corpus: int, dialect: str | None) -> QuerySet[Segment]:
    line = Segment.objects.filter(IN_LINE, corpus=corpus).order_by("-priority", "id")
    return line if dialect is None else line.filter(dialect=dialect)


@prepared
def _front(
    corpus: int, now: datetime, *, dialect: str | None, tried: tuple[int, ...], count: int
) -> QuerySet[Segment]:
    return lockable(_line(corpus, dialect).exclude(pk__in=tried).filter(_passing_leases(now)))[
        :count
    ]


@prepared
def _first_free(corpus: int, now: datetime, *, dialect: str | None) -> QuerySet[Segment, Any]:
    return _line(corpus, dialect).filter(_passing_leases(now)).values_list("pk")[:1]


def _unseen(corpus: int, user: int, since: datetime, dialects: Dialects) -> QuerySet[Case]:
    cases = Case.objects.filter(corpus=corpus, state=Case.State.OPEN, since__gte=since)
    return cases.filter(known(dialects, "segment__"), ~voted(user)).order_by("since", "pk")


@prepared
def _first_unseen(
    corpus: int, user: int, since: datetime, *, dialects: Dialects
) -> QuerySet[Case, datetime]:
    return _unseen(corpus, user, since, dialects).values_list("since", flat=True)[:1]


@prepared
def _free_cases(
    corpus: int, user: int, since: datetime, now: datetime, *, dialects: Dialects, count: int
) -> QuerySet[Case]:
    return _unseen(corpus, user, since, dialects).filter(SERVABLE, _passing_leases(now))[:count]
