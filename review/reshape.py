"""Splitting and joining. The old segments are retired, never erased, so either can be undone."""

from collections import defaultdict
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Q, QuerySet
from more_itertools import first

from corpus import segments
from corpus.models import Origin, Provenance, Reading, Segment, Status, User
from corpus.prepared import prepared
from corpus.speech import Word
from review.models import Reshaping

MIN_SEGMENT_MS = 200
MAX_JOINED_MS = 40_000
MAX_JOINED_GAP_MS = 2000  # the desk plays more than this either side, so the gap can be heard


@dataclass(frozen=True, slots=True)
class Piece:
    """What a segment should hold."""

    text: str
    start_ms: int
    end_ms: int
    dialect: str


def neighbours(segment: Segment) -> tuple[Segment | None, Segment | None]:
    """The segments before and after this one, apart from any that were made out of it."""
    reshaping = that_retired(segment) if segment.status == Status.RETIRED else None
    kin = (tuple(map(int, reshaping.retired)), tuple(reshaping.added)) if reshaping else ((), ())
    place = segment.recording_id, segment.pk, segment.start_ms
    before, after = (_next_to(*place, is_before=side, kin=kin) for side in (True, False))
    return first(before, None), first(after, None)


@prepared
def _next_to(
    recording: int, pk: int, start_ms: int, *, is_before: bool, kin: tuple[tuple[int, ...], ...]
) -> QuerySet[Segment]:
    parents, children = kin
    others = Segment.objects.filter(
        ~Q(status=Status.RETIRED) & ~Q(pk__in=children) | Q(pk__in=parents),
        Q(start_ms__lt=start_ms) if is_before else Q(start_ms__gt=start_ms),
        ~Q(pk=pk),
        recording=recording,
    )
    return others.select_related("current").order_by("-start_ms" if is_before else "start_ms")[:1]


def can_join(segment: Segment, neighbour: Segment) -> bool:
    first, second = sorted([segment, neighbour], key=lambda s: s.start_ms)
    return (
        not neighbour.hidden
        and neighbour.status not in (Status.UNLABELLED, Status.EXCLUDED, Status.DISPUTED)
        and first.end_ms < second.end_ms <= first.start_ms + MAX_JOINED_MS
        and second.start_ms - first.end_ms <= MAX_JOINED_GAP_MS
    )


def can_split(piece: Piece, split_ms: int, split_word: int) -> bool:
    """Whether both halves would have some words and some audio."""
    shortest_ms = min(split_ms - piece.start_ms, piece.end_ms - split_ms)
    return shortest_ms >= MIN_SEGMENT_MS and 0 < split_word < len(piece.text.split())


@transaction.atomic
def split(
    segment: Segment,
    piece: Piece,
    *,
    split_ms: int,
    split_word: int,
    origin: Origin,
    author: User | None = None,
) -> list[Segment]:
    """Replace the segment by the two settled halves of `piece`. Empty if that cannot be done."""
    old = _locked(segment)
    if not old or not can_split(piece, split_ms, split_word):
        return []
    words = piece.text.split()
    halves = [
        Piece(" ".join(words[:split_word]), piece.start_ms, split_ms, piece.dialect),
        Piece(" ".join(words[split_word:]), split_ms, piece.end_ms, piece.dialect),
    ]
    return _replace(segment, old, halves, Status.SETTLED, origin, author)


@transaction.atomic
def join(
    segment: Segment,
    piece: Piece,
    *,
    neighbour: Segment,
    origin: Origin,
    author: User | None = None,
) -> list[Segment]:
    """Replace both by one segment, of `piece` and the neighbour. Empty if that cannot be done.

    It is settled only if the neighbour was: an answer vouches for its own segment's text alone.
    """
    old = _locked(segment, neighbour)
    if not old or not can_join(*old):
        return []
    other = old[1]
    texts = [piece.text, other.current.text]
    whole = Piece(
        " ".join(texts if segment.start_ms < other.start_ms else reversed(texts)),
        min(piece.start_ms, other.start_ms),
        max(piece.end_ms, other.end_ms),
        piece.dialect,
    )
    status = Status.SETTLED if other.status == Status.SETTLED else Status.WEAK
    return _replace(segment, old, [whole], status, origin, author)


def that_retired(segment: Segment) -> Reshaping | None:
    """Its own split or join, or the join of a neighbour."""
    return first((r for r in _within(segment.recording_id) if str(segment.pk) in r.retired), None)


@prepared
def _within(recording: int) -> QuerySet[Reshaping]:
    return Reshaping.objects.filter(segment__recording=recording, undone=False)


@transaction.atomic
def restore(reshaping: Reshaping) -> list[Reshaping]:
    """Undo a split or join, after any joins that took in what it made. Gives all that it undid.

    It stays if people have since worked on what it made. Any other half is then heard again.
    """
    undone = _to_undo(reshaping)
    for each in undone:
        for new in Segment.objects.filter(pk__in=each.added):
            segments.mark(new, status=Status.RETIRED)
        for old in Segment.objects.filter(pk__in=each.retired):
            segments.mark(old, status=Status(each.retired[str(old.pk)]))
        each.undone = True
        each.save(update_fields=["undone"])
    for new in () if undone else segments.locked(reshaping.added):
        if _is_as_made(new, new.status, reshaping):
            segments.mark(new, status=Status.WEAK)
    return undone


def _to_undo(reshaping: Reshaping) -> list[Reshaping]:
    """The latest first. Empty if one of them must stay."""
    found: list[Reshaping] = []
    for new in segments.locked(reshaping.added):
        status = new.status
        if status == Status.RETIRED and (later := that_retired(new)) and later.segment != new:
            if not (more := _to_undo(later)):
                return []
            found, status = found + more, later.retired[str(new.pk)]
        if not _is_as_made(new, status, reshaping):
            return []
    return list(dict.fromkeys([*found, reshaping]))


def _is_as_made(new: Segment, status: str, reshaping: Reshaping) -> bool:
    is_settled = len(reshaping.added) > 1 or set(reshaping.retired.values()) == {Status.SETTLED}
    is_same = (new.revision_number, status) == (1, Status.SETTLED if is_settled else Status.WEAK)
    return is_same and not (new.flags or new.hidden or new.votes.filter(rules=True).exists())


def _locked(*wanted: Segment) -> list[Segment]:
    """The segments as they are now. Empty if one of them is hidden or already retired."""
    rows = Segment.objects.select_for_update(no_key=True).filter(pk__in=[s.pk for s in wanted])
    found = {row.pk: row for row in rows.order_by("pk")}
    if any(row.hidden or row.status == Status.RETIRED for row in found.values()):
        return []
    return [found[s.pk] for s in wanted]


def _replace(
    segment: Segment,
    old: list[Segment],
    pieces: list[Piece],
    status: Status,
    origin: Origin,
    author: User | None,
) -> list[Segment]:
    reshaping = Reshaping.objects.create(segment=segment, retired={s.pk: s.status for s in old})
    recording = segment.recording
    speakers = {s.speaker for s in old}
    new = [
        segments.NewSegment(
            recording,
            f"{recording.name[:200]}-r{reshaping.pk}{letter}",
            piece.start_ms,
            piece.end_ms,
            piece.text,
            status,
            piece.dialect,
            speaker=segment.speaker if len(speakers) == 1 else "",
        )
        for letter, piece in zip("ab", pieces, strict=False)
    ]
    added = segments.add(new, origin=origin, author=author)
    _carry_readings(old, added)
    _carry_provenance(old, added)
    for retired in old:
        segments.mark(retired, status=Status.RETIRED)
    segment.status = Status.RETIRED
    reshaping.added = [s.pk for s in added]
    reshaping.save(update_fields=["added"])
    return added


def _carry_readings(old: list[Segment], added: list[Segment]) -> None:
    """Each word that a model heard goes to the new segment that holds its middle."""
    readings = Reading.objects.filter(segment__in=old).order_by("segment__start_ms", "pk")
    latest = {(r.segment_id, r.kind, r.model): r for r in readings}
    heard: dict[tuple[str, str], list[Word]] = defaultdict(list)
    for (_, kind, model), reading in latest.items():
        heard[kind, model] += reading.words
    Reading.objects.bulk_create(
        Reading(
            segment=new,
            kind=kind,
            model=model,
            packed_words=Reading.pack(
                w for w in words if new.start_ms <= (w.start_ms + w.end_ms) / 2 < new.end_ms
            ),
        )
        for new in added
        for (kind, model), words in heard.items()
    )


def _carry_provenance(old: list[Segment], added: list[Segment]) -> None:
    """The imported split, and labels such as a gender. Texts and numbers would not be true."""
    if not (given := list(Provenance.objects.filter(segment__in=old))):
        return
    labels = {
        name: value
        for name, value in given[0].fields.items()
        if isinstance(value, str) and " " not in value
        if all(other.fields.get(name) == value for other in given)
    }
    # Speech that was partly for testing must not be trained on.
    split = max(
        (one.split for one in given), key=lambda name: name.lower()[:5] not in ("", "train")
    )
    Provenance.objects.bulk_create(
        Provenance(segment=new, split=split, fields=labels) for new in added
    )
