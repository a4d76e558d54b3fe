"""Ten million segments on PostgreSQL, 300 volunteers, and SQLite beside Label Studio.

It takes an hour and a half, and 35 GB. EARMARK_BENCHMARK_KEEP names a folder in which the
corpora are kept for the next run, and EARMARK_BENCHMARK_SEGMENTS gives the large one another size.
One part: `python -m benchmarks.scale {latency,releases,pages,crowded,peer} DATA`.
"""

import http.client
import os
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from benchmarks import crowd, memory, postgres, scale_load
from benchmarks.figure import Figure
from benchmarks.scale_corpus import CORPUS, MOST_MIB, STEPS, VOLUNTEERS, Cost, Grown

SMALL, LARGE = 100_000, int(os.environ.get("EARMARK_BENCHMARK_SEGMENTS", 10_000_000))
PARTS = "latency", "releases", "pages", "crowded", "peer"
ROUNDS = 4  # in which every volunteer answers once
CORRECTED = 0.001  # of the segments
TRIES = 3  # of a page


def run(data: Path, parts: Sequence[str] = PARTS) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(os.environ.get("EARMARK_BENCHMARK_KEEP", scratch)).resolve()
        folder.mkdir(exist_ok=True)
        folder.chmod(0o755)  # PostgreSQL may run as another user
        with postgres.running(folder / "postgres") as server:
            yield from on_postgresql(data, server, folder, parts)
    if "peer" in parts:
        yield from scale_load.beside_label_studio(data)


def on_postgresql(
    data: Path, server: postgres.Postgres, folder: Path, parts: Sequence[str]
) -> Iterator[Figure]:
    small, large = (Grown.on(server, folder, size) for size in (SMALL, LARGE))
    small.grow(data)
    for step, cost in large.grow(data).items():
        yield Figure(f"{step}: segments a second", LARGE / cost.seconds)
        yield from _memory(step, cost)
    for table in "corpus_segment", "review_answer":
        yield Figure(f"rows in {table}", large.ask(f"SELECT count(*) FROM {table}")[0][0])
    if "latency" in parts:
        yield from latency(data, small, large)
    if "releases" in parts:
        yield from releases(large)
    if "pages" in parts:
        yield from pages(large)
    ((size,),) = large.ask("SELECT pg_database_size(current_database())")
    yield Figure("database, GB", size / 1e9)
    if "crowded" in parts:  # last, because its import adds to the corpus
        yield from scale_load.during_an_import(data, large)


def latency(data: Path, *corpora: Grown) -> Iterator[Figure]:
    """One request at a time, while all the volunteers hold tasks. The corpora take turns."""
    truths, records = crowd.librispeech_truths(data), [crowd.Record() for _ in corpora]
    with ExitStack() as stack:
        crowds = []
        for grown, record in zip(corpora, records, strict=True):
            grown.timed("rest", module=STEPS)
            stack.enter_context(grown.running("serve", "--port", grown.site.port))
            sessions = crowd.enrol(grown.site, CORPUS, VOLUNTEERS)
            habits = {"truths": truths, "listens": False}
            crowds.append(
                [crowd.Volunteer(grown.site, CORPUS, s, record, **habits) for s in sessions]
            )
        for number in range(1 + ROUNDS):
            if number == 1:  # the first only filled their hands
                since = time.monotonic()
            for pair in zip(*crowds, strict=True):
                for volunteer in pair:
                    volunteer.turn()
    yield Figure.at_most("latency: errors", sum(len(record.errors) for record in records), 0)
    for kind in "lease", "send":
        small, large = (np.percentile(r.ms(kind, since=since), [50, 95]) for r in records)
        yield Figure(f"{kind} at {SMALL:,}: median ms", small[0])
        yield Figure(f"{kind} at {SMALL:,}: 95th percentile, ms", small[1])
        yield Figure(f"{kind}: median ms", large[0])
        yield Figure.at_most(f"{kind}: 95th percentile, ms", large[1], 25)
        yield Figure.at_most(f"{kind}: times that at {SMALL:,}", large[1] / small[1], 1.5)


def releases(grown: Grown) -> Iterator[Figure]:
    grown.timed("unrelease", module=STEPS)
    first = grown.timed("release", CORPUS, "1")
    yield Figure.at_most("first release, seconds", first.seconds, 600)
    yield from _memory("first release", first)
    grown.timed("correct", count := round(CORRECTED * grown.size), module=STEPS)
    second = grown.timed("release", CORPUS, "2")
    yield Figure(f"next release, after {count:,} corrections, seconds", second.seconds)
    yield Figure.at_most("next release, share of the first", second.seconds / first.seconds, 0.2)
    yield from _memory("next release", second)
    held, changes = grown.ask("SELECT segments, facts->'changes' FROM corpus_release ORDER BY id")[
        1
    ]
    yield Figure("next release: segments", held)
    yield Figure.at_least("next release: with new text", changes["corrected"], 0.98 * count)


def pages(grown: Grown) -> Iterator[Figure]:
    """As an admin. Each figure is the slowest of a few requests, the very first among them."""
    session, *addresses = grown.site.earmark("addresses", module=STEPS).split()
    site = grown.site
    with (
        grown.running("serve", "--port", site.port, "--processes", 1) as web,
        memory.watched(web=web, database=grown.server.pid) as peaks,
        closing(http.client.HTTPConnection("127.0.0.1", site.port)) as connection,
    ):
        for address in addresses:
            times = []
            for _ in range(TRIES):
                started = time.monotonic()
                status, _ = crowd.request(connection, session, address)
                times.append(1000 * (time.monotonic() - started))
            if status == 200:
                yield Figure.at_most(f"{address}: ms", max(times), 500)
            elif status >= 500 or "?" in address:
                raise RuntimeError(f"{address} answered {status}")
    for name, mib in peaks.items():
        yield Figure.at_most(f"pages: {name}, peak MiB", mib, MOST_MIB)


def _memory(step: str, cost: Cost) -> Iterator[Figure]:
    yield Figure.at_most(f"{step}: peak MiB", cost.mib, MOST_MIB)
    yield Figure.at_most(f"{step}: database, peak MiB", cost.database_mib, MOST_MIB)


if __name__ == "__main__":
    for figure in run(Path(sys.argv[2]).resolve(), [sys.argv[1]]):
        print(figure)
