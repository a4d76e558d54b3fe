"""Writing a batch of rows, and queueing the work that it calls for. Lock the corpus first."""

from collections.abc import Sequence

from corpus import bulk, corpora, jobs, segments
from corpus.formats.entry import Entry
from corpus.models import Corpus, Origin, Provenance, Recording, Segment, Status
from corpus.releases import takedown
from pipeline import assess, label
from pipeline.alignment import requests
from pipeline.ingest import refiling
from pipeline.ingest.comparison import Changes, Row
from pipeline.ingest.report import Report
from pipeline.ingest.texts import Texts


def store(corpus: Corpus, changes: Changes) -> None:
    """Add and update segments. An update that people got to first is counted as kept."""
    with segments.inserting([new for _, new in changes.new], origin=Origin.IMPORT) as ids:
        _store_rest(corpus, changes, ids)


def _store_rest(corpus: Corpus, changes: Changes, ids: Sequence[int]) -> None:
    updated = segments.reimport({pk: new for pk, (_, new) in changes.newer.items()})
    changes.kept += len(changes.newer) - len(updated)
    changes.newer = {pk: changes.newer[pk] for pk in updated}
    stored = dict(zip(ids, changes.new, strict=True)) | changes.newer
    Provenance.objects.filter(segment__in=updated).delete()
    _store_provenance(stored)
    if stored and corpus.takedowns.exists():
        takedown.erase_new_contexts(Segment.objects.filter(pk__in=list(stored)))
    if changes.refiled:
        refiling.apply(corpus, changes.refiled)
    corpora.add_dialects(corpus, {new.dialect for _, new in stored.values()})
    blank = [pk for pk, (_, new) in stored.items() if new.status == Status.UNLABELLED]
    for batch in label.job_sized(Segment.objects.filter(pk__in=blank).order_by("pk")):
        label.queue(corpus, segments=batch)
    if stored.keys() - blank and not corpus.language:
        jobs.ensure(corpus, "detect_language")
    if weak := [pk for pk, (_, new) in stored.items() if new.status == Status.WEAK]:
        assess.follow_up(corpus, weak)
        if ids:
            jobs.enqueue(corpus, "count_texts", first=min(ids), last=max(ids))


def queue_cutting(corpus: Corpus, whole: dict[int, Entry], report: Report) -> None:
    """Have new recordings, by id, aligned to their row's text, or labelled if it has none."""
    texts, to_align, to_label = Texts(corpus, (), report), [], []
    for recording in Recording.objects.filter(pk__in=whole).order_by("pk"):
        corpora.add_dialects(corpus, {recording.dialect})
        if text := whole[recording.pk].text:
            texts.attach(recording, texts.keep(recording.name, text))
            to_align.append(recording)
        else:
            to_label.append(recording)
    requests.queue(corpus, to_align)
    for batch in label.job_sized(to_label):
        label.queue(corpus, recordings=batch)


def _store_provenance(stored: dict[int, Row]) -> None:
    rows = [
        (pk, entry.split, entry.confidence, entry.context, entry.fields)
        for pk, (entry, _) in stored.items()
        if entry.split or entry.confidence is not None or entry.context or entry.fields != "{}"
    ]
    bulk.insert(Provenance, "segment_id split confidence context fields", rows)
