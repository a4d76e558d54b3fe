"""A corpus with a row for every route to act on, and programs that call the API."""

import json
import uuid
from contextlib import contextmanager
from datetime import timedelta
from functools import cache

import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.db import transaction
from django.utils import timezone
from werkzeug.test import Client

from corpus import jobs, releases, tokens
from corpus.releases import downloads, drafts
from corpus.search import index
from review import moderation
from review.models import Task
from tests.releasing import freeze
from tests.review.views import scene

ROOT = "/api/v1/"
CORPUS = ROOT + "corpora/talks/"


def build(name="talks"):
    world = scene.build(name, audible=name == "talks")
    corpus = world.corpus
    moderation.settle(world.moderator, world.waiting, "the boats came in")
    world.newer = freeze(corpus, f"2-{name}")
    if name == "talks":
        jobs.run_job(downloads.request(world.newer, "corrections").pk)
    world.draft = drafts.wait_for(releases.draft(corpus, "3"))
    world.job = corpus.jobs.get(state="failed")
    world.applied = corpus.fixes.create(wrong="stone", right="storm", state="applied")
    mend = {"revision_number": 1, "taken": [True], "fits": True, "chosen": True}
    world.fix.mends.create(segment=world.untouched, **mend)
    world.record.refused.create(place="a.jsonl, line 2", name="x", cause="It has no audio.")
    world.task = lease(world.volunteer, world.disputed)
    world.answer = world.disputed.votes.filter(answer__kind="transcript").earliest("pk").answer
    index.refresh(corpus)
    return world


def lease(member, segment):
    Task.objects.filter(segment=segment).update(lease_until=None)
    segment.refresh_from_db()
    return Task.objects.create(
        corpus=member.corpus,
        segment=segment,
        revision=segment.current,
        volunteer=member.user,
        text=segment.current.text,
        lease_until=timezone.now() + timedelta(minutes=5),
    )


@cache
def application():
    return WSGIHandler()


@cache
def document():
    return json.loads(Caller()("GET", ROOT + "openapi.json").data)


@cache
def schema():
    return schemathesis.openapi.from_dict(document())


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


class Caller:
    """A program with a token of `user`, or with none. Every JSON reply must fit the schema."""

    def __init__(self, user=None, *, may_write=True):
        self.user = user
        secret = user and tokens.make(user, uuid.uuid4().hex, may_write=may_write)
        self.headers = {"Authorization": f"Bearer {secret}"} if user else {}

    def __call__(self, method, address, body=None, **options):
        address = address if address.startswith("/") else CORPUS + address
        headers = self.headers | options.pop("headers", {})
        options |= {"data": body} if isinstance(body, bytes) else {"json": body}
        reply = Client(application()).open(
            address, method=method, headers=headers, buffered=True, **options
        )
        if reply.is_json and not address.endswith(".json"):
            described = schema().find_operation_by_path(method, address.partition("?")[0])
            if described:
                assert str(reply.status_code) in described.definition.raw["responses"], reply.text
                described.validate_response(reply)
        return reply

    def ok(self, *request, **options):
        reply = self(*request, **options)
        assert reply.status_code < 300, reply.text
        return reply.json if reply.is_json else reply.data
