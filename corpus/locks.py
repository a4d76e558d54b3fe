"""Taking turns, across machines or within a process. A lock ends with its process."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from zlib import crc32

from django.conf import settings
from django.db import connection
from filelock import FileLock

_turn = threading.Lock()


@contextmanager
def alone(purpose: str) -> Iterator[None]:
    """Wait until no other process is in a block of this purpose."""
    if connection.vendor == "sqlite":
        with FileLock(settings.HOME / f".{purpose}.lock"):
            yield
        return
    import psycopg

    # On a connection of its own, which no pool keeps open afterwards.
    with connection.wrap_database_errors:
        holder = psycopg.connect(**connection.get_connection_params(), autocommit=True)
    with closing(holder):
        with connection.wrap_database_errors:
            holder.execute("SET statement_timeout = 0; SET lock_timeout = 0")
            holder.execute("SELECT pg_advisory_lock(%s)", [crc32(purpose.encode())])
        yield


def in_turn() -> AbstractContextManager[object]:
    """Around a short transaction that many threads want at once, and that is inside no other.

    SQLite has one writer. The others would sleep, for longer each time, while newcomers pass them.
    """
    return _turn if connection.vendor == "sqlite" else nullcontext()
