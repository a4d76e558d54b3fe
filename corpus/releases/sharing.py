"""What recordings share: a source, a speaker, a book or the same audio.

The unit that is kept whole is a source, or a recording whose source is not known. It is named by
the source's id, or by minus the recording's.
"""

from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any

from django.db.models import BigIntegerField, Case, Count, F, Q, QuerySet, When
from more_itertools import chunked

from corpus.models import Corpus, Evidence, Excerpt, Recording, Segment, Status
from corpus.releases.splits import Groups, Thing

UNITS_AT_ONCE = 500
USABLE = [Status.WEAK, Status.SETTLED]


def unit(path: str = "") -> Case:
    """The unit of the recording that `path`, such as "recording__", leads to."""
    unknown = When(Q((f"{path}source__name", "")), then=-F(f"{path}id"))
    return Case(unknown, default=F(f"{path}source_id"), output_field=BigIntegerField())


def groups(corpus: Corpus) -> Groups:
    twins = (_twins(corpus, column) for column in ("audio_hash", "file_hash"))
    return Groups(chain(_speakers(corpus), _books(corpus), *twins, _copies(corpus)))


def recordings_of(units: Collection[int]) -> Iterator[QuerySet[Any]]:
    """The recordings of these units, some at a time, each with its `unit`."""
    for some in chunked(sorted(units), UNITS_AT_ONCE):
        theirs = Q(source__in=[u for u in some if u > 0]) | Q(pk__in=[-u for u in some if u < 0])
        yield Recording.objects.filter(theirs).annotate(unit=unit())


def usable(corpus: Corpus) -> QuerySet[Segment]:
    return corpus.segments.filter(status__in=USABLE, hidden=False)


def _speakers(corpus: Corpus) -> Iterator[tuple[Thing, int]]:
    pairs = corpus.segments.exclude(speaker="").values_list("speaker", unit("recording__"))
    return ((("speaker", name), unit) for name, unit in pairs.distinct().iterator())


def _books(corpus: Corpus) -> Iterator[tuple[Thing, int]]:
    names = dict(corpus.texts.values_list("pk", "name"))
    excerpts = Excerpt.objects.filter(text__corpus=corpus)
    pairs = excerpts.values_list("text", unit("segment__recording__")).distinct()
    return ((("book", f"{names.get(pk)} #{pk}"), unit) for pk, unit in pairs.iterator())


def _twins(corpus: Corpus, column: str) -> Iterator[tuple[Thing, int]]:
    """Recordings with the same samples, or that are channels of the same file."""
    hashes = corpus.recordings.exclude(Q((column, ""))).values(column)
    repeated = hashes.annotate(copies=Count("*")).filter(copies__gt=1).values(column)
    rows = corpus.recordings.filter(Q((f"{column}__in", repeated))).order_by("pk")
    first_names: dict[str, str] = {}
    for digest, name, its_unit in rows.values_list(column, "name", unit()).iterator():
        yield ("audio", first_names.setdefault(digest, name)), its_unit


def _copies(corpus: Corpus) -> Iterator[tuple[Thing, int]]:
    """A copy that is left out ties nothing, or one jingle would make every show a single group."""
    copies = Evidence.objects.filter(
        copy_of__corpus=corpus, segment__status__in=USABLE, segment__hidden=False
    )
    units = unit("segment__recording__"), unit("copy_of__recording__")
    for name, *both in copies.values_list("copy_of__name", *units).iterator():
        yield from ((("audio", name), its_unit) for its_unit in both)
