"""Deciding what becomes of each segment in a draft, some whole recordings at a time.

One statement reads a stretch, so a segment that is being split is never in twice. Only then is a
short transaction begun, so volunteers hardly wait.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import Min
from more_itertools import chunked

from corpus import bulk
from corpus.models import LeftOut, Reason, Release, ReleaseEntry, Segment, Status, Tier
from corpus.releases import subsets
from corpus.releases.rules import Rules
from corpus.segments import WITHDRAWN

SEGMENTS_AT_ONCE = 5000
UNCHECKED = "_unchecked"  # ends the name of a held-out split's text that people have not settled
BY_STATUS = {
    Status.RETIRED.value: LeftOut.REPLACED.value,
    Status.DISPUTED.value: LeftOut.DISPUTED.value,
    Status.UNLABELLED.value: LeftOut.NO_TEXT.value,
}
SETTLED, VALIDATED, WEAK = Tier.values
DECISION = "revision_number status hidden wer reason tier split grade"
COLUMNS = (
    f"{DECISION} recording_id segment_id revision_id draw duration_ms "
    "imported_split confidence context fields"
)
# The fields of `State` for some segments, then the entry that each has.
STATES = f"""
SELECT s.id, s.name, s.recording_id, s.revision_number, s.status, s.hidden,
    CAST(s.flags AS TEXT), s.dialect, s.end_ms - s.start_ms, t.id, t.text <> '',
    r.audio_hash <> '', r.withdrawn, v.wer, v.rewritten, h.split, h.asked, h.is_hard, h.leaks,
    p.split, p.confidence, p.context, CAST(p.fields AS TEXT),
    e.id, {", ".join(f"e.{column}" for column in DECISION.split())}
FROM corpus_segment s
LEFT JOIN corpus_releaseentry e ON e.segment_id = s.id AND e.removed_in IS NULL
LEFT JOIN corpus_validation v ON v.segment_id = s.id AND v.revision_number = s.revision_number
LEFT JOIN corpus_heldout h ON h.recording_id = s.recording_id
LEFT JOIN corpus_revision t ON t.segment_id = s.id AND t.number = s.revision_number
LEFT JOIN corpus_recording r ON r.id = s.recording_id
LEFT JOIN corpus_provenance p ON p.segment_id = s.id
WHERE
"""
# The "+ 0" keeps the planner from reading the whole corpus through its index for each stretch.
INSIDE = """s.recording_id > %(after)s AND s.recording_id <= %(until)s
    AND s.corpus_id + 0 = %(corpus)s"""
# Those whose entry may be out of date. Comparing two lists is far quicker than joining each row.
STALE = f"""s.id IN (SELECT id FROM (
    SELECT s.id, s.revision_number, s.status, s.hidden, v.wer FROM corpus_segment s
    LEFT JOIN corpus_validation v ON v.segment_id = s.id AND v.revision_number = s.revision_number
    WHERE {INSIDE}
    EXCEPT
    SELECT segment_id, revision_number, status, hidden, wer FROM corpus_releaseentry
    WHERE recording_id > %(after)s AND recording_id <= %(until)s
        AND removed_in IS NULL AND reason <> 'unread_audio'
        AND recording_id NOT IN (
            SELECT recording_id FROM corpus_heldout
            WHERE recording_id > %(after)s AND recording_id <= %(until)s
        )
) AS differing)"""


class State(NamedTuple):
    pk: int
    name: str
    recording: int
    revision_number: int
    status: str
    hidden: bool
    flags: str
    dialect: str
    duration_ms: int
    revision: int
    has_text: bool
    is_decoded: bool
    is_withdrawn: bool
    wer: float | None
    rewritten: bool | None
    held_in: str | None
    asked: bool | None
    is_hard: bool | None
    leaks: bool | None
    imported_split: str | None
    confidence: float | None
    context: str | None
    fields: str | None


@dataclass(frozen=True)
class Changes:
    closed: list[int]
    opened: list[tuple[Any, ...]]


def stretches(release: Release, after: int = 0) -> Iterator[tuple[int, int]]:
    """Ranges of recording ids, open below and closed above, of about SEGMENTS_AT_ONCE each."""
    after = max(after, release.corpus.recordings.aggregate(pk=Min("pk", default=1))["pk"] - 1)
    while after < release.last_recording:
        ahead = Segment.objects.filter(recording__gt=after).order_by("recording_id")
        edge = ahead.values_list("recording_id", flat=True)[SEGMENTS_AT_ONCE:].first()
        until = min(edge or release.last_recording, release.last_recording)
        yield after, until
        after = until


def undo_drafts(release: Release) -> None:
    """Take back what discarded drafts of this number wrote. No published release can see it."""
    entries = ReleaseEntry.objects.filter(corpus=release.corpus_id)
    for left in entries.filter(added_in=release.number), entries.filter(removed_in=release.number):
        while ids := list(left.values_list("pk", flat=True)[:SEGMENTS_AT_ONCE]):
            found = ReleaseEntry.objects.filter(pk__in=ids)
            found.filter(added_in=release.number).delete()
            found.update(removed_in=None)


def changes(release: Release, after: int, until: int, *, everything: bool) -> Changes:
    """`everything`: under new rules, a segment that has not changed may fare otherwise."""
    rules, caps, found = Rules(**release.rules), release.facts["caps"], Changes([], [])
    admitted, width = set(filter(rules.admits, Tier.values)), len(State._fields)
    bounds = {"after": after, "until": until, "corpus": release.corpus_id}
    with connection.cursor() as cursor:
        cursor.execute(STATES + (INSIDE if everything else STALE), bounds)
        for row in cursor.fetchall():
            s = State._make(row[:width])
            fate = _fate(s, admitted, caps.get(s.dialect) or caps[""])
            decision = s.revision_number, s.status, s.hidden, s.wer, *fate
            if decision == row[width + 1 :]:
                continue
            if row[width]:
                found.closed.append(row[width])
            place = s.recording, s.pk, s.revision, subsets.draw(s.name), s.duration_ms
            found.opened.append((*decision, *place, *_provenance(s, reason=fate[0])))
    return found


def store(release: Release, changes: Changes) -> None:
    """Call it inside a transaction."""
    for ids in chunked(changes.closed, SEGMENTS_AT_ONCE):
        ReleaseEntry.objects.filter(pk__in=ids).update(removed_in=release.number)
    same = {"corpus_id": release.corpus_id, "added_in": release.number}
    bulk.insert(ReleaseEntry, COLUMNS, changes.opened, **same)


def _fate(s: State, admitted: set[str], caps: Sequence[float]) -> tuple[str, str, str, str]:
    """Why it is left out; or else its tier, split and grade."""
    if reason := _unusable(s):
        return reason, "", "", ""
    if s.status == SETTLED:
        tier, grade = SETTLED, subsets.CLEAN
    else:
        grade = subsets.grade(s.wer, bool(s.rewritten), *caps)
        tier = WEAK if s.wer is None or grade == subsets.ROUGH else VALIDATED
    if s.leaks:
        return LeftOut.LEAK.value, "", "", ""
    if s.asked and tier != SETTLED:
        return LeftOut.AWAITS_PEOPLE.value, "", "", ""
    if tier not in admitted:
        return LeftOut.BELOW_TIER.value, "", "", ""
    if not s.held_in:
        return "", tier, "train", grade
    split = s.held_in if tier == SETTLED else s.held_in + UNCHECKED
    return "", tier, split, subsets.OTHER if s.is_hard else subsets.CLEAN


def _unusable(s: State) -> str:
    if s.is_withdrawn or f'"{WITHDRAWN}"' in s.flags:
        return LeftOut.WITHDRAWN.value
    if s.hidden:
        return LeftOut.HIDDEN.value
    if s.status == "excluded":
        flags = json.loads(s.flags)
        return next((reason for reason in Reason.values if reason in flags), LeftOut.FLAGGED.value)
    if s.status in BY_STATUS:
        return BY_STATUS[s.status]
    if not s.has_text:
        return LeftOut.NO_TEXT.value
    return "" if s.is_decoded else LeftOut.UNREAD_AUDIO.value


def _provenance(s: State, *, reason: str) -> tuple[str, float | None, str, str]:
    if reason == LeftOut.FLAGGED:
        return "", None, "", s.flags
    if reason or s.fields is None:
        return "", None, "", ""
    fields = "" if s.fields == "{}" else s.fields
    return s.imported_split or "", s.confidence, s.context or "", fields
