"""How a corpus stands and where it is heading, in charts."""

from collections import Counter, defaultdict
from datetime import timedelta
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.dateformat import format as format_date
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from corpus import charts, selection
from corpus.charts import Chart, Datum
from corpus.models import Corpus, Membership, Role, Status
from corpus.search import index
from corpus.search.tokens import Kind
from corpus.templatetags.display import duration, number
from corpus.views.access import page, requires
from review import audit, forecast
from review.interval import Estimate

STATUSES = [Status.SETTLED, Status.DISPUTED, Status.WEAK, Status.UNLABELLED, Status.EXCLUDED]
COLUMNS = 30  # of corrections over time; each is a day, or as many as it takes
MAX_DIALECTS = 20


class TargetForm(forms.Form):
    target = forms.FloatField(label=gettext_lazy("Target, in percent"), min_value=0, max_value=100)


@requires(Role.ADMIN)
def overview(request: HttpRequest, member: Membership) -> HttpResponse:
    corpus = member.corpus
    index.refresh(corpus)
    hours: dict[str, Counter[str]] = defaultdict(Counter)
    for tally in corpus.tallies.filter(segments__gt=0, status__in=STATUSES):
        hours[tally.dialect][tally.status] += tally.duration_ms
    whole = sum(hours.values(), Counter())
    estimate = audit.recent_estimate(corpus)
    return page(
        request,
        member,
        "data/dashboard.html",
        totals=[(status, whole[status]) for status in STATUSES if whole[status]],
        hours=_hours(hours),
        funnel=_funnel(corpus),
        corrections=_corrections(corpus),
        estimate=estimate,
        **(_outlook(request, corpus, estimate) if estimate else {}),
    )


def _hours(hours: dict[str, Counter[str]]) -> Chart | None:
    unnamed = _("No dialect given") if len(hours) > 1 else _("All speech")
    largest = sorted(hours.items(), key=lambda pair: -pair[1].total())[:MAX_DIALECTS]
    return charts.stacked(
        [
            Datum(dialect or unnamed, {s.value: ms[s] for s in STATUSES}, duration(ms.total()))
            for dialect, ms in largest
        ]
    )


def _funnel(corpus: Corpus) -> Chart | None:
    first, *others = selection.funnel(corpus)
    last = others[-1]
    return charts.stacked(
        [
            Datum(first.name, {"weak": first.left_ms}, duration(first.left_ms)),
            *(
                Datum(s.name, {"weak": s.left_ms, "excluded": s.lost_ms}, f"−{duration(s.lost_ms)}")
                for s in others
                if s.lost_ms
            ),
            Datum(_("Kept"), {"settled": last.left_ms}, duration(last.left_ms)),
        ]
    )


def _corrections(corpus: Corpus) -> Chart | None:
    today = timezone.localdate()
    days = [
        ((today - today.fromisoformat(day)).days, kind, count)
        for kind, day, count in corpus.terms.filter(
            kind__in=[Kind.BY_PEOPLE, Kind.BY_FIX]
        ).values_list("kind", "value", "segments")
    ]
    step = max((ago for ago, *_rest in days), default=0) // COLUMNS + 1
    counts: list[Counter[str]] = [Counter() for _column in range(COLUMNS)]
    for ago, kind, count in days:
        counts[max(0, ago) // step][kind] += count
    return charts.stacked(
        [
            Datum(
                format_date(today - timedelta(days=back * step), "j M"),
                {"settled": counts[back][Kind.BY_PEOPLE], "machine": counts[back][Kind.BY_FIX]},
                number(counts[back].total()),
            )
            for back in reversed(range(COLUMNS))
        ]
    )


def _outlook(request: HttpRequest, corpus: Corpus, estimate: Estimate) -> dict[str, Any]:
    """The estimate's interval, and the error rate against the hours of work that are to come."""
    halved = round(estimate.percent / 2, 1)
    form = TargetForm({"target": request.GET.get("target", halved)})
    target = form.cleaned_data["target"] if form.is_valid() else halved
    top = 1.2 * estimate.high
    low, middle, high = (
        charts.share(x, top) for x in (estimate.low, estimate.percent, estimate.high)
    )
    context: dict[str, Any] = {
        "form": form,
        "interval": {"low": low, "size": round(high - low, 2), "middle": middle, "top": top},
    }
    if not (ahead := forecast.of(corpus, estimate)):
        return context

    def line(percent: float) -> list[str]:
        return [
            f"{charts.share(hours, ahead.hours[-1])},{100 - charts.share(percent * left, top):.2f}"
            for hours, left in zip(ahead.hours, ahead.left, strict=True)
        ]

    def needed(percent: float) -> str:
        hours = ahead.hours_to(target, percent)
        return "" if hours is None else duration(round(hours * 3_600_000))

    return context | {
        "forecast": ahead,
        "line": " ".join(line(estimate.percent)),
        "band": " ".join([*line(estimate.high), *reversed(line(estimate.low))]),
        "target_y": round(100 - charts.share(min(target, top), top), 2),
        "whole_pass": duration(round(ahead.hours[-1] * 3_600_000)),
        "floor": estimate.percent * ahead.left[-1],
        "is_met": estimate.percent <= target,
        "needed": needed(estimate.percent),
        "least": needed(estimate.low),
        "most": needed(estimate.high),
    }
