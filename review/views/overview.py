"""A corpus's landing page."""

from django.contrib.auth.views import redirect_to_login
from django.db.models import Sum
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.vary import vary_on_headers

from corpus import accounts, guidelines, jobs, releases
from corpus.models import Corpus
from corpus.models.jobs import LABELLING
from corpus.progress import Progress, by_dialect
from corpus.views.access import turn_away
from review import audit, feedback

LEADERS = 10


@vary_on_headers("HX-Target")
def overview(request: HttpRequest, corpus: str) -> HttpResponse:
    found = Corpus.objects.filter(name=corpus).first()
    member = found and accounts.membership(request.user, found)
    if found is None or not (member or found.is_public):
        if not request.user.is_authenticated:
            return redirect_to_login(request.path)
        if found is None:
            raise Http404
        return turn_away(request, found)
    tallies = list(found.tallies.all())
    context: dict[str, object] = {
        "corpus": found,
        "member": member,
        "progress": Progress.of(tallies),
        "dialects": by_dialect(tallies),
        "labelling": _labelling(found),
    }
    if request.headers.get("HX-Target") == "progress":
        return render(request, "review/parts/progress.html", context)
    context |= {
        "estimate": audit.recent_estimate(found),
        "leaders": feedback.leaderboard(found, LEADERS) if member else [],
        "guidelines": guidelines.html(found),
        "release": releases.published(found).last(),
    }
    return render(request, "review/overview.html", context)


def _labelling(corpus: Corpus) -> dict[str, int] | None:
    """`done` and `total` over the jobs that label audio; None when there is none left to run."""
    if not jobs.unfinished(corpus).filter(kind__in=LABELLING).exists():
        return None
    labelling = corpus.jobs.filter(kind__in=LABELLING).exclude(state__in=jobs.STOPPED)
    return labelling.aggregate(done=Sum("done"), total=Sum("total"))
