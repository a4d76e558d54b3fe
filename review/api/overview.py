"""A corpus as its landing page shows it, and a volunteer's own work."""

from typing import Any

from django.http import Http404, HttpResponseBase
from rest_framework import exceptions, serializers
from rest_framework.request import Request

from corpus import accounts, guidelines
from corpus.api.base.callers import ACCOUNTS, MEMBERS, Access
from corpus.api.base.endpoint import Call, operation
from corpus.api.base.shapes import Person, Shape
from corpus.api.corpora import Progress, Summary
from corpus.api.versions import ErrorRate
from corpus.models import Corpus, Membership, User
from corpus.progress import by_dialect
from corpus.views.access import turn_away
from corpus.views.paging import Page
from review import audit, feedback
from review.api.shapes import Said
from review.models import Vote
from review.views import work
from review.views.overview import LEADERS


class Overview(Summary):
    by_dialect = serializers.DictField(child=Progress())
    error_rate = ErrorRate(allow_null=True, help_text="Null while audits are too few.")
    guidelines_html = serializers.CharField()

    class Meta(Summary.Meta):
        fields = [*Summary.Meta.fields, "by_dialect", "error_rate", "guidelines_html"]


class Leader(Shape):
    name = Person(source="member.user")
    confirmed_answers = serializers.IntegerField(source="confirmed")
    words_fixed = serializers.IntegerField(source="fixes")


class Leaderboard(Shape):
    leaders = Leader(many=True)


class Result(Shape):
    segment = serializers.IntegerField(source="segment_id")
    answer = Said()
    outcome = serializers.ChoiceField(Vote.Outcome.values)
    settled_text = serializers.CharField(allow_null=True, help_text="If it is not what you said.")


def _onlooker(request: Request, name: str) -> Corpus:
    corpus = Corpus.objects.filter(name=name).first()
    if corpus and (corpus.is_public or accounts.membership(request.user, corpus)):
        return corpus
    if not request.user.is_authenticated:
        raise exceptions.NotAuthenticated
    if corpus:
        turn_away(request._request, corpus)
    raise Http404


ONLOOKERS = Access("Members, and anyone if it is public", _onlooker, needs_account=False)


@operation(ONLOOKERS, gives=Overview)
def show(call: Call, corpus: Corpus) -> dict[str, Any]:
    """A corpus, how far it has come, and its estimated word error rate."""
    return vars(corpus) | {
        "tallies": corpus.tallies,
        "by_dialect": by_dialect(corpus.tallies.all()),
        "error_rate": audit.recent_estimate(corpus),
        "guidelines_html": guidelines.html(corpus),
    }


@operation(MEMBERS, gives=Leaderboard)
def leaderboard(call: Call, member: Membership) -> dict[str, Any]:
    """Those who asked to be listed, by the speech in their answers that was borne out."""
    return {"leaders": feedback.leaderboard(member.corpus, LEADERS)}


@operation(MEMBERS, lists=Result)
def own_answers(call: Call, member: Membership) -> Page:
    """Your answers and what became of each, newest first."""
    listed = call.page(feedback.results(member), key="answer_id")
    work.disguise_checks(listed.rows)
    return listed


@operation(ACCOUNTS, gives="application/jsonl")
def export(call: Call, user: User) -> HttpResponseBase:
    """All that is stored of you: account, memberships, answers and comments."""
    return work.export(call.request._request)
