"""Asking the search index. What it finds is checked against the segments, so none is stale."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any

from django.db import connection, transaction
from django.db.models import Max, Min

from corpus.models import Corpus, Document, Term
from corpus.models.search import BLOCK_BITS
from corpus.search import tokens
from corpus.search.tokens import Kind

BATCH = 500
PLANS = "enable_seqscan", "max_parallel_workers_per_gather"
KEYS, HASHES = "document_keys(tokens, segment_id)", "ARRAY(SELECT hashtext(unnest(%s::text[])))"


@dataclass(frozen=True)
class Query:
    """Plain values only, so that a job can carry them."""

    phrase: str = ""  # normalised words, which must stand in this order
    choices: Sequence[Sequence[str]] = ()  # a segment must have one token of each

    @classmethod
    def of(cls, corpus: Corpus, text: str = "") -> "Query":
        return cls(" ".join(tokens.words(corpus, text))).having(Kind.CORPUS, [corpus.pk])

    def having(self, kind: Kind, values: Iterable[object]) -> "Query":
        choice = [tokens.token(kind, value) for value in values]
        return replace(self, choices=[*self.choices, choice])

    def matches(self, line: str) -> bool:
        held = set(line.split())
        has_phrase = not self.phrase or f" {self.phrase} " in f" {line} "
        return has_phrase and not any(map(held.isdisjoint, self.choices))


def page(corpus: Corpus, query: Query, *, after: int, size: int) -> tuple[list[int], int | None]:
    """Ids of matching segments in order, and the `after` of the next page, if there is one."""
    return checked(corpus, query, indexed(query, after=after, limit=size + 1), size)


def checked(
    corpus: Corpus, query: Query, found: list[int], size: int
) -> tuple[list[int], int | None]:
    """A page, from what the index has found already."""
    now = tokens.describe(corpus, found[:size])
    ids = [pk for pk in found[:size] if pk in now and query.matches(now[pk])]
    return ids, found[size - 1] if len(found) > size else None


def batches(corpus: Corpus, query: Query, *, after: int = 0) -> Iterator[list[int]]:
    """Every match, some at a time."""
    key: int | None = after
    while key is not None:
        ids, key = page(corpus, query, after=key, size=BATCH)
        yield ids


def indexed(query: Query, *, after: int = 0, limit: int) -> list[int]:
    """What the index alone says, which is good enough to count with."""
    if not all(query.choices):
        return []
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            # Any other plan works out every document's keys again, or starts processes for nothing.
            cursor.execute("; ".join(f"SET LOCAL {setting} = 0" for setting in PLANS))
            found = list(islice(_on_postgresql(cursor, query, after, limit), limit))
            cursor.execute("; ".join(f"SET LOCAL {setting} TO DEFAULT" for setting in PLANS))
            return found
    return _on_sqlite(query, after, limit)


def _on_sqlite(query: Query, after: int, limit: int) -> list[int]:
    """Normalised words and tokens hold no quotation mark, so each is safe between two."""
    groups = [[query.phrase], *query.choices] if query.phrase else query.choices
    match = " AND ".join("(" + " OR ".join(f'"{t}"' for t in group) + ")" for group in groups)
    sql = "SELECT rowid FROM document_by_token(%s) WHERE rowid > %s ORDER BY 1 LIMIT %s"
    with connection.cursor() as cursor:
        cursor.execute(sql, [match, after, limit])
        return [pk for (pk,) in cursor.fetchall()]


def _on_postgresql(cursor: Any, query: Query, after: int, limit: int) -> Iterator[int]:
    """GIN finds all or nothing, in no order. So a block with too many is searched part by part."""
    span = Document.objects.filter(pk__gt=after).aggregate(first=Min("pk"), last=Max("pk"))
    if not span["first"]:
        return iter(())
    words, singles = query.phrase.split(), {group[0] for group in query.choices if len(group) == 1}
    common = _held_by(singles, span["last"] // 2)
    needed = [" ".join(pair) for pair in pairwise(words)] or [*words]
    needed += singles - {*common}
    either = [list(group) for group in query.choices if len(group) > 1]
    tests = " AND ".join([f"{KEYS} @> {HASHES}", *[f"{KEYS} && {HASHES}"] * len(either)])
    sql = f"""
        SELECT segment_id FROM corpus_document
        WHERE {tests} AND strpos(' ' || tokens, %s) > 0 AND segment_id + 0 BETWEEN %s AND %s
            AND string_to_array(tokens, ' ') @> %s::text[]
        LIMIT %s
    """
    phrase = query.phrase and f" {query.phrase} "
    most = max(limit, 2 ** BLOCK_BITS[-1])

    def within(first: int, last: int, bits: int, *finer: int) -> Iterator[int]:
        for block in range(first >> bits, (last >> bits) + 1):
            ends = max(first, block << bits), min(last, ((block + 1) << bits) - 1)
            if finer and after > block << bits:  # or it would read all that lies before the page
                yield from within(*ends, *finer)
                continue
            keys = [*needed, f"{bits}#{block}"]
            cursor.execute(sql, [keys, *either, phrase, *ends, common, most + 1])
            found = sorted(pk for (pk,) in cursor.fetchall())
            yield from found if len(found) <= most else within(*ends, *finer)

    return within(span["first"], span["last"], *BLOCK_BITS)


def _held_by(singles: set[str], count: int) -> list[str]:
    """Those that more segments than this have. Looking in the rows is quicker than asking GIN."""
    parsed = {tokens.parse(token): token for token in singles}
    corpora = [int(value) for kind, value in parsed if kind == Kind.CORPUS]
    kinds, values = ({pair[side] for pair in parsed} for side in (0, 1))
    terms = Term.objects.filter(corpus__in=corpora, kind__in=kinds, value__in=values)
    found = terms.filter(segments__gt=count).values_list("kind", "value")
    return [parsed[term] for term in found if term in parsed]
