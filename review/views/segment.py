"""One segment: its audio, its history and comments, and a moderator's decisions on it."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _

from corpus.errors import Refusal
from corpus.models import Membership, Revision, Role, Segment
from corpus.views.access import page, requires
from corpus.views.responses import next_address, posted
from review import feedback, history, moderation
from review.models import Answer, Flag, Vote
from review.views.explanation import explanation
from review.views.queues import matters
from review.views.work import disguise_checks

MAX_TEXT = 20_000


class ActionForm(forms.Form):
    action = forms.CharField()
    text = forms.CharField(required=False, max_length=MAX_TEXT)
    comment = forms.CharField(required=False, max_length=MAX_TEXT)
    seen = forms.IntegerField(required=False)  # the revision that was on the page
    seen_flags = forms.CharField(required=False)  # and its flags, with spaces between
    number = forms.IntegerField(required=False)  # the revision to go back to
    answer = forms.IntegerField(required=False)  # the one to adopt


@dataclass(frozen=True, slots=True)
class Event:
    kind: str
    row: Any
    before: str  # the text that its own is compared with


def reachable(member: Membership, pk: int) -> tuple[Segment, Vote | None]:
    """A volunteer sees only segments that they answered, and only their own answer.

    The history would show them the right text of a hidden check, and others' answers to copy.
    """
    segments = member.corpus.segments.select_related("current", "recording")
    segment = get_object_or_404(segments, pk=pk)
    vote = feedback.results(member).filter(segment=segment).first()
    if not member.moderates and vote is None:
        raise Http404
    return segment, vote


@requires(Role.VOLUNTEER, consent=True)
def detail(request: HttpRequest, member: Membership, pk: int) -> HttpResponse:
    segment, vote = reachable(member, pk)
    form = ActionForm(posted(request))
    if form.is_valid():
        try:
            messages.success(request, _act(member, segment, **form.cleaned_data))
            return redirect(next_address(request, request.path))
        except Refusal as refusal:
            messages.error(request, str(refusal))
    elif form.errors:
        messages.error(request, _("That could not be saved. Is the text too long?"))
    if vote and not member.moderates:
        return _own_answer(request, member, segment, vote)
    return page(
        request,
        member,
        "review/segment.html",
        segment=segment,
        matter=matters([segment])[0],
        events=_events(segment),
        explanation=explanation(segment),
    )


def _own_answer(
    request: HttpRequest, member: Membership, segment: Segment, vote: Vote
) -> HttpResponse:
    disguise_checks([vote])
    comments = feedback.comments(member, segment).order_by("pk")
    context = {"segment": segment, "vote": vote, "comments": comments}
    return page(request, member, "review/own_segment.html", **context)


def _act(
    member: Membership,
    segment: Segment,
    *,
    action: str,
    text: str,
    comment: str,
    seen: int | None,
    seen_flags: str,
    number: int | None,
    answer: int | None,
) -> str:
    """Do what was asked, and say what was done. `moderation` checks the member's role."""
    if action not in ("comment", "recompute") and member.moderates:
        moderation.require_seen(segment, seen_flags.split())
    match action:
        case "comment":
            moderation.comment(member, segment, comment)
            return _("Your comment is added.")
        case "settle":
            moderation.settle(member, segment, text, seen=seen)
            return _("The segment is settled.")
        case "adopt":
            moderation.adopt(member, segment, answer or 0, seen=seen)
            return _("The segment is settled.")
        case "uphold":
            moderation.exclude(member, segment, matters([segment])[0].flags)
            return _("The segment is left out of releases.")
        case reason if reason in Flag.values:
            moderation.exclude(member, segment, [reason])
            return _("The segment is left out of releases.")
        case "revert":
            moderation.revert(member, get_object_or_404(segment.revisions, number=number))
            return _("The earlier text is back.")
        case "recompute":
            moderation.recompute(member, segment)
            return _("The stored answers were weighed again.")
    raise Http404


def _events(segment: Segment) -> list[Event]:
    events: list[Event] = []
    texts: dict[int, str] = {}
    latest = ""
    for row in history.timeline(segment):
        before = ""
        if isinstance(row, Revision):
            before, latest = latest or row.text, row.text
            texts[row.pk] = row.text
        elif isinstance(row, Answer):
            before = texts.get(row.revision_id, latest)
        events.append(Event(type(row).__name__.lower(), row, before))
    return events
