"""What screening and selection left out, and bringing it back."""

from dataclasses import dataclass

from django.db.models import Max, Sum
from django.utils.translation import gettext as _

from corpus import jobs, segments
from corpus.models import Corpus, Reason, ScreenedFile, Segment, Status
from corpus.segments import PERSONAL_TEXT
from corpus.speech import SAMPLES_PER_MS
from corpus.tallies import HIDDEN

__all__ = ["PERSONAL_TEXT", "READMITTED", "Reason", "Step", "count_audio", "funnel", "readmit"]

READMITTED = "readmitted"  # a flag: selection leaves this segment alone


@dataclass(frozen=True)
class Step:
    name: str
    lost_ms: int
    left_ms: int


def readmit(segment: Segment) -> None:
    """Put an excluded segment back in the queue and in releases, whatever the thresholds say."""
    if segment.status == Status.EXCLUDED:
        has_case = segment.opened and segments.is_open_to_machines(segment)
        # With a reason still on it, a machine could undo it if people flag it out later.
        flags = {*segment.flags, READMITTED}.difference(Reason.values)
        segments.mark(segment, status=Status.WEAK, flags=flags)
        if has_case:
            jobs.enqueue(segment.corpus, "resettle", segments=[segment.pk])


def funnel(corpus: Corpus) -> list[Step]:
    """The audio left after each step. A segment counts at the first step that it fails."""
    files = dict(corpus.screened_files.values_list("reason").annotate(Sum("duration_ms")))
    tallies = corpus.tallies.exclude(status=Status.RETIRED)
    by_reason = dict(tallies.values_list("reason").annotate(Sum("duration_ms")))
    segmented = sum(by_reason.values())
    audio = _samples(corpus)[0] // SAMPLES_PER_MS
    audio = max(audio, segmented)  # a manifest's segments may overlap
    by_reason.pop("", 0)
    losses = [
        (_("Offered"), 0),
        *((_("Screening: %s") % r.label, files.get(r, 0)) for r in ScreenedFile.Reason),
        (_("In no segment"), audio - segmented),
        *((str(reason.label), by_reason.pop(reason, 0)) for reason in Reason),
        (_("Personal information"), by_reason.pop(HIDDEN, 0)),
        (_("Flagged by people"), sum(by_reason.values())),
    ]
    steps, left = [], audio + sum(files.values())
    for name, lost in losses:
        left -= lost
        steps.append(Step(name, lost, left))
    return steps


def count_audio(corpus: Corpus) -> None:
    """Move the running total on, so that the funnel has only newer recordings to add up."""
    samples, newest = _samples(corpus)
    Corpus.objects.filter(pk=corpus.pk).update(counted_samples=samples, counted_until=newest)


def _samples(corpus: Corpus) -> tuple[int, int]:
    """The length of all its recordings, and the newest one's id."""
    uncounted = corpus.recordings.filter(pk__gt=corpus.counted_until)
    new = uncounted.aggregate(samples=Sum("samples", default=0), newest=Max("pk"))
    return corpus.counted_samples + new["samples"], new["newest"] or corpus.counted_until
