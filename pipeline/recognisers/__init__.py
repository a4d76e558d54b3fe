"""Speech recognisers behind one interface. Torch is imported only when a model is loaded."""

import functools
import gc
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from corpus.speech import Samples, Word
from corpus.text.written import common_code

if TYPE_CHECKING:
    from pipeline.recognisers.whisper.recogniser import Whisper

# Read when torch loads. By default its idle threads spin, on cores that the site and decoding need.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# Each length of clip leaves compiled kernels in two caches. At 1,024 each, wav2vec2's take 4 GB.
os.environ.setdefault("LRU_CACHE_CAPACITY", "128")
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "128")

ENGLISH_MODEL = "nvidia/parakeet-ctc-0.6b"
MULTILINGUAL_MODEL = "openai/whisper-large-v3-turbo"
LANGUAGE_MODEL = "openai/whisper-base"


class Recogniser(Protocol):
    """Clips may have any length. Times count from a clip's start. Languages are BCP 47 tags."""

    def transcribe(self, clips: Sequence[Samples], language: str) -> list[list[Word]]:
        """The words of each clip, in order and inside it."""

    def align(self, clip: Samples, text: str, language: str) -> list[Word]:
        """One word for each of `text.split()`, as written, with how well the audio supports it."""

    def score(self, clip: Samples, texts: Sequence[str], language: str) -> list[float]:
        """The natural logarithm of each text's likelihood: always finite, even if it cannot fit."""


_loaded: dict[str, Recogniser] = {}


def default_model(language: str) -> str:
    return ENGLISH_MODEL if common_code(language) == "en" else MULTILINGUAL_MODEL


def load(name: str, cache: Path) -> Recogniser:
    """The model of this hub name or folder. It stays in memory until another is asked for.

    Converted weights are kept under `cache`.
    """
    if name not in _loaded:
        _loaded.clear()
        gc.collect()
        _loaded[name] = _open(name, cache)
    return _loaded[name]


def detect_language(clips: Sequence[Samples], cache: Path) -> tuple[str, float]:
    """The language most likely spoken in the clips, and its probability."""
    return _language_model(cache).detect_language(clips)


def language_chances(
    clip: Samples, language: str, seconds: int, cache: Path
) -> tuple[float, float]:
    """The probability of this language, and of the likeliest other, in the first `seconds`."""
    return _language_model(cache).language_chances(clip, language, seconds)


@functools.cache
def _language_model(cache: Path) -> "Whisper":
    from pipeline.recognisers.checkpoint import Checkpoint
    from pipeline.recognisers.whisper.recogniser import Whisper

    checkpoint = Checkpoint.find(LANGUAGE_MODEL, cache)
    with checkpoint.reading():
        return Whisper(checkpoint)


def _open(name: str, cache: Path) -> Recogniser:
    from pipeline.recognisers.checkpoint import Checkpoint
    from pipeline.recognisers.transducer.files import Files

    checkpoint = Checkpoint.find(name, cache)
    with checkpoint.reading():
        if files := Files.within(checkpoint.folder):
            from pipeline.recognisers.transducer.recogniser import Transducer

            return Transducer(files)
        if checkpoint.config.get("model_type") == "whisper":
            from pipeline.recognisers.whisper.recogniser import Whisper
            from pipeline.recognisers.whisper.tagged import TaggedWhisper

            is_tagged = checkpoint.config.get("dialect_tags")
            return TaggedWhisper(checkpoint) if is_tagged else Whisper(checkpoint)
        from pipeline.recognisers.ctc import Ctc

        return Ctc(checkpoint)
