"""The only writes to segments: add, revise and mark. Each keeps tallies and search in step."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Protocol

from django.db import connection, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from corpus import bulk, jobs, tallies
from corpus.models import (
    Origin,
    Reason,
    ReleaseEntry,
    Retouched,
    Revision,
    Segment,
    Status,
    User,
)
from corpus.prepared import prepared
from corpus.search import backlog
from corpus.text import personal
from corpus.text.written import clean

MACHINE_ORIGINS = {Origin.IMPORT, Origin.MODEL, Origin.FIX}
PERSONAL_TEXT = "personal_text"  # a flag: the rules found personal information in the text
WITHDRAWN = "withdrawn"  # a flag: a takedown erased it, and nothing may change it again
TOUCHING_MS = 200  # neighbours may overlap by this much and share no word
STATE = "status flags hidden start_ms end_ms dialect"  # the columns that `_state` fills


class InCorpus(Protocol):
    """As much of a recording as a new segment needs."""

    @property
    def pk(self) -> Any: ...
    @property
    def corpus_id(self) -> int: ...
    @property
    def name(self) -> str: ...


@dataclass(frozen=True, slots=True)
class NewSegment:
    recording: InCorpus
    name: str
    start_ms: int
    end_ms: int
    text: str
    status: Status
    dialect: str = ""
    speaker: str = ""
    flags: tuple[str, ...] = ()
    hidden: bool = False

    @property
    def corpus_id(self) -> int:
        return self.recording.corpus_id


def name_at(recording: InCorpus, start_ms: int) -> str:
    return f"{recording.name}-{start_ms:08d}"


@transaction.atomic
def add(
    new: Sequence[NewSegment], *, origin: Origin, model: str = "", author: User | None = None
) -> list[Segment]:
    """Store segments, each with its first revision. Personal information is hidden at once."""
    new = [replace(n, text=clean(n.text)) for n in new]
    if origin in MACHINE_ORIGINS:
        new = list(map(with_personal_hidden, new))
    ids = insert(new, origin=origin, model=model, author=author)
    stored = Segment.objects.select_related("recording").in_bulk(ids)
    return [stored[pk] for pk in ids]


def with_personal_hidden(new: NewSegment) -> NewSegment:
    if personal.find(new.text):
        return replace(new, flags=(*new.flags, PERSONAL_TEXT), hidden=True)
    return new


@transaction.atomic
def insert(new: Sequence[NewSegment], **revision: Any) -> Sequence[int]:
    """The bulk of `add`, for clean text that has been through `with_personal_hidden`. Gives ids."""
    with inserting(new, **revision) as ids:
        return ids


@contextmanager
def inserting(new: Sequence[NewSegment], **revision: Any) -> Iterator[Sequence[int]]:
    """As `insert`, around the rest of a transaction, so that the tallies change last."""
    rows = [(n.recording.corpus_id, n.recording.pk, n.name, n.speaker, *_state(n)) for n in new]
    ids = bulk.insert(Segment, f"corpus_id recording_id name speaker {STATE}", rows)
    _insert_revisions([(pk, 1, n) for pk, n in zip(ids, new, strict=True)], revision)
    if new:
        backlog.note(new[0].corpus_id, ids)
    with tallies.gathered() as changes:
        changes.count(removed=[], added=new)
        yield ids
        if connection.vendor == "postgresql":
            connection.check_constraints()  # or the commit would, at length


def within(start_ms: Any, end_ms: Any) -> Q:
    """A segment that may share a word with this stretch of its recording."""
    return Q(start_ms__lt=end_ms - TOUCHING_MS, end_ms__gt=start_ms + TOUCHING_MS)


def overlapping(recording: Any, start_ms: Any, end_ms: Any) -> QuerySet[Segment]:
    return Segment.objects.filter(within(start_ms, end_ms), recording=recording)


def withheld(path: str = "") -> Q:
    """A segment whose words must not be shown: hidden, or replaced by one that is."""
    place = (OuterRef(path + name) for name in ("recording", "start_ms", "end_ms"))
    in_hidden = Exists(overlapping(*place).filter(hidden=True))
    return Q((f"{path}hidden", True)) | Q((f"{path}status", Status.RETIRED)) & Q(in_hidden)


def is_withheld(segment: Segment) -> bool:
    if segment.status != Status.RETIRED:
        return segment.hidden
    return Segment.objects.filter(withheld(), pk=segment.pk).exists()


def is_open_to_machines(segment: Segment) -> bool:
    """False once people have settled it, disputed it, flagged it out, or split or joined it."""
    if segment.status == Status.EXCLUDED:
        return not set(segment.flags).isdisjoint(Reason.values)
    return segment.status in (Status.UNLABELLED, Status.WEAK)


def is_untouched(segment: Segment) -> bool:
    """Whether only machines have had a say in it. Its `current` is read."""
    by_selection = bool(segment.flags) and set(segment.flags) <= set(Reason.values)
    is_open = segment.status in (Status.UNLABELLED, Status.WEAK)
    return (
        (is_open or (segment.status == Status.EXCLUDED and by_selection))
        and not (segment.opened or segment.hidden)
        and segment.current.origin in MACHINE_ORIGINS
    )


@transaction.atomic
def reimport(newer: Mapping[int, NewSegment]) -> list[int]:
    """Give untouched segments a newer imported state, prepared as for `insert`. Gives their ids."""
    rows_now = Segment.objects.select_for_update(of=["self"], no_key=True).select_related("current")
    before = [s for s in rows_now.filter(pk__in=newer).order_by("pk") if is_untouched(s)]
    revisions = [(s.pk, s.revision_number + 1, newer[s.pk]) for s in before]
    rows = [(*_state(n), number, pk) for pk, number, n in revisions]
    bulk.update(Segment, f"{STATE} revision_number", rows)
    _insert_revisions(revisions, {"origin": Origin.IMPORT})
    with tallies.gathered() as changes:
        changes.count(removed=before, added=[n for _, _, n in revisions])
    if before:
        backlog.note(before[0].corpus_id, [segment.pk for segment in before])
    return [segment.pk for segment in before]


def set_speakers(corpus_id: int, rows: Mapping[int, str]) -> None:
    """Only of segments that no release holds, since exports read the speaker from here."""
    bulk.update(Segment, "speaker", [(rows[pk], pk) for pk in sorted(rows)])
    backlog.note(corpus_id, sorted(rows))


@transaction.atomic
def correct_end(segment: Segment, end_ms: int) -> None:
    """Put the decoded end of the audio in place of the stated one, before any release holds it."""
    before = _lock(segment)
    segment.revisions.filter(end_ms=before.end_ms).update(end_ms=end_ms)
    Segment.objects.filter(pk=segment.pk).update(end_ms=end_ms)
    segment.refresh_from_db()
    _changed(before, segment)


@transaction.atomic(savepoint=False)
def revise(
    segment: Segment,
    *,
    text: str,
    status: Status,
    origin: Origin,
    start_ms: int | None = None,
    end_ms: int | None = None,
    dialect: str | None = None,
    model: str = "",
    author: User | None = None,
) -> Revision | None:
    """Make a new revision current, and update `segment` to match.

    Nothing is written, and the result is None, if the revision that `segment` holds is no longer
    the current one, or if a machine would overrule people.
    """
    before = _lock(segment)
    if before.revision_number != segment.revision_number or WITHDRAWN in before.flags:
        return None
    if origin in MACHINE_ORIGINS and not is_open_to_machines(before):
        return None
    segment.flags, segment.hidden = before.flags, before.hidden
    # What a moderator wrote, or cleared in the text before, is not hidden again.
    found = personal.find(text) if origin != Origin.MODERATOR else []
    if found and len(found) > len(personal.find(before.current.text)):
        segment.flags, segment.hidden = sorted({*before.flags, PERSONAL_TEXT}), True
    segment.revision_number += 1
    segment.status = status
    segment.start_ms = before.start_ms if start_ms is None else start_ms
    segment.end_ms = before.end_ms if end_ms is None else end_ms
    segment.dialect = before.dialect if dialect is None else dialect
    segment.save(
        update_fields=[
            "revision_number",
            "status",
            "flags",
            "hidden",
            "start_ms",
            "end_ms",
            "dialect",
        ]
    )
    revision = _revision(segment, text, origin, model, author)
    revision.save()
    Segment.current.field.set_cached_value(segment, revision)
    _changed(before, segment)
    return revision


@transaction.atomic(savepoint=False)
def mark(
    segment: Segment,
    *,
    status: Status | None = None,
    flags: Iterable[str] | None = None,
    hidden: bool | None = None,
) -> None:
    """Change what is given, with no new revision, and update `segment` to match."""
    before = _lock(segment)
    if WITHDRAWN in before.flags:
        status = flags = hidden = None
    segment.status = status or before.status
    segment.flags = before.flags if flags is None else sorted(set(flags))
    segment.hidden = before.hidden if hidden is None else hidden
    segment.save(update_fields=["status", "flags", "hidden"])
    after = Segment(
        corpus_id=before.corpus_id,
        status=segment.status,
        flags=segment.flags,
        hidden=segment.hidden,
        dialect=before.dialect,
        start_ms=before.start_ms,
        end_ms=before.end_ms,
    )
    _changed(before, after)


@prepared
def locked(ids: list[int]) -> QuerySet[Segment]:
    """The segments as they are now. Nobody else can change them until the transaction ends."""
    return Segment.objects.filter(bulk.among(ids)).order_by("pk").select_for_update(no_key=True)


def _changed(before: Segment, after: Segment) -> None:
    with tallies.gathered() as changes:
        changes.count(removed=[before], added=[after])
        changes.written[before.corpus_id].add(before.pk)
    if before.hidden != after.hidden:
        _follow_hiding(before)


def _follow_hiding(segment: Segment) -> None:
    """Hiding it, or showing it again, also changes those it replaced, and published versions."""
    replaced = overlapping(segment.recording_id, segment.start_ms, segment.end_ms)
    replaced = replaced.filter(status=Status.RETIRED).order_by("pk")
    backlog.note(segment.corpus_id, replaced.values_list("pk", flat=True))
    if ReleaseEntry.objects.filter(recording=segment.recording_id).exists():
        Retouched.objects.bulk_create([Retouched(pk=segment.pk)], ignore_conflicts=True)
        if not jobs.waiting(segment.corpus_id, "recount").exists():  # `ensure` would lock it
            jobs.enqueue(segment.corpus, "recount")


def _lock(segment: Segment) -> Segment:
    [now] = locked([segment.pk])
    return now


def _state(new: NewSegment) -> tuple[Any, ...]:
    flags = json.dumps(new.flags) if new.flags else "[]"
    return str(new.status), flags, new.hidden, new.start_ms, new.end_ms, new.dialect


def _insert_revisions(new: Iterable[tuple[int, int, NewSegment]], same: dict[str, Any]) -> None:
    rows = [(pk, number, n.text, n.start_ms, n.end_ms, n.dialect) for pk, number, n in new]
    bulk.insert(Revision, "segment_id number text start_ms end_ms dialect", rows, **same)


def _revision(
    segment: Segment, text: str, origin: Origin, model: str, author: User | None
) -> Revision:
    return Revision(
        segment=segment,
        number=segment.revision_number,
        text=clean(text),
        start_ms=segment.start_ms,
        end_ms=segment.end_ms,
        dialect=segment.dialect,
        origin=origin,
        model=model,
        author=author,
    )
