"""Checking and storing what a volunteer said of a task."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from corpus.audio.clips import CONTEXT_MS
from corpus.errors import Refusal
from corpus.models import Membership, Status
from corpus.prepared import prepared
from corpus.segments import WITHDRAWN
from corpus.text.written import clean, visible
from review import reshape, settle
from review.models import Answer, Task

MAX_TEXT = 5000  # characters; a task that is longer already may grow by this much
MAX_NOTE = 1000
CONTENT = "kind text start_ms end_ms dialect split_ms split_word join_id flags note".split()


@dataclass(frozen=True, slots=True)
class Said:
    """An answer as it arrives. None means that the volunteer left it as it was."""

    key: UUID
    kind: str
    text: str = ""
    start_ms: int | None = None
    end_ms: int | None = None
    dialect: str | None = None
    split_ms: int | None = None
    split_word: int | None = None
    join: Literal["before", "after"] | None = None
    flags: list[str] = field(default_factory=list)
    note: str = ""
    spent_ms: int = 0


@transaction.atomic
def store(task: Task, said: Said) -> tuple[Answer, bool]:
    """The stored answer, and whether it is new. A later answer to a task replaces the earlier.

    Sending a key again stores nothing, and neither does repeating the task's latest answer.
    """
    # Two tabs take turns here.
    recording = task.segment.recording
    [task.segment] = settle.lock([task.segment_id])
    task.segment.recording = recording
    before = _stored(said.key, task.pk)
    if stored := next((answer for answer in before if answer.key == said.key), None):
        if stored.task_id != task.pk:
            raise Refusal(_("This key belongs to another answer."))
        return stored, False
    answer = _answer(task, said)
    if WITHDRAWN in task.segment.flags:  # a late answer must not bring erased words back
        answer.text = answer.note = ""
        answer.save()
        return answer, True
    earlier = before[-1] if before else None
    if earlier and all(getattr(earlier, name) == getattr(answer, name) for name in CONTENT):
        return earlier, False
    if said.kind == Answer.Kind.UNDO:
        if earlier is None:
            raise Refusal(_("There is no answer to take back."))
    else:
        answer.is_proposal = _was_overtaken(task) if earlier else _is_late(task)
    answer.save()
    settle.answered(answer)
    return answer, True


def count_today(member: Membership) -> int:
    """Tasks that the member has transcribed or flagged since midnight, and not taken back."""
    midnight = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
    # Counted from answers, not votes, so that a hidden check counts like any other task.
    latest = dict(_kinds_since(member.corpus_id, member.user_id, midnight))
    return sum(kind in (Answer.Kind.TRANSCRIPT, Answer.Kind.FLAG) for kind in latest.values())


@prepared
def _stored(key: UUID, task: int) -> QuerySet[Answer]:
    return Answer.objects.filter(Q(key=key) | Q(task=task)).order_by("pk")


@prepared
def _kinds_since(corpus: int, volunteer: int, since: datetime) -> QuerySet[Answer, Any]:
    found = Answer.objects.filter(volunteer=volunteer, corpus=corpus, created_at__gte=since)
    return found.exclude(task=None).order_by("pk").values_list("task", "kind")


@prepared
def _lease_end(task: int) -> QuerySet[Task, datetime | None]:
    return Task.objects.filter(pk=task).values_list("lease_until", flat=True)


def _is_late(task: Task) -> bool:
    leased = any(end and end > timezone.now() for end in _lease_end(task.pk))
    changed = task.segment.revision_number != task.revision.number
    return not leased or changed or task.segment.status == Status.RETIRED


def _was_overtaken(task: Task) -> bool:
    """Whether others have acted since the first answer. What that answer changed does not count."""
    first = task.answers.earliest("pk")
    since = {"created_at__gt": first.created_at}
    answers = task.segment.answers.filter(kind=Answer.Kind.TRANSCRIPT, **since)
    rulings = task.segment.revisions.filter(author__isnull=False, **since)
    changed = task.segment.revision_number != task.revision.number
    return (
        first.is_proposal
        or rulings.exclude(author=task.volunteer_id).exists()
        or (changed and answers.exclude(volunteer=task.volunteer_id).exists())
    )


def _answer(task: Task, said: Said) -> Answer:
    answer = Answer(
        key=said.key,
        corpus=task.corpus,
        segment=task.segment,
        revision=task.revision,
        task=task,
        volunteer_id=task.volunteer_id,
        kind=said.kind,
        note=clean(said.note),
        spent_ms=said.spent_ms,
    )
    if len(answer.note) > MAX_NOTE:
        raise Refusal(_("A note can hold at most %(limit)d characters.") % {"limit": MAX_NOTE})
    if said.kind == Answer.Kind.FLAG:
        if not said.flags:
            raise Refusal(_("Say what is wrong with this segment."))
        answer.flags = sorted(set(said.flags))
    elif said.kind == Answer.Kind.TRANSCRIPT:
        piece = _piece(task, said)
        answer.text = piece.text
        for name in "start_ms", "end_ms", "dialect":
            if getattr(piece, name) != getattr(task.revision, name):
                setattr(answer, name, getattr(piece, name))
        _add_reshaping(answer, piece, said)
    return answer


def _piece(task: Task, said: Said) -> reshape.Piece:
    seen = task.revision
    piece = reshape.Piece(
        clean(said.text),
        seen.start_ms if said.start_ms is None else said.start_ms,
        seen.end_ms if said.end_ms is None else said.end_ms,
        seen.dialect if said.dialect is None else said.dialect,
    )
    if not visible(piece.text):
        raise Refusal(_("The text is empty. If nobody speaks, flag the segment instead."))
    if len(piece.text) > len(task.text) + MAX_TEXT:
        raise Refusal(_("An answer can add at most %(limit)d characters.") % {"limit": MAX_TEXT})
    if piece.dialect not in (seen.dialect, *task.corpus.dialects):
        raise Refusal(_("This corpus has no such dialect."))
    last_ms = max(seen.end_ms, min(seen.end_ms + CONTEXT_MS, task.segment.recording.duration_ms))
    if piece.start_ms < max(0, seen.start_ms - CONTEXT_MS) or piece.end_ms > last_ms:
        raise Refusal(_("A boundary cannot move beyond the audio that you were given."))
    if piece.end_ms - piece.start_ms < min(reshape.MIN_SEGMENT_MS, seen.end_ms - seen.start_ms):
        raise Refusal(_("The boundaries are too close together."))
    return piece


def _add_reshaping(answer: Answer, piece: reshape.Piece, said: Said) -> None:
    if said.split_ms is not None or said.split_word is not None:
        if said.join:
            raise Refusal(_("A segment cannot be split and joined at once."))
        if not reshape.can_split(piece, said.split_ms or 0, said.split_word or 0):
            raise Refusal(_("Each half of a split needs some words and some audio."))
        answer.split_ms, answer.split_word = said.split_ms, said.split_word
    elif said.join:
        before, after = reshape.neighbours(answer.segment)
        answer.join = before if said.join == "before" else after
        if not (answer.join and reshape.can_join(answer.segment, answer.join)):
            raise Refusal(_("There is no neighbour on that side that can be joined."))
