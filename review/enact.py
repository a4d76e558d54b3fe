"""Carrying out a verdict: the segment's text and status, and its case."""

from dataclasses import replace

from django.utils import timezone
from rapidfuzz.distance import Levenshtein

from corpus import jobs, segments
from corpus.models import Origin, Segment, Status, User
from corpus.segments import PERSONAL_TEXT, WITHDRAWN
from review import reshape
from review.dossier import Dossier
from review.models import Case, Flag, Reshaping
from review.verdict import Reason, Verdict, by_people_alone, counted, is_heard_for_audit

HIDING = {Flag.PERSONAL_INFORMATION, PERSONAL_TEXT}
MAX_ALTERNATIVES = 4
REWRITE_WORDS, REWRITE_LIKENESS = 6, 0.5  # a text this long, of which less than this is left


def enact(dossier: Dossier, verdict: Verdict) -> Case:
    """Write to the segment, which must be locked. Returns its case, for the caller to save."""
    segment, before = dossier.segment, dossier.case
    reshaping = reshape.that_retired(segment) if segment.status == Status.RETIRED else None
    had = reshaping.retired[str(segment.pk)] if reshaping else segment.status
    case = Case(
        segment=segment,
        corpus=dossier.corpus,
        state=Case.State.CLOSED,
        since=timezone.now(),
        unheard_status=_unheard_status(had, before),
    )
    piece = reshape.Piece(
        verdict.text, verdict.shape.start_ms, verdict.shape.end_ms, verdict.shape.dialect
    )
    if verdict.status == Status.SETTLED and (verdict.shape.split or verdict.shape.join):
        case.reshaped = repr((piece, verdict.shape))
    if segment.status == Status.UNLABELLED or WITHDRAWN in segment.flags:
        return case
    status, piece = _outcome(dossier, verdict, piece, case)
    if segment.status == Status.RETIRED:
        if not reshaping:
            return case
        if reshaping.segment == segment:
            stands = before is not None and before.reshaped == case.reshaped
        else:  # a neighbour took it in, and will do so again with what it has become
            is_same = (status, piece) == (had, _piece_of(segment))
            stands = is_same and not (case.reshaped and _could_reshape(segment, verdict, piece))
        if stands:
            return case
        undone = reshape.restore(reshaping)
        _follow(undone or [reshaping], segment)
        if not undone:
            return case
        segment.refresh_from_db()

    _write(dossier, verdict, status, piece)
    if case.reshaped:
        _reshape(segment, verdict, piece)
    case.state = _state(dossier, verdict)
    case.flags = list(verdict.flags)
    case.flagged = bool(case.flags or segment.hidden) and case.state != Case.State.CLOSED
    case.known = segment.status == Status.SETTLED and _is_known(dossier, verdict)
    if before and before.state == case.state:
        case.since = before.since
    if case.state != Case.State.CLOSED:
        _prepare(case, dossier, verdict)
    return case


def _unheard_status(status: str, case: Case | None) -> str:
    """A machine may leave a segment out, or take it back in, while people are at work on it."""
    if status in (Status.WEAK, Status.UNLABELLED):
        return Status.WEAK
    if case is None:
        return Status.WEAK if status == Status.RETIRED else status
    flagged_out = case.flags and case.state != Case.State.OPEN
    by_machine = status == Status.EXCLUDED and not flagged_out
    return Status.EXCLUDED if by_machine else case.unheard_status


def _outcome(
    dossier: Dossier, verdict: Verdict, piece: reshape.Piece, case: Case
) -> tuple[Status, reshape.Piece]:
    """Whatever is put out of use stays as it is: all of it must be silenced, and may come back."""
    segment, status = dossier.segment, verdict.status
    if status == Status.EXCLUDED or verdict.reason == Reason.REPORTED:
        return status, _piece_of(segment)
    if status == Status.WEAK:
        status = Status(case.unheard_status)
        piece = dossier.base if status == Status.SETTLED else piece
    if PERSONAL_TEXT in segment.flags and not verdict.ruling:
        piece = replace(piece, start_ms=segment.start_ms, end_ms=segment.end_ms)
    return status, piece


def _piece_of(segment: Segment) -> reshape.Piece:
    now = segment.current
    return reshape.Piece(now.text, now.start_ms, now.end_ms, now.dialect)


def _write(dossier: Dossier, verdict: Verdict, status: Status, piece: reshape.Piece) -> None:
    segment = dossier.segment
    if piece != _piece_of(segment):
        origin, author = _author(verdict)
        segments.revise(
            segment,
            text=piece.text,
            status=status,
            origin=origin,
            start_ms=piece.start_ms,
            end_ms=piece.end_ms,
            dialect=piece.dialect,
            author=author,
        )
    # A machine's flags stay, and only a moderator who has seen why may show what it hid.
    flags = set(segment.flags).difference(dossier.case.flags if dossier.case else ())
    if verdict.reason == Reason.RULED and verdict.ruling and not verdict.ruling.answer.task_id:
        flags.discard(PERSONAL_TEXT)
    flags.update(verdict.flags)
    hidden_otherwise = segment.hidden and HIDING.isdisjoint(segment.flags)
    hidden = hidden_otherwise or not HIDING.isdisjoint(flags)
    if (status, flags, hidden) != (segment.status, set(segment.flags), segment.hidden):
        segments.mark(segment, status=status, flags=flags, hidden=hidden)


def _reshape(segment: Segment, verdict: Verdict, piece: reshape.Piece) -> None:
    origin, author = _author(verdict)
    if verdict.shape.split:
        split_ms, word = verdict.shape.split
        reshape.split(
            segment, piece, split_ms=split_ms, split_word=word, origin=origin, author=author
        )
    elif neighbour := _to_join(segment, verdict):
        reshape.join(segment, piece, neighbour=neighbour, origin=origin, author=author)
    if segment.status == Status.RETIRED:
        _follow([segment.reshapings.latest("pk")], segment)


def _could_reshape(segment: Segment, verdict: Verdict, piece: reshape.Piece) -> bool:
    if verdict.shape.split:
        return reshape.can_split(piece, *verdict.shape.split)
    return _to_join(segment, verdict) is not None


def _to_join(segment: Segment, verdict: Verdict) -> Segment | None:
    """The neighbour that they named, or what has taken its place."""
    named = Segment.objects.get(pk=verdict.shape.join or 0)
    found = reshape.neighbours(segment)[named.start_ms > segment.start_ms]
    is_free = found and found.status != Status.RETIRED and reshape.can_join(segment, found)
    return found if is_free else None


def _follow(reshapings: list[Reshaping], segment: Segment) -> None:
    """The others that they made, retired or brought back need a place in line, or their case."""
    others = {int(pk) for r in reshapings for pk in (*r.retired, *r.added)} - {segment.pk}
    jobs.enqueue(segment.corpus, "rank", segments=sorted(others))


def _author(verdict: Verdict) -> tuple[Origin, User | None]:
    if verdict.ruling:
        return Origin.MODERATOR, verdict.ruling.vote.volunteer
    return Origin.CONSENSUS, None


def _state(dossier: Dossier, verdict: Verdict) -> Case.State:
    status = dossier.segment.status
    if dossier.segment.hidden and not HIDING.isdisjoint(dossier.segment.flags):
        return Case.State.CLOSED if verdict.reason == Reason.RULED_OUT else Case.State.FLAGGED
    if status in (Status.EXCLUDED, Status.RETIRED):
        return Case.State.CLOSED
    awaits_audit = dossier.audit and not (verdict.ruling or is_heard_for_audit(dossier))
    if status == Status.SETTLED and awaits_audit:
        return Case.State.OPEN
    if status == Status.SETTLED and not any(ballot.counts for ballot in dossier.ballots):
        return Case.State.CLOSED
    return verdict.state


def _is_known(dossier: Dossier, verdict: Verdict) -> bool:
    if verdict.ruling:
        return True
    careful = [ballot for ballot in counted(dossier.ballots) if ballot.trust.is_careful]
    fold = dossier.corpus.normaliser
    return len(careful) > 1 and {fold(ballot.text) for ballot in careful} == {fold(verdict.text)}


def _prepare(case: Case, dossier: Dossier, verdict: Verdict) -> None:
    """The next listener gets what people have made of it, so that agreeing takes one key.

    A rewrite is only offered beside the text: one careless key must not let it in.
    """
    fold = dossier.corpus.normaliser
    writers = counted(dossier.ballots)
    case.text = dossier.segment.current.text
    if not writers or verdict.status == Status.SETTLED:
        return
    proposed = case.text  # after many answers, the best text so far
    if len(writers) <= 2:
        proposed = by_people_alone(dossier).text if writers[1:] else writers[0].text
    words = fold.words(case.text)
    likeness = Levenshtein.normalized_similarity(words, fold.words(proposed))
    if len(words) < REWRITE_WORDS or likeness >= REWRITE_LIKENESS:
        case.text = proposed

    best_first = sorted(writers, key=lambda ballot: -ballot.trust.record.weight)
    others = {fold(text): text for text in [dossier.base.text, *(b.text for b in best_first)]}
    others.pop(fold(case.text), None)
    case.alternatives = list(others.values())[:MAX_ALTERNATIVES]
    shown = [fold(word) for word in case.text.split()]
    case.disputed = sorted(
        {
            min(edit.src_pos, len(shown) - 1)
            for text in case.alternatives
            for edit in Levenshtein.editops(shown, [fold(word) for word in text.split()])
            if shown
        }
    )
