from typing import Any

from django.conf import settings
from django.core.management import CommandParser
from django.db.models import Sum
from django.utils import timezone

from corpus import corpora, jobs, waiting
from corpus.management.base import EarmarkCommand
from corpus.management.console import count, duration, note, progress_bar
from corpus.models import Corpus, Job
from corpus.models.jobs import LABELLING
from pipeline.alignment import requests


class Command(EarmarkCommand):
    help = "Run all of a corpus's pending machine work, and wait for it."
    example = "process talks --model openai/whisper-small"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="CORPUS")
        parser.add_argument(
            "--model",
            default="",
            help="a Hugging Face name or a folder; the corpus keeps it, "
            "and unsettled segments that another model labelled are labelled again",
        )
        parser.add_argument(
            "--relabel",
            choices=["machine", "imported"],
            help="label unsettled segments again: another model's, or imported text as well",
        )
        parser.add_argument(
            "--second-opinion",
            metavar="MODEL",
            default="",
            help="a second model, whose disagreement shows where errors are",
        )
        parser.add_argument(
            "--align-again",
            action="store_true",
            help="align and validate unsettled text again, with the present model and rules",
        )
        requests.add_options(parser)

    def handle(self, name: str, model: str, second_opinion: str, **options: Any) -> None:
        from pipeline import assess, relabel

        corpus = corpora.named(name)
        corpora.choose_models(corpus, model=model, second_model=second_opinion)
        for dialect in corpus.dialects if model else ():
            if own := corpus.policy.get(dialect, {}).get("model"):
                note(f"{dialect} keeps its own labeller, {own}. `earmark policy` changes that.")
        requests.keep_options(corpus, options)
        jobs.retry_failed(corpus)
        started = timezone.now()
        if options["align_again"]:
            requests.again(corpus)
        elif options["write_back"]:
            assess.validate_again(corpus, corpus.segments.filter(validation__disfluent=True))
        again = options["relabel"]
        if (model or again) and (outdated := relabel.queue(corpus, imported=again == "imported")):
            note(f"Labelling {count(outdated, 'unsettled segment')} again.")
        assess.catch_up(corpus)
        first = jobs.unfinished(corpus).order_by("pk").first()
        labelling = corpus.jobs.filter(kind__in=LABELLING, pk__gte=first.pk if first else 0)

        def progress() -> tuple[str, int, int]:
            sums = labelling.aggregate(done=Sum("done", default=0), total=Sum("total", default=0))
            if sums["done"] < sums["total"]:
                return f"Labelling {duration(sums['total'])}", sums["done"], sums["total"]
            return f"{count(jobs.unfinished(corpus).count(), 'job')} to go", 0, 0

        if first and settings.BROKER_URL:
            note("Waiting for the Celery workers (`earmark worker`).")
        with progress_bar(progress):
            waiting.for_corpus(corpus)
        failed = corpus.jobs.filter(state=Job.State.FAILED)
        for error in failed.values_list("error", flat=True).distinct():
            self.refuse(f"Failed: {error}")
        for mismatch in requests.mismatches(corpus, since=started):
            self.refuse(mismatch)
        note(summary(corpus))


def summary(corpus: Corpus) -> str:
    tallies = corpus.tallies.filter(segments__gt=0).exclude(status="retired").values("status")
    parts = [
        f"{row['count']:,} {row['status']} ({duration(row['ms'])})"
        for row in tallies.annotate(count=Sum("segments"), ms=Sum("duration_ms")).order_by("status")
    ]
    return f"{corpus.name} has {', '.join(parts) or 'no segments'}."
