"""The sets that a recipe needs, fixed on the worker's disk when it begins."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from corpus import releases, trained
from corpus.errors import Refusal
from corpus.models import Takedown, Training
from pipeline.learning.listing import Listing, Writer
from pipeline.learning.orders import Order
from pipeline.learning.sides import FEWEST_DEV_SEGMENTS, Sides
from pipeline.learning.speech import Piece, Speech
from pipeline.training.examples import LONGEST_S

NAMES = "train", "unlabelled", "dev", "test"


@dataclass(frozen=True)
class Sets:
    train: Listing
    unlabelled: Listing
    dev: Listing
    test: Listing

    @classmethod
    def at(cls, folder: Path) -> "Sets":
        return cls(*(Listing(folder / f"{name}.jsonl") for name in NAMES))


def choose(training: Training, folder: Path, pause: Callable[[], None]) -> dict[str, Any]:
    """Write the sets, and give what the record says of them. `pause` is called now and then."""
    takedowns = training.corpus.takedowns.filter(
        state__in=[Takedown.State.ERASING, Takedown.State.DONE]
    )
    while True:  # a takedown finds a run by its ids, so it misses one that has not stored them yet
        before = takedowns.count()
        facts = _choose(training, Order(**training.settings), folder, pause)
        if takedowns.count() == before:
            return facts


def _choose(
    training: Training, order: Order, folder: Path, pause: Callable[[], None]
) -> dict[str, Any]:
    corpus = training.corpus
    release = releases.named(corpus, order.release) if order.release else None
    speech = Speech(corpus, release, order.dialect, order.subset, pause)
    # Whatever the subset, the same sources are held out, so that its baselines compare.
    sides = Sides(replace(speech, subset=""), _earlier_dev(training))
    only_checked = order.text == "checked" and order.recipe != "vietasr"
    has_unnamed = False
    with ExitStack() as files:
        sets = {n: files.enter_context(closing(Writer(folder / f"{n}.jsonl"))) for n in NAMES}
        for piece in speech.pieces(only_checked=only_checked):
            if name := _set_of(piece, sides, order):
                span, text = (piece.start_ms, piece.end_ms), piece.text * (name != "unlabelled")
                facts = text, piece.dialect, piece.is_checked
                sets[name].add(piece.segment, piece.audio, span, *facts)
                has_unnamed |= piece.unit < 0
    _check({name: len(one.ids) for name, one in sets.items()}, order)
    for file, names in (trained.LEARNT, NAMES[:2]), (trained.SCORED, NAMES[2:]):
        trained.keep_ids(training.folder / file, np.concatenate([sets[n].ids for n in names]))
    return {
        "sets": {
            n: {"segments": len(s.ids), "duration_ms": s.duration_ms} for n, s in sets.items()
        },
        "apart_by": "recording" if sides.by_recording or has_unnamed else "source",
        "chosen_dev": sides.chosen,
    }


def _set_of(piece: Piece, sides: Sides, order: Order) -> str:
    """Blank if it is in none."""
    if (side := sides.side(piece)) != "train":
        return side if piece.is_checked and not (side == "dev" and sides.is_spare(piece)) else ""
    if piece.duration_ms > 1000 * LONGEST_S:
        return ""
    if piece.text and order.text in ("all", "checked" if piece.is_checked else "weak"):
        return "train"
    if order.recipe == "vietasr" and (order.share_sources or not sides.has_checked(piece)):
        return "unlabelled"
    return ""


def _check(counts: dict[str, int], order: Order) -> None:
    if counts["dev"] < FEWEST_DEV_SEGMENTS:
        raise Refusal(
            _("Only %(count)d segments of dev are settled, and judging a model takes %(least)d.")
            % {"count": counts["dev"], "least": FEWEST_DEV_SEGMENTS}
        )
    if not counts["train"]:
        raise Refusal(
            _("Outside dev and test there is no text of the kind asked for (%s) to learn from.")
            % order.text
        )
    if order.recipe == "vietasr" and not counts["unlabelled"]:
        raise Refusal(
            _(
                "VietASR needs unsettled speech from sources that have no settled speech. "
                "Add some, or let the two share sources."
            )
        )


def _earlier_dev(training: Training) -> list[int]:
    """What the latest run on the same dialects chose, so that their models meet on fair ground."""
    others = training.corpus.trainings.filter(settings__dialect=training.settings["dialect"])
    chosen = (
        data.get("chosen_dev") for data in others.order_by("-pk").values_list("data", flat=True)
    )
    return next(filter(None, chosen), [])
