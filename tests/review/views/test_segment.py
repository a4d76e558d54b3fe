from typing import get_args

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from pytest_django.asserts import assertContains, assertNotContains

from corpus.models import Role, Segment, Status
from corpus.releases import drafts, figures
from review import audit, moderation
from review.consensus.records import Rule, Source
from review.models import Audit
from review.views import explanation
from tests import make
from tests.browsing import client_of
from tests.review.views.scene import answer, weighed


@pytest.fixture
def moderator(scene):
    return client_of(scene.moderator.user)


def page_of(segment):
    return f"/c/talks/segments/{segment.pk}/"


def act(client, segment, action, **fields):
    segment.refresh_from_db()
    data = {"action": action, "seen": segment.revision_number}
    data |= {"seen_flags": " ".join(segment.flags)} | fields
    return client.post(page_of(segment), data)


def now(segment):
    found = Segment.objects.get(pk=segment.pk)
    return found.current.text, found.status, found.hidden


def test_dispute_shows_audio_and_diffs_and_is_settled_in_one_action(scene, moderator):
    queue = "/c/talks/disputes/"
    page = moderator.get(queue)
    assertContains(page, "<audio", count=1)
    assertContains(page, "<ins>stone</ins>")
    assert act(moderator, scene.disputed, "settle", text=scene.words.other, next=queue).url == queue
    assert now(scene.disputed) == (scene.words.other, Status.SETTLED, False)
    assertContains(moderator.get(queue), "Nothing is waiting")
    assertContains(moderator.get("/c/talks/log/"), scene.disputed.name)


def test_a_moderator_is_told_why_each_dispute_waits(scene, moderator):
    [rushed] = make.labelled(scene.corpus, scene.words.heard)
    for member in scene.volunteer, scene.other:
        answer(member, rushed, " ".join([scene.words.right] * 8))
    for address in "/c/talks/disputes/", page_of(rushed):
        assertContains(moderator.get(address), "too long for its audio", count=1)
    listed = moderator.get("/api/v1/corpora/talks/moderation/?queue=disputed").json()["results"]
    assert "too long for its audio" in listed[-1]["why"]


def test_the_tabs_count_what_waits(scene, moderator):
    counted = 'Disputes <bdi class="badge warning">1</bdi>'
    assertContains(moderator.get("/c/talks/log/"), counted)
    act(moderator, scene.disputed, "settle", text=scene.words.other)
    assertContains(moderator.get("/c/talks/log/"), "Disputes</a>")


def test_a_draft_says_how_many_answers_it_goes_without(scene, moderator):
    def cautions():
        draft = drafts.wait_for(drafts.draft(scene.corpus, "next"))
        return "".join(drafts.cautions(draft, figures.of(draft)))

    assert "keep their earlier text: 1." in cautions()
    act(moderator, scene.waiting, "settle", text=scene.words.right)
    assert "keep their earlier text" not in cautions()


def test_decision_on_a_text_that_has_changed_is_refused_and_the_typing_kept(scene, moderator):
    page = act(moderator, scene.ruled, "settle", text="my careful typing", seen=1)
    assertContains(page, "my careful typing</textarea>")
    assert now(scene.ruled)[0] == scene.words.right


def test_hidden_segment_is_confirmed_and_can_still_be_cleared(scene, moderator):
    assertContains(moderator.get("/c/talks/flags/"), scene.words.secret)
    act(moderator, scene.hidden, "uphold")
    assert now(scene.hidden)[1:] == (Status.EXCLUDED, True)
    assertContains(moderator.get("/c/talks/flags/"), "Nothing is waiting")
    assertContains(moderator.get("/c/talks/hidden/"), scene.words.secret)
    act(moderator, scene.hidden, "settle", text="nothing personal")
    assert now(scene.hidden) == ("nothing personal", Status.SETTLED, False)


def test_moderator_leaves_a_segment_out_or_hides_it(scene, moderator):
    act(moderator, scene.disputed, "bad_audio")
    act(moderator, scene.settled, "personal_information")
    assert now(scene.disputed)[1:] == (Status.EXCLUDED, False)
    assert now(scene.settled)[1:] == (Status.EXCLUDED, True)


def test_revert_brings_back_an_earlier_text_and_recompute_keeps_a_decision(scene, moderator):
    act(moderator, scene.ruled, "revert", number=1)
    assert now(scene.ruled)[0] == scene.words.heard
    assert act(moderator, scene.settled, "recompute").status_code == 302
    assert now(scene.settled) == (scene.words.right, Status.SETTLED, False)


def test_decision_is_explained_by_who_backed_each_reading(scene, moderator):
    places = moderator.get(page_of(weighed(scene))).context["explanation"].places
    assert [reading.text for reading in places[-1].readings] == ["storm", "stone"]
    assert "<bdi>layla-talks</bdi>" in dict(places[-1].readings[0].votes)


def test_every_rule_and_source_of_weight_has_a_title():
    assert set(explanation.RULES) == set(get_args(Rule))
    assert {*explanation.SOURCES, "volunteer"} == set(get_args(Source))


def test_an_open_audit_looks_like_any_other_segment(corpus):
    [segment] = make.labelled(corpus, "the cat sat")
    moderator = client_of(make.member(corpus, "mona", Role.MODERATOR).user)
    audit.draw(corpus)
    answer(make.member(corpus), segment, "the hat sat")

    def shown():
        page = moderator.get(page_of(segment))
        return page.content.decode().replace(str(page.context["csrf_token"]), "")

    as_audit = shown()
    Audit.objects.get().delete()
    assert shown() == as_audit


def test_volunteer_sees_only_segments_they_answered_and_nobody_elses_answer(scene):
    layla = client_of(scene.volunteer.user)
    assert [layla.get(page_of(s)).status_code for s in (scene.untouched, scene.hidden)] == [404] * 2
    assertNotContains(layla.get(page_of(scene.disputed)), "stone")


@pytest.mark.parametrize("action", ["settle", "uphold", "bad_audio", "revert", "recompute"])
def test_volunteer_cannot_decide(scene, action):
    before = now(scene.settled)
    page = act(client_of(scene.volunteer.user), scene.settled, action, text="mine", number=1)
    assertContains(page, "notice error")
    assert now(scene.settled) == before


def test_comment_reaches_the_moderator_as_text(scene, moderator):
    act(client_of(scene.volunteer.user), scene.waiting, "comment", comment="<script>why?")
    assertContains(moderator.get(page_of(scene.waiting)), "&lt;script&gt;why?")


def test_blocking_withdraws_what_the_account_had_settled(scene, moderator):
    moderator.post(f"/c/talks/volunteers/{scene.other.pk}/block/")
    assert now(scene.settled)[1] != Status.SETTLED
    assert client_of(scene.other.user).get("/c/talks/my-work/").status_code == 403
    moderator.post(f"/c/talks/volunteers/{scene.other.pk}/unblock/")
    assert client_of(scene.other.user).get("/c/talks/my-work/").status_code == 200


def test_moderator_cannot_block_an_admin(scene, moderator):
    moderator.post(f"/c/talks/volunteers/{scene.admin.pk}/block/")
    assert client_of(scene.admin.user).get("/c/talks/members/").status_code == 200


def test_a_longer_history_takes_no_more_queries(scene, moderator):
    def count():
        with CaptureQueriesContext(connection) as queries:
            moderator.get(page_of(scene.ruled))
        return len(queries)

    before = count()
    for name in "abc":
        member = make.member(scene.corpus, name)
        answer(member, scene.ruled, f"{scene.words.right} {name}")
        moderation.comment(member, scene.ruled, name)
        moderation.settle(scene.moderator, scene.ruled, f"{name} {scene.words.right}")
    assert count() == before
