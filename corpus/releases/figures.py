"""How much a release holds, by every breakdown. A release adds up only its changes."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Sum

from corpus.models import LeftOut, Reason, Release, ReleaseEntry, Segment, Tier
from corpus.releases import subsets
from corpus.segments import overlapping

# For each breakdown, rows of its columns' values followed by a count and a length in ms.
Totals = dict[str, list[list[Any]]]
BREAKDOWNS = {
    "parts": ("reason", "split", "tier", "revision__dialect", "revision__model"),
    "draws": ("split", "grade", "draw"),
    "sources": ("recording__source__name", "recording__source__licence", "recording__licence"),
}
REASONS = dict(LeftOut.choices) | dict(Reason.choices)


class Amount(NamedTuple):
    segments: int = 0
    duration_ms: int = 0


@dataclass(frozen=True)
class Figures:
    total: Amount
    splits: dict[str, Amount]
    tiers: dict[str, Amount]
    dialects: dict[str, Amount]
    subsets: dict[str, Amount]
    models: dict[str, Amount]
    sources: dict[str, Amount]  # the longest first; "" where none is named
    licences: dict[str, Amount]
    left_out: dict[str, Amount]
    withheld: Amount  # of what it held when it was built; in none of the above


def of(release: Release) -> Figures:
    """What a download of it holds today."""
    gone = totals(withheld(release))
    now = combined(release.totals, minus=gone)
    held = [row for row in now["parts"] if not row[0]]
    limits = release.facts["limits"]
    by_subset = _by(now["draws"], lambda row: subsets.of(row[0], row[1], row[2], limits))
    by_tier, by_source = _by(held, lambda row: row[2:3]), _by(now["sources"], lambda row: row[:1])
    by_split = _by(held, lambda row: row[1:2])
    return Figures(
        total=_sum(held),
        splits=dict(sorted(by_split.items(), key=lambda item: item[0] != "train")),
        tiers={tier: by_tier[tier] for tier in Tier.values if tier in by_tier},
        dialects=_by(held, lambda row: row[3:4]),
        subsets={name: by_subset[name] for name in subsets.NAMES if name in by_subset},
        models=_by(held, lambda row: filter(None, row[4:5])),
        sources=dict(sorted(by_source.items(), key=lambda item: -item[1].duration_ms)),
        licences=_by(now["sources"], lambda row: [row[2] or row[1]]),
        left_out=_by(now["parts"], lambda row: filter(None, row[:1])),
        withheld=_sum(gone["parts"]),
    )


def headline(release: Release) -> dict[str, int]:
    """The values of the columns that lists of releases show."""
    found = of(release)
    settled = found.tiers.get(Tier.SETTLED, Amount())
    return found.total._asdict() | {"settled_segments": settled.segments}


def withheld(release: Release) -> QuerySet[ReleaseEntry]:
    """Entries that no export holds any more, because speech in them has been hidden.

    One that overlaps a hidden segment may have its words, and no longer has all of its own sound.
    """
    hidden = Segment.objects.filter(hidden=True)
    place = map(OuterRef, ("recording", "revision__start_ms", "revision__end_ms"))
    inside = overlapping(*place).filter(hidden=True)
    spoilt = Q(segment__hidden=True) | Q(revision__text="") | Exists(inside)
    return release.entries().filter(spoilt, recording__in=hidden.values("recording"))


def totals(entries: QuerySet[ReleaseEntry]) -> Totals:
    def rows(name: str) -> list[list[Any]]:
        chosen = entries if name == "parts" else entries.filter(reason="")
        sums = chosen.values_list(*BREAKDOWNS[name]).annotate(n=Count("*"), ms=Sum("duration_ms"))
        return list(map(list, sums))

    return {name: rows(name) for name in BREAKDOWNS}


def carried_forward(release: Release) -> Totals:
    """A draft's totals: those of the release before it, and its changes."""
    entries = ReleaseEntry.objects.filter(corpus=release.corpus_id)
    before = release.previous()
    return combined(
        before.totals if before else {},
        totals(entries.filter(added_in=release.number)),
        minus=totals(entries.filter(removed_in=release.number)),
    )


def combined(*plus: Totals, minus: Totals) -> Totals:
    result = {}
    for name in BREAKDOWNS:
        sums: dict[tuple[Any, ...], list[int]] = defaultdict(lambda: [0, 0])
        for sign, some in *((1, some) for some in plus), (-1, minus):
            for *key, segments, ms in some.get(name, ()):
                sums[tuple(key)][0] += sign * segments
                sums[tuple(key)][1] += sign * ms
        result[name] = [[*key, *amount] for key, amount in sorted(sums.items()) if amount[0]]
    return result


def _sum(rows: list[list[Any]]) -> Amount:
    return Amount(sum(row[-2] for row in rows), sum(row[-1] for row in rows))


def _by(rows: list[list[Any]], keys: Callable[[list[Any]], Iterable[str]]) -> dict[str, Amount]:
    grouped = defaultdict(list)
    for row in rows:
        for key in keys(row):
            grouped[key].append(row)
    return {key: _sum(grouped[key]) for key in sorted(grouped)}
