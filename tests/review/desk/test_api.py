"""The desk's endpoints, and the checks on answers behind them."""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from corpus import jobs, segments
from corpus.models import Origin, Role, Segment, Status
from review import answers, queue
from review.desk import payload
from review.models import Answer, Task, Vote
from tests import make
from tests.desk import member_with
from tests.releasing import withdraw

API = "/api/v1/corpora/talks/"


@pytest.fixture
def member(db, client):
    member = member_with("the cat sad down", "second", each_ms=3000, unsure=["sad"])
    client.force_login(member.user)
    return member


@pytest.fixture
def task(client, member):
    return Task.objects.get(pk=lease(client)["held"][0])


def lease(client, **body):
    return client.post(API + "lease/", body, "application/json").json()


def answer(client, task, **body):
    body = {"key": str(uuid.uuid4()), "kind": "transcript", "text": "the cat sat down"} | body
    return client.post(f"{API}tasks/{task.pk}/answers/", json.dumps(body), "application/json")


def test_a_lease_describes_new_tasks_and_has_their_clips_ready(client, member, settings):
    first, second = lease(client)["tasks"]
    assert (first["text"], first["doubtful"]) == ("the cat sad down", [2])
    assert first["times"] == [[0, 750], [750, 1500], [1500, 2250], [2250, 3000]]
    assert (first["before"], first["after"]) == (None, {"text": "second", "can_join": True})
    assert len(list(settings.CLIP_CACHE.glob("*/*.mp3"))) == 2
    clip = client.get(first["clip"]["url"], headers={"Range": "bytes=0-1", "Accept": "audio/*"})
    assert (clip.status_code, len(clip.getvalue())) == (206, 2)
    again = lease(client, have=[first["id"]])
    assert (again["held"], again["tasks"]) == ([first["id"], second["id"]], [second])


def test_a_hidden_check_looks_like_any_task_and_its_planted_word_like_any_word(member, task):
    ordinary = payload.describe(task, member)
    segments.mark(task.segment, status=Status.SETTLED)
    task.is_check, task.text = True, "the hat sad down"
    assert payload.describe(task, member) == ordinary | {"text": task.text}


def test_the_replies_to_a_hidden_check_are_those_to_any_task(client, task):
    segments.mark(task.segment, status=Status.SETTLED)
    Task.objects.filter(pk=task.pk).update(is_check=True, text="the hat sad down")
    assert answer(client, task).json() | {"key": ""} == {"key": "", "is_proposal": False}
    assert not answer(client, task, text="revised").json()["is_proposal"]
    assert lease(client)["today"] == 1


def test_a_hidden_neighbours_text_is_not_shown(member, task):
    segments.mark(Segment.objects.get(start_ms=3000), hidden=True)
    assert payload.describe(task, member)["after"] is None


def test_text_is_stored_with_plain_spaces_and_what_was_left_alone_is_null(client, task):
    messy = " a\r\nb\tc\u2028d\u00a0e\x00\ud800 "
    assert answer(client, task, text=messy, note=messy, start_ms=0, end_ms=3100).status_code == 201
    stored = Answer.objects.get()
    assert (stored.text, stored.note) == ("a b c d e", "a b c d e")
    assert (stored.start_ms, stored.end_ms, stored.dialect) == (None, 3100, None)


def test_a_repeated_key_or_a_repeated_answer_is_stored_once(client, task):
    key = str(uuid.uuid4())
    sent = [answer(client, task, key=key), answer(client, task), answer(client, task, text="new")]
    sent.append(answer(client, task, key=key))
    assert [response.status_code for response in sent] == [201, 200, 201, 200]
    assert Answer.objects.count() == 2


def test_one_answer_sent_by_many_threads_at_once_is_stored_once(transactional_db, task):
    said = answers.Said(uuid.uuid4(), "transcript", "the cat sat down")

    def send(_):
        try:
            return answers.store(Task.objects.get(pk=task.pk), said)[1]
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(send, range(4))) == Answer.objects.count() == 1


def test_late_answer_is_kept_as_a_proposal(client, task):
    Task.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    assert answer(client, task).json()["is_proposal"]


def test_an_answer_to_text_that_has_changed_is_kept_as_a_proposal(client, task):
    segments.revise(task.segment, text="newer", status=Status.WEAK, origin=Origin.MODEL)
    assert answer(client, task).json()["is_proposal"]


def test_a_revised_answer_is_a_proposal_only_after_someone_else_has_ruled(client, member, task):
    answer(client, task)
    assert not answer(client, task, text="again").json()["is_proposal"]
    by = {
        "origin": Origin.MODERATOR,
        "author": make.member(member.corpus, "m", Role.MODERATOR).user,
    }
    segments.revise(Segment.objects.get(start_ms=0), text="ruled", status=Status.SETTLED, **by)
    assert answer(client, task, text="and again").json()["is_proposal"]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ({"text": " \n"}, "empty"),
        ({"text": "x" * 6000}, "at most 5000"),
        ({"text": ["a"]}, "valid string"),
        ({"text": "x" * 200_000}, "at most 131072 bytes"),
        ({"key": "1"}, "UUID"),
        ({"kind": "undo"}, "no answer to take back"),
        ({"kind": "flag"}, "what is wrong"),
        ({"kind": "flag", "flags": ["boring"]}, "valid choice"),
        ({"dialect": "martian"}, "no such dialect"),
        ({"end_ms": 6001}, "beyond the audio"),
        ({"start_ms": 2900}, "too close"),
        ({"start_ms": 10**30}, "less than or equal"),
        ({"split_ms": 1000}, "Each half"),
        ({"split_ms": 1000, "split_word": 4}, "Each half"),
        ({"split_ms": 1000, "split_word": 1, "join": "after"}, "at once"),
        ({"join": "before"}, "no neighbour"),
    ],
)
def test_a_bad_answer_is_refused_with_its_reason(client, task, body, reason):
    response = answer(client, task, **body)
    assert (response.status_code, Answer.objects.count()) == (400, 0)
    assert reason in response.text


@pytest.mark.parametrize("body", ["", "[]", "null", "{", "[" * 50_000], ids=len)
def test_a_body_that_is_no_answer_is_refused(client, task, body):
    url = f"{API}tasks/{task.pk}/answers/"
    assert client.post(url, body, "application/json").status_code == 400


def test_only_the_consenting_member_who_holds_a_task_may_answer_it(client, member, task):
    def status(user, **options):
        other = Client(**options)
        if user:
            other.force_login(user)
        return answer(other, task).status_code

    assert status(None) == 401
    assert status(member.user, enforce_csrf_checks=True) == 403
    assert status(member.user, headers={"Desk-Owner": "someone else"}) == 403
    assert status(make.member(member.corpus, "other").user) == 404
    assert status(make.member(member.corpus, "blocked", blocked=True).user) == 403
    assert status(make.member(member.corpus, "new", consented_to="").user) == 403
    assert status(member.user) == 201


def test_an_answer_that_comes_after_a_takedown_keeps_none_of_its_words(client, task):
    withdraw(task.segment)
    assert answer(client, task, note="she says cat").status_code == 201
    assert list(Answer.objects.values_list("text", "note")) == [("", "")]


def test_an_empty_desk_says_when_labelling_has_failed(client, corpus):
    client.force_login(make.member(corpus).user)
    jobs.enqueue(corpus, "label")
    assert lease(client)["outlook"]["reason"] == "labelling"
    corpus.jobs.update(state="failed")
    assert lease(client)["outlook"]["reason"] == "stalled"


def test_signing_out_and_answering_again_is_still_one_vote(client, member, task):
    answer(client, task)
    client.post(reverse("sign_out"))
    assert answer(client, task).status_code in (401, 403)

    client.force_login(member.user)
    assert task.segment_id not in {t.segment_id for t in queue.lease(member, 2)}
    assert answer(client, task).status_code < 300
    assert Vote.objects.count() == 1
    assert Segment.objects.get(pk=task.segment_id).status == Status.WEAK
