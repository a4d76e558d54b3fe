"""What the desk is told of its tasks.

Nothing here may tell a hidden check or an audit from other work. So the text is always the
task's, and the segment's id, name, status and own text are left out.
"""

import base64
import logging
from collections.abc import Collection
from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from corpus import limits, locks
from corpus.audio import clips
from corpus.errors import Refusal
from corpus.jobs import UNFINISHED
from corpus.models import Corpus, DialectDoubt, Job, Membership, Reading, Segment
from corpus.models.jobs import LABELLING
from corpus.prepared import prepared
from review import answers, dossier, queue, reshape
from review.desk import words
from review.models import Task
from review.queue import Reason

HELD = 4  # tasks: the one on show and three ahead, which is enough for a short tunnel
DOUBT_BELOW = 0.7  # confidence
MAX_DOUBTED_SHARE = 0.25  # of the words; when everything is marked, nothing is
CONTEXT_WORDS = 12
TOO_FAST = {"reason": "too_fast", "wait_s": 60}

log = logging.getLogger(__name__)
Json = dict[str, Any]


def lease(member: Membership, have: Collection[int] = (), *, peaks: bool = False) -> Json:
    """Top up and renew the member's tasks. Those in `have` are listed but not described again."""
    is_allowed = limits.may_lease(member)
    with locks.in_turn():
        held = queue.lease(member, HELD if is_allowed else 0)
    return {
        "held": [task.pk for task in held],
        "tasks": [describe(task, member, peaks=peaks) for task in held if task.pk not in have],
        "today": answers.count_today(member),
        "outlook": None if held else _outlook(member) if is_allowed else TOO_FAST,
    }


def owner(member: Membership) -> str:
    """Names one person's drafts in a browser. Ids would not do: a new database reuses them."""
    return _token(member.pk, member.joined_at)


def clip(task: Task) -> clips.Clip:
    """The audio as it was cut when the task was given out."""
    seen = task.revision
    segment = Segment(recording=task.segment.recording, start_ms=seen.start_ms, end_ms=seen.end_ms)
    return clips.of(segment, context_ms=clips.CONTEXT_MS)


def describe(task: Task, member: Membership, *, peaks: bool = False) -> Json:
    segment, seen, fold = task.segment, task.revision, member.corpus.normaliser
    readings = dossier.readings([segment.pk])
    second = [r.text for r in readings if r.kind == Reading.Kind.SECOND_OPINION]
    first = [r for r in readings if r.kind != Reading.Kind.SECOND_OPINION]
    shown = task.text.split()
    timed = words.timed(shown, first[-1].words if first else [], seen.start_ms, seen.end_ms, fold)
    choices = words.choices(shown, [*task.alternatives, *second], fold)
    least_sure = sorted(range(len(timed)), key=lambda i: timed[i].confidence)
    unsure = least_sure[: max(2, round(len(timed) * MAX_DOUBTED_SHARE))]
    doubtful = {i for i in unsure if timed[i].confidence < DOUBT_BELOW}
    doubtful.update(task.disputed, *(range(choice.first, choice.last) for choice in choices))
    before, after = reshape.neighbours(segment)
    return {
        "id": task.pk,
        "subject": _token(member.pk, segment.pk),
        "text": task.text,
        "start_ms": seen.start_ms,
        "end_ms": seen.end_ms,
        "dialect": seen.dialect,
        "heard_dialect": _heard_dialect(task, member.corpus),
        "times": [[word.start_ms, word.end_ms] for word in timed],
        "doubtful": sorted(doubtful),
        "choices": [asdict(choice) for choice in choices],
        "before": _context(segment, before, slice(-CONTEXT_WORDS, None)),
        "after": _context(segment, after, slice(CONTEXT_WORDS)),
        "clip": _audio(task, member, peaks),
    }


def _heard_dialect(task: Task, corpus: Corpus) -> str:
    heard = _doubted(task.segment_id) if corpus.dialects else []
    return heard[0] if heard and heard[0] != task.revision.dialect else ""


@prepared
def _doubted(segment: int) -> QuerySet[DialectDoubt, str]:
    return DialectDoubt.objects.filter(segment=segment).values_list("heard", flat=True)


def _audio(task: Task, member: Membership, has_peaks: bool) -> Json:
    sound = clip(task)
    try:
        peaks = clips.peaks(sound) if has_peaks else b""
    except Refusal as refusal:
        log.warning("%s", refusal)
        peaks = b""  # one lost file must not close the desk
    return {
        "url": reverse("api:task_clip", args=[member.corpus.name, task.pk]),
        "start_ms": sound.start_ms,
        "end_ms": sound.end_ms,
        "peak_ms": clips.PEAK_MS,
        "peaks": base64.b64encode(peaks).decode(),
    }


def _context(segment: Segment, neighbour: Segment | None, nearest: slice) -> Json | None:
    if neighbour is None or neighbour.hidden:
        return None
    text = " ".join(neighbour.current.text.split()[nearest])
    return {"text": text, "can_join": reshape.can_join(segment, neighbour)}


def _outlook(member: Membership) -> Json:
    outlook = queue.outlook(member)
    if outlook.reason in (Reason.EMPTY, Reason.LABELLING, Reason.DONE) and _stalled(member.corpus):
        return {"reason": "stalled", "wait_s": None}
    wait = outlook.come_back_at and outlook.come_back_at - timezone.now()
    return {"reason": outlook.reason, "wait_s": round(wait.total_seconds()) if wait else None}


def _stalled(corpus: Corpus) -> bool:
    """Whether the work that would bring more segments has failed, as with a model not found."""
    labelling = corpus.jobs.filter(kind__in=LABELLING)
    failed = labelling.filter(state=Job.State.FAILED)
    return failed.exists() and not labelling.filter(state__in=UNFINISHED).exists()


def _token(*facts: object) -> str:
    return salted_hmac(__name__, repr(facts), algorithm="sha256").hexdigest()[:16]
