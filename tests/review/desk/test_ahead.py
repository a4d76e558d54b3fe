"""Clips that are cut before their tasks are given out."""

import uuid

import pytest

from corpus.audio import clips, public
from corpus.store import Unavailable
from review import answers, queue
from review.desk import payload
from review.desk.ahead import Cutter
from tests import make
from tests.desk import member_with


@pytest.fixture
def member(db):
    return member_with(*(f"text {n}" for n in range(6)), each_ms=2000)


def cut(settings):
    return {path.stem for path in settings.CLIP_CACHE.glob("*/*.mp3")}


def test_as_many_clips_as_are_held_are_ready_for_the_next_volunteer(member, settings):
    Cutter().catch_up()
    assert cut(settings) == set()

    queue.lease(member, 2)
    Cutter().catch_up()

    following = queue.lease(make.member(member.corpus, "next"), 2)
    assert cut(settings) == {payload.clip(task).key for task in following}


def test_a_second_listeners_clip_is_ready_too(member, settings):
    answered, _ = queue.lease(member, 2)
    answers.store(answered, answers.Said(uuid.uuid4(), "transcript", "other words"))
    Cutter().catch_up()
    assert payload.clip(answered).key in cut(settings)


def test_a_cache_too_small_to_hold_them_is_not_filled_over_and_over(member, settings):
    queue.lease(member, 2)
    (cutter := Cutter()).catch_up()
    clips.forget_all()
    cutter.catch_up()
    assert cut(settings) == set()


def test_a_lost_file_does_not_keep_the_others_from_being_cut(member, settings):
    other = make.corpus("other")
    make.labelled(other, "one", "two")  # its audio is nowhere
    queue.lease(make.member(other, "elsewhere"), 1)
    queue.lease(member, 1)
    Cutter().catch_up()
    assert len(cut(settings)) == 1


def test_nor_does_a_bucket_that_refuses(member, settings, monkeypatch):
    queue.lease(member, 2)
    asked, read = [], public.read

    def refusing_the_first(recording, start_ms, *rest):
        asked.append(start_ms)
        if start_ms == asked[0]:
            raise Unavailable("403")
        return read(recording, start_ms, *rest)

    monkeypatch.setattr(public, "read", refusing_the_first)
    cutter = Cutter()
    with pytest.raises(Unavailable):
        cutter.catch_up()
    cutter.catch_up()
    assert len(cut(settings)) == 1
