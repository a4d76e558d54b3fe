"""What moderators may do. A ruling is stored as an answer, so all can be recomputed from those."""

import uuid
from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from more_itertools import chunked

from corpus import jobs, links, members
from corpus.errors import Refusal
from corpus.models import Corpus, Link, Membership, Revision, Role, Segment, Status
from corpus.segments import WITHDRAWN
from corpus.text.written import clean, visible
from review import queue
from review import settle as settling
from review.consensus import MAX_ANSWER_CHARACTERS
from review.models import Answer, Case, Comment, Flag, LogEntry
from review.verdict import SERIOUS

MAX_COMMENT = 2000  # characters
RECOMPUTED_AT_ONCE = 200  # segments; a job does the rest of what a blocked account touched


def waiting(corpus: Corpus, state: str) -> QuerySet[Case]:
    """The DISPUTED or FLAGGED cases, oldest first. Flags that others may yet confirm show too."""
    cases = Case.objects.filter(corpus=corpus).exclude(segment__status=Status.RETIRED)
    cases = cases.filter(flagged=True) if state == Case.State.FLAGGED else cases.filter(state=state)
    return cases.select_related("segment__current").order_by("since", "pk")


def restorable(corpus: Corpus) -> QuerySet[Segment]:
    """The hidden segments that a moderator may show again."""
    # Asked apart, so that the index of hidden segments is used, not that of the whole corpus.
    everywhere = Segment.objects.filter(hidden=True).values("pk")
    return corpus.segments.filter(pk__in=everywhere).exclude(flags=[WITHDRAWN])


def require_seen(segment: Segment, flags: Collection[str]) -> None:
    """A ruling dismisses flags, so its author must have been shown the serious ones."""
    if SERIOUS.intersection(segment.flags).difference(flags):
        raise Refusal(_("It has been flagged since you opened it. Look at it again."))


def settle(moderator: Membership, segment: Segment, text: str, *, seen: int | None = None) -> None:
    """Settle on this text, dismissing any flags. `seen` is the revision number that was shown."""
    text = clean(text)
    if not visible(text):
        raise Refusal(_("The text is empty. If nobody speaks, leave the segment out instead."))
    if len(text) > MAX_ANSWER_CHARACTERS:
        limit = {"limit": MAX_ANSWER_CHARACTERS}
        raise Refusal(_("A text can hold at most %(limit)d characters.") % limit)
    _rule(moderator, segment, LogEntry.Action.SETTLE, seen, kind=Answer.Kind.TRANSCRIPT, text=text)


def adopt(
    moderator: Membership, segment: Segment, answer_id: int, *, seen: int | None = None
) -> None:
    """Settle on a volunteer's answer: its text, boundaries, dialect, and any split or join."""
    standing = segment.answers.filter(vote__is_check=False, kind=Answer.Kind.TRANSCRIPT)
    if not (answer := standing.filter(pk=answer_id).first()):
        raise Refusal(_("The text has changed since you opened it. Look at it again."))
    said = {"kind": answer.kind, "text": answer.text, **answer.requests}
    _rule(moderator, segment, LogEntry.Action.SETTLE, seen, **said)


def exclude(moderator: Membership, segment: Segment, flags: list[str]) -> None:
    """Leave it out of releases. With the personal-information flag it is hidden too."""
    if not flags or not set(flags) <= set(Flag.values):
        raise Refusal(_("Say what is wrong with this segment."))
    if Flag.PERSONAL_INFORMATION in segment.flags:  # only settling shows it again
        flags = [*flags, Flag.PERSONAL_INFORMATION]
    action = LogEntry.Action.HIDE if Flag.PERSONAL_INFORMATION in flags else LogEntry.Action.EXCLUDE
    _rule(moderator, segment, action, None, kind=Answer.Kind.FLAG, flags=sorted(set(flags)))


def revert(moderator: Membership, revision: Revision) -> None:
    """Settle on an earlier revision's text, boundaries and dialect."""
    if not revision.text:
        raise Refusal(_("The text is empty. If nobody speaks, leave the segment out instead."))
    said = {name: getattr(revision, name) for name in ("text", "start_ms", "end_ms", "dialect")}
    action = LogEntry.Action.REVERT
    _rule(moderator, revision.segment, action, None, kind=Answer.Kind.TRANSCRIPT, **said)


def recompute(moderator: Membership, segment: Segment) -> None:
    """Weigh the stored answers again, with today's reliabilities, and apply the result."""
    _require(moderator, segment.corpus_id, Role.MODERATOR)
    if segment.opened:
        settling.recompute(moderator.corpus, [segment.pk])
        segment.refresh_from_db()


def block(moderator: Membership, member: Membership) -> int:
    """Shut the member out and undo all that their answers did. Returns how many were withdrawn."""
    return _set_blocked(moderator, member, True)


def unblock(moderator: Membership, member: Membership) -> None:
    _set_blocked(moderator, member, False)


@transaction.atomic
def set_role(admin: Membership, member: Membership, role: Role) -> None:
    _require(admin, member.corpus_id, Role.ADMIN)
    members.change_role(member, role)
    _log(admin, LogEntry.Action.ROLE, subject=member.user, detail=Role(role).name.lower())


@transaction.atomic
def invite(admin: Membership, role: Role, uses: int) -> str:
    """The address of a new invitation."""
    _require(admin, admin.corpus_id, Role.ADMIN)
    _log(admin, LogEntry.Action.INVITE)
    kind = Link.Kind.INVITATION
    return links.make(kind, corpus=admin.corpus, role=role, uses=uses, created_by=admin.user)


@transaction.atomic
def recovery_link(admin: Membership, member: Membership) -> str:
    _require(admin, member.corpus_id, Role.ADMIN)
    if not members.may_recover(admin.user, member.user):
        raise Refusal(
            _(
                "This account reaches beyond the corpora you manage. "
                "Whoever runs the server can let its owner in with the login_link command."
            )
        )
    _log(admin, LogEntry.Action.RECOVER, subject=member.user)
    kind = Link.Kind.RECOVERY
    return links.make(kind, user=member.user, corpus=admin.corpus, created_by=admin.user)


@transaction.atomic
def remove(admin: Membership, member: Membership) -> None:
    _require(admin, member.corpus_id, Role.ADMIN)
    members.remove(member)
    _log(admin, LogEntry.Action.REMOVE, subject=member.user)


def comment(member: Membership, segment: Segment, text: str) -> Comment:
    _require(member, segment.corpus_id, Role.VOLUNTEER)
    text = clean(text)
    if not 0 < len(text) <= MAX_COMMENT:
        raise Refusal(_("A comment needs 1 to %(limit)d characters.") % {"limit": MAX_COMMENT})
    return Comment.objects.create(segment=segment, author=member.user, text=text)


@transaction.atomic
def _rule(
    moderator: Membership, segment: Segment, action: str, seen: int | None, **said: Any
) -> None:
    _require(moderator, segment.corpus_id, Role.MODERATOR)
    [now] = settling.lock([segment.pk])
    if WITHDRAWN in now.flags:
        raise Refusal(_("This speech was withdrawn, so it cannot be changed."))
    if seen not in (None, now.revision_number):
        raise Refusal(_("The text has changed since you opened it. Look at it again."))
    answer = Answer.objects.create(
        key=uuid.uuid4(),
        corpus=moderator.corpus,
        segment=now,
        revision=now.current,
        volunteer=moderator.user,
        **said,
    )
    settling.answered(answer)
    segment.refresh_from_db()
    # Only now, because a ruling undoes the segment's own split or join where that can be done.
    was_replaced = segment.status == Status.RETIRED and not (answer.split_ms or answer.join_id)
    if was_replaced or segment.status == Status.UNLABELLED:
        raise Refusal(_("This segment was replaced, or has no transcript yet."))
    _log(moderator, action, segment=now)


def _set_blocked(moderator: Membership, member: Membership, blocked: bool) -> int:
    _require(moderator, member.corpus_id, Role.MODERATOR)
    outranks = moderator.role > member.role or moderator.role == Role.ADMIN
    if not outranks or member.pk == moderator.pk or member.user.is_superuser:
        raise Refusal(_("You cannot block or unblock this account."))
    corpus = moderator.corpus
    with transaction.atomic():
        member.blocked = blocked
        member.save(update_fields=["blocked"])
        queue.give_back(member)
        _log(
            moderator,
            LogEntry.Action.BLOCK if blocked else LogEntry.Action.UNBLOCK,
            subject=member.user,
        )
        # The job covers everything, in case this process dies part of the way through.
        jobs.ensure(corpus, "reconsider", volunteer=member.user_id)
    touched = settling.touched_by(corpus, member.user_id)
    for batch in chunked(touched[-RECOMPUTED_AT_ONCE:], settling.BATCH):
        settling.recompute(corpus, batch)
    return len(touched)


def _require(member: Membership, corpus_id: int, role: Role) -> None:
    if member.corpus_id != corpus_id or member.role < role or member.blocked:
        raise Refusal(_("Your role in this corpus does not allow that."))


def _log(actor: Membership, action: str, **about: Any) -> None:
    LogEntry.objects.create(corpus_id=actor.corpus_id, actor=actor.user, action=action, **about)
