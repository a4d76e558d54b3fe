"""Settling all but the words: boundaries, dialect, and whether to split or join."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import median_low
from typing import Any

from rapidfuzz.distance import Levenshtein

from review.dossier import Ballot
from review.reliability import Level
from review.reshape import MIN_SEGMENT_MS, Piece

SAME_TIME_MS = 250


@dataclass(frozen=True, slots=True)
class Shape:
    start_ms: int
    end_ms: int
    dialect: str
    split: tuple[int, int] | None = None  # the time, and the word that follows
    join: int | None = None  # the neighbour's id
    in_doubt: bool = False  # several ask for a change, and none has prevailed
    has_lone_request: bool = False  # that nobody has seconded or rejected


def unchanged(piece: Piece) -> Shape:
    return Shape(piece.start_ms, piece.end_ms, piece.dialect)


def wished(ballot: Ballot) -> Shape:
    answer, piece = ballot.answer, ballot.piece
    split = None if answer.split_ms is None else (answer.split_ms, answer.split_word or 0)
    return Shape(piece.start_ms, piece.end_ms, piece.dialect, split, answer.join_id)


def agreed(base: Piece, ballots: Sequence[Ballot], text: str) -> Shape:
    """A change is made if two people ask for it, or one careful person whom nobody contradicts.

    Leaving a boundary alone is no vote against moving it: most listeners attend to the words.
    But where a trusted volunteer has listened, only someone proven can bring a change about.
    """
    before, wishes = unchanged(base), [_wished_of(text, ballot) for ballot in ballots]
    chosen: dict[str, Any] = {}
    in_doubt, has_lone_request = False, any(wish.has_lone_request for wish in wishes)
    is_guarded = any(ballot.trust.level == Level.TRUSTED for ballot in ballots)
    for name, same in _SAME.items():
        old = chosen[name] = getattr(before, name)
        asked = [
            (getattr(wish, name), ballot)
            for wish, ballot in zip(wishes, ballots, strict=True)
            if getattr(wish, name) != old
        ]
        if not asked:
            continue
        camp = max(([a for a in asked if same(a[0], value)] for value, _ in asked), key=len)
        is_proven = any(ballot.trust.is_careful for _, ballot in camp)
        is_majority = len(camp) > max(1, len(asked) - len(camp))
        if (is_majority or len(asked) == 1) if is_proven else (is_majority and not is_guarded):
            chosen[name] = median_low(value for value, _ in camp)
        elif len(asked) > 1:
            in_doubt = True
        else:
            has_lone_request = True
    if chosen["end_ms"] - chosen["start_ms"] < min(MIN_SEGMENT_MS, base.end_ms - base.start_ms):
        return Shape(base.start_ms, base.end_ms, base.dialect, in_doubt=True)
    return Shape(**chosen, in_doubt=in_doubt, has_lone_request=has_lone_request)


def _wished_of(text: str, ballot: Ballot) -> Shape:
    """A split falls between the same words. If words came or went just there, moderators decide."""
    wish = wished(ballot)
    if not wish.split or ballot.text == text:
        return wish
    (split_ms, cut), theirs, final = wish.split, ballot.text.split(), text.split()
    reach, wanted = Levenshtein.distance(theirs, final), _halves(theirs, cut)
    costs = {
        word: sum(map(Levenshtein.distance, wanted, _halves(final, word)))
        for word in range(max(0, cut - reach), min(len(final), cut + reach) + 1)
    }
    best = [word for word, cost in costs.items() if cost == min(costs.values())]
    if len(best) == 1:
        return replace(wish, split=(split_ms, best[0]))
    return replace(wish, split=None, has_lone_request=True)


def _halves(words: list[str], cut: int) -> tuple[str, str]:
    return " ".join(words[:cut]), " ".join(words[cut:])


def _same_time(one_ms: int, other_ms: int) -> bool:
    return abs(one_ms - other_ms) <= SAME_TIME_MS


_SAME: dict[str, Callable[[Any, Any], bool]] = {
    "start_ms": _same_time,
    "end_ms": _same_time,
    "dialect": lambda one, other: one == other,
    "split": lambda one, other: one[1] == other[1],
    "join": lambda one, other: one == other,
}
