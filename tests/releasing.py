"""Corpora to release, and reading exports back."""

import gzip
import json

from django.core.management import call_command

from corpus import jobs, segments
from corpus.models import Origin, Recording, Segment, Source, Status
from corpus.releases import drafts, takedown
from tests import make


def settle(segment, text=None, **bounds):
    segment.refresh_from_db()
    text = segment.current.text if text is None else text
    segments.revise(segment, text=text, status=Status.SETTLED, origin=Origin.CONSENSUS, **bounds)


def freeze(corpus, version, *rules, **options):
    release = drafts.wait_for(drafts.draft(corpus, version, *rules, **options))
    drafts.publish(release)
    return release


def show(corpus, *texts, speaker="", source=None, settled=False, **options):
    """The segments of a new recording, which has a source of its own unless one is named."""
    made = make.labelled(corpus, *texts, **options)
    Segment.objects.filter(pk__in=[segment.pk for segment in made]).update(speaker=speaker)
    if source is not None:
        named, _ = Source.objects.get_or_create(corpus=corpus, name=source)
        Recording.objects.filter(pk=made[0].recording_id).update(source=named)
    for segment in made if settled else ():
        settle(segment)
    return made


def withdraw(target):
    jobs.run_job(takedown.withdraw(takedown.ask(target, "It is my voice.")).pk)
    assert not jobs.Job.objects.filter(kind="takedown").exclude(state="done").exists()


def splits(release):
    return dict(release.entries().values_list("segment__name", "split"))


def reasons(release):
    return dict(release.accounts().exclude(reason="").values_list("segment__name", "reason"))


def export(folder, format="lhotse", *options, version="1", corpus="talks"):
    call_command("export", corpus, version, "--format", format, "--out", str(folder), *options)
    return folder


def rows(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        return [json.loads(line) for line in file]


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}
