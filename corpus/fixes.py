"""Fixing an error everywhere: suggesting, proposing, applying and undoing. People's text stays."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from more_itertools import chunked

from corpus import explorer, jobs, segments
from corpus.errors import Refusal
from corpus.models import Corpus, Fix, Job, Mend, Origin, Revision, Segment, Status, User
from corpus.progress import Progress
from corpus.search.tokens import Kind
from corpus.text import corrections
from corpus.text.corrections import MAX_CHARACTERS, MAX_WORDS, Correction
from corpus.text.written import clean

CONSIDERED = 1000  # of the most frequent corrections
BATCH = 50  # segments to a transaction


@dataclass(frozen=True, slots=True)
class Suggestion:
    wrong: str
    right: str
    corrected: int  # segments in which people made it
    left: int  # that still hold the wrong word; for several words, at most so many


def suggestions(corpus: Corpus) -> list[Suggestion]:
    """People's corrections whose error still stands elsewhere, the most telling first."""
    progress = Progress.of(corpus.tallies.all())
    heard = progress.settled_segments / max(progress.segments, 1)
    standing = [found for found in by_people(corpus) if found.left]
    # A word that people corrected nearly every time they met it comes before a common one.
    return sorted(standing, key=lambda s: -(s.corrected**2) / (s.corrected + heard * s.left))


def by_people(corpus: Corpus) -> list[Suggestion]:
    """The corrections that they have made most often."""
    made = corpus.terms.filter(kind=Kind.CORRECTION).order_by("-segments")[:CONSIDERED]
    counts: Counter[tuple[str, str]] = Counter()
    written: dict[tuple[str, str], str] = {}
    for value, count in made.values_list("value", "segments"):
        wrong, right = value.split("\t")
        counts[key := (wrong, corpus.normaliser(right))] += count
        written.setdefault(key, right)
    words = {"", *(word for wrong, _right in counts for word in wrong.split())}
    holding = dict(
        corpus.terms.filter(kind=Kind.WORD, value__in=words).values_list("value", "segments")
    )
    return [
        Suggestion(key[0], written[key], count, min(holding.get(w, 0) for w in key[0].split()))
        for key, count in counts.items()
    ]


@transaction.atomic
def propose(corpus: Corpus, wrong: str, right: str, *, by: User | None = None) -> Fix:
    """Have a job find the error and check each place against its audio. Nothing is changed."""
    fold, right = corpus.normaliser, clean(right)
    for text in wrong, right:
        if not 0 < len(fold.words(text)) <= MAX_WORDS or len(text) > MAX_CHARACTERS:
            message = _("Give 1 to %(words)d words on each side, of up to %(length)d characters.")
            raise Refusal(message % {"words": MAX_WORDS, "length": MAX_CHARACTERS})
    if fold(wrong) == fold(right):
        raise Refusal(_("These count as the same words, so there is no error to fix."))
    fix = corpus.fixes.create(wrong=fold(wrong)[:200], right=right, created_by=by)
    _start(fix, Fix.State.PROPOSED, "check_fix")
    return fix


def is_open(segment: Segment) -> bool:
    """Whether a fix may change it: weak, and nobody has begun on it. Its `current` is read."""
    return segment.status == Status.WEAK and segments.is_untouched(segment)


def places(fix: Fix, text: str) -> list[corrections.Place]:
    return corrections.find(Correction(fix.wrong, fix.right), text, fix.corpus.normaliser)


def is_busy(fix: Fix) -> bool:
    return fix.job is not None and fix.job.state in jobs.UNFINISHED


def shown(fix: Fix) -> QuerySet[Mend]:
    return fix.mends.filter(segment__hidden=False).select_related("segment")


def preview(mends: list[Mend]) -> list[tuple[Mend, str, str]]:
    """Each with the text that was checked, and what it would become."""
    checked = Revision.objects.filter(segment__in=[0, *(mend.segment_id for mend in mends)])
    texts = {(r.segment_id, r.number): r.text for r in checked}
    return [(m, text := texts[m.segment_id, m.revision_number], mended(m, text)) for m in mends]


def choose(fix: Fix, segment_ids: list[int], *, among: list[int]) -> int:
    """Choose these and not the others, unless it is too late. Gives how many were set."""
    if fix.state != Fix.State.PROPOSED:
        return 0
    return fix.mends.filter(segment__in=among).update(chosen=Q(segment__in=[0, *segment_ids]))


@transaction.atomic
def apply(fix: Fix) -> None:
    _require(fix, Fix.State.PROPOSED)
    _start(fix, Fix.State.APPLIED, "apply_fix")


@transaction.atomic
def undo(fix: Fix) -> None:
    _require(fix, Fix.State.APPLIED)
    _start(fix, Fix.State.UNDONE, "undo_fix")


def send_to_volunteers(fix: Fix) -> int:
    """Put every place that the fix has not changed at the front of the queue."""
    ids = list(fix.mends.filter(applied_as=None).values_list("segment", flat=True))
    return sum(map(explorer.send_to_front, chunked(ids, 10 * BATCH)))


def mended(mend: Mend, text: str) -> str:
    """The text with the mend made. Another fix may have changed other words of it meanwhile."""
    found = places(mend.fix, text)
    if len(found) != len(mend.taken):
        return text
    return corrections.replace(text, list(compress(found, mend.taken)), mend.fix.right)


def make(job: Job, fix: int) -> None:
    """The job that applies the chosen mends, except to text that is newer than the check."""
    wanted = Mend.objects.filter(fix=fix, fix__state=Fix.State.APPLIED, chosen=True)

    def change(mend: Mend, segment: Segment) -> None:
        since = segment.revisions.filter(number__gt=mend.revision_number).exclude(origin=Origin.FIX)
        checked, now = segment.revisions.get(number=mend.revision_number), segment.current
        text = mended(mend, now.text)
        if text != now.text and (now.text == checked.text or not since.exists()):
            # A labeller's name is kept, so that a newer one may still replace its text.
            model = "" if now.origin == Origin.IMPORT else now.model
            segments.revise(segment, text=text, status=Status.WEAK, origin=Origin.FIX, model=model)
            mend.applied_as = segment.revision_number

    _each(job, wanted.filter(applied_as=None), change)


def unmake(job: Job, fix: int) -> None:
    """The job that brings the earlier text back, where the fix's own still stands."""

    def change(mend: Mend, segment: Segment) -> None:
        ours, was = segment.revisions.filter(number__lte=mend.applied_as).order_by("-number")[:2]
        if segment.current.text == ours.text:
            origin = Origin(was.origin)
            segments.revise(
                segment, text=was.text, status=Status.WEAK, origin=origin, model=was.model
            )
            mend.applied_as = None

    _each(job, Mend.objects.filter(fix=fix).exclude(applied_as=None), change)


def _each(job: Job, mends: QuerySet[Mend], change: Callable[[Mend, Segment], None]) -> None:
    ids = list(mends.order_by("segment").values_list("pk", flat=True))
    job.done, job.total = 0, len(ids)
    for some in chunked(ids, BATCH):
        with jobs.committing(job, done=job.done + len(some)):
            batch = {
                m.segment_id: m for m in mends.filter(pk__in=some).select_related("fix__corpus")
            }
            rows = Segment.objects.filter(pk__in=batch).order_by("pk")
            list(rows.select_for_update(no_key=True).values_list("pk"))
            for segment in filter(is_open, rows.select_related("current")):
                change(batch[segment.pk], segment)
            Mend.objects.bulk_update(batch.values(), ["applied_as"])
            jobs.enqueue(job.corpus, "rank", segments=sorted(batch))
            if again := list(rows.filter(validation__isnull=False).values_list("pk", flat=True)):
                jobs.enqueue(job.corpus, "align", total=len(again), segments=again)


def _require(fix: Fix, state: Fix.State) -> None:
    fix.refresh_from_db(from_queryset=Fix.objects.select_for_update(no_key=True))
    if fix.state != state or is_busy(fix):
        raise Refusal(_("That cannot be done now. Look at the fix again."))


def _start(fix: Fix, state: Fix.State, kind: str) -> None:
    fix.state, fix.job = state, jobs.enqueue(fix.corpus, kind, fix=fix.pk)
    fix.save(update_fields=["state", "job"])
