"""Labelling again with a newer model. It adds revisions, and leaves people's work alone."""

from collections.abc import Iterator

from django.db.models import Q

from corpus import jobs
from corpus.models import Corpus, Job, Origin, Segment, Status
from pipeline import assess, label, language

PAGE = 5000  # segments to a transaction


def queue(corpus: Corpus, *, imported: bool = False) -> int:
    """Queue the unheard segments that another model labelled, and give their number.

    Imported text may well be a person's, so it is replaced only if asked for.
    """
    return sum(_queue(corpus, page, imported) for page in _outdated(corpus, imported))


def follow_models(job: Job, relabel: bool, imported: bool = False, only: str = "") -> None:
    """The job that queues what a change of models calls for, or `only` this model's."""
    for page in _outdated(job.corpus, imported, only, after=job.done) if relabel else ():
        with jobs.committing(job, done=page[-1].pk):
            _queue(job.corpus, page, imported)
        jobs.give_way(job)
    with jobs.committing(job):
        assess.catch_up(job.corpus)


def _outdated(
    corpus: Corpus, imported: bool, only: str = "", after: int = 0
) -> Iterator[list[Segment]]:
    outdated = Q(pk=None)
    for dialect in ["", *corpus.dialects]:
        model = language.model_for(corpus, dialect)
        fixed_label = Q(current__origin=Origin.FIX, current__model__gt="")
        due = (Q(current__origin=Origin.MODEL) | fixed_label) & ~Q(current__model=model)
        if imported:
            due |= Q(current__origin=Origin.IMPORT)
            due |= Q(current__origin=Origin.FIX, current__model="")
        if only in ("", model):
            outdated |= due & Q(dialect=dialect)
    unheard = corpus.segments.exclude(label.BEGUN)
    segments = unheard.filter(outdated, status__in=[Status.WEAK, Status.EXCLUDED])
    spans = segments.only("corpus", "start_ms", "end_ms").order_by("pk")
    while page := list(spans.filter(pk__gt=after)[:PAGE]):
        yield page
        after = page[-1].pk


def _queue(corpus: Corpus, segments: list[Segment], imported: bool) -> int:
    for batch in label.job_sized(segments):
        label.queue(corpus, segments=batch, imported=imported)
    return len(segments)
