"""Scoring what a model heard against what was said. Imports no torch."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from corpus.text.errors import Errors, character_errors, word_errors
from corpus.text.normalisers import for_language
from corpus.text.scoring import length_band
from pipeline.training.results import Routing, Scores

LENGTHS = ("under 3 s", "3 to 10 s", "10 s or more")


class Row(NamedTuple):
    reference: str
    hypothesis: str
    dialect: str
    predicted: str  # dialect; blank if the model names none
    duration_s: float


def scores(rows: Iterable[Row], language: str, *, routed: bool = False) -> Scores:
    """`routed`: the model tells dialects apart."""
    normaliser, letters = for_language(language), Errors()
    by_dialect: dict[str, Errors] = defaultdict(Errors)
    confusion: dict[str, Counter[str]] = defaultdict(Counter)
    by_length = dict.fromkeys(LENGTHS, (0, 0))
    for row in rows:
        by_dialect[row.dialect] += word_errors(row.reference, row.hypothesis, normaliser)
        letters += character_errors(row.reference, row.hypothesis, normaliser)
        if row.dialect:
            confusion[row.dialect][row.predicted] += 1
            length = LENGTHS[length_band(row.duration_s)]
            right, count = by_length[length]
            by_length[length] = right + (row.predicted == row.dialect), count + 1
    words = sum(by_dialect.values(), Errors())
    matrix = {name: dict(counts) for name, counts in sorted(confusion.items())}
    return Scores(
        wer=words.percent,
        cer=letters.percent,
        words=words.reference_length,
        by_dialect={name: errors.percent for name, errors in sorted(by_dialect.items()) if name},
        routing=Routing(None, matrix, by_length) if routed else None,
    )
