import gc
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from corpus import corpora, store
from corpus.errors import Refusal
from corpus.management.base import EarmarkCommand
from corpus.management.console import note
from corpus.models import Corpus
from corpus.text.written import clean
from pipeline.alignment import requests


class Command(EarmarkCommand):
    help = (
        "Add audio files, folders, manifests or whole corpora to a corpus, creating it if need be."
    )
    example = "ingest talks ~/talks --language en"

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("name", metavar="CORPUS", help="a short name")
        add("paths", metavar="PATH", nargs="+", type=store.place)
        add("--language", default="", help="such as en or ar; otherwise detected")
        add("--dialect", default="", type=clean, help="of all that is added")
        add("--model", default="", help="a Hugging Face name or a folder")
        add("--sources", metavar="TABLE", default="", help="each file's channel, licence and date")
        add("--dry-run", action="store_true", help="show what would happen, and store nothing")
        add("--report", metavar="FILE", type=Path, help="where to list refused rows, as CSV")
        text_help = "a book or captions for this audio; or, given again or as a folder, a library"
        add("--text", metavar="PATH", dest="texts", action="append", default=[], help=text_help)
        requests.add_options(parser)
        group = parser.add_argument_group("manifests")
        text = group.add_mutually_exclusive_group()
        for flag, value, meaning in (
            ("--checked", True, "people checked the text, so it comes in settled"),
            ("--weak", False, "all the text needs proofreading, whatever its rows say"),
        ):
            text.add_argument(flag, dest="checked", action="store_const", const=value, help=meaning)
        add = group.add_argument
        add("--copy", action="store_true", help="copy their audio into the store")
        add("--check-audio", action="store_true", help="decode all their audio now, not in a job")
        allow = "another folder that their audio may lie in"
        add("--allow", metavar="FOLDER", type=store.place, action="append", default=[], help=allow)

    def handle(self, name: str, paths: list[Path], **options: Any) -> None:
        from pipeline.management.ingesting import ingest_aloud

        if not any(path.exists() for path in paths):  # a slip should leave no empty corpus
            raise Refusal(f"{paths[0]}: no such file or folder.")
        # Rows hold no cycles, and looking for them takes a fifth of the time.
        gc.set_threshold(100_000)
        if options["dry_run"]:
            corpus = Corpus.objects.filter(name=name).first() or Corpus(pk=0, name=name)
        else:
            corpus = corpora.find_or_create(name, language=options["language"])
            corpora.choose_models(corpus, model=options["model"])
            requests.keep_options(corpus, options)
        chosen = "dialect checked copy check_audio dry_run sources texts allow report".split()
        refused = ingest_aloud(corpus, paths, refuse=self.refuse, **{k: options[k] for k in chosen})
        if not options["dry_run"] and corpus.jobs.filter(state="queued").exists():
            note(f"Next: `earmark process {name}` labels it, as does a running `earmark start`.")
        if refused:
            raise CommandError(f"Finished, with {refused:,} refused.")
