"""Keeping bad weak labels out of the queue and of releases, as GigaSpeech 3 does."""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from django.db.models import QuerySet

from corpus import bulk, jobs, policy, segments, tallies
from corpus.models import Corpus, Evidence, Job, Phrase, Reason, Segment, Status
from corpus.segments import NewSegment
from corpus.selection import READMITTED
from corpus.speech import Samples
from pipeline.selection import duplicates, privacy, rules

SEGMENTS_AT_ONCE = 1000


def labelled(corpus: Corpus, clips: Sequence[tuple[Segment, Samples, Evidence]]) -> None:
    """Select segments that a model has just labelled, in the transaction that stores them."""
    ids = [segment.pk for segment, _, _ in clips]
    earlier = Evidence.objects.filter(pk__in=ids)  # of an earlier labelling
    # A copy stays one, though its original may have other words by now, or have been withdrawn.
    originals = dict(earlier.values_list("pk", "copy_of"))
    earlier.delete()
    Phrase.objects.filter(segment__in=ids).delete()
    stored = _with_text(Segment.objects.all()).in_bulk(ids)
    for new, samples, evidence in clips:
        segment = evidence.segment = stored[new.pk]
        words = corpus.normaliser.words(segment.current.text)
        evidence.copy_of_id = originals.get(new.pk)
        if words and not evidence.copy_of_id:
            evidence.copy_of_id = duplicates.find_original(segment, words, samples)
        if not evidence.copy_of_id:
            evidence.text_key = duplicates.text_key(segment.recording.source_id, words)
            duplicates.number_texts([evidence])
        evidence.save(force_insert=True)
    _apply(corpus, stored.values())
    privacy.hide_across_cuts(list(stored.values()))


def imported(corpus: Corpus, new: Sequence[NewSegment]) -> list[NewSegment]:
    """The same rows, less the weak ones whose text is bad. `count_texts` then finds floods.

    Imported text is not judged by its audio: where the two disagree, volunteers see it first.
    """
    policy_of = _policies(corpus)

    def judged(row: NewSegment) -> NewSegment:
        found = row.status == Status.WEAK and rules.reasons(
            row.text, row.end_ms - row.start_ms, corpus.language, policy_of(row.dialect)
        )
        return replace(row, status=Status.EXCLUDED, flags=(*row.flags, *found)) if found else row

    return [judged(row) for row in new]


def count_texts(job: Job, first: int, last: int) -> None:
    """The job that finds floods of one text among the imported segments with these ids."""
    corpus = job.corpus
    rows = corpus.segments.filter(pk__range=(first, last), evidence=None, status=Status.WEAK)
    new = [
        Evidence(segment_id=pk, text_key=duplicates.text_key(source, corpus.normaliser.words(text)))
        for pk, source, text in rows.order_by("pk").values_list(
            "pk", "recording__source", "current__text"
        )
    ]
    with jobs.committing(job):
        duplicates.number_texts(new)
        counted = [(evidence.pk, evidence.text_key, evidence.same_text) for evidence in new]
        bulk.copy_missing(Evidence, "segment_id text_key same_text", counted)
        repeated = [evidence.pk for evidence in new if evidence.same_text > 1]
        _apply(corpus, _with_text(Segment.objects.filter(pk__in=repeated)))


def reselect(job: Job) -> None:
    """The job that applies changed thresholds to the whole corpus."""
    open_to_doubt = job.corpus.segments.filter(status__in=[Status.WEAK, Status.EXCLUDED])
    last = 0
    while True:
        with jobs.committing(job):
            page = _with_text(open_to_doubt).filter(pk__gt=last).order_by("pk")[:SEGMENTS_AT_ONCE]
            if not page:
                return
            _apply(job.corpus, page)
        last = page[len(page) - 1].pk
        jobs.give_way(job)


def _with_text(rows: QuerySet[Segment]) -> QuerySet[Segment]:
    locked = rows.select_for_update(of=["self"], no_key=True)
    return locked.select_related("current", "recording", "evidence")


@tallies.gathered()
def _apply(corpus: Corpus, judged: Iterable[Segment]) -> None:
    """Exclude or let back each segment, unless people have had their say on it."""
    policy_of = _policies(corpus)
    for segment in judged:
        earlier = {flag for flag in segment.flags if flag in Reason.values}
        is_ours = segment.status == Status.WEAK or (segment.status == Status.EXCLUDED and earlier)
        if not is_ours or READMITTED in segment.flags:
            continue
        found = rules.reasons(
            segment.current.text,
            segment.duration_ms,
            corpus.language,
            policy_of(segment.dialect),
            getattr(segment, "evidence", None),
        )
        status = Status.EXCLUDED if found else Status.WEAK
        if set(found) != earlier or status != segment.status:
            segments.mark(segment, status=status, flags={*segment.flags} - earlier | {*found})
            if segment.opened:  # its case closes or opens with it
                jobs.enqueue(corpus, "resettle", segments=[segment.pk])


def _policies(corpus: Corpus) -> Callable[[str], policy.Policy]:
    return functools.cache(functools.partial(policy.of, corpus))
