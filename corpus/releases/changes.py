"""What differs between two versions, and between a version and what was imported."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from more_itertools import chunked

from corpus.models import LeftOut, Origin, Release, ReleaseEntry, Revision
from corpus.releases import figures
from corpus.segments import TOUCHING_MS

ROWS_AT_ONCE = 2000
BY_PEOPLE = [Origin.CONSENSUS, Origin.MODERATOR]


@dataclass(frozen=True, slots=True)
class Change:
    """A segment in two versions. One side is None if that version does not hold it."""

    segment_id: int
    name: str
    before: ReleaseEntry | None
    after: ReleaseEntry | None


def between(
    old: Release, new: Release, *, after: int = 0, limit: int = 50
) -> tuple[list[Change], int | None]:
    """A page of changes, and the `after` that gives the next. Hidden speech is never shown."""
    low, high = sorted([old, new], key=lambda release: release.number)
    shown = Q(corpus=new.corpus_id, segment__gt=after, segment__hidden=False, revision__text__gt="")
    sides = [
        high.entries().filter(shown, added_in__in=range(low.number + 1, high.number + 1)),
        low.entries().filter(shown, removed_in__in=range(low.number + 1, high.number + 1)),
    ]
    firsts = (side.order_by("segment_id").values_list("segment", flat=True) for side in sides)
    ids = sorted({pk for first in firsts for pk in first[: limit + 1]})
    ids, next_key = ids[:limit], ids[limit - 1] if len(ids) > limit else None
    before, now = _entries(old, ids), _entries(new, ids)
    found = [
        Change(pk, entry.segment.name, before.get(pk), now.get(pk))
        for pk in ids
        if (entry := before.get(pk) or now.get(pk))
    ]
    return found, next_key


def counted(draft: Release) -> dict[str, int]:
    """How many segments were added, removed, given new text, or changed otherwise."""
    if draft.number == 1:
        return {}
    held = ReleaseEntry.objects.filter(corpus=draft.corpus_id, reason="")
    came, went = held.filter(added_in=draft.number), held.filter(removed_in=draft.number)
    again = ReleaseEntry.objects.filter(segment=OuterRef("segment"), removed_in=None, reason="")
    kept = went.filter(Exists(again)).count()
    same_text = went.filter(Exists(again.filter(revision__text=OuterRef("revision__text")))).count()
    return {
        "added": came.count() - kept,
        "removed": went.count() - kept,
        "corrected": kept - same_text,
        "otherwise": same_text,
    }


def corrections(release: Release) -> Iterator[dict[str, Any]]:
    """What people did to imported segments, under the ids that those were imported with."""
    imports = Revision.objects.filter(origin=Origin.IMPORT, model="")
    touched = release.accounts().filter(
        Q(reason="", revision__origin__in=BY_PEOPLE)
        | Q(reason__in=[LeftOut.FLAGGED, LeftOut.REPLACED]),
        Exists(imports.filter(segment=OuterRef("segment"), number=1)),
        ~Q(pk__in=figures.withheld(release).values("pk")),
        segment__hidden=False,
    )
    rows = touched.select_related("segment", "revision").order_by("segment_id")
    for batch in chunked(rows.iterator(ROWS_AT_ONCE), ROWS_AT_ONCE):
        given = imports.filter(segment__in=[entry.segment_id for entry in batch])
        latest = {revision.segment_id: revision for revision in given.order_by("number")}
        for entry in batch:
            if action := _action(release, entry, latest[entry.segment_id]):
                yield {"id": entry.segment.name} | action


def _action(release: Release, entry: ReleaseEntry, given: Revision) -> dict[str, Any]:
    if entry.reason == LeftOut.FLAGGED:
        return {"action": "remove", "flags": json.loads(entry.fields or "[]")}
    if entry.reason == LeftOut.REPLACED:
        pieces = [{"id": e.segment.name} | _said(e.revision) for e in _successors(release, entry)]
        return {"action": "replace", "by": pieces} if pieces else {}
    if _said(entry.revision) == _said(given):
        return {}
    return {"action": "correct", **_said(entry.revision), "was": _said(given)}


def _successors(release: Release, entry: ReleaseEntry) -> QuerySet[ReleaseEntry]:
    found = release.entries().filter(
        recording=entry.recording_id,
        segment__gt=entry.segment_id,
        segment__hidden=False,
        revision__start_ms__lt=entry.revision.end_ms - TOUCHING_MS,
        revision__end_ms__gt=entry.revision.start_ms + TOUCHING_MS,
    )
    return found.select_related("segment", "revision").order_by("revision__start_ms")


def _said(revision: Revision) -> dict[str, Any]:
    times = {"start": revision.start_ms / 1000, "end": revision.end_ms / 1000}
    return {"text": revision.text, **times, "dialect": revision.dialect}


def _entries(release: Release, ids: list[int]) -> dict[int, ReleaseEntry]:
    gone = figures.withheld(release).filter(segment__in=ids).values("pk")
    found = release.entries().filter(segment__in=ids).exclude(pk__in=gone)
    return {entry.segment_id: entry for entry in found.select_related("segment", "revision")}
