"""Scoring models as they will be used, and the contest that makes one of them the labeller."""

import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import orjson
from django.db.models import OuterRef, Subquery
from more_itertools import chunked

from corpus import store, trained
from corpus.models import Corpus, Origin, Revision, Segment
from corpus.text.errors import Errors, word_errors
from corpus.text.normalisers import for_language
from corpus.threads import ahead
from pipeline import labellers, language, recognisers
from pipeline.learning import orders
from pipeline.learning.listing import Listing
from pipeline.learning.sides import FEWEST_DEV_SEGMENTS
from pipeline.training import scores
from pipeline.training.examples import Progress, Report
from pipeline.training.results import Scores

BATCH = 32
MARGIN = 1.28  # standard errors; an equal model wins by this much one time in ten


@dataclass(frozen=True)
class Contest:
    model: str
    rival: str  # a model, or "" for the imported text
    wer: float
    rival_wer: float
    words: int
    is_won: bool


def contest(model: str, rival: str, errors: Sequence[tuple[Errors, Errors]]) -> Contest:
    """From each segment's errors under both.

    The winner must beat silence too: on its hardest segments, a labeller can be over 100% wrong.
    """
    ours, theirs = (sum((pair[side] for pair in errors), Errors()) for side in (0, 1))
    is_enough = len(errors) >= FEWEST_DEV_SEGMENTS
    beats_rival = is_enough and _is_clear([b.total - a.total for a, b in errors])
    is_won = beats_rival and _is_clear([a.reference_length - a.total for a, _ in errors])
    return Contest(model, rival, ours.percent, theirs.percent, ours.reference_length, is_won)


def _is_clear(leads: Sequence[int]) -> bool:
    """Whether they add up to more than chance would give."""
    return sum(leads) > MARGIN * math.hypot(*leads)


def rival_of(corpus: Corpus, dialect: str) -> str:
    """The labeller. One that learnt withdrawn speech is stood in for by a pretrained model."""
    name = language.model_for(corpus, dialect)
    model = trained.named(name)
    return orders.pretrained(corpus, dialect) if model and model.training.has_withdrawn else name


def new_to(rival: str, segment_ids: Sequence[int]) -> set[int]:
    """Dev may have been chosen after the rival was trained, and what it learnt it has by heart.

    If that leaves too few to judge by, all count, and the rival keeps its advantage.
    """
    new = set(segment_ids) - trained.learnt_by(rival, segment_ids)
    return new if len(new) >= FEWEST_DEV_SEGMENTS else set(segment_ids)


@dataclass(frozen=True)
class Judge:
    """A model is a name, or a folder under `folder`. What it heard is kept there for next time."""

    language: str
    folder: Path
    report: Report

    def scores(self, model: Path, examples: Listing) -> Scores:
        rows = [
            scores.Row(example.text, text, example.dialect, dialect, example.duration_s)
            for example, (text, dialect) in zip(examples, self.heard(model, examples), strict=True)
        ]
        return scores.scores(rows, self.language, routed=any(row.predicted for row in rows))

    def errors(self, model: str | Path, examples: Listing) -> list[Errors]:
        fold, heard = for_language(self.language), self.heard(model, examples)
        return [
            word_errors(e.text, text, fold) for e, (text, _) in zip(examples, heard, strict=True)
        ]

    def imported_errors(self, examples: Listing) -> Iterator[Errors | None]:
        """Of the text that each came with, if it came with one that people have checked here."""
        given = Revision.objects.filter(segment=OuterRef("pk"), origin=Origin.IMPORT)
        newest = Subquery(given.order_by("-number").values("text")[:1])
        for some in chunked(examples, 500):
            heard = Segment.objects.filter(pk__in=[e.id for e in some], opened=True)
            texts = dict(heard.values_list("pk", newest))
            for e in some:
                text = texts.get(int(e.id))
                yield word_errors(e.text, text, for_language(self.language)) if text else None

    def heard(self, model: str | Path, examples: Listing) -> list[list[str]]:
        """The text and the dialect of each example."""
        kept = self.folder / f"heard-{examples.path.stem}-{zlib.crc32(str(model).encode())}.json"
        if not kept.exists():
            store.put(kept, orjson.dumps(self._hear(model, examples)))
        return orjson.loads(kept.read_bytes())

    def _hear(self, model: str | Path, examples: Listing) -> list[list[str]]:
        found: list[list[str]] = []
        for clips in ahead([e.audio() for e in some] for some in chunked(examples, BATCH)):
            # Loaded each time, because a report may run a job that needs another model.
            found += [
                [" ".join(word.text for word in heard.words), heard.dialect]
                for heard in labellers.hear(self._load(model), clips, self.language)
            ]
            self.report(Progress("judging", len(found), len(examples)))
        return found

    def _load(self, model: str | Path) -> recognisers.Recogniser:
        if isinstance(model, Path):
            return recognisers.load(str(model), self.folder / "converted")
        return labellers.load(model)
