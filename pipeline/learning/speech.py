"""The segments that a model may learn from or be scored on, of a version or of today's corpus."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import Case, F, Q, QuerySet, Value, When
from django.db.models.functions import Coalesce

from corpus.audio.stored import Stored
from corpus.models import Corpus, Recording, Release, Segment, Status, Tier
from corpus.models.recordings import PLACE
from corpus.releases import held_out, sharing, subsets
from corpus.releases.entries import UNCHECKED

PAGE = 2000
# What the same audio under two names has in common, as do the channels of one file.
SOUND = Case(
    When(recording__channel=None, then="recording__audio_hash"), default="recording__file_hash"
)


class Placed(NamedTuple):
    """A recording with speech that an import, a version or holding out has put in a split."""

    recording: int
    split: str
    unit: int
    sound: str


class Piece(NamedTuple):
    segment: int
    start_ms: int
    end_ms: int
    text: str
    dialect: str
    split: str  # "train", "dev" or "test"; blank if nothing has placed it
    is_checked: bool
    unit: int  # see corpus.releases.sharing
    sound: str
    audio: Stored

    @property
    def duration_ms(self) -> int:
        return self.end_ms - self.start_ms


@dataclass(frozen=True)
class Speech:
    corpus: Corpus
    release: Release | None = None
    dialect: str = ""
    subset: str = ""  # of the version's train
    pause: Callable[[], None] = lambda: None  # called between pages

    def placed(self) -> Iterator[Placed]:
        names = "recording", "side", sharing.unit("recording__"), SOUND
        rows = self._rows().exclude(side="").order_by().values_list(*names).distinct()
        for recording, split, unit, sound in rows.iterator():
            yield Placed(recording, split.removesuffix(UNCHECKED), unit, sound)

    def pieces(self, *, only_checked: bool = False) -> Iterator[Piece]:
        """A page at a time. Nothing hidden or withdrawn is among them, or even overlaps them."""
        rows = self._rows().filter(is_checked=True) if only_checked else self._rows()
        columns = rows.order_by("pk").values_list(
            *"pk recording its_segment first_ms last_ms words its_dialect side is_checked".split(),
            sharing.unit("recording__"),
            SOUND,
            *(f"recording__{name}" for name in PLACE.split()),
            *(("grade", "draw") if self.subset else ()),
        )
        after = 0
        while page := list(columns.filter(pk__gt=after)[:PAGE]):
            yield from self._audible(page)
            after = page[-1][0]
            self.pause()

    def _rows(self) -> QuerySet[Any]:
        rows = self._released(self.release) if self.release else self._current()
        rows = rows.filter(recording__withdrawn=False).exclude(recording__audio_hash="")
        return rows.filter(its_dialect=self.dialect) if self.dialect else rows

    def _audible(self, page: list[Any]) -> Iterator[Piece]:
        hidden = defaultdict(list)
        silenced = Segment.objects.filter(hidden=True, recording__in={row[1] for row in page})
        for recording, *span in silenced.values_list("recording", "start_ms", "end_ms"):
            hidden[recording].append(span)
        for row in page:
            _, recording, segment, start_ms, end_ms, text, dialect, split = row[:8]
            if any(low < end_ms and high > start_ms for low, high in hidden.get(recording, ())):
                continue
            if self.subset and split == "train" and self.subset not in self._subsets(*row[17:]):
                continue
            audio = Recording(**dict(zip(PLACE.split(), row[11:17], strict=True))).audio
            split = split.removesuffix(UNCHECKED)
            yield Piece(segment, start_ms, end_ms, text, dialect, split, *row[8:11], audio)  # type: ignore[call-arg]

    def _subsets(self, grade: str, draw: int) -> tuple[str, ...]:
        return subsets.of(
            "train", grade, draw, self.release.facts["limits"] if self.release else {}
        )

    def _released(self, release: Release) -> QuerySet[Any]:
        return (
            release.entries()
            .filter(segment__hidden=False)
            .annotate(
                its_segment=F("segment"),
                first_ms=F("revision__start_ms"),
                last_ms=F("revision__end_ms"),
                words=F("revision__text"),
                its_dialect=F("revision__dialect"),
                side=F("split"),
                is_checked=Q(tier=Tier.SETTLED),
            )
        )

    def _current(self) -> QuerySet[Any]:
        usable = self.corpus.segments.filter(
            hidden=False, status__in=[*sharing.USABLE, Status.UNLABELLED]
        )
        return usable.exclude(recording__held_out__leaks=True).annotate(
            its_segment=F("pk"),
            first_ms=F("start_ms"),
            last_ms=F("end_ms"),
            words=F("current__text"),
            its_dialect=F("dialect"),
            side=Coalesce("recording__held_out__split", self._imported_side(usable)),
            is_checked=Q(status=Status.SETTLED),
        )

    def _imported_side(self, usable: QuerySet[Segment]) -> Any:
        """As in a release, a lone test.jsonl is a name and not a split."""
        named = held_out.IMPORTED | {"train": Q(split__istartswith="train")}
        given = {side: _of_provenance(so) for side, so in named.items()}
        if not all(usable.exclude(given[side]).exists() for side in held_out.IMPORTED):
            return Value("")
        return Case(*(When(so, then=Value(side)) for side, so in given.items()), default=Value(""))


def _of_provenance(condition: Q) -> Q:
    """The same condition, asked of a segment."""
    children = [
        _of_provenance(child) if isinstance(child, Q) else (f"provenance__{child[0]}", child[1])  # type: ignore[index]
        for child in condition.children
    ]
    return Q(*children, _connector=condition.connector, _negated=condition.negated)
