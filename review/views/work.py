"""A volunteer's own work: today's goal, what became of each answer, and a copy of it all."""

import json
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import F
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from corpus import segments
from corpus.forms.accounts import PreferencesForm
from corpus.models import Membership, Role, User
from corpus.views.access import page, requires, signed_in
from corpus.views.paging import paged
from corpus.views.responses import posted
from review import answers, feedback
from review.models import Vote

CHECKS_SEEM_TO_WAIT = timedelta(hours=6)
ACCOUNT_FIELDS = "username email language daily_goal date_joined last_login".split()
MEMBERSHIP_FIELDS = (
    "role dialects consented_to consented_at on_leaderboard in_credits blocked joined_at".split()
)
ANSWER_FIELDS = "kind text start_ms end_ms dialect split_ms flags note spent_ms created_at".split()


@requires(Role.VOLUNTEER)
def my_work(request: HttpRequest, member: Membership) -> HttpResponse:
    form = PreferencesForm(member, posted(request))
    if form.is_valid():
        form.save()
        messages.success(request, _("Saved."))
        return redirect("my_work", member.corpus.name)
    listed = paged(request, feedback.results(member), key="answer_id")
    disguise_checks(listed.rows)
    today = answers.count_today(member)
    return page(request, member, "review/my_work.html", form=form, listed=listed, today=today)


def disguise_checks(votes: list[Vote]) -> None:
    """A check is graded at once, which would give it away; so it seems to wait like the rest."""
    recently = timezone.now() - CHECKS_SEEM_TO_WAIT
    for vote in votes:
        skipped = vote.outcome == Vote.Outcome.SKIPPED
        if vote.is_check and not skipped and vote.answer.created_at > recently:
            vote.outcome = Vote.Outcome.WAITING


@never_cache
@signed_in
def export(request: HttpRequest, user: User) -> StreamingHttpResponse:
    lines = (
        json.dumps(record, cls=DjangoJSONEncoder, ensure_ascii=False) + "\n"
        for record in _records(user)
    )
    headers = {"Content-Disposition": 'attachment; filename="earmark-account.jsonl"'}
    return StreamingHttpResponse(lines, content_type="application/jsonl", headers=headers)


def _records(user: User) -> Iterator[dict[str, Any]]:
    yield {"type": "account"} | {name: getattr(user, name) for name in ACCOUNT_FIELDS}
    for identity in user.identities.values("issuer", "subject"):
        yield {"type": "identity", **identity}
    for membership in user.memberships.values(*MEMBERSHIP_FIELDS, corpus_name=F("corpus__name")):
        yield {"type": "membership", **membership, "role": Role(membership["role"]).name.lower()}
    place = {
        "corpus_name": F("segment__corpus__name"),
        "segment_name": F("segment__name"),
        "hidden": segments.withheld("segment__"),
    }
    written = {
        "answer": user.answers.order_by("pk").values(*ANSWER_FIELDS, **place),
        "comment": user.comments.order_by("pk").values("text", "created_at", **place),
    }
    for kind, rows in written.items():
        for row in rows.iterator():
            # What was typed of hidden speech is someone else's personal information.
            withheld = {"text": None, "note": None} if row["hidden"] else {}
            yield {"type": kind, **row, **withheld}
