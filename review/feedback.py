"""What volunteers learn of their own work and of each other's."""

from django.db.models import QuerySet

from corpus.models import Corpus, Membership, Segment
from corpus.segments import withheld
from review.models import Comment, Standing, Vote


def results(member: Membership) -> QuerySet[Vote]:
    """Their votes, newest first, except on segments that are now hidden."""
    votes = Vote.objects.filter(
        ~withheld("segment__"), volunteer=member.user_id, corpus=member.corpus_id
    )
    return votes.select_related("answer__task", "segment__current").order_by("-answer")


def comments(member: Membership, segment: Segment) -> QuerySet[Comment]:
    """Those from before a volunteer's answer would show that others had been there."""
    found = segment.comments.select_related("author")
    if member.moderates:
        return found
    since = segment.answers.filter(volunteer=member.user).earliest("pk").created_at
    return found.filter(created_at__gte=since)


def leaderboard(corpus: Corpus, limit: int = 20) -> QuerySet[Standing]:
    """Those who asked to be on it, by the speech in answers that were borne out."""
    listed = Standing.objects.filter(
        member__corpus=corpus,
        member__on_leaderboard=True,
        member__blocked=False,
        member__user__is_active=True,
        confirmed__gt=0,
    )
    return listed.select_related("member__user").order_by("-confirmed_ms", "pk")[:limit]
