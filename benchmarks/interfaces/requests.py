"""Times each page and API route in the tests' own tables, which hold every one.

`python -m benchmarks.interfaces.requests DATA SEGMENTS` runs in a scratch home. Each request is
undone, so that the next meets the same corpus.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import django

django.setup()

from django.conf import settings  # noqa: E402
from django.db.models import F  # noqa: E402
from django.test import Client  # noqa: E402

from benchmarks.admin_pages import grow  # noqa: E402
from corpus import jobs, releases, tokens  # noqa: E402
from corpus.management.base import migrate  # noqa: E402
from corpus.models import User  # noqa: E402
from corpus.releases import downloads, drafts  # noqa: E402
from corpus.search import index  # noqa: E402
from tests.browsing import client_of  # noqa: E402
from tests.earmark.api import test_every_route as api  # noqa: E402
from tests.earmark.api.world import build, undone  # noqa: E402
from tests.review.views import test_permissions as pages  # noqa: E402

TRIES = 3


def grown(data: Path, size: int) -> Any:
    world = build()
    corpus = world.corpus
    drafts.discard(corpus)
    grow(corpus, data, size)
    heard = world.settled.recording
    corpus.recordings.filter(location="").update(audio_hash=F("name"), location=heard.location)
    index.queue_due()
    jobs.run_all(kind="index")
    world.newer = drafts.wait_for(releases.draft(corpus, "large"))
    releases.publish(world.newer)
    jobs.run_job(downloads.request(world.newer, "corrections").pk)
    world.draft = drafts.wait_for(releases.draft(corpus, "3"))
    world.root = settings.HOME / "root"
    world.root.mkdir()
    settings.IMPORT_ROOTS, settings.ALLOWED_HOSTS = [world.root], ["testserver"]
    return world


def requests(world: Any) -> Iterator[tuple[str, Callable[[], Any]]]:
    users = world.volunteer.user, world.admin.user, User.objects.create_superuser("root")
    callers = {
        who: partial(_call, Client(), tokens.make(user, "timing", may_write=True))
        for who, user in zip(["volunteer", "admin", "root"], users, strict=True)
    }
    for expected, request, *body in api.ROUTES:
        allowed = [who for who in callers if expected[api.WHO.index(who)] == api.OK]
        if allowed:  # a few routes suit only a corpus or version that is open to all
            yield f"API {request}", partial(api.ask, callers[allowed[0]], world, request, *body)
    admin = client_of(world.admin.user)
    for name in pages.EVERYTHING:
        yield f"page {name}", partial(pages.ask, admin, name, world)
    inside = ["proofread/", f"segments/{world.ruled.pk}/", f"recordings/{world.recording.pk}/"]
    inside += ["removal/", "v/large/", f"v/large/since/{world.release.version}/"]
    yield "page /new/", partial(client_of(users[-1]).get, "/new/")
    for address in "/", "/sign-in/", "/account/", *(f"/c/talks/{end}" for end in inside):
        yield f"page {address}", partial(admin.get, address)


def _call(client: Client, secret: str, method: str, address: str, body: object) -> Any:
    data = body if isinstance(body, bytes) else json.dumps(body) if body is not None else b""
    headers = {"Authorization": f"Bearer {secret}"}
    return client.generic(method, address, data, "application/json", headers=headers)


def milliseconds(name: str, ask: Callable[[], Any]) -> float:
    """Processor time: the median of a few requests, after one that loads templates and code."""
    times = []
    for _ in range(1 + TRIES):
        with undone():
            started = time.process_time()
            response = ask()
            response.getvalue()
            times.append(1000 * (time.process_time() - started))
        if response.status_code >= 400:
            raise RuntimeError(f"{name} answered {response.status_code}")
    return median(times[1:])


if __name__ == "__main__":
    migrate()
    asked = requests(grown(Path(sys.argv[1]), int(sys.argv[2])))
    print(json.dumps({name: milliseconds(name, ask) for name, ask in asked}))
