"""Validating one text: by the graph if the recogniser has frame scores, else by a free decode."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby

from rapidfuzz.distance import Levenshtein

from corpus.speech import Samples, Word
from corpus.text.normalisers import for_language
from pipeline.recognisers import Recogniser
from pipeline.recognisers.ctc import Ctc, Frames
from pipeline.recognisers.vocabulary import Vocabulary
from pipeline.recognisers.words import fill_gaps, length_ms
from pipeline.validation import graph, lexicon, search
from pipeline.validation.differences import Checked, differences, normalised, written_back

# The most confidence that a word keeps where validation differs. A free decode errs more often.
DOUBT_BY_GRAPH, DOUBT_BY_FREE_DECODE = 0.05, 0.3


@dataclass(frozen=True)
class FrameScores:
    recogniser: Ctc
    frames: Frames
    doubt = DOUBT_BY_GRAPH

    def decode(self, text: str, language: str) -> list[str]:
        vocabulary, scores = self.recogniser.vocabulary, self.frames.log_probs.numpy()
        whole = graph_for(text, vocabulary, scores.shape[1], language)
        path = search.best_path(whole, scores, vocabulary.blank)
        tokens = [token for token, _ in groupby(path) if token != vocabulary.blank]
        return [word for word, _ in vocabulary.read(tokens)]

    def time(self, text: str, language: str) -> list[Word]:
        return self.recogniser.align_frames(self.frames, text, language)


@dataclass(frozen=True)
class FreeDecode:
    heard: Sequence[Word]
    clip_ms: int
    doubt = DOUBT_BY_FREE_DECODE

    def decode(self, text: str, language: str) -> list[str]:
        return [word.text for word in self.heard]

    def time(self, text: str, language: str) -> list[Word]:
        written = text.split()
        owners, reference = normalised(written, language)
        sayers, heard = normalised(self.decode(text, language), language)
        placed: dict[int, Word] = {}
        for op in Levenshtein.opcodes(reference, heard):
            ours, theirs = owners[op.src_start : op.src_end], sayers[op.dest_start : op.dest_end]
            for owner, sayer in zip(ours, theirs, strict=False):
                word = self.heard[sayer]
                placed[owner] = replace(
                    placed.get(owner, word), text=written[owner], end_ms=word.end_ms
                )
        return fill_gaps(written, placed, self.clip_ms)


Evidence = FrameScores | FreeDecode


def listen(recogniser: Recogniser, clips: Sequence[Samples], language: str) -> list[Evidence]:
    """One pass of the model, which serves both to time each clip's text and to validate it."""
    if isinstance(recogniser, Ctc):
        return [FrameScores(recogniser, frames) for frames in recogniser.frames(clips)]
    heard = zip(recogniser.transcribe(clips, language), clips, strict=True)
    return [FreeDecode(words, length_ms(clip)) for words, clip in heard]


def check(evidence: Evidence, text: str, language: str, *, write_back: bool = False) -> Checked:
    decoded = evidence.decode(text, language)
    found = differences(text, decoded, language)
    fuller = written_back(text, found) if write_back else text
    if rewritten := fuller.split() != text.split():
        text, found = fuller, differences(fuller, decoded, language)
    doubted = {n for d in found for n in (range(d.first, d.end) or (d.first - 1, d.first))}
    words = [
        replace(word, confidence=min(word.confidence, evidence.doubt)) if n in doubted else word
        for n, word in enumerate(evidence.time(text, language))
    ]
    length = max(1, len(for_language(language).words(text)))
    return Checked(text, words, found, 100 * sum(d.errors for d in found) / length, rewritten)


def graph_for(text: str, vocabulary: Vocabulary, size: int, language: str) -> str:
    return graph.graph(
        _spelt(text.split(), vocabulary, language), _loops(vocabulary, size, language)
    )


@lru_cache(maxsize=2)
def _loops(vocabulary: Vocabulary, size: int, language: str) -> graph.Loops:
    common = _spelt(lexicon.commonest(language), vocabulary, language)
    fillers = _spelt(lexicon.fillers(language), vocabulary, language)
    return graph.loops(vocabulary.blank, vocabulary.separator, size, common, fillers)


def _spelt(written: Sequence[str], vocabulary: Vocabulary, language: str) -> list[list[int]]:
    """The tokens of each word that is said. `well-known` is two, as are two Han letters."""
    spelt = []
    for word in written:
        parts = for_language(language).words(word)
        spelt += [
            vocabulary.spell(part, language) for part in (parts if len(parts) != 1 else [word])
        ]
    return [tokens for tokens in spelt if tokens]
