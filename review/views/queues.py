"""What waits for a moderator, and the log of what moderators did."""

from dataclasses import dataclass

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from corpus.models import Membership, Role, Segment
from corpus.views.access import page, requires
from corpus.views.paging import paged
from review import moderation
from review.dossier import gather
from review.models import Answer, Case, Flag, Vote
from review.verdict import reach


@dataclass(frozen=True, slots=True)
class Matter:
    """A segment with the answers that stand on it, as a moderator needs it to decide."""

    segment: Segment
    answers: list[Answer]
    why: str = ""  # it is among the disputes
    reasons = Flag.choices  # for leaving it out

    @property
    def flags(self) -> list[str]:
        """What people hold against it. A call to hide it counts only while it is hidden."""
        raised = {flag for answer in self.answers for flag in answer.flags}
        personal: set[str] = {Flag.PERSONAL_INFORMATION}
        return sorted(raised | personal if self.segment.hidden else raised - personal)


def matters(segments: list[Segment]) -> list[Matter]:
    why = _why_disputed(segments)
    found = {segment.pk: Matter(segment, [], why.get(segment.pk, "")) for segment in segments}
    votes = Vote.objects.filter(segment__in=list(found), is_check=False)
    votes = votes.exclude(outcome__in=[Vote.Outcome.SKIPPED, Vote.Outcome.WITHDRAWN])
    for vote in votes.select_related("answer__volunteer").order_by("answer"):
        found[vote.segment_id].answers.append(vote.answer)
    return list(found.values())


def _why_disputed(segments: list[Segment]) -> dict[int, str]:
    cases = Case.objects.filter(segment__in=segments, state=Case.State.DISPUTED)
    ids = set(cases.values_list("pk", flat=True))
    disputed = [segment for segment in segments if segment.pk in ids]
    dossiers = gather(disputed[0].corpus, disputed) if disputed else []
    # With today's weights, it may no longer be one.
    verdicts = ((dossier.segment.pk, reach(dossier)) for dossier in dossiers)
    return {pk: str(v.reason.label) for pk, v in verdicts if v.state == Case.State.DISPUTED}


@requires(Role.MODERATOR)
def disputes(request: HttpRequest, member: Membership) -> HttpResponse:
    return _queue(request, member, "review/disputes.html", waiting(member, Case.State.DISPUTED))


@requires(Role.MODERATOR)
def flags(request: HttpRequest, member: Membership) -> HttpResponse:
    return _queue(request, member, "review/flags.html", waiting(member, Case.State.FLAGGED))


@requires(Role.MODERATOR)
def hidden(request: HttpRequest, member: Membership) -> HttpResponse:
    return _queue(request, member, "review/hidden.html", moderation.restorable(member.corpus))


@requires(Role.MODERATOR)
def log(request: HttpRequest, member: Membership) -> HttpResponse:
    entries = member.corpus.log.select_related("actor", "subject", "segment")
    return page(request, member, "review/log.html", listed=paged(request, entries))


def waiting(member: Membership, state: Case.State) -> QuerySet[Segment]:
    return Segment.objects.filter(pk__in=moderation.waiting(member.corpus, state).values("pk"))


def _queue(
    request: HttpRequest, member: Membership, template: str, segments: QuerySet[Segment]
) -> HttpResponse:
    listed = paged(request, segments.select_related("current"), newest_first=False)
    return page(request, member, template, listed=listed, matters=matters(listed.rows))
