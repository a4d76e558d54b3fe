from typing import Any

from django.core.management import CommandParser

from corpus import corpora, waiting
from corpus.management.base import EarmarkCommand
from corpus.management.console import count, progress_bar
from corpus.releases import takedown


class Command(EarmarkCommand):
    help = "Erase a segment, recording or source for good, from old versions too."
    example = 'withdraw talks recording interview-7 --reason "The speaker asked"'

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="CORPUS")
        parser.add_argument("kind", choices=["segment", "recording", "source"])
        parser.add_argument("id", metavar="ID")
        parser.add_argument("--reason", default="", help="kept for admins alone")

    def handle(self, name: str, kind: str, id: str, reason: str, **_: Any) -> None:
        request = takedown.ask(takedown.find(corpora.named(name), kind, id), reason)
        with progress_bar(lambda: ("Erasing", 0, 0)):
            waiting.for_job(takedown.withdraw(request))
        self.stdout.write(f"Withdrew the {kind} {id}")
        for amendment in request.amendments.order_by("release__number"):
            version, lost = amendment.release.version, count(amendment.segments, "segment")
            self.stdout.write(f"  {version}, amendment {amendment.number}: {lost} removed")
