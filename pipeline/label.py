"""The job that cuts recordings into segments and gives them weak labels.

Each batch is committed together with how far its recording has been cut, so a job that is run
again goes on from there, and no segment is made twice.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Protocol, TypeVar

from django.db.models import Q
from more_itertools import constrained_batches, peekable

from corpus import jobs, policy, tallies
from corpus import segments as segment_store
from corpus.audio import decode
from corpus.errors import Refusal
from corpus.models import (
    Corpus,
    DialectDoubt,
    Evidence,
    Job,
    Origin,
    Reading,
    Recording,
    Segment,
    Status,
    Validation,
)
from corpus.speech import Samples, Word
from corpus.threads import ahead, in_parallel
from pipeline import assess, labellers, language, selection

JOB_MS = 10 * 60_000  # of audio; a longer recording is a job of its own
BATCH_MS = 2 * 60_000
# Someone has answered it, or it is drawn for an audit. Its label may have been confirmed.
BEGUN = Q(opened=True) & ~Q(status=Status.UNLABELLED)


class Timed(Protocol):
    @property
    def duration_ms(self) -> int: ...


Span = TypeVar("Span", bound=Timed)


@dataclass(frozen=True)
class Clip:
    recording: Recording
    start_ms: int
    end_ms: int
    samples: Samples
    done_ms: int  # the job's progress once this clip is stored
    segment: Segment | None = None  # None: it is yet to be made

    @property
    def duration_ms(self) -> int:
        return self.end_ms - self.start_ms

    @property
    def dialect(self) -> str:
        return (self.segment or self.recording).dialect


@dataclass(frozen=True)
class Batch:
    """Clips for one model, with all that hearing them needs from the database."""

    clips: list[Clip]
    model: str
    language: str
    rules: dict[str, policy.Policy]  # by dialect


@dataclass(frozen=True)
class Label:
    clip: Clip
    words: list[Word]
    evidence: Evidence
    other_dialect: str  # what the model heard, if that is not the clip's own

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


def job_sized(spans: Iterable[Span], limit_ms: int = JOB_MS) -> Iterator[Sequence[Span]]:
    return constrained_batches(spans, limit_ms, get_len=lambda s: s.duration_ms, strict=False)


def queue(
    corpus: Corpus,
    *,
    recordings: Sequence[Recording] = (),
    segments: Sequence[Segment] = (),
    imported: bool = False,
) -> None:
    """With `imported`, text that these segments came with is replaced too."""
    if recordings or segments:
        jobs.enqueue(
            corpus,
            "label",
            total=sum(r.duration_ms for r in recordings) + sum(s.duration_ms for s in segments),
            recordings=[recording.pk for recording in recordings],
            segments=[segment.pk for segment in segments],
            imported=imported,
        )


def label(job: Job, recordings: list[int], segments: list[int], imported: bool = False) -> None:
    corpus = job.corpus
    uncut = list(
        Recording.objects.filter(pk__in=recordings).exclude(cut_until_ms=None).order_by("pk")
    )
    listed = Segment.objects.filter(pk__in=segments).select_related("recording", "current")
    unlabelled = [s for s in listed.order_by("pk") if _is_due(corpus, s, imported)]
    unreadable: dict[int, Refusal] = {}

    clips = ahead(job_sized(_clips(job.total, uncut, unlabelled, unreadable), BATCH_MS))
    batches = peekable(_batches(corpus, clips))
    while batches:
        _label(job, batches.peek().model, _one_turn(job, batches))
        # Only between turns is the model let go, so that a job which needs another has room.
        jobs.give_way(job)

    with jobs.committing(job):
        finished = Recording.objects.filter(pk__in=recordings).exclude(pk__in=unreadable)
        finished.update(cut_until_ms=None)
    if unreadable:
        raise Refusal("\n".join(map(str, unreadable.values())))


def _is_due(corpus: Corpus, segment: Segment, imported: bool) -> bool:
    """Whether people have left it alone, and the corpus's model has not yet labelled it."""
    now = segment.current
    is_given = now.text and (now.origin == Origin.IMPORT or not now.model)
    return (
        segment_store.is_open_to_machines(segment)
        and (imported or not is_given)
        and now.origin in segment_store.MACHINE_ORIGINS
        and now.model != language.model_for(corpus, segment.dialect)
    )


def _batches(corpus: Corpus, found: Iterable[Sequence[Clip]]) -> Iterator[Batch]:
    for clips in found:
        spoken = language.of(corpus, [clip.samples for clip in clips])
        rules = {
            dialect: policy.of(corpus, dialect) for dialect in {clip.dialect for clip in clips}
        }
        for model, run in groupby(clips, lambda clip: language.model_for(corpus, clip.dialect)):
            yield Batch(list(run), model, spoken, rules)


def _one_turn(job: Job, batches: "peekable[Batch]") -> Iterator[Batch]:
    """The next batches, until they need another model or something more urgent is waiting."""
    model = batches.peek().model
    yield next(batches)
    while batches and batches.peek().model == model and not jobs.is_in_the_way(job):
        yield next(batches)


def _label(job: Job, model: str, batches: Iterator[Batch]) -> None:
    from pipeline.selection.listening import measure

    recogniser = labellers.load(model)

    def hear(batch: Batch) -> list[Label]:
        heard = labellers.hear(recogniser, [clip.samples for clip in batch.clips], batch.language)
        return [
            Label(
                clip,
                one.words,
                measure(clip.samples, one.words, batch.language, batch.rules[clip.dialect]),
                labellers.other_dialect(recogniser, one, clip.dialect),
            )
            for clip, one in zip(batch.clips, heard, strict=True)
        ]

    # With two batches under way, no core is idle while one of them ends or is stored.
    for labels in in_parallel(hear, batches, threads=2, lead=2):
        with jobs.committing(job, done=labels[-1].clip.done_ms):
            _store(job.corpus, labels, model)


def _clips(
    total_ms: int, uncut: list[Recording], unlabelled: list[Segment], unreadable: dict[int, Refusal]
) -> Iterator[Clip]:
    """What is left to hear. A file that cannot be read is noted, and the rest go on."""
    from pipeline import voice

    done_ms = total_ms - sum(r.duration_ms for r in uncut) - sum(s.duration_ms for s in unlabelled)
    for recording in uncut:
        resume_ms = recording.cut_until_ms or 0
        try:
            for found in voice.utterances(decode.stream(recording.audio, resume_ms)):
                end_ms = min(resume_ms + found.end_ms, recording.duration_ms)
                start_ms = resume_ms + found.start_ms
                yield Clip(recording, start_ms, end_ms, found.samples, done_ms + end_ms)
        except Refusal as refusal:
            unreadable[recording.pk] = refusal
        done_ms += recording.duration_ms
    for segment in unlabelled:
        done_ms += segment.duration_ms
        span = segment.start_ms, segment.end_ms
        try:
            samples = decode.read(segment.recording.audio, *span)
            yield Clip(segment.recording, *span, samples, done_ms, segment)
        except Refusal as refusal:
            unreadable[segment.recording_id] = refusal


@tallies.gathered()
def _store(corpus: Corpus, labels: list[Label], model: str) -> None:
    by_model: dict[str, Any] = {"origin": Origin.MODEL, "model": model}
    old = [made.clip.segment.pk for made in labels if made.clip.segment]
    begun = set(Segment.objects.filter(BEGUN, pk__in=old).values_list("pk", flat=True))
    stored = [
        (segment, made)
        for made in labels
        if (segment := made.clip.segment)
        and segment.pk not in begun
        and segment_store.revise(segment, text=made.text, status=Status.WEAK, **by_model)
    ]
    Validation.objects.filter(pk__in=[segment.pk for segment, _ in stored]).delete()
    new = _still_wanted([made for made in labels if not made.clip.segment])
    added = segment_store.add([_new_segment(made.clip, made.text) for made in new], **by_model)
    stored += zip(added, new, strict=True)
    for recording, end_ms in {segment.recording_id: segment.end_ms for segment in added}.items():
        Recording.objects.filter(pk=recording).update(cut_until_ms=end_ms)
    Reading.objects.bulk_create(
        Reading(
            segment=segment,
            kind=Reading.Kind.TRANSCRIPT,
            model=model,
            packed_words=Reading.pack(made.words, segment.start_ms),
        )
        for segment, made in stored
    )
    _mark_dialects(corpus, {segment.pk: made.other_dialect for segment, made in stored})
    selection.labelled(corpus, [(s, made.clip.samples, made.evidence) for s, made in stored])
    assess.follow_up(corpus, [segment.pk for segment, _ in stored])


def _mark_dialects(corpus: Corpus, heard: dict[int, str]) -> None:
    """Another tool's model may write a dialect's name in another case than the corpus does."""
    ours = {dialect.casefold(): dialect for dialect in corpus.dialects}
    DialectDoubt.objects.filter(pk__in=heard).delete()  # of an earlier labelling
    DialectDoubt.objects.bulk_create(
        DialectDoubt(segment_id=pk, heard=ours.get(dialect.casefold(), dialect))
        for pk, dialect in heard.items()
        if dialect
    )


def _still_wanted(labels: list[Label]) -> list[Label]:
    """A takedown or a manifest may have come meanwhile. The lock makes a later one wait."""
    recordings = Recording.objects.filter(pk__in={made.clip.recording.pk for made in labels})
    uncut = recordings.filter(withdrawn=False).exclude(cut_until_ms=None)
    kept = set(uncut.order_by("pk").select_for_update(no_key=True))
    return [made for made in labels if made.clip.recording in kept]


def _new_segment(clip: Clip, text: str) -> segment_store.NewSegment:
    return segment_store.NewSegment(
        recording=clip.recording,
        name=segment_store.name_at(clip.recording, clip.start_ms),
        start_ms=clip.start_ms,
        end_ms=clip.end_ms,
        text=text,
        status=Status.WEAK,
        dialect=clip.recording.dialect,
    )
