"""Queueing and running background work. See docs/storage.md for the guarantees."""

import logging
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from errno import EDQUOT, ENOSPC
from typing import Any, NamedTuple

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import Expression, F, Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.module_loading import import_string

from corpus import batches, logs
from corpus.errors import Refusal
from corpus.models import Corpus, Job
from corpus.store import Unavailable
from corpus.text.written import clean

log = logging.getLogger(__name__)

MAX_CRASHES = 3
MAX_OUTAGES = 10  # a job waits 1 s after the first and twice as long each time: 8.5 min in all
TURN_SECONDS = 1  # before a job that waits for another is looked at again
ANNOUNCED_AT_ONCE = 100  # a worker that is woken goes on until nothing is left
UNFINISHED = [Job.State.QUEUED, Job.State.RUNNING]
STOPPED = [Job.State.FAILED, Job.State.CANCELLED]


class Kind(NamedTuple):
    function: str  # called as function(job, **job.arguments); must be safe to run again
    queue: str
    rank: int


class Superseded(Exception):
    """This attempt no longer holds the job: it was cancelled, or its lease ran out."""


def kind_of(name: str) -> Kind:
    return Kind(*settings.JOB_KINDS[name])


def kinds_in(queue: str) -> list[str]:
    return [name for name in settings.JOB_KINDS if kind_of(name).queue == queue]


def enqueue(corpus: Corpus, kind: str, *, total: int = 0, **arguments: Any) -> Job:
    """Queue a job. Call it inside the transaction that causes the work."""
    job = Job.objects.create(
        corpus=corpus, kind=kind, arguments=arguments, rank=kind_of(kind).rank, total=total
    )
    announce(job)
    return job


def ensure(corpus: Corpus, kind: str, **arguments: Any) -> Job:
    """Queue a job, unless the same one is waiting already."""
    # The lock keeps a worker from starting it before the caller's transaction commits.
    with transaction.atomic(savepoint=False):
        job = waiting(corpus.pk, kind).filter(arguments=arguments).select_for_update().first()
        return job or enqueue(corpus, kind, **arguments)


def waiting(corpus_id: int, kind: str) -> QuerySet[Job]:
    return queued().filter(corpus=corpus_id, kind=kind, rank=kind_of(kind).rank)


def announce(job: Job) -> None:
    """Tell the broker, if there is one. If it is lost, a worker finds the job a little later."""
    if settings.BROKER_URL:
        send = import_string(settings.JOB_SENDER)
        transaction.on_commit(lambda: send(job), robust=True)


def queued() -> QuerySet[Job]:
    return Job.objects.filter(state=Job.State.QUEUED).order_by("rank", "id")


def due() -> QuerySet[Job]:
    return queued().filter(Q(not_before=None) | Q(not_before__lte=Now()))


def unfinished(corpus: Corpus) -> QuerySet[Job]:
    return corpus.jobs.filter(state__in=UNFINISHED)


def run_next(**only: Any) -> bool:
    """Run the most urgent waiting job that matches. False if none is waiting.

    Given a `corpus`, the job gives way to no other corpus's.
    """
    job_id = due().filter(**only).values_list("id", flat=True).first()
    if job_id is not None:
        run_job(job_id, keep_to_corpus="corpus" in only)
    return job_id is not None


def run_all(**only: Any) -> None:
    while run_next(**only):
        pass


def give_way(job: Job) -> None:
    """Run what is more urgent in the same queue. A long job calls this between its steps."""
    run_all(**_more_urgent(job))


def is_in_the_way(job: Job) -> bool:
    """Whether `give_way` would run anything."""
    return due().filter(**_more_urgent(job)).exists()


def _more_urgent(job: Job) -> dict[str, Any]:
    only = {"kind__in": kinds_in(kind_of(job.kind).queue), "rank__lt": job.rank}
    return only | {"corpus": job.corpus_id} if job.keeps_to_corpus else only


def run_job(job_id: int, *, keep_to_corpus: bool = False) -> None:
    """Claim a job and run it; do nothing if another worker was first."""
    job = _claim(job_id)
    if job is None:
        return
    job.keeps_to_corpus = keep_to_corpus
    with logs.of_job(job.pk, job.kind), _heartbeat(job):
        try:
            import_string(kind_of(job.kind).function)(job, **job.arguments)
        except Superseded:
            log.warning("Job %s was cancelled, or taken over by another worker.", job.pk)
        except KeyboardInterrupt:
            give_back(os.getpid())
            raise
        except BaseException as error:  # a library may exit, or panic, and would do so for ever
            _end_attempt(job, **_after_error(job, error))
        else:
            _end_attempt(job, state=Job.State.DONE, done=F("total"), finished_at=timezone.now())


@contextmanager
def committing(job: Job, *, done: int | None = None) -> Iterator[None]:
    """A transaction for a job's results, which only the attempt that holds the job can enter."""
    reached = job.done if done is None else done
    with transaction.atomic():
        if not _held(job).update(done=reached, total=job.total, lease_until=_lease_end()):
            raise Superseded
        yield
    if done is not None:  # only now, or a heartbeat could record progress that was rolled back
        job.done = done


def sweep() -> None:
    """Take back the jobs of workers that fell silent."""
    take_back(Job.objects.filter(lease_until__lt=Now()))


def is_wary(job: Job) -> bool:
    """Whether one more crash fails the job. It should then look for the file that causes them."""
    return job.crashes == MAX_CRASHES - 1


@transaction.atomic
def take_back(jobs: QuerySet[Job]) -> None:
    """Queue running jobs again, their worker being dead, but not one that keeps killing it."""
    # A row that is locked belongs to a worker that is committing, and so alive.
    for job in jobs.filter(state=Job.State.RUNNING).select_for_update(skip_locked=True):
        job.state = Job.State.QUEUED
        job.crashes = 1 if job.done > job.done_at_start else job.crashes + 1
        if job.crashes >= MAX_CRASHES:
            job.state, job.finished_at = Job.State.FAILED, timezone.now()
            job.error = (
                f"{batches.subject(job)}Its worker died {MAX_CRASHES} times. "
                "A file may be damaged, or memory may have run out."
            )
        elif is_wary(job) and len(parts := batches.by_recording(job)) > 1:
            (job.total, job.arguments), job.done, job.crashes = parts[0], 0, 0
            for total, arguments in parts[1:]:
                enqueue(job.corpus, job.kind, total=total, **arguments)
        job.save()
        announce(job)


def retry_failed(corpus: Corpus) -> None:
    retry(corpus.jobs.filter(state=Job.State.FAILED))


@transaction.atomic
def retry(jobs: QuerySet[Job]) -> int:
    """Queue again those that failed or were cancelled. Each goes on from its last commit."""
    stopped = jobs.filter(state__in=STOPPED)
    for job in stopped.only("kind", "rank")[:ANNOUNCED_AT_ONCE]:
        announce(job)
    return stopped.update(
        state=Job.State.QUEUED, error="", crashes=0, outages=0, not_before=None, finished_at=None
    )


def cancel(jobs: QuerySet[Job]) -> int:
    """A running job stops at its next commit. What it stored until then is kept.

    A takedown goes on: half done, it would keep the words and block every export.
    """
    unfinished = jobs.filter(state__in=UNFINISHED).exclude(kind="takedown")
    return unfinished.update(state=Job.State.CANCELLED, finished_at=timezone.now())


def held_by(pid: int) -> QuerySet[Job]:
    return Job.objects.filter(state=Job.State.RUNNING, worker=_worker_name(pid))


def give_back(pid: int) -> None:
    """Queue again the jobs of a worker on this machine that was told to stop."""
    held_by(pid).update(state=Job.State.QUEUED)


def _worker_name(pid: int) -> str:
    return f"{socket.gethostname()}:{pid}"


@transaction.atomic
def _claim(job_id: int) -> Job | None:
    row = due().filter(pk=job_id)
    found = row.values_list("corpus", "kind").first()
    if not found or _must_wait(*found):
        row.update(not_before=_from_now(TURN_SECONDS))
        return None
    claimed = row.update(
        state=Job.State.RUNNING,
        attempt=F("attempt") + 1,
        worker=_worker_name(os.getpid()),
        lease_until=_lease_end(),
        started_at=timezone.now(),
        done_at_start=F("done"),
        error="",
    )
    return Job.objects.select_related("corpus").get(pk=job_id) if claimed else None


def _must_wait(corpus: int, kind: str) -> bool:
    others = Job.objects.filter(corpus=corpus)
    if kind in settings.JOBS_ONE_AT_A_TIME:
        Corpus.objects.select_for_update(no_key=True).get(pk=corpus)  # or two could both see none
        return others.filter(kind=kind, state=Job.State.RUNNING).exists()
    return others.filter(kind__in=settings.JOBS_AFTER.get(kind, []), state__in=UNFINISHED).exists()


def _held(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, attempt=job.attempt, state=Job.State.RUNNING)


def _after_error(job: Job, error: BaseException) -> dict[str, Any]:
    """What becomes of the job: it waits out an outage, and fails of anything else."""
    is_full = isinstance(error, OSError) and error.errno in (ENOSPC, EDQUOT)
    cause = "\n".join(map(clean, str(error).splitlines()))  # it may quote what cannot be stored
    if _is_database_down(error):
        cause = f"The database cannot be used: {cause}"
    if is_full or isinstance(error, Unavailable) or _is_database_down(error):
        outages = 1 if job.done > job.done_at_start else job.outages + 1
        if outages < MAX_OUTAGES:
            log.warning("The %s job %s will be tried again: %s", job.kind, job.pk, cause)
            later = {"outages": outages, "not_before": _from_now(2 ** (outages - 1))}
            return {"state": Job.State.QUEUED, "error": cause, **later}
        cause += f" It was tried {MAX_OUTAGES} times. Retry it once that is mended."
    elif not isinstance(error, Refusal | OSError):
        log.error("The %s job %s met a bug.", job.kind, job.pk, exc_info=error)
        cause = f"{type(error).__name__}: {cause}"
    log.error("The %s job %s failed: %s", job.kind, job.pk, cause)
    return {"state": Job.State.FAILED, "error": cause, "finished_at": timezone.now()}


def _is_database_down(error: BaseException) -> bool:
    driver = connection.Database  # type: ignore[attr-defined]  # COPY's errors are not Django's
    return isinstance(error, OperationalError | InterfaceError | driver.OperationalError)


def _end_attempt(job: Job, **fields: Any) -> None:
    """A database that is restarting is waited for, or the job would count as having crashed."""
    deadline = time.monotonic() + settings.JOB_LEASE_SECONDS
    while True:
        try:
            _held(job).update(**fields)
            return
        except (OperationalError, InterfaceError):
            if time.monotonic() > deadline or connection.in_atomic_block:
                raise
            connection.close()
            time.sleep(0.5)


def _lease_end() -> Expression:
    return _from_now(settings.JOB_LEASE_SECONDS)


def _from_now(seconds: float) -> Expression:
    """By the database's clock, because those of the workers' machines may differ."""
    return Now() + timedelta(seconds=seconds)


@contextmanager
def _heartbeat(job: Job) -> Iterator[None]:
    stopped = threading.Event()

    def beat() -> None:
        while not stopped.wait(settings.JOB_LEASE_SECONDS / 6):
            try:
                _held(job).update(lease_until=_lease_end(), done=job.done)
            except (OperationalError, InterfaceError) as error:
                log.warning("Job %s missed a heartbeat: %s", job.pk, error)
            finally:
                connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        stopped.set()
