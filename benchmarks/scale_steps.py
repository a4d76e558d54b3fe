"""Steps that `scale` runs inside Django: `python -m benchmarks.scale_steps STEP ARGUMENTS`."""

# ruff: noqa: E402
import hashlib
import random
import re
import sys
import uuid
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

import django

django.setup()

from django.db import connection, transaction
from django.urls import URLResolver, get_resolver
from django.utils import timezone
from more_itertools import chunked

from benchmarks import crowd
from benchmarks.scale_corpus import CORPUS, VOLUNTEERS
from corpus import accounts, bulk, corpora, jobs, segments
from corpus.audio import clips
from corpus.management.base import migrate
from corpus.models import Corpus, Fit, Fix, Job, Mend, Origin, Recording, Segment, Status
from corpus.models.segments import IN_LINE
from corpus.search import index, query
from pipeline.ingest import named_audio, recordings
from pipeline.ingest.report import Report
from review import audit, queue, ranking, settle
from review.models import Answer, Case, Flag, Task, Vote
from review.models.answers import LEASED

FLAGGED_SHARE = 0.005  # of answers
MOST_LISTENERS = 3
SEARCHES = """
    q=the  q=of+the  q=the+of  q=it+was+in+the  q=in+the+of+the  q=wizard  q=zygote
    q=nowhere+to+be+found  q=the&after={last}  q=00000007-121-127105-0003  letter=z  flag=hidden
    q=the&after={deep}
    status=settled&dialect=east  status=weak&length_from=30&rate_from=25  q=the&source={source}
    source=source-7&score_from=60&score_to=75&length_from=3&length_to=20
    q=and&status=excluded&length_from=1&score_from=5
"""


def decode() -> None:
    """In place of the job that would decode all the audio, for days: once for each real file.

    Each link is given hashes of its own, as distinct audio would have.
    """
    corpus, samples = corpora.named(CORPUS), {}
    for batch in chunked(corpus.recordings.filter(audio_hash="").iterator(), 2000):
        rows = []
        for recording in batch:
            if (file := Path(recording.location).stat().st_ino) not in samples:
                found = recordings.measure(corpus, recording.audio, Report(), copy=False)
                samples[file] = found.samples
            digest = hashlib.sha256(recording.name.encode()).hexdigest()
            rows.append((samples[file], digest, digest, recording.pk))
        with transaction.atomic():
            bulk.update(Recording, named_audio.MEASURES, rows)
    corpus.jobs.filter(kind="check_audio").delete()


def work(*kinds: str) -> None:
    index.queue_due()
    with patch("corpus.jobs.give_way"):  # so that each kind is timed by itself
        jobs.run_all(kind__in=kinds)
    if failed := Job.objects.filter(state=Job.State.FAILED).first():
        raise RuntimeError(failed.error)


def answer(data: str, count: str) -> None:
    """A month's work at the front of the line, with its audits, settled by the real consensus.

    Tasks and answers are written in bulk, and no model scores them: that would take days.
    """
    corpus, truths = corpora.named(CORPUS), crowd.librispeech_truths(Path(data))
    people = [account.pk for account in crowd.accounts_of(corpus, VOLUNTEERS)]
    line = corpus.segments.filter(IN_LINE).order_by("-priority", "id")
    random.seed(stored := corpus.answers.count())
    while stored < int(count):
        with transaction.atomic():
            drawn = (audit.draw(corpus) for _ in range(round(queue.AUDIT_SHARE * settle.BATCH)))
            ids = {*line.values_list("pk", flat=True)[: settle.BATCH], *(a.pk for a in drawn if a)}
            # An audit may draw what some of them have heard.
            voted = set(Vote.objects.filter(segment__in=ids).values_list("segment", "volunteer"))
            fresh = {pk: [one for one in people if (pk, one) not in voted] for pk in ids}
            listeners = {pk: random.sample(fresh[pk], MOST_LISTENERS) for pk in ids}
            for turns in (0, 1), (2,):
                rows = Segment.objects.filter(pk__in=ids).select_related("current")
                said = [_said(s, listeners[s.pk][n], truths) for s in rows for n in turns]
                _store(corpus, said)
                stored += len(said)
                still_open = Case.objects.filter(pk__in=ids, state=Case.State.OPEN)
                ids = set(still_open.values_list("pk", flat=True))
    ranking.learn_if_due(corpus)
    work("learn", "reconsider", "index")


def _said(segment: Segment, volunteer: int, truths: crowd.Truths) -> Answer:
    when = timezone.now() - timedelta(days=random.uniform(1, 30))
    same = {"corpus_id": segment.corpus_id, "segment": segment, "revision": segment.current}
    same |= {"volunteer_id": volunteer, "created_at": when}
    task = Task(**same, text=segment.current.text)
    said = Answer(**same, key=uuid.uuid4(), task=task, spent_ms=20_000)
    if random.random() < FLAGGED_SHARE:
        said.kind, said.flags = Answer.Kind.FLAG, [random.choice(Flag.values)]
    else:
        said.kind = Answer.Kind.TRANSCRIPT
        said.text = crowd.heard(task.text, truths.get((segment.start_ms, segment.end_ms)), random)
    return said


def _store(corpus: Corpus, said: list[Answer]) -> None:
    Task.objects.bulk_create(one.task for one in said)
    Vote.objects.bulk_create(
        Vote(corpus=corpus, segment=one.segment, volunteer_id=one.volunteer_id, answer=one)
        for one in Answer.objects.bulk_create(said)
    )
    settle.recompute(corpus, sorted({one.segment_id for one in said}))


def rest() -> None:
    """Leave nothing of an earlier part: no lease, clip, or text waiting for a score."""
    clips.forget_all()
    Task.objects.filter(LEASED).update(lease_until=None)
    Fit.objects.filter(pending=True).update(pending=False)


def unrelease() -> None:
    """Forget the releases of an earlier run, and decode what it imported."""
    with connection.cursor() as cursor:
        cursor.execute("TRUNCATE corpus_release, corpus_releaseentry, corpus_heldout CASCADE")
    decode()


def addresses() -> None:
    """Print an admin's session key, then every address that needs no secret, and some searches."""
    work("index")
    corpus = corpora.named(CORPUS)
    fix = corpus.fixes.first() or _large_fix(corpus)
    heard, last = corpus.answers.latest("pk").segment, corpus.segments.latest("pk")
    keys = {"segments": heard.pk, "recordings": last.recording_id, "fixes": fix.pk}
    keys |= {"imports": corpus.imports.first().pk, "jobs": corpus.jobs.first().pk}
    words = {"corpus": CORPUS, "version": "2", "since": "1", "kind": "srt"}
    print(crowd.session_of(accounts.site_admin()))
    for route in _routes(get_resolver()):
        route = re.sub(r"(\w+)/<int:\w+>", lambda m: f"{m[1]}/{keys.get(m[1], 0)}", route)
        route = re.sub(r"<(?:\w+:)?(\w+)>", lambda m: words.get(m[1], m[0]), route)
        if not re.search(r"[<^]|\.(zip|jsonl)$", route):  # those two are downloads of any length
            print(f"/{route}")
    places = {"last": last.pk - 500, "deep": last.pk * 5 // 6}
    for search in SEARCHES.format(source=last.recording.source.name, **places).split():
        print(f"/c/{CORPUS}/explore/?{search}")


def _routes(resolver: URLResolver) -> Iterator[str]:
    for each in resolver.url_patterns:
        below = _routes(each) if isinstance(each, URLResolver) else [""]
        yield from (f"{each.pattern}{rest}" for rest in below)


def _large_fix(corpus: Corpus) -> Fix:
    """One to preview, as if a model had checked 20,000 places."""
    fix = corpus.fixes.create(wrong="the", right="thee")
    found = query.indexed(query.Query.of(corpus, "the"), limit=20_000)
    same = {"fix": fix, "revision_number": 1, "taken": [True], "fits": True, "chosen": True}
    Mend.objects.bulk_create(Mend(segment_id=pk, **same) for pk in found)
    return fix


def correct(count: str) -> None:
    """New settled text for so many segments, all over the corpus."""
    ids = Segment.objects.order_by("pk").values_list("pk", flat=True)
    darts, left = random.sample(range(ids.first(), ids.last()), 2 * int(count)), int(count)
    for batch in chunked(darts, 100):
        with transaction.atomic():
            weak = Segment.objects.filter(IN_LINE, pk__in=batch).select_related("current")
            for segment in weak[:left]:
                text = f"so {segment.current.text}"
                segments.revise(segment, text=text, status=Status.SETTLED, origin=Origin.MODERATOR)
                left -= 1


if __name__ == "__main__":
    migrate()
    globals()[sys.argv[1]](*sys.argv[2:])
