"""Which speech is for dev, for test and for training, so that the three share no source."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

from django.utils.translation import gettext as _

from corpus.errors import Refusal
from corpus.models import Recording
from corpus.releases import sharing, splits, subsets
from pipeline.learning.speech import Piece, Placed, Speech

DEV_SHARE = 0.15  # of the checked speech, if nothing is held out
MOST_DEV_MS = 2 * 3_600_000
FEWEST_DEV_SEGMENTS = 10


class Sides:
    """A group is the sources that share a speaker, a book or audio, and it is never divided.

    If the whole corpus is one such group, each of its recordings counts as one.
    """

    def __init__(self, speech: Speech, earlier_dev: Collection[int] = ()) -> None:
        """`earlier_dev` is what an earlier run chose, which its model has therefore not learnt."""
        self.groups = sharing.groups(speech.corpus)
        recordings = speech.corpus.recordings.filter(withdrawn=False)
        if speech.dialect:
            recordings = recordings.filter(segments__dialect=speech.dialect)
        units = recordings.values_list(sharing.unit(), flat=True).distinct()
        roots = map(self.groups.root, units.iterator())
        first = next(roots, None)
        self.by_recording = all(root == first for root in roots)

        self.held = self._held(speech)
        self.checked_ms: dict[int, Counter[str]] = defaultdict(Counter)  # by group and dialect
        self.checked_segments: Counter[int] = Counter()
        for piece in speech.pieces(only_checked=True):
            if piece.split != "test":
                self.checked_ms[self.group(piece)][piece.dialect] += piece.duration_ms
                self.checked_segments[self.group(piece)] += 1
        self.chosen = [] if "dev" in self.held.values() else self._choose_dev(earlier_dev)
        self.held |= dict.fromkeys(self.chosen, "dev")
        self._chosen_ms = sum(self.checked_ms[group].total() for group in self.chosen)

    def group(self, piece: Piece | Placed) -> int:
        if self.by_recording:
            return zlib.crc32(piece.sound.encode())
        return self.groups.root(piece.unit)

    def side(self, piece: Piece) -> str:
        held = self.held.get(self.group(piece), "train")
        return piece.split if piece.split in ("dev", "test") else held

    def is_spare(self, piece: Piece) -> bool:
        """One source can be far more than dev needs. Then a fixed sample of it is scored."""
        return subsets.draw(str(piece.segment)) * self._chosen_ms > subsets.DRAWS * MOST_DEV_MS

    def has_checked(self, piece: Piece) -> bool:
        """Whether its group holds any checked speech."""
        return self.group(piece) in self.checked_segments

    def _held(self, speech: Speech) -> dict[int, str]:
        """The groups that are placed in dev or test. One that is also in train is refused."""
        held: dict[int, str] = {}
        trained: dict[int, int] = {}  # a recording of each group
        for placed in speech.placed():
            group = self.group(placed)
            if placed.split == "train":
                trained[group] = placed.recording
            elif held.get(group) != "dev":
                held[group] = placed.split
        if shared := trained.keys() & held.keys():
            recording = speech.corpus.recordings.get(pk=trained[min(shared)])
            raise Refusal(self._leak(held[min(shared)], recording))
        return held

    def _choose_dev(self, earlier: Collection[int]) -> list[int]:
        free = {group: ms for group, ms in self.checked_ms.items() if group not in self.held}
        total_ms = sum(ms.total() for ms in free.values())
        wanted_ms = min(DEV_SHARE * total_ms, MOST_DEV_MS)
        alone = [[group] for group in sorted(free) if free[group].total() <= total_ms / 2]
        nearest = sorted(
            [*alone, self._smallest(free)],
            key=lambda choice: abs(sum(free[group].total() for group in choice) - wanted_ms),
        )
        kept = sorted(free.keys() & map(self.groups.root, earlier))
        lacking_ms = wanted_ms - sum(free[group].total() for group in kept)
        others = {group: ms for group, ms in free.items() if group not in kept}
        is_outgrown = kept and lacking_ms > wanted_ms / 2
        for choice in (
            kept + _from_each_dialect(others, lacking_ms) if is_outgrown else kept,
            _from_each_dialect(free, wanted_ms),
            *nearest,
        ):
            is_enough = sum(self.checked_segments[g] for g in choice) >= FEWEST_DEV_SEGMENTS
            if is_enough and len(choice) < len(free):
                return choice
        raise Refusal(
            _(
                "There is too little settled speech to judge a model by. It takes %d settled "
                "segments for dev, and more in other sources (or other recordings, in a corpus "
                "with one source)."
            )
            % FEWEST_DEV_SEGMENTS
        )

    def _smallest(self, free: Collection[int]) -> list[int]:
        """As many of the smallest groups as make a dev set."""
        taken, count = [], 0
        for group in sorted(free, key=lambda g: (self.checked_segments[g], g)):
            if count < FEWEST_DEV_SEGMENTS:
                taken.append(group)
                count += self.checked_segments[group]
        return taken

    def _leak(self, split: str, recording: Recording) -> str:
        name = recording.name if self.by_recording else recording.source.name or recording.name
        return _(
            "Training will not start: %(split)s shares a source, speaker, book or audio with "
            "train (%(name)s). Import splits that are apart, or train on a version that leaves "
            "the leaks out."
        ) % {"split": split, "name": name}


def _from_each_dialect(free: Mapping[int, Counter[str]], wanted_ms: float) -> list[int]:
    by_dialect: Counter[str] = Counter()
    for ms in free.values():
        by_dialect.update(ms)
    candidates = (splits.Candidate(group, ms, ms.total()) for group, ms in free.items())
    return list(splits.choose(candidates, by_dialect, {"dev": wanted_ms}, {}))
