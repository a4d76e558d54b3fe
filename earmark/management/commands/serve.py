from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.management import CommandParser

from corpus.errors import Refusal
from corpus.management.base import EarmarkCommand
from corpus.threads import CORES


class Command(EarmarkCommand):
    help = "Serve the site in several processes. Jobs are left to `earmark worker`."
    example = "serve --host 0.0.0.0 --processes 4"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1")
        parser.add_argument("--port", type=int, default=8000, help="default: 8000")
        parser.add_argument(
            "--processes",
            type=int,
            default=min(2 * CORES, 4),
            help="default: two for each core, up to 4",
        )

    def handle(self, host: str, port: int, processes: int, **_: Any) -> None:
        from earmark import server

        if processes < 1:
            raise Refusal("--processes must be at least 1.")
        with suppress(KeyboardInterrupt), server.listen(host, port) as listener:
            server.load()
            self.stdout.write(settings.SITE_URL)
            self.stdout.flush()
            server.serve_in_processes(listener, processes)
