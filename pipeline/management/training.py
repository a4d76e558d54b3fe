"""What the commands `train` and `refine` share."""

from typing import Any

import orjson
from django import forms
from django.core.management import CommandParser

from corpus import jobs, waiting
from corpus.errors import Refusal
from corpus.management.base import EarmarkCommand
from corpus.management.console import count, duration, note, progress_bar
from corpus.models import Corpus, Job, TrainedModel, Training
from pipeline import language
from pipeline.learning import orders
from pipeline.learning.orders import Order, OrderForm

METAVARS = {"base": "MODEL", "release": "VERSION", "dialect": "DIALECT"}
OUTCOMES = Training.Outcome


class TrainingCommand(EarmarkCommand):
    recipes: set[str]

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="CORPUS")
        for name, field in OrderForm.base_fields.items():
            if name != "recipe" and self.recipes & orders.ONLY_FOR.get(name, self.recipes):
                parser.add_argument(f"--{name.replace('_', '-')}", **_option(name, field))
        parser.add_argument("--no-wait", action="store_true", help="leave it to a worker")

    def run(self, corpus: Corpus, wanted: list[Order], *, no_wait: bool) -> None:
        """Prints each model as a line of JSON."""
        language.of(corpus)  # which decides the default model to start from
        runs = [orders.start(corpus, order) for order in wanted]
        if no_wait:
            note(f"Queued. `earmark models {corpus.name}` lists the models that are finished.")
            return
        with progress_bar(lambda: _progress(corpus)):
            waiting.for_corpus(corpus)
        for run in corpus.trainings.filter(pk__in=[run.pk for run in runs]).order_by("pk"):
            for model in run.made.order_by("pk"):
                self.stdout.write(as_json(model))
            for line in _summary(run):
                note(line)
            if run.outcome in (OUTCOMES.STOPPED, OUTCOMES.UNFINISHED):
                self.refuse(run.problem or (run.job and run.job.error) or "It was cancelled.")
        failed = corpus.jobs.filter(state=Job.State.FAILED, pk__gt=runs[-1].job_id)
        for error in failed.values_list("error", flat=True).distinct():
            self.refuse(f"Failed: {error}")

    def orders(self, corpus: Corpus, options: dict[str, Any]) -> list[Order]:
        """One for each subset that is named."""
        found = []
        for subset in options["subset"] or [""]:
            form = OrderForm(corpus, options | {"subset": subset}, any_folder=True)
            if not form.is_valid():
                name, [error, *_] = next(iter(form.errors.items()))
                raise Refusal(f"--{name.replace('_', '-')}: {error}")
            found.append(form.order)
        return found


def as_json(model: TrainedModel) -> str:
    run = model.training
    own = "name stage segments duration_ms parameters dev test curve".split()
    line = {name: getattr(model, name) for name in own} | {
        "folder": None if run.is_deleted else str(model.folder),
        "settings": run.settings,
        **{name: getattr(run, name) for name in ("data", "outcome", "contest", "has_withdrawn")},
    }
    return orjson.dumps(line).decode()


def _option(name: str, field: forms.Field) -> dict[str, Any]:
    said = str(field.label)
    option: dict[str, Any] = {"help": said[0].lower() + said[1:]}
    if isinstance(field, forms.BooleanField):
        return option | {"action": "store_true"}
    if isinstance(field, forms.ChoiceField):
        choices = [value for value, _ in field.choices if value]  # type: ignore[union-attr, misc]
        return option | {"choices": choices, "nargs": "+" if name == "subset" else None}
    return option | {"metavar": METAVARS.get(name, "N")}


def _progress(corpus: Corpus) -> tuple[str, int, int]:
    run = corpus.trainings.filter(job__state=Job.State.RUNNING).select_related("job").first()
    if run and run.job:
        return f"Training: {run.stage or 'starting'}", run.job.done, run.job.total
    return f"{count(jobs.unfinished(corpus).count(), 'job')} to go", 0, 0


def _summary(run: Training) -> list[str]:
    lines = [
        f"{m.name} ({m.stage}) learnt from {duration(m.duration_ms)}. "
        f"WER: {m.dev['wer']:.1f}% on dev" + (f", {m.test['wer']:.1f}% on test." if m.test else ".")
        for m in run.made.order_by("pk")
    ]
    if run.data.get("apart_by") == "recording":
        lines.append(
            "The corpus has one source, or does not name its sources, so recordings were held out."
        )
    if contest := run.contest:
        verdict = "is now the labeller" if contest["is_won"] else "has no clear lead over it"
        lines.append(
            f"{contest['rival']} has {contest['rival_wer']:.1f}% on dev. "
            f"{contest['model']}, with {contest['wer']:.1f}%, {verdict}."
        )
        if contest["is_won"] and not contest["replaces_imported"] and contest["imported_wer"]:
            lines.append(
                f"Imported text, with {contest['imported_wer']:.1f}%, stays: "
                "it is replaced only with --relabel-imported, and only by a model that beats it."
            )
    return lines
