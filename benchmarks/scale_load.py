"""The parts of `scale` in which many simulated volunteers work at once."""

import http.cookiejar
import json
import sqlite3
import subprocess
import threading
import time
import urllib.parse
import urllib.request
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import crowd, label_studio, memory, synthetic
from benchmarks.figure import Figure
from benchmarks.scale_corpus import CORPUS, JOBS, MOST_MIB, STEPS, VOLUNTEERS, Grown
from benchmarks.site import free_port, scratch_site

PACE_S = 20
ARRIVAL_S = 60  # each newcomer fetches four clips
CROWDED_S = 120
IMPORTED = 1_200_000  # segments; more than can go in meanwhile
USERS, SEGMENTS, FLAT_OUT_S = 8, 100_000, 45
# A second listener is meant to get a segment, but only once the first has answered.
GIVEN_TWICE = """
    SELECT count(*) FROM review_task a
    JOIN review_task b ON a.segment_id = b.segment_id AND a.id < b.id
    LEFT JOIN review_answer said ON said.task_id = a.id
    WHERE said.id IS NULL OR b.created_at < said.created_at OR a.volunteer_id = b.volunteer_id
"""


def during_an_import(data: Path, grown: Grown) -> Iterator[Figure]:
    """Web processes, Celery workers with the real model, and an import into the same corpus."""
    grown.timed("rest", module=STEPS)
    ((first,),) = grown.ask("SELECT max(id) FROM corpus_recording")
    manifest = synthetic.write(data, grown.site.home / f"more-{first}", IMPORTED, first=first)
    sessions, truths = crowd.enrol(grown.site, CORPUS, VOLUNTEERS), crowd.librispeech_truths(data)
    with _redis() as broker:
        site = replace(grown.site, settings={"EARMARK_BROKER_URL": broker, **grown.site.settings})
        grown = replace(grown, site=site)
        with (
            grown.running("serve", "--port", site.port) as web,
            grown.running("worker", "--queue", "default") as worker,
            grown.running("worker", "--queue", "models") as model,
            crowd.working(
                site, CORPUS, sessions, pace_s=PACE_S, arrival_s=ARRIVAL_S, truths=truths
            ) as record,
        ):
            seen = _scoring(grown, ARRIVAL_S + PACE_S)  # by then each has answered once
            with (
                grown.running("ingest", CORPUS, manifest) as ingest,
                memory.watched(
                    web=web, worker=worker, model=model, ingest=ingest, database=grown.server.pid
                ) as peaks,
            ):
                since, before, scored = time.monotonic(), _segments(grown), _scored(grown)
                seen += _scoring(grown, CROWDED_S)
                imported, scored = _segments(grown) - before, _scored(grown) - scored
    manifest.unlink()
    if not 0 < imported < IMPORTED:
        raise RuntimeError(f"The import did not run throughout: {imported:,} segments went in")
    yield Figure("crowded: segments imported a second", imported / CROWDED_S)
    yield Figure("crowded: answers a second", len(record.ms("send", since=since)) / CROWDED_S)
    yield Figure.at_most("crowded: errors", len(record.errors), 0)
    for kind in "lease", "send", "clip":
        middle, high = np.percentile(record.ms(kind, since=since), [50, 95])
        yield Figure(f"crowded: {kind}, median ms", middle)
        yield Figure.at_most(f"crowded: {kind}, 95th percentile, ms", high, 150)
    yield Figure("scoring: texts scored a second", scored / CROWDED_S)
    yield from _lag(seen, since)
    yield Figure("crowded: the worker with the model, peak MiB", peaks.pop("model"))
    for name, mib in peaks.items():
        yield Figure.at_most(f"crowded: {name}, peak MiB", mib, MOST_MIB)


def _segments(grown: Grown) -> int:
    return int(grown.ask("SELECT sum(segments) FROM corpus_tally")[0][0])


def _scored(grown: Grown) -> int:
    return int(grown.ask("SELECT count(score) FROM corpus_fit")[0][0])


def _scoring(grown: Grown, seconds: float) -> list[tuple[float, int, int]]:
    """Now and then: the time, the newest text that was to be scored, and the oldest that waits."""
    sql = "SELECT (SELECT max(id) FROM corpus_fit), (SELECT min(id) FROM corpus_fit WHERE pending)"
    seen, until = [], time.monotonic() + seconds
    while time.monotonic() < until:
        ((newest, oldest),) = grown.ask(sql)
        seen.append((time.monotonic(), newest, oldest or newest + 1))
        time.sleep(2)
    return seen


def _lag(seen: list[tuple[float, int, int]], since: float) -> Iterator[Figure]:
    times, newest, oldest = zip(*seen, strict=True)
    first, seconds = bisect_left(times, since), times[-1] - since
    asked_at = [times[min(bisect_left(newest, pk), now)] for now, pk in enumerate(oldest)]
    lags = np.subtract(times, asked_at)[first:]
    yield Figure("scoring: texts asked for a second", (newest[-1] - newest[first]) / seconds)
    yield Figure("scoring: median lag, seconds", np.median(lags))
    yield Figure("scoring: lag at the end, seconds", lags[-1])


@contextmanager
def _redis() -> Iterator[str]:
    port = str(free_port())
    command = ["redis-server", "--port", port, "--bind", "127.0.0.1", "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            yield f"redis://127.0.0.1:{port}/0"
        finally:
            server.terminate()


def beside_label_studio(data: Path) -> Iterator[Figure]:
    """Each on SQLite and its own server, with the same texts. Neither's audio is fetched."""
    ours, tasks = yield from _flat_out(data)
    theirs = yield from _label_studio_flat_out(tasks)
    yield Figure.at_least("SQLite: times Label Studio", ours / theirs, 10)


def _flat_out(data: Path) -> Iterator[Figure]:
    """Under `earmark start`, whose worker scores the answers meanwhile."""
    with scratch_site() as site:
        site = replace(site, settings=crowd.NO_LIMITS)
        manifest = synthetic.write(data, site.home / "given", SEGMENTS)
        site.earmark("ingest", CORPUS, manifest, "--language", "en")
        site.earmark("decode", module=STEPS)
        site.earmark("work", *JOBS, module=STEPS)
        sessions, truths = crowd.enrol(site, CORPUS, USERS), crowd.librispeech_truths(data)
        with site.serving():
            started = time.monotonic()
            with crowd.working(site, CORPUS, sessions, truths=truths, listens=False) as record:
                time.sleep(FLAT_OUT_S)
            rate = len(record.acknowledged) / (time.monotonic() - started)
        with closing(sqlite3.connect(site.home / "earmark.sqlite3")) as database:
            (twice,) = database.execute(GIVEN_TWICE).fetchone()
            (stored,) = database.execute("SELECT count(*) FROM review_answer").fetchone()
        rows = map(json.loads, manifest.read_text().splitlines())
        tasks = [(f"{row['id']}.opus", row["text"]) for row in rows]
    yield Figure("SQLite: segments a second", rate)
    yield Figure.at_most("SQLite: tasks given out twice", twice, 0)
    yield Figure.at_most("SQLite: errors", len(record.errors), 0)
    yield Figure.at_most(
        "SQLite: answers lost or doubled", abs(stored - len(record.acknowledged)), 0
    )
    return rate, tasks


def _label_studio_flat_out(tasks: list[tuple[str, str]]) -> Iterator[Figure]:
    given: Counter[int] = Counter()
    answered, errors = [], []
    with label_studio.running() as peer:
        project = peer.project(tasks)

        def work(user: label_studio.LabelStudio) -> None:
            while time.monotonic() < started + FLAT_OUT_S:
                try:
                    task = user.call(f"/api/dm/actions?id=next_task&project={project}", {})
                    given[task["id"]] += 1
                    said = {"result": task["predictions"][0]["result"], "lead_time": 20}
                    answered.append(user.call(f"/api/tasks/{task['id']}/annotations", said))
                except OSError as error:
                    errors.append(error)

        users = [threading.Thread(target=work, args=[_sign_up(peer, n)]) for n in range(USERS)]
        started = time.monotonic()
        for user in users:
            user.start()
        for user in users:
            user.join()
        rate = len(answered) / (time.monotonic() - started)
    yield Figure("Label Studio: segments a second", rate)
    yield Figure("Label Studio: tasks given out", len(given))
    yield Figure("Label Studio: tasks given out twice", sum(n > 1 for n in given.values()))
    yield Figure("Label Studio: errors", len(errors))
    return rate


def _sign_up(peer: label_studio.LabelStudio, number: int) -> label_studio.LabelStudio:
    """The same server, as another user."""
    cookies = urllib.request.HTTPCookieProcessor(jar := http.cookiejar.CookieJar())
    browser = urllib.request.build_opener(cookies, urllib.request.ProxyHandler({}))
    browser.open(address := f"{peer.url}/user/signup/?next=/api/current-user/token").close()
    form = {"email": f"user{number}@example.org", "password": peer.secret, "how_find_us": "Other"}
    form["csrfmiddlewaretoken"] = next(c.value for c in jar if c.name == "csrftoken")
    browser.open(address, urllib.parse.urlencode(form).encode()).close()
    with browser.open(f"{peer.url}/api/current-user/token") as reply:
        return replace(peer, secret=json.load(reply)["token"])
