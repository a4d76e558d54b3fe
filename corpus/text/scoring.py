"""Scores many transcripts at once: error rates with intervals, by group, and by cause."""

import heapq
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from corpus.text import causes
from corpus.text.causes import Cause, Confusion, Phrase
from corpus.text.errors import Errors, align, count_edits
from corpus.text.normalisers import Normaliser

LENGTHS = ("under 3 s", "3-10 s", "10 s and over")
RESAMPLES = 1000
MOST_POOLS = 1000

Counts = NDArray[np.int64]  # a row a segment: substitutions, deletions, insertions, length


@dataclass(slots=True)
class Pair:
    """One segment: what one or more people say was said, and the transcript under test."""

    references: Sequence[str]
    hypothesis: str
    dialect: str = ""
    duration_s: float | None = None


@dataclass(frozen=True)
class Rate:
    errors: Errors
    interval: tuple[float, float]  # 95%, in percent


@dataclass(frozen=True)
class Group:
    segments: int
    words: Rate
    characters: Rate


@dataclass(frozen=True)
class Score:
    """With several references, each segment is scored against the one it is closest to."""

    normaliser: str
    overall: Group
    by_dialect: dict[str, Group]
    by_length: dict[str, Group]
    causes: dict[Cause, int]  # adds up to the word errors
    confusions: Counter[Confusion]
    script: str
    against_any: Errors | None  # multi-reference WER, if any segment has several

    @property
    def macro_average(self) -> tuple[float, float] | None:
        """WER and CER with every dialect given the same weight."""
        groups = self.by_dialect.values()
        rates = [(group.words.errors.percent, group.characters.errors.percent) for group in groups]
        return tuple(np.mean(rates, axis=0).tolist()) if rates else None

    def commonest(self, most: int) -> list[tuple[Confusion, int]]:
        return heapq.nsmallest(most, self.confusions.items(), key=lambda item: (-item[1], item[0]))


def length_band(seconds: float) -> int:
    return (seconds >= 3) + (seconds >= 10)


def score(pairs: Iterable[Pair], normaliser: Normaliser) -> Score:
    """Reads `pairs` once. The result does not depend on their order."""
    counts = array("q")
    dialects: dict[str, array[int]] = defaultdict(lambda: array("q"))
    lengths = {name: array("q") for name in LENGTHS}
    confusions: Counter[Confusion] = Counter()
    middle_words: Counter[str] = Counter()
    against_any, with_several = Errors(), []
    for number, pair in enumerate(pairs):
        hypothesis = tuple(normaliser.words(pair.hypothesis))
        reference = tuple(normaliser.words(pair.references[0]))
        if len(pair.references) > 1:
            references = [reference, *(tuple(normaliser.words(r)) for r in pair.references[1:])]
            reference = min(
                references, key=lambda r: (Levenshtein.distance(r, hypothesis), -len(r))
            )
            against_any += errors_against_any(references, hypothesis)
            with_several.append(number)
        counts.extend(_compare(reference, hypothesis, confusions))
        if reference:
            middle_words[reference[len(reference) // 2]] += 1
        if pair.dialect:
            dialects[pair.dialect].append(number)
        if pair.duration_s is not None:
            lengths[LENGTHS[length_band(pair.duration_s)]].append(number)
    table = np.asarray(counts).reshape(-1, 8)
    script = causes.main_script(middle_words.elements())
    against_any += _sum(np.delete(table[:, :4], with_several, axis=0))
    return Score(
        normaliser.name,
        _group(table),
        {name: _group(table[rows]) for name, rows in sorted(dialects.items())},
        {name: _group(table[rows]) for name, rows in lengths.items() if rows},
        causes.count_causes(confusions, script),
        confusions,
        script,
        against_any if with_several else None,
    )


def _compare(reference: Phrase, hypothesis: Phrase, seen: Counter[Confusion]) -> tuple[int, ...]:
    """A segment's word counts, then its character counts. Its confusions are added to `seen`."""
    written = " ".join(reference)
    if reference == hypothesis:
        return 0, 0, 0, len(reference), 0, 0, 0, len(written)
    edits = align(reference, hypothesis)
    seen.update(causes.confusions(reference, hypothesis, edits))
    letters = align(written, " ".join(hypothesis))
    return (*count_edits(edits), len(reference), *count_edits(letters), len(written))


def errors_against_any(references: Sequence[Phrase], hypothesis: Phrase) -> Errors:
    """Multi-reference errors, after Ali, Magdy, Bell and Renals (2015).

    A word is right if any reference has it there, and missing only if all of them miss one there.
    """
    right: set[int] = set()
    inserted = set(range(len(hypothesis)))
    gaps = []
    for reference in references:
        edits = align(reference, hypothesis)
        right |= set(range(len(hypothesis))) - {at for kind, _, at in edits if kind != "delete"}
        inserted &= {at for kind, _, at in edits if kind == "insert"}
        gaps.append(Counter(at for kind, _, at in edits if kind == "delete"))
    deleted = sum(min(gap[at] for gap in gaps) for at in gaps[0])
    substituted = len(hypothesis) - len(right) - len(inserted)
    return Errors(substituted, deleted, len(inserted), len(right) + substituted + deleted)


def _sum(counts: Counts) -> Errors:
    return Errors(*counts.sum(axis=0).tolist())


def _group(table: Counts) -> Group:
    words, characters = (Rate(_sum(part), interval(part)) for part in np.hsplit(table, 2))
    return Group(len(table), words, characters)


def interval(counts: Counts) -> tuple[float, float]:
    """The 95% bootstrap interval of an error rate, resampling whole segments.

    Large sets are first dealt at random into pools, which keeps the variance and bounds the work.
    """
    if not len(counts):
        return 0.0, 0.0
    random = np.random.default_rng(0)
    errors, lengths = counts[:, :3].sum(axis=1), counts[:, 3]
    pools = min(len(counts), MOST_POOLS)
    dealt = np.empty(len(counts), np.int64)
    dealt[np.lexsort((errors, lengths))] = random.permutation(len(counts)) % pools
    drawn = random.integers(pools, size=(RESAMPLES, pools))
    wrong, total = (np.bincount(dealt, column)[drawn].sum(axis=1) for column in (errors, lengths))
    low, high = np.percentile(100 * wrong / np.maximum(total, 1), [2.5, 97.5])
    return float(low), float(high)
