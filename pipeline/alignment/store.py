"""Putting a new alignment in the place of a recording's untouched segments."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import accumulate, count

from corpus import segments
from corpus.models import DroppedSpan, Excerpt, Origin, Recording, Segment, Status, Validation
from corpus.models.texts import NO_TEXT
from corpus.segments import TOUCHING_MS, NewSegment
from corpus.text import personal
from pipeline import assess, label, selection
from pipeline.alignment.plan import Span
from pipeline.selection import privacy
from pipeline.validation import store as validations
from pipeline.validation.differences import Checked


@dataclass(frozen=True)
class Aligned:
    start_ms: int
    end_ms: int
    text: str
    excerpt: Excerpt  # not saved yet
    checked: Checked


def taken(recording: Recording) -> list[Span]:
    """The spans that a new alignment must leave alone."""
    return [_span(segment) for segment in _present(recording) if not _is_replaceable(segment)]


def replace(
    recording: Recording,
    aligned: list[Aligned],
    unlabelled: list[Span],
    dropped: list[DroppedSpan],
    model: str,
) -> None:
    """Call it in a transaction. A segment that comes out with the same words keeps its id."""
    present = _present(recording, lock=True)
    # People may have begun on more since the plan was made.
    clashes = _overlaps(_span(segment) for segment in present if not _is_replaceable(segment))
    aligned = [new for new in aligned if not clashes(_span(new))]
    has_text = _overlaps(map(_span, aligned))
    old = [segment for segment in present if _is_replaceable(segment)]
    labels = {s for s in old if not hasattr(s, "excerpt") and not has_text(_span(s))}
    is_labelled = _overlaps(map(_span, labels))
    unlabelled = [span for span in unlabelled if not clashes(span) and not is_labelled(span)]

    names = set(recording.segments.values_list("name", flat=True))
    stored = _store_aligned(recording, aligned, old, names)
    validations.save([(segment, model, new.checked) for segment, new in stored])
    retired = set(old) - labels - {segment for segment, _ in stored}
    for segment in retired:
        segments.mark(segment, status=Status.RETIRED)
    Validation.objects.filter(segment__in=retired).delete()
    for segment in labels:
        segments.mark(segment, flags=[*segment.flags, NO_TEXT])
    privacy.hide_across_cuts([segment for segment, _ in stored])
    assess.follow_up(recording.corpus, [segment.pk for segment, _ in stored])

    blank = [_new(recording, span, names, "", Status.UNLABELLED, NO_TEXT) for span in unlabelled]
    for batch in label.job_sized(segments.add(blank, origin=Origin.MODEL)):
        label.queue(recording.corpus, segments=batch)
    recording.dropped_spans.all().delete()
    for span in dropped:
        span.recording = recording
    DroppedSpan.objects.bulk_create(dropped)


def _store_aligned(
    recording: Recording, aligned: list[Aligned], old: list[Segment], names: set[str]
) -> list[tuple[Segment, Aligned]]:
    by_place = {_place(s.excerpt): s for s in old if hasattr(s, "excerpt")}
    stored, fresh = [], []
    for new in aligned:
        if segment := by_place.pop(_place(new.excerpt), None):
            if (_span(segment), segment.current.text) != (_span(new), new.text):
                segments.revise(
                    segment,
                    text=new.text,
                    status=Status(segment.status),
                    origin=Origin.IMPORT,
                    start_ms=new.start_ms,
                    end_ms=new.end_ms,
                )
            stored.append((segment, new))
        else:
            fresh.append(new)
    Excerpt.objects.filter(segment__in=[segment for segment, _ in stored]).delete()
    rows = [_new(recording, _span(new), names, new.text, Status.WEAK) for new in fresh]
    added = segments.add(selection.imported(recording.corpus, rows), origin=Origin.IMPORT)
    stored += zip(added, fresh, strict=True)
    for segment, new in stored:
        new.excerpt.segment = segment
        if personal.find(new.excerpt.heard):  # a transcript may leave out what the audio says
            privacy.hide(segment)
    Excerpt.objects.bulk_create(new.excerpt for _, new in stored)
    return stored


def _new(
    recording: Recording, span: Span, names: set[str], text: str, status: Status, *flags: str
) -> NewSegment:
    """An id is never given twice, so a retired segment's successor gets a number."""
    name = stem = segments.name_at(recording, span[0])
    numbers = count(2)
    while name in names:
        name = f"{stem}-{next(numbers)}"
    names.add(name)
    return NewSegment(recording, name, *span, text, status, recording.dialect, flags=flags)


def _present(recording: Recording, *, lock: bool = False) -> list[Segment]:
    rows = recording.segments.exclude(status=Status.RETIRED).select_related("current", "excerpt")
    return list(rows.select_for_update(of=["self"], no_key=True) if lock else rows)


def _is_replaceable(segment: Segment) -> bool:
    """Whether a machine cut it and no person has had to do with it."""
    return (
        segments.is_open_to_machines(segment)
        and not (segment.opened or segment.hidden)
        and segment.current.origin in segments.MACHINE_ORIGINS
        and (segment.current.origin == Origin.MODEL or hasattr(segment, "excerpt"))
    )


def _overlaps(spans: Iterable[Span]) -> Callable[[Span], bool]:
    ordered = sorted(spans)
    reach = [0, *accumulate((end_ms for _, end_ms in ordered), max)]
    return lambda span: (
        reach[bisect_left(ordered, (span[1] - TOUCHING_MS, 0))] > span[0] + TOUCHING_MS
    )


def _span(timed: Segment | Aligned) -> Span:
    return timed.start_ms, timed.end_ms


def _place(excerpt: Excerpt) -> tuple[int, int, int]:
    return excerpt.text_id, excerpt.begin_byte, excerpt.end_byte
