"""Spoken digits joined into strings, on which a training recipe converges in a minute."""

import functools
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from corpus.audio import decode
from corpus.speech import SAMPLE_RATE, Samples
from pipeline.training.examples import Example


@dataclass(frozen=True)
class Digit:
    speaker: str
    dialect: str
    text: str
    samples: Samples


def by_speaker(data: Path) -> dict[str, list[Digit]]:
    """Speakers in alphabetical order, each with their digits in a fixed random order."""
    folder = data / "digits"
    recording = functools.cache(lambda name: np.concatenate(list(decode.whole(folder / name))))
    rows = [json.loads(line) for line in (folder / "reference.jsonl").read_text().splitlines()]
    speakers: dict[str, list[Digit]] = {}
    for index in np.random.default_rng(0).permutation(len(rows)):
        row = rows[index]
        start, length = (round(row[name] * SAMPLE_RATE) for name in ("offset", "duration"))
        samples = recording(row["audio_filepath"])[start : start + length]
        digit = Digit(row["speaker"], row["dialect"], row["text"], samples)
        speakers.setdefault(digit.speaker, []).append(digit)
    return dict(sorted(speakers.items()))


def strings(speakers: list[list[Digit]], shuffles: int, longest: int = 6) -> Iterator[Example]:
    """Each speaker's digits dealt into strings, `shuffles` times over."""
    chance = np.random.default_rng(0)
    for digits in speakers:
        for shuffle in range(shuffles):
            left = [digits[index] for index in chance.permutation(len(digits))]
            while left:
                count = chance.integers(1, longest + 1)
                said, left = left[:count], left[count:]
                yield _joined(f"{said[0].speaker}-{shuffle}-{len(left)}", said)


def _joined(name: str, said: list[Digit]) -> Example:
    samples = np.concatenate([digit.samples for digit in said])
    text, first = " ".join(digit.text for digit in said), said[0]
    seconds = len(samples) / SAMPLE_RATE
    return Example(name, lambda: samples, seconds, text, first.dialect, source=first.speaker)
