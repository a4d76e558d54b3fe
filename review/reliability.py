"""How far each volunteer is trusted, and the bookkeeping behind it."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from django.db import models
from django.db.models import QuerySet, Sum
from django.utils.translation import gettext_lazy as _
from more_itertools import first

from corpus import bulk, jobs
from corpus.models import Corpus, Membership
from corpus.prepared import prepared
from review.consensus import Reliability
from review.models import Calibration, Standing, Vote
from review.models.cases import Evidence

EVIDENCE = [field.name for field in Evidence._meta.fields]
MEASURED_WORDS = 120  # by then a careful person has shown it
WORST_ERROR_RATE = 0.4
WORST_CATCH_RATE, ENOUGH_PLANTED = 0.2, 3

Changes = Mapping[int, Counter[str]]  # by user id, what to add to each field of Evidence


class Level(models.TextChoices):
    """From the least trusted to the most."""

    DISTRUSTED = "distrusted", _("Answers not counted")
    CARELESS = "careless", _("Often makes mistakes")
    NEW = "new", _("New")
    CAREFUL = "careful", _("Careful")
    TRUSTED = "trusted", _("Trusted")


PROVEN = Level.CAREFUL, Level.TRUSTED


@dataclass(frozen=True, slots=True)
class Trust:
    level: Level
    record: Reliability

    @property
    def error_rate(self) -> float:
        return self.record.error_rate

    @property
    def catch_rate(self) -> float:
        return 1 - self.record.miss_rate

    @property
    def is_careful(self) -> bool:
        return self.level in PROVEN


def calibration(corpus_id: int) -> Calibration:
    return first(_row(corpus_id, of=Calibration), Calibration())


def machine_record(corpus_id: int) -> Reliability:
    learnt = calibration(corpus_id)
    return Reliability(*learnt.machine) + Reliability(*learnt.machine_imported)


def standing_of(member: Membership) -> Standing:
    if found := first(_row(member.pk, of=Standing), None):
        return found
    _enrol(member.corpus_id, {member.pk: member.user_id}, {})
    return Standing.objects.get(member=member)


def from_votes(corpus_id: int, users: Collection[int]) -> dict[int, Standing]:
    """Unsaved standings, by user id. A standing goes when its member does, but votes stay."""
    if not users:
        return {}
    votes = Vote.objects.filter(corpus=corpus_id, volunteer__in=users).values_list("volunteer")
    standings = {user: Standing() for user in users}
    for user, *sums in votes.annotate(*(Sum(name) for name in EVIDENCE)):
        standings[user] = Standing(**dict(zip(EVIDENCE, sums, strict=True)))
    return standings


def trust(standing: Standing, machine: Reliability) -> Trust:
    s = standing
    record = Reliability(s.words, s.errors, s.faults, s.missed, s.checks) + Reliability(*s.imported)
    accepts_all = s.planted >= ENOUGH_PLANTED and s.caught <= WORST_CATCH_RATE * s.planted
    if accepts_all or record.error_rate > WORST_ERROR_RATE:
        return Trust(Level.DISTRUSTED, record)
    if record.is_trusted(machine):
        return Trust(Level.TRUSTED, record)
    if record.is_careful(machine):
        return Trust(Level.CAREFUL, record)
    return Trust(Level.CARELESS if record.words >= MEASURED_WORDS else Level.NEW, record)


def is_fresh(corpus_id: int) -> bool:
    """Whether nobody has yet been shown to be careful, so that newcomers are all there is."""
    return not _someone_proven(corpus_id)


def evidence(row: Evidence) -> Counter[str]:
    return Counter({name: getattr(row, name) for name in EVIDENCE})


def credit(corpus: Corpus, changes: Changes, *, reconsider: bool = False) -> None:
    """Add to volunteers' standings what has just changed in their votes; see `save`."""
    if users := [user for user, change in changes.items() if any(change.values())]:
        standings = locked_standings(corpus.pk, users, changes)
        for user, standing in standings.items():
            _add(standing, changes[user])
        save(corpus, standings, reconsider=reconsider)


def reassess(corpus: Corpus) -> None:
    """The machine's record sets the bar, so a new one may change anybody's level."""
    machine = machine_record(corpus.pk)
    standings = Standing.objects.filter(member__corpus=corpus).select_related("member")
    moved = [s.member.user_id for s in standings.iterator() if trust(s, machine).level != s.level]
    save(corpus, locked_standings(corpus.pk, moved), reconsider=True)


def locked_standings(
    corpus_id: int, users: list[int], uncredited: Changes | None = None
) -> dict[int, Standing]:
    """By user id. They are locked in one order, so that two settlements cannot deadlock."""
    roll = _roll(corpus_id, users)
    user_of = {pk: user for pk, user, _ in roll}
    _enrol(corpus_id, {pk: user for pk, user, standing in roll if not standing}, uncredited or {})
    return {user_of[standing.pk]: standing for standing in _locked(list(user_of))}


def save(corpus: Corpus, standings: Mapping[int, Standing], *, reconsider: bool = False) -> None:
    """When someone is demoted, or their answers count again, a job settles all that they touched.

    That job moves nobody so, or two people who vouch for each other could keep it going for ever.
    """
    machine, ranks, moved = machine_record(corpus.pk), Level.values, []
    for user, standing in standings.items():
        before, level = standing.level, trust(standing, machine).level
        if ranks.index(level) >= ranks.index(before) and before != Level.DISTRUSTED:
            standing.level = level
        elif reconsider and level != before:
            standing.level = level
            moved.append(user)
    Standing.objects.bulk_create(
        standings.values(),
        update_conflicts=True,
        unique_fields=["member"],
        update_fields=[*EVIDENCE, "imported", "level"],
    )
    for user in moved:
        jobs.ensure(corpus, "reconsider", volunteer=user)


@prepared
def _row(pk: int, *, of: Any) -> QuerySet[Any]:
    return of.objects.filter(pk=pk)


@prepared
def _roll(corpus: int, users: list[int]) -> QuerySet[Membership, tuple[int, int, int | None]]:
    members = Membership.objects.filter(bulk.among(users, "user"), corpus=corpus).order_by("pk")
    return members.values_list("pk", "user", "standing")


@prepared
def _locked(members: list[int]) -> QuerySet[Standing]:
    return Standing.objects.filter(bulk.among(members)).select_for_update().order_by("pk")


@prepared
def _someone_proven(corpus: int) -> QuerySet[Standing, int]:
    members = Standing.objects.filter(member__corpus=corpus, member__blocked=False)
    return members.filter(level__in=PROVEN).values_list("pk", flat=True)[:1]


def _enrol(corpus_id: int, user_of: Mapping[int, int], uncredited: Changes) -> None:
    """Give these members a standing: their votes', less what the caller is about to add."""
    standings = from_votes(corpus_id, user_of.values())
    for member, user in user_of.items():
        standings[user].member_id = member
        _add(standings[user], uncredited.get(user, Counter()), sign=-1)
    Standing.objects.bulk_create(standings.values(), ignore_conflicts=True)


def _add(standing: Standing, change: Counter[str], sign: int = 1) -> None:
    for name, amount in change.items():
        # A takedown erases votes, so a standing is not always their exact sum.
        setattr(standing, name, max(0, getattr(standing, name) + sign * amount))
