"""Whether a reading is made of words, by the word lists of `wordfreq`.

Frequencies are on the Zipf scale: 3 is once in a million words, and 4 is ten times.
"""

from collections.abc import Mapping
from functools import cache

from corpus.text.normalisers import for_language
from corpus.text.written import common_code
from review.consensus.network import Words

COMMON, RARE = 4.0, 3.0
LEAST_FREQUENT = 2.0  # below this a list is mostly misspellings, and three times the size


def count_unusual(words: Words, language: str) -> tuple[int, int]:
    """How many of the words are uncommon, and how many unknown. None are, with no list to go by."""
    known = frequencies(language)
    found = [known.get(word, 0.0) for word in words] if known else []
    return sum(0 < zipf < COMMON for zipf in found), found.count(0.0)


def rarity(words: Words, language: str) -> float:
    """For each word, 0 if it is common and up to 1 if it is rare. 0 where there is no list."""
    known = frequencies(language)
    found = [known.get(word, 0.0) for word in words] if known else []
    return sum(max(0.0, 1 - zipf / COMMON) if zipf > RARE else 1.0 for zipf in found)


@cache
def frequencies(language: str) -> Mapping[str, float]:
    import wordfreq  # a third of a second, which most commands need not pay

    path = wordfreq.available_languages().get(common_code(language))
    normalise = for_language(language).words
    known: dict[str, float] = {}
    for centibels, entries in enumerate(wordfreq.read_cBpack(path) if path else []):
        if (zipf := wordfreq.cB_to_zipf(-centibels)) < LEAST_FREQUENT:
            break
        for word in normalise(" ".join(entries)):
            known.setdefault(word, zipf)
    return known
