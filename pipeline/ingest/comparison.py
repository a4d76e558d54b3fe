"""Telling new rows from those that the corpus has, as they were or in an older version."""

from dataclasses import dataclass, field

from corpus import segments
from corpus.errors import Refusal
from corpus.formats.entry import BadRow, Entry
from corpus.formats.lookup import Lookup
from corpus.models import Corpus, Origin, Revision, Segment, Status
from corpus.segments import NewSegment
from pipeline.ingest import refiling

Row = tuple[Entry, NewSegment]


@dataclass
class Changes:
    new: list[Row] = field(default_factory=list)
    newer: dict[int, Row] = field(default_factory=dict)  # by the id of the segment to update
    refiled: list[refiling.Move] = field(default_factory=list)
    only_refiled: int = 0
    known: int = 0
    kept: int = 0
    refusals: list[Refusal] = field(default_factory=list)
    contents: dict[str, int] = field(default_factory=dict)  # a hash for each name, for `seen`


def compare(corpus: Corpus, rows: list[Row], seen: Lookup) -> Changes:
    """`seen` holds the `contents` of this import's earlier batches."""
    changes = Changes()
    names = [new.name for _, new in rows]
    earlier = seen.many(names)
    stored = dict(corpus.segments.filter(name__in=names).values_list("name", "pk"))
    again: dict[int, Row] = {}
    for entry, new in rows:
        content = hash((new.recording.name, new.start_ms, entry.end_ms, new.text))
        if (first := earlier.get(new.name)) is None:
            earlier[new.name] = changes.contents[new.name] = content
            if new.name in stored:
                again[stored[new.name]] = entry, new
            else:
                changes.new.append((entry, new))
        elif first != content:  # an exact repeat is usual: one folder holds cuts and supervisions
            changes.refusals.append(_in_use(entry, new, "for other audio, times or text"))
    _compare_versions(again, changes)
    return changes


def _compare_versions(again: dict[int, Row], changes: Changes) -> None:
    # With the last import, and not with what is current: the same file again changes nothing.
    imports = Revision.objects.filter(segment__in=list(again), origin=Origin.IMPORT)
    columns = "segment__recording", "start_ms", "end_ms", "text", "dialect", "segment__status"
    filing = "segment__speaker", "segment__provenance__split"
    found = imports.order_by("number").values_list("segment", *columns, *filing)
    last = {row[0]: row[1:] for row in found}
    differing = {pk for pk, row in again.items() if pk not in last or _differs(*row, *last[pk][:6])}
    refiled = {pk for pk, was in last.items() if _is_refiled(again[pk][0], *was[6:])}
    changes.known += len(again) - len(differing | refiled)
    due = Segment.objects.filter(pk__in=differing | refiled).select_related("current")
    released = refiling.released([segment for segment in due if segment.pk in refiled])
    for segment in due:
        entry, new = again[segment.pk]
        is_newer = segment.pk in differing and new.text and segments.is_untouched(segment)
        is_kept = segment.pk in differing and not is_newer
        # Where other text is kept out, the speaker may be that text's.
        speaker = "" if is_kept or entry.speaker == segment.speaker else entry.speaker
        if segment.recording_id != new.recording.pk:
            changes.refusals.append(_in_use(entry, new, "in the corpus for other audio"))
        elif segments.WITHDRAWN in segment.flags:
            changes.kept += 1
        elif speaker and segment.pk in released:
            how = f"in a release, which cannot change, for the speaker {segment.speaker!r}"
            changes.refusals.append(_in_use(entry, new, how))
        else:
            if segment.pk in refiled:
                changes.refiled.append(refiling.Move(segment, speaker, entry.split))
            if is_newer:
                split = entry.split or last.get(segment.pk, [""])[-1] or ""
                changes.newer[segment.pk] = entry._replace(split=split), new
            elif not is_kept:
                changes.only_refiled += 1
            elif new.text:
                changes.kept += 1
            else:
                changes.known += 1


def _is_refiled(entry: Entry, speaker: str, split: str | None) -> bool:
    return entry.speaker not in ("", speaker) or entry.split not in ("", split)


def _differs(
    entry: Entry,
    new: NewSegment,
    recording: int,
    start_ms: int,
    end_ms: int,
    text: str,
    dialect: str,
    status: str,
) -> bool:
    return (
        (recording, start_ms, text) != (new.recording.pk, new.start_ms, new.text)
        or (entry.end_ms is not None and end_ms not in (entry.end_ms, new.end_ms))
        or new.dialect not in ("", dialect)
        or (new.status == Status.SETTLED and status == Status.WEAK)
    )


def _in_use(entry: Entry, new: NewSegment, how: str) -> Refusal:
    return BadRow(entry.place, "", f"the id {new.name!r} is in use {how}.")
