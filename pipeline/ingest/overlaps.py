"""Rows for speech that the corpus has under another id, or that a takedown has withdrawn.

A row takes the place of what a machine cut, unless people got there first. So does a row with no
id whose start has moved since the last import, and one with a new id and text for the same stretch.
"""

from collections.abc import Iterable
from itertools import filterfalse
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from more_itertools import map_reduce

from corpus import segments
from corpus.formats.lookup import Lookup
from corpus.models import Origin, Recording, Revision, Segment, Status
from corpus.segments import TOUCHING_MS, WITHDRAWN, NewSegment
from pipeline.ingest.comparison import Changes


def resolve(changes: Changes, seen: Lookup, *, known_until: int, dry_run: bool) -> None:
    """Take out the rows that must yield. Only recordings up to this id are looked at.

    `seen` is as for `comparison.compare`. Unless it is a dry run, lock the corpus first.
    """
    rows = (*changes.new, *changes.newer.values())
    due = [new for _, new in rows if 0 < new.recording.pk <= known_until]
    if not due:
        return
    recordings = Recording.objects.filter(pk__in={new.recording.pk for new in due})
    near = _near(due)
    if not dry_run:
        recordings.update(cut_until_ms=None)  # the labeller is to cut no more of them
        near = near.select_for_update(of=["self"], no_key=True)
    withdrawn = set(recordings.filter(withdrawn=True).values_list("pk", flat=True))

    def follows_its_row(old: Segment) -> bool:
        """Rows of one import may overlap each other, as two speakers do."""
        is_listed = old.name in changes.contents or seen.get(old.name) is not None
        return is_listed and old.current.origin in segments.MACHINE_ORIGINS

    others = map_reduce(filterfalse(follows_its_row, near), lambda old: old.recording_id)
    replaced, kept, known = set(), set(), set()
    for new in due:
        same = [old for old in others.get(new.recording.pk, ()) if _is_same_speech(old, new)]
        if any(_is_renamed(old, new) for old in same):
            known.add(new.name)  # as when a spreadsheet has made 7 of the id 007
        elif new.recording.pk in withdrawn or not all(map(segments.is_untouched, same)):
            kept.add(new.name)
        else:
            replaced.update(same)
    changes.kept += len(kept)
    changes.known += len(known)
    out = kept | known
    changes.new = [row for row in changes.new if row[1].name not in out]
    changes.newer = {pk: row for pk, row in changes.newer.items() if row[1].name not in out}
    for segment in () if dry_run else replaced:
        segments.mark(segment, status=Status.RETIRED)


def _near(rows: Iterable[NewSegment]) -> QuerySet[Segment]:
    """Each with `is_cut_here` (it came from no row), and the times that it first had."""
    ids, starts, ends = zip(*((n.recording.pk, n.start_ms, n.end_ms) for n in rows), strict=True)
    found = Segment.objects.filter(
        ~Q(status=Status.RETIRED) | Q(hidden=True),
        recording__in=set(ids),
        start_ms__lt=max(ends),
        end_ms__gt=min(starts),
    )
    first = Revision.objects.filter(segment=OuterRef("pk"), number=1)
    is_cut_here = Q(Exists(first.exclude(origin=Origin.IMPORT))) | Q(excerpt__isnull=False)
    times = {f"first_{name}": first.values(name) for name in ("start_ms", "end_ms")}
    return found.annotate(is_cut_here=is_cut_here, **times).select_related("current").order_by("pk")


def _is_same_speech(old: Segment, new: NewSegment) -> bool:
    if (shared_ms := min(old.end_ms, new.end_ms) - max(old.start_ms, new.start_ms)) <= 0:
        return False
    half_ms = min(old.duration_ms, new.end_ms - new.start_ms) // 2
    if old.is_cut_here or WITHDRAWN in old.flags:  # type: ignore[attr-defined]
        return shared_ms > min(TOUCHING_MS, half_ms)
    has_no_id = new.name.startswith(segments.name_at(new.recording, new.start_ms))
    is_moved = has_no_id and shared_ms > half_ms
    return old.speaker == new.speaker and (is_moved or _has_same_times(old, new))


def _is_renamed(old: Segment, new: NewSegment) -> bool:
    is_same = (old.start_ms, old.end_ms, old.current.text) == (new.start_ms, new.end_ms, new.text)
    return is_same and not old.is_cut_here and old.status == new.status  # type: ignore[attr-defined]


def _has_same_times(old: Any, new: NewSegment) -> bool:
    return any(
        max(abs(start_ms - new.start_ms), abs(end_ms - new.end_ms)) <= TOUCHING_MS
        for start_ms, end_ms in ((old.start_ms, old.end_ms), (old.first_start_ms, old.first_end_ms))
    )
