import gc
import os
import uuid

import hypothesis
import pytest
from playwright.sync_api import sync_playwright

from corpus import store
from tests import make, servers

IN_THE_STORE = "MEDIA_ROOT", "DOWNLOAD_ROOT", "UPLOAD_ROOT", "ALIGNMENT_CACHE"

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


# Most of these files' time goes to models, so one test from each stands for it on PostgreSQL.
STANDING_FOR = {
    "tests/docs/test_examples.py": "releases.md",
    "tests/pipeline/alignment/test_job.py": "test_a_book_found_in_a_library",
    "tests/pipeline/learning/test_job.py": "test_the_cycle_mends",
}
# These go first, so that no core is left idle while the last of them ends.
SLOWEST = ("tests/earmark/test_", "tests/docs/", "tests/pipeline/training/", "tests/pipeline/learn")


def pytest_collection_finish():
    """Or each full collection would go through all of torch and Transformers."""
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_collection_modifyitems(items):
    """A run on PostgreSQL leaves out what does not depend on the database."""
    items.sort(key=lambda item: not item.location[0].startswith(SLOWEST))
    if os.environ.get("EARMARK_TEST_DATABASE") == "postgresql":
        items[:] = [
            item
            for item in items
            if "browser" not in item.fixturenames
            and STANDING_FOR.get(item.location[0], "") in item.name
            and (
                item.get_closest_marker("django_db")
                or {"db", "transactional_db"} & set(item.fixturenames)
            )
        ]


@pytest.fixture(autouse=True)
def scratch_folders(settings, tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    settings.STORE = folder
    for name in (
        *IN_THE_STORE,
        "CLIP_CACHE",
        "BOOK_CACHE",
        "STORE_CACHE",
        "TRAINING_ROOT",
        "SCRATCH_ROOT",
    ):
        setattr(settings, name, folder / name.lower())


@pytest.fixture(scope="session")
def s3():
    with servers.s3() as gate:
        yield gate


@pytest.fixture
def bucket(s3, settings, scratch_folders, monkeypatch):
    """Moves the store into a bucket. Gives the gate before it, which can play faults."""
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    keys = {"access_key_id": servers.S3_KEY, "secret_access_key": servers.S3_SECRET}
    settings.S3 = {"endpoint": s3.url, **keys}
    settings.STORE = store.place(f"s3://store/{uuid.uuid4().hex}")
    for name in IN_THE_STORE:
        setattr(settings, name, settings.STORE / name.lower())
    return s3


@pytest.fixture
def corpus(db):
    return make.corpus()


@pytest.fixture(scope="session")
def browser():
    chromium = servers.program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
