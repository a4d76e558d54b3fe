"""A corpus's background work, as it happens."""

from dataclasses import dataclass

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from corpus import jobs, pace
from corpus.models import Corpus, Job, Membership, Role
from corpus.text.written import clean
from corpus.views.access import page, requires
from corpus.views.responses import next_address, posted_ids

SHOWN_OF_EACH_STATE = 20
TITLES = {  # a kind that is not here goes by its name
    "ingest": gettext_lazy("Taking in files"),
    "check_audio": gettext_lazy("Checking the audio"),
    "detect_language": gettext_lazy("Finding the language"),
    "label": gettext_lazy("Transcribing"),
    "second_opinion": gettext_lazy("Asking a second model"),
    "align": gettext_lazy("Fitting text to the audio"),
    "align_text": gettext_lazy("Fitting text to the audio"),
    "score": gettext_lazy("Fitting answers to the audio"),
    "count_texts": gettext_lazy("Counting repeated texts"),
    "reselect": gettext_lazy("Choosing what to release"),
    "rank": gettext_lazy("Ordering the queue"),
    "rerank": gettext_lazy("Ordering the queue"),
    "learn": gettext_lazy("Ordering the queue"),
    "weigh_import": gettext_lazy("Weighing answers again"),
    "resettle": gettext_lazy("Weighing answers again"),
    "recount": gettext_lazy("Counting what each version holds"),
    "reconsider": gettext_lazy("Weighing answers again"),
    "index": gettext_lazy("Indexing for search"),
    "act_on_matches": gettext_lazy("Acting on a search"),
    "propose_fixes": gettext_lazy("Looking for likely errors"),
    "check_fix": gettext_lazy("Checking a fix against the audio"),
    "apply_fix": gettext_lazy("Applying a fix"),
    "undo_fix": gettext_lazy("Undoing a fix"),
    "change_models": gettext_lazy("Changing models"),
    "train": gettext_lazy("Training"),
    "hold_out": gettext_lazy("Choosing dev and test"),
    "release": gettext_lazy("Building a draft"),
    "takedown": gettext_lazy("Erasing withdrawn speech"),
    "download": gettext_lazy("Packing a release"),
}


@dataclass(frozen=True, slots=True)
class Line:
    job: Job
    title: str
    recordings: str  # the first that it covers, if any, and how many more
    remaining_ms: int | None


@requires(Role.ADMIN)
def overview(request: HttpRequest, member: Membership) -> HttpResponse:
    corpus = member.corpus
    work = pace.work(corpus)
    shown = [
        job
        for state in (Job.State.RUNNING, Job.State.FAILED)
        for job in corpus.jobs.filter(state=state).order_by("-finished_at")[:SHOWN_OF_EACH_STATE]
    ]
    shown += corpus.jobs.filter(state=Job.State.QUEUED).exclude(error="")[:SHOWN_OF_EACH_STATE]
    return page(
        request,
        member,
        "corpus/jobs.html",
        counts={
            state: sum(getattr(kind, state) for kind in work)
            for state in ("running", "queued", "failed", "cancelled")
        },
        kinds=[(_title(kind.kind), kind) for kind in work],
        lines=_lines(corpus, shown),
    )


@require_POST
@requires(Role.ADMIN)
def retry(request: HttpRequest, member: Membership) -> HttpResponse:
    """With nothing named, all that failed: what was cancelled stays so until it is asked for."""
    jobs.retry(_named(request, member.corpus, otherwise=Q(state=Job.State.FAILED)))
    messages.success(request, _("The work will go on from where it stopped."))
    return redirect(next_address(request, reverse("jobs", args=[member.corpus.name])))


@require_POST
@requires(Role.ADMIN)
def cancel(request: HttpRequest, member: Membership) -> HttpResponse:
    if jobs.cancel(_named(request, member.corpus, otherwise=Q(pk=None))):
        messages.success(request, _("Cancelled. What was stored is kept, and you can resume it."))
    return redirect(next_address(request, reverse("jobs", args=[member.corpus.name])))


def _named(request: HttpRequest, corpus: Corpus, *, otherwise: Q) -> QuerySet[Job]:
    if ids := posted_ids(request, "job"):
        return corpus.jobs.filter(pk__in=ids)
    kind = request.POST.get("kind", "")
    return corpus.jobs.filter(Q(kind=clean(kind)) if kind else otherwise)


def _title(kind: str) -> str:
    return str(TITLES.get(kind, kind.replace("_", " ")))


def _lines(corpus: Corpus, shown: list[Job]) -> list[Line]:
    covered = [job.arguments.get("recordings") or [0] for job in shown]
    firsts = corpus.recordings.filter(pk__in=[ids[0] for ids in covered])
    names = dict(firsts.values_list("pk", "name"))

    def named(first: int, *more: int) -> str:
        return names.get(first, "") + (f" (+{len(more)})" if more else "")

    return [
        Line(job, _title(job.kind), named(*ids), pace.remaining_ms(job))
        for job, ids in zip(shown, covered, strict=True)
    ]
