"""A segment's history and comments, what waits for a moderator, and their decisions."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils.html import strip_tags
from rest_framework import serializers

from corpus import models
from corpus.api.base.callers import MODERATORS, role
from corpus.api.base.endpoint import Call, operation
from corpus.api.base.shapes import Asked, Paging, Person, Row, Shape, key, strings
from corpus.api.segments import Segment
from corpus.models import Membership, Role
from corpus.views.paging import Page
from review import feedback, flowing, history, moderation
from review.api.shapes import Answer, Comment, LogEntry
from review.models import Flag
from review.views import queues
from review.views.explanation import explanation
from review.views.segment import reachable

DECIDERS = role(Role.MODERATOR, consent=True)
LISTENERS = role(Role.VOLUNTEER, consent=True)


class Matter(Shape):
    segment = Segment()
    answers = Answer(many=True, help_text="The latest of each listener.")
    flags = strings(help_text="What people hold against it.")
    why = serializers.CharField(allow_blank=True, help_text="Why it is disputed, if it is.")


class Revision(Row):
    author = Person()

    class Meta:
        model = models.Revision
        fields = "number text start_ms end_ms dialect origin model author created_at".split()


class Weight(Shape):
    voter = serializers.SerializerMethodField()
    weight = serializers.SerializerMethodField()

    def get_voter(self, vote: tuple[str, float]) -> str:
        return strip_tags(vote[0])

    def get_weight(self, vote: tuple[str, float]) -> float:
        return vote[1]


class Reading(Shape):
    text = serializers.CharField()
    weight = serializers.FloatField()
    votes = Weight(many=True)


class Difference(Shape):
    rule = serializers.CharField()
    readings = Reading(many=True, help_text="The chosen one first.")


class Explanation(Shape):
    reason = serializers.CharField()
    places = Difference(many=True)


class History(Shape):
    revisions = Revision(many=True, source="revision")
    answers = Answer(many=True, source="answer")
    comments = Comment(many=True, source="comment")
    log = LogEntry(many=True, source="logentry")
    explanation = Explanation(allow_null=True, help_text="Null until it is decided.")


class Wording(Asked):
    text = serializers.CharField()


class Ruling(Wording):
    seen = key(required=False, help_text="Refuse unless this is still its `revision_number`.")
    seen_flags = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        help_text="Refuse if it is flagged as personal or offensive, and that is not among these.",
    )


class Correction(Wording):
    seen = key(help_text="The `revision_number` that you corrected.")


class Exclusion(Asked):
    flags = serializers.ListField(child=serializers.ChoiceField(Flag.values))


class Adoption(Asked):
    answer = key(help_text="The `id` of an answer in the segment's history.")


class Reversion(Asked):
    number = key(help_text="Of the revision to go back to.")


class Queue(Paging):
    queue = serializers.ChoiceField(["disputed", "flagged", "hidden"])


@operation(MODERATORS, query=Queue, lists=Matter)
def waiting(call: Call, moderator: Membership) -> Page:
    """The segments that are disputed, flagged or hidden, with their answers."""
    name, hidden = call.query["queue"], moderation.restorable(moderator.corpus)
    rows = hidden if name == "hidden" else queues.waiting(moderator, name)
    listed = call.page(rows.select_related("current"), newest_first=False)
    return Page(queues.matters(listed.rows), listed.next_key, listed.is_first)


@operation(MODERATORS, lists=LogEntry)
def log(call: Call, moderator: Membership) -> Page:
    """What moderators and admins did, newest first."""
    return call.page(moderator.corpus.log.select_related("actor", "subject"))


@operation(DECIDERS, gives=Matter)
def segment(call: Call, moderator: Membership, pk: int) -> queues.Matter:
    """A segment, with the answers that stand on it."""
    return queues.matters([_segment(moderator, pk)])[0]


@operation(DECIDERS, gives=History)
def timeline(call: Call, moderator: Membership, pk: int) -> dict[str, Any]:
    """All that happened to a segment, oldest first, and why it stands as it does."""
    found = _segment(moderator, pk)
    events: dict[str, Any] = {kind: [] for kind in ("revision", "answer", "comment", "logentry")}
    for event in history.timeline(found):
        events[type(event).__name__.lower()].append(event)
    return events | {"explanation": explanation(found)}


@operation(LISTENERS, lists=Comment)
def comments(call: Call, member: Membership, pk: int) -> Page:
    """Comments on a segment, oldest first.

    A volunteer reaches only segments that they answered, and the comments made since.
    """
    found, _vote = reachable(member, pk)
    return call.page(feedback.comments(member, found), newest_first=False)


@operation(LISTENERS, takes=Wording, gives=Comment, statuses=[201])
def comment(call: Call, member: Membership, pk: int) -> Any:
    """Comment on a segment. A volunteer must have answered it."""
    found, _vote = reachable(member, pk)
    return moderation.comment(member, found, call.body["text"])


@operation(DECIDERS, takes=Ruling, gives=Segment)
def settle(call: Call, moderator: Membership, pk: int) -> models.Segment:
    """Settle on a text. Flags are dismissed, and a hidden segment is shown again."""
    found = _segment(moderator, pk)
    moderation.require_seen(found, call.body.get("seen_flags", found.flags))
    moderation.settle(moderator, found, call.body["text"], seen=call.body.get("seen"))
    return _segment(moderator, pk)


@operation(DECIDERS, takes=Adoption, gives=Segment)
def adopt(call: Call, moderator: Membership, pk: int) -> models.Segment:
    """Settle on a volunteer's answer, with its boundaries, dialect, and any split or join."""
    moderation.adopt(moderator, _segment(moderator, pk), call.body["answer"])
    return _segment(moderator, pk)


@operation(DECIDERS, takes=Correction, gives=Segment)
def correct(call: Call, moderator: Membership, pk: int) -> models.Segment:
    """Answer for a segment as if the desk had served it, as a recording's transcript does."""
    flowing.correct(moderator, _segment(moderator, pk), **call.body)
    return _segment(moderator, pk)


@operation(DECIDERS, takes=Exclusion, gives=Segment)
def exclude(call: Call, moderator: Membership, pk: int) -> models.Segment:
    """Leave a segment out of releases. With `personal_information` it is hidden too."""
    moderation.exclude(moderator, _segment(moderator, pk), call.body["flags"])
    return _segment(moderator, pk)


@operation(DECIDERS, takes=Reversion, gives=Segment)
def revert(call: Call, moderator: Membership, pk: int) -> models.Segment:
    """Settle on an earlier revision."""
    revisions = _segment(moderator, pk).revisions
    moderation.revert(moderator, get_object_or_404(revisions, **call.body))
    return _segment(moderator, pk)


@operation(DECIDERS, gives=Segment)
def recompute(call: Call, moderator: Membership, pk: int) -> models.Segment:
    """Weigh a segment's answers again, with today's reliabilities."""
    moderation.recompute(moderator, _segment(moderator, pk))
    return _segment(moderator, pk)


def _segments(moderator: Membership) -> QuerySet[models.Segment]:
    return moderator.corpus.segments.select_related("current")


def _segment(moderator: Membership, pk: int) -> models.Segment:
    return get_object_or_404(_segments(moderator), pk=pk)
