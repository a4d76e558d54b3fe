"""Comparison rules for English: what is written in symbols becomes the words that were said.

Words already spelled out are left alone, so `gonna` and `going to` still differ.
"""

import re

from corpus.text.english_numbers import CURRENCIES, spell_out
from corpus.text.general import OPTIONAL_MARKS, Folding, characters, drop_tags, split

_SYMBOLS = {"&": "and", "%": "percent", "+": "plus", "=": "equals", "@": "at", "°": "degrees"}
_FRACTIONS = {"½": " 1/2 ", "⅓": " 1/3 ", "⅔": " 2/3 ", "¼": " 1/4 ", "¾": " 3/4 "}
_ABBREVIATIONS = {
    "mr": "mister",
    "mrs": "missus",
    "dr": "doctor",
    "prof": "professor",
    "st": "saint",
    "mt": "mount",
    "jr": "junior",
    "sr": "senior",
    "capt": "captain",
    "lt": "lieutenant",
    "sgt": "sergeant",
    "vs": "versus",
    "etc": "et cetera",
    "ok": "okay",
}
_LETTERS = (
    OPTIONAL_MARKS
    | dict.fromkeys(characters((0x300, 0x36F)), "")  # accents: café is cafe
    | {"æ": "ae", "œ": "oe"}
    | {symbol: f" {word} " for symbol, word in _SYMBOLS.items()}
)
_FOLDING = Folding(_LETTERS)
_KEEPING_NUMBERS = Folding(_LETTERS | _FRACTIONS | {c: c for c in [*".,:/-−#", *CURRENCIES]})
_DIGIT = re.compile(r"\d")
_RANGE = re.compile(r"(?<=[\d%°])-(?=\d)(?!(?<=\d{4}-)\d\d-\d|(?<=\d{4}-\d\d-))")  # but not a date
_BILLIONS = re.compile(rf"([{''.join(CURRENCIES)}] ?\d[\d.,]{{0,20}})[Bb]\b")
_STREET = re.compile(r"(?<=[a-z] )St\b(?!\.? [A-Z])")
# Most text is plain ASCII, for which a byte table is several times quicker than `_FOLDING`.
_PLAIN = bytes(ord(_FOLDING[c][0]) for c in range(128)).ljust(256)
_NOT_PLAIN = re.compile(r"[^a-zA-Z .,;:?!'\"()-]")


def words(text: str, *, version: int = 2) -> list[str]:
    """Version 1, which releases name, reads "minus" in `$5-10` and a letter in `$5B`."""
    if " St" in text:
        text = _STREET.sub("Street", text)
    if _NOT_PLAIN.search(text):
        if version > 1:
            text = _BILLIONS.sub(r"\1bn", _RANGE.sub("–", text))
        text = drop_tags(text).translate(_KEEPING_NUMBERS)
        folded = (spell_out(text) if _DIGIT.search(text) else text).translate(_FOLDING)
    else:
        folded = text.encode().translate(_PLAIN).decode()
    tokens = split(folded)
    if _ABBREVIATIONS.keys().isdisjoint(tokens):
        return tokens
    return " ".join(_ABBREVIATIONS.get(token, token) for token in tokens).split()
