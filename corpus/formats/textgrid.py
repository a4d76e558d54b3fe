"""Praat TextGrids, named after the audio beside them. A tier is a speaker."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from corpus.errors import Refusal
from corpus.formats import rows
from corpus.formats.documents import MAX_ITEM_CHARACTERS
from corpus.formats.entry import Rows
from corpus.formats.files import media_beside, open_text
from corpus.formats.roots import Finder, Roots

# Aligners name tiers "words", "anna - words" or "ORT-MAU".
TIER = re.compile(
    r"(?:(?P<speaker>.*?)[\W_]+)??(?:(?P<word>words?|(?-i:ORT|ORT-MAU))"
    r"|(?P<other>phone(?:me)?s?|syllables?|KAN-MAU|(?-i:KAN|MAU|MAS)"
    r"|notes?|comments?|noises?|events?|translations?|gloss(?:es)?)"
    r"|utterances?|sentences?|text|transcript(?:ion)?)",
    re.IGNORECASE,
)
# Praat reads only the quoted texts and the numbers, which makes its long and short forms one.
TOKEN = re.compile(r'"((?:[^"]++|"")*+)"|\[\d*\]|!.*|(?<![\w.])(-?\.?\d[\d.]*(?:[eE][-+]?\d+)?)')
SILENCES = {"", "sil", "sp", "<sil>", "<eps>", "<p:>"}
PAUSE_S = 0.3  # words are joined into segments, which end at a pause this long
LONGEST_S = 20

Interval = tuple[float, float, str]
Tier = tuple[str, str, list[Interval]]  # with its name and its speaker


def manifest(path: Path, head: str) -> Path | None:
    return path if path.suffix.lower() == ".textgrid" else None


def read(path: Path, roots: Roots) -> Rows:
    if not (audio := media_beside(path)):
        raise Refusal(f"{path}: there is no audio named {path.stem} beside it.")
    find, tiers = Finder(path.parent, roots).find, _speech(path)
    if not tiers:
        raise Refusal(f"{path}: there is no tier of utterances or words with text in it.")
    for number, (name, speaker, intervals) in enumerate(tiers, 1):
        for start, end, text in intervals:
            row = {"audio": audio.name, "start": start, "end": end, "text": text}
            row["speaker"] = rows.speaker_in(audio, speaker)
            entry = rows.entry(f"{path}, tier {name!r} at {start:g} s", row, find)
            if number > 1 and not isinstance(entry, Refusal):  # speakers may begin together
                entry = entry._replace(id=f"{entry.recording}-{entry.start_ms:08d}-{number}")
            yield entry


def _speech(path: Path) -> list[Tier]:
    """Tiers of utterances, and of words for the speakers that have none."""
    utterances, words = [], []
    for name, intervals in _tiers(path):
        kind = TIER.fullmatch(name[: rows.MAX_CHARACTERS["speaker"]])
        speaker = (kind["speaker"] or "") if kind else name
        if kind and kind["word"]:
            words.append((name, speaker, list(_joined(intervals))))
        elif not (kind and kind["other"]):
            utterances.append((name, speaker, intervals))
    covered = {speaker for _, speaker, _ in utterances}
    if 2 * _length(utterances) >= _length([tier for tier in words if not tier[1]]):
        covered.add("")  # words that are nobody's are theirs
    return [*utterances, *(tier for tier in words if tier[1] not in covered)]


def _length(tiers: Sequence[Tier]) -> int:
    return sum(len(text) for _, _, intervals in tiers for _, _, text in intervals)


def _tiers(path: Path) -> list[tuple[str, list[Interval]]]:
    with open_text(path) as file:
        text = file.read(MAX_ITEM_CHARACTERS + 1)
    if len(text) > MAX_ITEM_CHARACTERS:
        raise Refusal(f"{path}: over the limit of {MAX_ITEM_CHARACTERS:,} characters.")
    if "TextGrid" not in text[:200]:
        raise Refusal(f"{path}: not a TextGrid in text form.")
    tokens = (token for token in TOKEN.finditer(text) if token.lastindex)

    def take(*kinds: type) -> list[Any]:
        """So many texts and numbers."""
        values: list[Any] = []
        for kind in kinds:
            if not (token := next(tokens, None)):
                raise Refusal(f"{path}: it is cut short.")
            try:
                values.append(token[1].replace('""', '"') if kind is str else kind(token[2]))
            except (AttributeError, TypeError, ValueError):
                line = text.count("\n", 0, token.start()) + 1
                wanted = "text" if kind is str else "number"
                raise Refusal(f"{path}, line {line}: there should be a {wanted} here.") from None
        return values

    tiers = []
    for _ in range(take(str, str, float, float, int)[-1]):
        kind, name, _, _, count = take(str, str, float, float, int)
        has_spans = kind == "IntervalTier"
        found = [take(float, *[float] * has_spans, str) for _ in range(count)]
        if spoken := has_spans and [(a, b, s) for a, b, s in found if s.strip() not in SILENCES]:
            tiers.append((name, spoken))
    if next(tokens, None):
        raise Refusal(f"{path}: it has more intervals or tiers than its sizes say.")
    return tiers


def _joined(words: list[Interval]) -> Iterator[Interval]:
    start, end, text = words[0]
    for word_start, word_end, word in words[1:]:
        if word_start - end >= PAUSE_S or word_end - start > LONGEST_S:
            yield start, end, text
            start, text = word_start, ""
        end, text = word_end, f"{text} {word}"
    yield start, end, text
