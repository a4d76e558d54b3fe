"""Reloads, lost connections, double sends, lapsed leases, two tabs: each answer is stored once."""

from datetime import timedelta

import pytest
from django.conf import settings
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone
from playwright.sync_api import expect

from corpus.models import Revision
from review import queue
from review.models import Answer, Task
from tests import make
from tests.desk import listen, member_with, open_desk, stored, until

ANSWERS = "**/answers/"


@pytest.fixture
def member(transactional_db):
    return member_with("first words", "second words", "third words")


@pytest.fixture
def page(browser, live_server, member):
    with open_desk(browser, live_server, member) as page:
        expect(page.locator("textarea")).to_have_value("first words")
        yield page


def send(page, text):
    page.fill("textarea", text)
    page.keyboard.press("Enter")


def sign_in(page, user):
    client = Client()
    client.force_login(user)
    cookie = {"name": settings.SESSION_COOKIE_NAME, "value": client.session.session_key}
    page.context.add_cookies([cookie | {"domain": "localhost", "path": "/"}])


def test_a_draft_survives_a_reload_and_a_closed_tab(page):
    page.fill("textarea", "half a thou")
    page.reload()
    expect(page.locator("textarea")).to_have_value("half a thou")
    page.fill("textarea", "half a thought")
    url, again = page.url, page.context.new_page()
    page.close()
    again.goto(url)
    again.press("textarea", "Enter")
    assert [(a.text, a.is_proposal) for a in stored(again, 1)] == [("half a thought", False)]
    again.reload()
    expect(again.locator("textarea")).to_have_value("second words")


def test_answers_made_offline_wait_and_are_sent_once(page):
    until(page, "performance.getEntries().filter(e => e.name.endsWith('.mp3')).length >= 3")
    page.context.set_offline(True)
    send(page, "first fix")
    listen(page)  # the next clip is already here
    page.keyboard.press("Enter")
    expect(page.locator("#connection")).to_contain_text("Answers waiting: 2")
    assert not Answer.objects.exists()
    page.context.set_offline(False)
    assert sorted(a.text for a in stored(page, 2)) == ["first fix", "second words"]
    expect(page.locator("#connection")).to_be_empty()


def test_an_answer_whose_reply_was_lost_is_sent_again_and_stored_once(page):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page.route(ANSWERS, lose_the_reply)
    send(page, "first fix")
    expect(page.locator("#connection")).to_contain_text("Answers waiting: 1")
    assert Answer.objects.count() == 1
    page.unroute(ANSWERS)
    page.reload()
    assert stored(page, 1)[0].text == "first fix"
    expect(page.locator("textarea")).to_have_value("second words")


def test_a_hotspots_welcome_page_is_not_taken_for_an_acknowledgement(page):
    page.route(ANSWERS, lambda route: route.fulfill(body="<h1>Welcome</h1>"))
    send(page, "first fix")
    expect(page.locator("#connection")).to_contain_text("Answers waiting: 1")
    page.unroute(ANSWERS)
    page.reload()
    assert stored(page, 1)[0].text == "first fix"


def test_enter_twice_answers_one_segment(browser, live_server, transactional_db):
    member = member_with("first words", "second words", each_ms=20_000)
    with open_desk(browser, live_server, member) as page:
        send(page, "first fix")
        page.keyboard.press("Enter")
        assert stored(page, 1)[0].text == "first fix"
        expect(page.locator("textarea")).to_have_value("second words")


def test_an_answer_after_its_lease_is_kept_as_a_proposal(page, member):
    page.fill("textarea", "late fix")
    Task.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    assert len(queue.lease(make.member(member.corpus, "other"), 3)) == 3
    page.reload()
    expect(page.locator("textarea")).to_have_value("late fix")
    page.press("textarea", "Enter")
    assert [(a.text, a.is_proposal) for a in stored(page, 1)] == [("late fix", True)]
    expect(page.locator("#rest")).to_contain_text("Some may come free in 5 minutes")


def test_a_draft_moves_to_a_new_lease_of_its_segment(page, member):
    page.fill("textarea", "first fix")
    queue.give_back(member)
    page.reload()
    page.press("textarea", "Enter")
    assert [(a.text, a.is_proposal) for a in stored(page, 1)] == [("first fix", False)]
    expect(page.locator("textarea")).to_have_value("second words")


def test_a_draft_of_a_planted_text_never_moves_to_a_real_task(page, member):
    Task.objects.filter(text="first words").update(text="first worms", is_check=True)
    page.reload()
    expect(page.locator("textarea")).to_have_value("first worms")
    page.fill("textarea", "First worms!")
    queue.give_back(member)
    page.reload()
    assert Task.objects.filter(text="first words", is_check=False).exists()
    page.press("textarea", "Enter")
    assert [(a.text, a.vote.is_check) for a in stored(page, 1)] == [("First worms!", True)]
    page.reload()
    expect(page.locator("textarea")).not_to_have_value("First worms!")
    assert not Revision.objects.filter(text__contains="worms").exists()


def test_two_tabs_move_on_together(page):
    other = page.context.new_page()
    other.goto(page.url)
    expect(other.locator("textarea")).to_have_value("first words")
    send(page, "first fix")
    expect(other.locator("textarea")).to_have_value("second words")
    send(other, "second fix")
    expect(page.locator("textarea")).to_have_value("third words")
    assert [a.text for a in stored(other, 2)] == ["first fix", "second fix"]


def test_two_tabs_that_come_online_together_store_each_answer_once(page):
    other = page.context.new_page()
    other.goto(page.url)
    page.context.set_offline(True)
    send(page, "first fix")
    send(page, "second fix")
    expect(other.locator("textarea")).to_have_value("third words")
    page.context.set_offline(False)
    assert sorted(a.text for a in stored(page, 2)) == ["first fix", "second fix"]


def test_a_lapsed_sign_in_keeps_the_answer_and_the_draft(page, member):
    Session.objects.all().delete()
    send(page, "first fix")
    page.fill("textarea", "second dra")
    page.get_by_role("link", name="Sign in again").wait_for()
    sign_in(page, member.user)
    page.get_by_role("link", name="Sign in again").click()
    assert stored(page, 1)[0].text == "first fix"
    expect(page.locator("textarea")).to_have_value("second dra")


def test_a_shared_phone_never_sends_one_persons_work_as_anothers(page, member):
    sign_in(page, make.member(member.corpus, "sibling").user)
    send(page, "my fix")
    page.fill("textarea", "my draft")
    expect(page.locator("#connection")).to_contain_text("no longer signed in")
    page.reload()
    expect(page.locator("#rest")).to_contain_text("Others are working")
    assert not Answer.objects.exists()
    sign_in(page, member.user)
    page.reload()
    assert [(a.text, a.volunteer) for a in stored(page, 1)] == [("my fix", member.user)]
    expect(page.locator("textarea")).to_have_value("my draft")


REFUSED = "That answer was not accepted: A note can hold at most 1000 characters."


def send_too_long_a_note(page):
    page.fill("textarea", "first fix")
    page.evaluate("document.getElementById('note').maxLength = 9999")
    page.keyboard.press("Alt+KeyM")
    page.fill("#note", "x" * 1001)
    page.keyboard.press("Enter")
    page.press("textarea", "Enter")


def test_a_refused_answer_comes_back_with_the_reason(page):
    send_too_long_a_note(page)
    expect(page.locator("#notice")).to_have_text(REFUSED)
    expect(page.locator("textarea")).to_have_value("first fix")
    stored(page, 0)


def test_a_refusal_waits_behind_what_is_being_typed(page):
    page.context.set_offline(True)
    send_too_long_a_note(page)
    page.fill("textarea", "second fix")
    page.context.set_offline(False)
    expect(page.locator("#notice")).to_have_text(REFUSED)
    expect(page.locator("textarea")).to_have_value("second fix")
    page.press("textarea", "Enter")
    expect(page.locator("textarea")).to_have_value("first fix")
    expect(page.locator("#notice")).to_have_text(REFUSED)


def test_a_draft_outlives_another_tabs_answer(page):
    other = page.context.new_page()
    other.goto(page.url)
    page.fill("textarea", "typed here")
    other.click("#skip")
    stored(other, 1)
    page.reload()
    expect(page.locator("textarea")).to_have_value("typed here")


def test_the_desk_works_where_the_browser_keeps_nothing(page):
    page.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw Error() }})")
    page.reload()
    with page.expect_response(ANSWERS):
        send(page, "first fix")
    assert Answer.objects.get().text == "first fix"
    assert page.errors == []
