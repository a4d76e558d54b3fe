"""Withdrawing speech: the one act that erases stored text and audio, old versions included."""

import json
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Count, Exists, Max, Min, OuterRef, Q, QuerySet, Sum
from django.utils.translation import gettext as _
from more_itertools import chunked

from corpus import jobs, segments, store, trained
from corpus.audio import clips, master, public
from corpus.errors import Refusal
from corpus.formats import rows
from corpus.formats.released import BEFORE
from corpus.models import (
    Alignment,
    Amendment,
    Corpus,
    DialectDoubt,
    DroppedSpan,
    Evidence,
    Excerpt,
    Fit,
    Job,
    Origin,
    Phrase,
    Provenance,
    Reading,
    Recording,
    ReleaseEntry,
    Retouched,
    Revision,
    Segment,
    Source,
    Status,
    Takedown,
    Text,
    User,
    Validation,
)
from corpus.releases import downloads, drafts, figures, quoting
from corpus.releases.building import review_side
from corpus.releases.rules import Rules
from corpus.search import backlog, index
from corpus.segments import TOUCHING_MS, WITHDRAWN
from corpus.text.written import clean

Target = Segment | Recording | Source
SEGMENTS_AT_ONCE = 200


def find(corpus: Corpus, kind: str, name: str) -> Target:
    """The segment, recording or source of this name."""
    kinds: dict[str, Any] = {
        "segment": corpus.segments,
        "recording": corpus.recordings,
        "source": corpus.sources,
    }
    if name and (found := kinds[kind].filter(name=clean(name)).first()):
        return found
    raise Refusal(_("Nothing of that kind is called %s.") % clean(name)[:200])


def ask(target: Target, reason: str, *, contact: str = "", by: User | None = None) -> Takedown:
    """Record a request. Nothing is removed until an admin decides."""
    return Takedown.objects.create(
        corpus_id=target.corpus_id,
        reason=clean(reason),
        contact=clean(contact),
        requested_by=by,
        **{str(target._meta.model_name): target},
    )


def decline(request: Takedown, *, by: User | None = None) -> None:
    _decide(request, Takedown.State.DECLINED, by)


@transaction.atomic
def withdraw(request: Takedown, *, by: User | None = None) -> Job:
    """Silence it at once, and queue the job that erases it. This cannot be undone."""
    _decide(request, Takedown.State.ERASING, by)
    if request.segment:
        _silence(request.segment)
        request.segment.refresh_from_db()  # for its bounds
        # Its twins, what it was split or joined into, and neighbours that share its words.
        for segment in _overlapping(request.segment).exclude(status=Status.RETIRED):
            _silence(segment)
    else:
        _recordings(request).update(withdrawn=True, cut_until_ms=None)
        waiting = Alignment.objects.filter(state=Alignment.State.WAITING)
        # A job that is at work on one then stores nothing.
        waiting.filter(recording__in=_recordings(request)).update(state=Alignment.State.ALIGNED)
    return jobs.enqueue(request.corpus, "takedown", takedown=request.pk)


def erase(job: Job, takedown: int) -> None:
    request = Takedown.objects.get(pk=takedown)
    if request.state != Takedown.State.ERASING:
        return
    recordings = _recordings(request)
    spoilt = list(_spoilt(request).values_list("pk", flat=True))
    trained.withdraw(job.corpus, spoilt)
    for batch in chunked(spoilt, SEGMENTS_AT_ONCE):
        quoters = quoting.segments(Segment.objects.filter(pk__in=batch))
        with jobs.committing(job):
            _erase_contexts(Segment.objects.filter(pk__in=quoters))
            Retouched.objects.bulk_create(
                (Retouched(pk=pk) for pk in quoters), ignore_conflicts=True
            )
            if not request.segment:
                for segment in Segment.objects.filter(pk__in=batch).order_by("pk"):
                    _silence(segment)
            _erase_text(batch)
            backlog.note(job.corpus_id, batch)
    if request.segment:
        with jobs.committing(job):
            _erase_from_neighbours(request.segment, recordings)
    _erase_surroundings(recordings)
    index.refresh(job.corpus)  # the search index has its words until then
    for recording in recordings.iterator():
        erase_audio(recording)
        store.delete(recording.heard_cache)
    clips.forget_all()
    for pk in job.corpus.releases.values_list("pk", flat=True):
        store.delete(settings.DOWNLOAD_ROOT / str(pk))
    with jobs.committing(job):
        _amend(request)
        Takedown.objects.filter(pk=takedown).update(state=Takedown.State.DONE)
        outdated = drafts.unpublished(job.corpus)
        drafts.discard(job.corpus)
        if outdated and not jobs.unfinished(job.corpus).filter(kind="check_audio").exists():
            rules = Rules(**outdated.rules)
            drafts.draft(job.corpus, outdated.version, rules, by=outdated.created_by)


def _decide(request: Takedown, state: Takedown.State, by: User | None) -> None:
    waiting = Takedown.objects.filter(pk=request.pk, state=Takedown.State.REQUESTED)
    if not waiting.update(state=state, decided_by=by):
        raise Refusal(_("This request has been decided already."))
    request.refresh_from_db()


def _recordings(request: Takedown) -> QuerySet[Recording]:
    if request.source_id:
        return _with_twins(request.corpus_id, Q(source=request.source_id))
    pk = request.segment.recording_id if request.segment else request.recording_id
    return _with_twins(request.corpus_id, Q(pk=pk))


def _with_twins(corpus: int, which: Q) -> QuerySet[Recording]:
    """The same audio under another name is the same speech, and may share its stored file."""
    ours = Recording.objects.filter(corpus=corpus)
    named = _with_channels(Recording.objects.filter(which), ours)
    sounds = named.exclude(audio_hash="").values("audio_hash")
    return _either(named, ours.filter(audio_hash__in=sounds))


def _with_channels(named: QuerySet[Recording], ours: QuerySet[Recording]) -> QuerySet[Recording]:
    """A file's other channels may hear it too. Until it has a hash, it is known by its place."""
    by_hash = ours.filter(file_hash__in=named.exclude(file_hash="").values("file_hash"))
    there = named.filter(location=OuterRef("location"), position=OuterRef("position"))
    near = ours.filter(channel__isnull=False, location__in=named.values("location"))
    return _either(named, by_hash, near.filter(Exists(there)))


def _either(*found: QuerySet[Recording]) -> QuerySet[Recording]:
    first, *others = (some.values("pk") for some in found)
    return Recording.objects.filter(pk__in=first.union(*others))


def _overlapping(segment: Segment) -> QuerySet[Segment]:
    twins = _with_twins(segment.corpus_id, Q(pk=segment.recording_id))
    return Segment.objects.filter(
        segments.within(segment.start_ms, segment.end_ms), recording__in=twins
    )


def _spoilt(request: Takedown) -> QuerySet[Segment]:
    """The segments whose text must go: the withdrawn, and those that they were made from."""
    among = Segment.objects.filter(recording__in=_recordings(request))
    if not request.segment:
        return among
    silenced = [s for s in among.filter(hidden=True) if WITHDRAWN in s.flags]
    nearby = _overlapping(request.segment)
    ours = [s for s in silenced if s == request.segment or nearby.filter(pk=s.pk).exists()]
    parents = [p for s in ours for p in _overlapping(s).filter(status=Status.RETIRED)]
    return among.filter(pk__in=[segment.pk for segment in ours + parents])


def _silence(segment: Segment) -> None:
    """Over all that it ever covered, because old versions may have it with wider bounds."""
    segment = Segment.objects.select_for_update(no_key=True).get(pk=segment.pk)
    bounds = segment.revisions.aggregate(start_ms=Min("start_ms"), end_ms=Max("end_ms"))
    status = Status.RETIRED if segment.status == Status.RETIRED else Status.EXCLUDED
    segments.revise(segment, text="", status=status, origin=Origin.MODERATOR, **bounds)
    segments.mark(segment, flags=[WITHDRAWN], hidden=True)


def _erase_text(ids: list[int]) -> None:
    for text in Text.objects.filter(pk__in=Excerpt.objects.filter(pk__in=ids).values("text")):
        content = bytearray(text.content.encode())
        for excerpt in Excerpt.objects.filter(pk__in=ids, text=text):  # other offsets stay true
            content[excerpt.begin_byte : excerpt.end_byte] = b" " * (
                excerpt.end_byte - excerpt.begin_byte
            )
        Text.objects.filter(pk=text.pk).update(content=content.decode(errors="replace"))
    Excerpt.objects.filter(pk__in=ids).update(heard="")
    Revision.objects.filter(segment__in=ids).update(text="")
    ReleaseEntry.objects.filter(segment__in=ids).update(fields="")
    Segment.objects.filter(pk__in=ids).update(speaker="")
    for model in DialectDoubt, Evidence, Fit, Phrase, Provenance, Reading, Validation:
        model.objects.filter(segment__in=ids).delete()
    review_side().erase(ids)


def _erase_from_neighbours(gone: Segment, recordings: QuerySet[Recording]) -> None:
    """A neighbour's boundary may once have reached into it, or someone may have asked for that."""
    around = Segment.objects.filter(recording__in=recordings)
    Revision.objects.filter(segments.within(gone.start_ms, gone.end_ms), segment__in=around).update(
        text=""
    )
    inside = gone.start_ms + TOUCHING_MS, gone.end_ms - TOUCHING_MS
    ids = sorted(review_side().erase_reaching(around, *inside))
    Excerpt.objects.filter(pk__in=ids).update(heard="")
    for model in Fit, Reading:
        model.objects.filter(segment__in=ids).delete()
    backlog.note(gone.corpus_id, ids)


def erase_new_contexts(imported: QuerySet[Segment]) -> None:
    """Withdrawn words can no longer be looked for, so their source takes no more context."""
    hidden = Segment.objects.filter(hidden=True).values("pk")  # by its index
    gone = Segment.objects.filter(pk__in=hidden, flags=[WITHDRAWN]).values("recording__source")
    _erase_given_contexts(imported.filter(recording__source__in=gone))


def _erase_given_contexts(neighbours: QuerySet[Segment]) -> None:
    Provenance.objects.filter(segment__in=neighbours).update(context="")
    for given in Provenance.objects.filter(segment__in=neighbours, fields__has_key=BEFORE):
        given.fields.pop(BEFORE)
        given.save(update_fields=["fields"])


def _erase_contexts(neighbours: QuerySet[Segment]) -> None:
    """Neighbours keep the text that came before them, and so the withdrawn words."""
    _erase_given_contexts(neighbours)
    Excerpt.objects.filter(segment__in=neighbours).update(before="")
    ReleaseEntry.objects.filter(segment__in=neighbours).update(context="")
    for entry in ReleaseEntry.objects.filter(segment__in=neighbours, fields__contains=BEFORE):
        entry.fields = rows.packed(rows.without(json.loads(entry.fields), BEFORE))
        entry.save(update_fields=["fields"])


def _erase_surroundings(recordings: QuerySet[Recording]) -> None:
    _erase_contexts(Segment.objects.filter(recording__in=recordings))
    gone = recordings.filter(withdrawn=True)
    theirs = Alignment.objects.filter(recording__in=gone).values("text")
    shared = Alignment.objects.filter(recording__withdrawn=False).exclude(text=None).values("text")
    Text.objects.filter(pk__in=theirs, in_library=False).exclude(pk__in=shared).update(content="")
    DroppedSpan.objects.filter(recording__in=gone).delete()
    gone.update(fields={}, title="", url="")


def erase_audio(recording: Recording) -> None:
    """Only in the store. Audio that is used where it lies is the maintainer's to delete."""
    if not (recording.is_master and recording.path.is_file()):
        return
    if recording.withdrawn:
        store.delete(recording.path)
        return
    hidden = recording.segments.filter(hidden=True)
    if spans := [(s.start_ms, s.end_ms) for s in hidden if WITHDRAWN in s.flags]:
        with store.drafting(settings.MEDIA_ROOT) as silenced:
            master.write(public.stream(recording, spans), silenced)
            store.keep(silenced, recording.path)


def _reach(request: Takedown) -> Q:
    """The entries that it can have taken out of a release."""
    erased = Q(segment__in=_spoilt(request))
    for segment in _spoilt(request).filter(hidden=True) if request.segment else ():
        erased |= Q(segment__in=_overlapping(segment))
    return erased


def _amend(request: Takedown) -> None:
    earlier = Takedown.objects.filter(corpus=request.corpus_id, state=Takedown.State.DONE)
    for release in drafts.published(request.corpus):
        if release.entries().filter(recording__in=_recordings(request)).exists():
            lost = figures.withheld(release).filter(_reach(request))
            for other in earlier.filter(amendments__release=release):
                lost = lost.exclude(_reach(other))
            amount = lost.aggregate(segments=Count("*"), ms=Sum("duration_ms", default=0))
            Amendment.objects.create(
                release=release,
                number=release.amendments.count() + 1,
                takedown=request,
                segments=amount["segments"],
                duration_ms=amount["ms"],
            )
            request.corpus.releases.filter(pk=release.pk).update(**figures.headline(release))
        downloads.renew(release)
