"""What a command does until jobs have ended: it runs them, or waits for the worker that does."""

import time

from django.conf import settings
from django.utils.translation import gettext as _

from corpus import jobs
from corpus.errors import Refusal
from corpus.models import Corpus, Job

POLL_SECONDS = 0.2


def for_job(job: Job) -> None:
    while True:
        jobs.run_job(job.pk)
        job.refresh_from_db()
        if job.state in jobs.STOPPED:
            raise Refusal(job.error or _("Someone cancelled the job."))
        if job.state == Job.State.DONE:
            return
        time.sleep(POLL_SECONDS)
        jobs.sweep()


def for_corpus(corpus: Corpus) -> None:
    while jobs.unfinished(corpus).exists():
        jobs.sweep()
        if settings.BROKER_URL or not jobs.run_next(corpus=corpus):
            time.sleep(POLL_SECONDS)
