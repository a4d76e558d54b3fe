"""A corpus's stored texts, opened as books, and the one among them that a recording reads."""

import io
from functools import lru_cache
from pathlib import Path

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from corpus import store
from corpus.models import Alignment, Takedown, Text
from corpus.text.normalisers import Normaliser
from pipeline.alignment import locate
from pipeline.alignment.align import Passage, best_of
from pipeline.alignment.book import Book
from pipeline.alignment.speech import Speech


def find(alignment: Alignment, speech: Speech, erasures: int) -> tuple[Text | None, list[Passage]]:
    """The recording's text and the passages read from it; none if no text is this audio's."""
    corpus = alignment.recording.corpus
    texts = corpus.texts.defer("content")
    if alignment.is_paired and alignment.text_id:
        candidates = list(texts.filter(pk=alignment.text_id))
    else:
        prints = (
            (t, _fingerprint(t, corpus.normaliser, erasures)) for t in texts.filter(in_library=True)
        )
        candidates = locate.likely_books(speech.words, prints)
    return best_of(candidates, speech, lambda text: book(text, corpus.normaliser, erasures))


def book(text: Text, normaliser: Normaliser, erasures: int) -> Book:
    """Give the same `erasures` throughout an alignment: erasing words renumbers the tokens."""
    return _book(text.sha256, text.pk, erasures, normaliser)


def erasures(corpus_id: int) -> int:
    """How many takedowns are done. What was read or heard before one may hold the erased words."""
    return Takedown.objects.filter(corpus=corpus_id, state=Takedown.State.DONE).count()


@lru_cache(maxsize=locate.LIKELY_BOOKS)
def _book(_sha256: str, pk: int, _erasures: int, normaliser: Normaliser) -> Book:
    return Book(Text.objects.get(pk=pk).content, normaliser)


def _fingerprint(text: Text, normaliser: Normaliser, erasures: int) -> NDArray[np.uint64]:
    """Made once and mapped from disk, so that a large library costs little time or memory."""
    path = Path(settings.BOOK_CACHE, f"{text.sha256}-{normaliser.name}.npy")
    if not path.exists():
        np.save(file := io.BytesIO(), locate.fingerprint(book(text, normaliser, erasures)))
        store.put(path, file.getvalue())
    return np.load(path, mmap_mode="r")
