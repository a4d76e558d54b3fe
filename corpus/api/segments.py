"""Recordings, their segments and audio, and the feed of changes."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from corpus import coverage, feed, models
from corpus.api.base.callers import ADMINS, MEMBERS, MODERATORS, role
from corpus.api.base.endpoint import Call, operation
from corpus.api.base.shapes import MAX_ROWS, Asked, Paging, Row, Shape, key, strings
from corpus.models import Membership, Role, Status
from corpus.segments import is_withheld
from corpus.views import captions as caption_pages
from corpus.views import clips
from corpus.views.paging import Page


class Segment(Row):
    """As a moderator who is deciding on it sees it: hidden text too."""

    recording = serializers.IntegerField(source="recording_id")
    text = serializers.CharField(source="current.text", allow_null=True)
    origin = serializers.ChoiceField(models.Origin.values, source="current.origin")
    flags = strings()

    class Meta:
        model = models.Segment
        fields = (
            "id name recording start_ms end_ms text origin revision_number status flags hidden "
            "dialect speaker"
        ).split()


class ListedSegment(Segment):
    """The text is null while the segment is hidden, or one that took its place is."""

    def to_representation(self, instance: Any) -> Any:
        withheld = {"text": None, "speaker": ""} if is_withheld(instance) else {}
        return super().to_representation(instance) | withheld


class Recording(Row):
    source = serializers.CharField(source="source.name")  # type: ignore[assignment]
    duration_ms = serializers.IntegerField()

    class Meta:
        model = models.Recording
        fields = "id name source title url licence dialect duration_ms withdrawn".split()


class Stretch(Shape):
    start_ms = serializers.IntegerField()
    end_ms = serializers.IntegerField()
    fate = serializers.ChoiceField(coverage.Fate.values)
    why = serializers.CharField()
    segment = serializers.IntegerField(source="segment.pk", allow_null=True)


class Coverage(Shape):
    recording = Recording()
    stretches = Stretch(many=True)


class Named(Paging):
    name = serializers.CharField(required=False, help_text="Only the one of this name.")


class Context(Asked):
    context = serializers.BooleanField(  # type: ignore[assignment]
        required=False, help_text="The seconds either side too."
    )


class Since(Asked):
    cursor = key(default=0, help_text="From the last reply; 0 for everything.")
    limit = serializers.IntegerField(min_value=1, max_value=MAX_ROWS, default=100)


class Changes(Shape):
    results = ListedSegment(many=True)
    cursor = serializers.IntegerField(help_text="Keep it, and ask with it next time.")
    has_more = serializers.BooleanField()


def with_ids(ids: list[int]) -> QuerySet[models.Segment]:
    return models.Segment.objects.filter(pk__in=ids).select_related("current").order_by("pk")


@operation(MODERATORS, query=Named, lists=Recording)
def recordings(call: Call, moderator: Membership) -> Page:
    """Recordings, oldest first."""
    rows = moderator.corpus.recordings.select_related("source").defer("fields")
    wanted = {"name": call.query["name"]} if "name" in call.query else {}
    return call.page(rows.filter(**wanted), newest_first=False)


@operation(MODERATORS, gives=Coverage)
def recording(call: Call, moderator: Membership, pk: int) -> dict[str, Any]:
    """A recording, and what became of each stretch of it."""
    found = get_object_or_404(moderator.corpus.recordings, pk=pk)
    return {"recording": found, "stretches": coverage.stretches(found)}


@operation(role(Role.MODERATOR, consent=True), lists=ListedSegment)
def transcript(call: Call, moderator: Membership, pk: int) -> Page:
    """A recording's segments, in the order of their ids."""
    found = get_object_or_404(moderator.corpus.recordings, pk=pk)
    rows = found.segments.exclude(status=Status.RETIRED).select_related("current")
    return call.page(rows, newest_first=False)


@operation(MODERATORS, gives=" ".join(caption_pages.TYPES.values()))
def captions(call: Call, moderator: Membership, pk: int, extension: str) -> HttpResponseBase:
    """A recording's text as it stands, as `srt` or `vtt`."""
    request, name = call.request._request, moderator.corpus.name
    return caption_pages.download(request, name, pk=pk, kind=extension)


@operation(MEMBERS, query=Context, gives="audio/mpeg", statuses=[200, 206])
def clip(call: Call, member: Membership, pk: int) -> HttpResponseBase:
    """A segment's audio. Only moderators hear a hidden one."""
    has_context = call.query.get("context", False)
    return clips.heard_by(call.request._request, member, pk, has_context=has_context)


@operation(ADMINS, query=Since, gives=Changes)
def changes(call: Call, admin: Membership) -> dict[str, Any]:
    """The segments that were added or changed since a cursor, as they stand now.

    Any change counts: text, bounds, status, flags, hiding, a takedown. None is ever missed, though
    a segment may come again with nothing new.
    """
    found = feed.since(admin.corpus, **call.query)
    rows = with_ids(found.segment_ids)
    return {"results": rows, "cursor": found.cursor, "has_more": found.has_more}
