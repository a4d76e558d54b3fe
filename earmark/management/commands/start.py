import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from zlib import crc32

from django.conf import settings
from django.core.management import CommandParser
from django.utils.text import slugify

from corpus import accounts, corpora, jobs, links, store
from corpus.errors import Refusal
from corpus.management.base import EarmarkCommand
from corpus.management.console import note
from corpus.models import Corpus, Link
from pipeline import demo


class Command(EarmarkCommand):
    help = "Run Earmark: set up, ingest, serve, label, and print the admin's sign-in link."
    example = "start ~/interviews --language ar --host 0.0.0.0"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "paths",
            metavar="PATH",
            nargs="*",
            type=store.place,
            help="audio to ingest, into a corpus named after the first",
        )
        parser.add_argument("--demo", action="store_true", help="add synthetic demo speech")
        parser.add_argument("--language", default="", help="such as en or ar; otherwise detected")
        parser.add_argument("--model", default="", help="a Hugging Face name or a folder")
        parser.add_argument(
            "--host", default="127.0.0.1", help="0.0.0.0 lets phones on your network in"
        )
        parser.add_argument("--port", type=int, default=8000, help="default: 8000")

    def handle(self, paths: list[Path], host: str, port: int, **options: Any) -> None:
        from earmark import server, workers
        from pipeline.management.ingesting import ingest_aloud

        if missing := [path for path in paths if not path.exists()]:
            raise Refusal(f"{missing[0]}: no such file or folder.")
        server.serve(host, port)
        work = demo.corpora() if options["demo"] else []
        if paths:
            corpus = corpora.find_or_create(name_for(paths[0]), language=options["language"])
            work.append((corpus, paths))
        for corpus, _ in work:
            corpora.choose_models(corpus, model=options["model"])
        if not work and (options["model"] or options["language"]):
            note("--model and --language are for the audio given with them, and none was.")
        for corpus in Corpus.objects.all():
            jobs.retry_failed(corpus)

        with suppress(KeyboardInterrupt), workers.supervised(workers.QUEUES):
            note(f"Earmark is at {settings.SITE_URL}, with its data in {settings.HOME}.")
            note("Ctrl-C stops it. This link signs you in as the admin, once:")
            self.stdout.write(links.make(Link.Kind.SIGN_IN, user=accounts.site_admin()))
            self.stdout.flush()
            for corpus, given in work:
                ingest_aloud(corpus, given, refuse=self.refuse)
            while True:
                time.sleep(1)
        note("Stopped. The next start goes on from here.")


def name_for(path: Path) -> str:
    path = path.resolve()
    name = path.name if path.is_dir() else path.stem
    latin = slugify(name)[:40]
    # Names in another script would all shrink to the same few letters.
    return latin if latin and name.isascii() else f"{latin or 'corpus'}-{crc32(bytes(path)):08x}"
