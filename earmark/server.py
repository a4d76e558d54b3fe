"""The web server, and the worker that `start` runs beside it."""

import gc
import ipaddress
import multiprocessing
import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

import ifaddr
import waitress
from django.conf import settings
from django.db import connection

from corpus.errors import Refusal
from corpus.models import Corpus
from earmark import home, workers
from review.consensus import vocabulary
from review.desk.ahead import Cutter

MAX_REQUEST_BYTES = 10 * 2**20
MAX_CONNECTIONS = 1000  # to one process
# Each keeps one connection to the database, so they are its pool. psycopg's own would wait twice as
# long for each dead connection that it finds after PostgreSQL restarts.
THREADS = 8
RESTART_SECONDS = 1
CUTTER_SECONDS = 1
CUTTER_NICENESS = 9  # after requests, and before jobs


def listen(host: str, port: int) -> socket.socket:
    """Take the address, and make links point at it."""
    if not 0 <= port < 2**16:  # the system would quietly take another
        raise Refusal(f"There is no port {port}. Choose a --port up to 65535.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=MAX_CONNECTIONS)
    except (OSError, ValueError, TypeError) as error:
        raise Refusal(
            f"Cannot serve on {host}, port {port}: {error}. Choose another --port or --host."
        ) from error
    names = [f"[{name}]" if ":" in name else name for name in _names(host)]
    settings.ALLOWED_HOSTS += names
    settings.SITE_URL = settings.PUBLIC_URL or f"http://{names[0]}:{listener.getsockname()[1]}"
    home.remember_address(settings.SITE_URL)
    return listener


def serve(host: str, port: int) -> None:
    """Serve in the background of this process."""
    threading.Thread(target=_server(listen(host, port)).run, daemon=True).start()


def load() -> None:
    """The site's code and word lists, so that no request waits for them or their collection."""
    for module in "earmark.wsgi", settings.ROOT_URLCONF:
        import_module(module)
    for language in Corpus.objects.values_list("language", flat=True).distinct():
        vocabulary.frequencies(language)
    gc.freeze()


def serve_in_processes(listener: socket.socket, count: int) -> NoReturn:
    """Keep so many web processes alive, and one that cuts clips, until this one is interrupted."""
    connection.close()  # or they would all share it
    forking = multiprocessing.get_context("fork")
    tasks = {f"web {n}": lambda: _server(listener).run() for n in range(count)} | {"clips": _cut}
    while True:
        for name in tasks.keys() - {child.name for child in forking.active_children()}:
            forking.Process(target=_for_parent, args=[tasks[name]], name=name, daemon=True).start()
        time.sleep(RESTART_SECONDS)


def _for_parent(task: Callable[[], None]) -> None:
    def end_with(parent: multiprocessing.process.BaseProcess) -> None:
        parent.join()
        os._exit(0)

    threading.Thread(target=end_with, args=[multiprocessing.parent_process()], daemon=True).start()
    with suppress(KeyboardInterrupt):
        task()


def _cut() -> None:
    os.nice(CUTTER_NICENESS)
    workers.repeat(Cutter().catch_up, CUTTER_SECONDS).join()


def _server(listener: socket.socket) -> Any:
    from earmark.wsgi import application

    return waitress.create_server(
        application,
        sockets=[listener],
        threads=THREADS,
        connection_limit=MAX_CONNECTIONS,
        asyncore_use_poll=True,
        max_request_body_size=MAX_REQUEST_BYTES,
        clear_untrusted_proxy_headers=False,  # earmark.proxy decides whom to believe
        ident="Earmark",
    )


def _names(host: str) -> list[str]:
    """What others can call a server on `host`; the likeliest to reach a phone comes first."""
    if host not in ("0.0.0.0", "::"):
        return [host]
    every = [ip for card in ifaddr.get_adapters() for ip in card.ips]
    if host == "::":
        found = [ip.ip[0] for ip in every if ip.is_IPv6]
    else:
        found = [str(ip.ip) for ip in every if ip.is_IPv4]

    def unlikeliness(name: str) -> tuple[bool, bool]:
        address = ipaddress.ip_address(name)
        return address.is_loopback or address.is_link_local, not name.startswith("192.168.")

    return sorted(found, key=unlikeliness)
