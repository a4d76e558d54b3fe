"""Named, versioned rules for comparing text. Stored text never passes through them.

A figure is only as repeatable as its rules: a change in behaviour gets a new version number.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from corpus.errors import Refusal
from corpus.text import arabic, english, general, profiles
from corpus.text.written import common_code


@dataclass(frozen=True)
class Normaliser:
    name: str
    words: Callable[[str], list[str]]

    def __call__(self, text: str) -> str:
        """The words joined by spaces. Normalising the result again changes nothing."""
        return " ".join(self.words(text))


GENERAL = Normaliser("general-1", general.words)
ENGLISH = Normaliser("english-2", english.words)
ARABIC = Normaliser("arabic-1", arabic.words)
NORMALISERS = (
    GENERAL,
    ENGLISH,
    ARABIC,
    Normaliser("english-1", partial(english.words, version=1)),
    Normaliser("gigaspeech-1", profiles.gigaspeech),
    Normaliser("mgb3-1", profiles.mgb3),
    Normaliser("verbatim-1", str.split),
)


def for_language(tag: str) -> Normaliser:
    """The rules for a language tag such as `en-GB` or `arz`; the general ones if it has none."""
    return {"en": ENGLISH, "ar": ARABIC}.get(common_code(tag), GENERAL)


def named(name: str) -> Normaliser:
    """The normaliser called `name`, with its version (`arabic-1`) or without (`arabic`)."""
    for normaliser in NORMALISERS:
        if name.lower() in (normaliser.name, normaliser.name.rpartition("-")[0]):
            return normaliser
    choices = ", ".join(normaliser.name for normaliser in NORMALISERS)
    raise Refusal(f"There is no normaliser called {name!r}. Choose one of: {choices}.")
