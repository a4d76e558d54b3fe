"""The endpoints behind the desk. They are described in docs/api.md."""

from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpResponseBase
from more_itertools import first
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from corpus import accounts, locks
from corpus.api.base.callers import Access, require_consent
from corpus.api.base.endpoint import Call, operation
from corpus.models import Corpus, Membership
from corpus.prepared import prepared
from corpus.text.written import clean
from corpus.views.clips import clip_response
from review import answers, queue
from review.desk import payload, shapes
from review.models import Answer, Flag, Task

MAX_SPENT_MS = 3_600_000


class Text(serializers.CharField):
    def to_internal_value(self, data: Any) -> str:
        return clean(super().to_internal_value(data))


def _count() -> serializers.IntegerField:
    return serializers.IntegerField(
        required=False, allow_null=True, min_value=0, max_value=2**31 - 1
    )


class NewAnswer(serializers.Serializer[answers.Said]):
    key = serializers.UUIDField()
    kind = serializers.ChoiceField(Answer.Kind.values)
    text = Text(required=False, allow_blank=True)
    start_ms = _count()
    end_ms = _count()
    dialect = Text(required=False, allow_blank=True, allow_null=True)
    split_ms = _count()
    split_word = _count()
    join = serializers.ChoiceField(["before", "after"], required=False, allow_null=True)
    flags = serializers.ListField(child=serializers.ChoiceField(Flag.values), required=False)
    note = Text(required=False, allow_blank=True)
    spent_ms = serializers.IntegerField(required=False, min_value=0)

    def validate_spent_ms(self, spent_ms: int) -> int:
        return min(spent_ms, MAX_SPENT_MS)


class Holding(serializers.Serializer[None]):
    have = serializers.ListField(child=serializers.IntegerField(), default=list)
    peaks = serializers.BooleanField(
        default=True, help_text="False leaves out the waveforms, so no clip has to be cut first."
    )


@prepared
def _named(name: str) -> QuerySet[Corpus]:
    return Corpus.objects.filter(name=name)


def _member(request: Request, corpus: str) -> Membership:
    """403 always means that signing in as the right person, or consenting, may help."""
    found = first(_named(corpus), None)
    member = found and accounts.membership(request.user, found)
    # A tab that one person left open must not act for whoever signs in next.
    if not member or request.headers.get("Desk-Owner") not in (None, payload.owner(member)):
        raise exceptions.PermissionDenied
    require_consent(member)
    return member


AT_THE_DESK = Access("Members who have accepted the contribution licence", _member)


@operation(AT_THE_DESK, takes=Holding, gives=shapes.Lease)
def lease(call: Call, member: Membership) -> Response:
    """Renew your tasks, and top them up to four."""
    return Response(payload.lease(member, call.body["have"], peaks=call.body["peaks"]))


@operation(AT_THE_DESK)
def give_back(call: Call, member: Membership) -> None:
    """Give your tasks back."""
    queue.give_back(member)


@operation(AT_THE_DESK, takes=NewAnswer, gives=shapes.Stored, statuses=[201, 200])
def answer(call: Call, member: Membership, task: int) -> Response:
    """Answer a task. A `key` that is sent again stores nothing, and gives 200."""
    asked = _task(member, task)
    with locks.in_turn():
        stored, is_new = answers.store(asked, answers.Said(**call.body))
    return Response({"key": stored.key, "is_proposal": stored.is_proposal}, 201 if is_new else 200)


@operation(AT_THE_DESK, gives="audio/mpeg", statuses=[200, 206])
def clip(call: Call, member: Membership, task: int) -> HttpResponseBase:
    """A task's audio, with 3 s either side."""
    return clip_response(call.request._request, payload.clip(_task(member, task)))


def _task(member: Membership, pk: int) -> Task:
    for task in _tasks(pk, member.corpus_id, member.user_id):
        task.corpus = member.corpus
        return task
    raise Http404


@prepared
def _tasks(pk: int, corpus: int, volunteer: int) -> QuerySet[Task]:
    tasks = Task.objects.select_related("revision", "segment__recording")
    return tasks.filter(pk=pk, corpus=corpus, volunteer=volunteer)
