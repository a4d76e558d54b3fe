from dataclasses import replace

import pytest
from django.test import Client
from django.utils import timezone
from pytest_django.asserts import assertContains

from corpus.models import Allowance
from corpus.views import sessions
from tests import make
from tests.ways_in import PASSWORD, who, with_password


@pytest.fixture
def layla(corpus):
    return with_password(make.member(corpus, "Layla").user)


def sign_in(client, password=PASSWORD, name="Layla", address="192.0.2.1", query=""):
    data = {"username": name, "password": password}
    return client.post(f"/sign-in/{query}", data, REMOTE_ADDR=address)


def guess(times, **where):
    return [sign_in(Client(), "a guess", **where).status_code for _ in range(times)]


@pytest.mark.parametrize("name", ["Layla", "LAYLA", " layla "])
def test_name_signs_in_whatever_its_case(client, layla, name):
    assert sign_in(client, name=name).url == "/"
    assert client.session["_auth_user_id"] == str(layla.pk)


@pytest.mark.parametrize("name", ["Layla", "nobody"])
def test_wrong_password_and_unknown_name_get_the_same_answer(client, layla, name):
    assertContains(sign_in(client, "a guess", name), "do not match")
    assert "_auth_user_id" not in client.session


@pytest.mark.parametrize(
    ("asked", "reached"),
    [("/c/talks/", "/c/talks/"), ("https://example.org/", "/"), ("//example.org", "/")],
)
def test_sign_in_goes_on_only_to_this_site(client, layla, asked, reached):
    assert sign_in(client, query=f"?next={asked}").url == reached


def test_after_ten_guesses_even_the_right_password_waits_until_the_time_is_up(client, layla):
    assert guess(11, name="LAYLA") == [200] * 10 + [429]
    assert sign_in(client).status_code == 429
    Allowance.objects.update(until=timezone.now())
    assert sign_in(client).status_code == 302


def test_guesses_from_one_address_do_not_lock_out_another(client, layla):
    guess(40)
    assert sign_in(client, address="192.0.2.2").status_code == 302


def test_guesses_from_many_addresses_slow_down_but_the_owners_browser_still_gets_in(client, layla):
    sign_in(client)
    client.post("/sign-out/")
    assert "_auth_user_id" not in client.session
    for n in range(sessions.FOR_NAME.tries):
        guess(1, address=f"198.51.100.{n}")
    assert guess(4, address="203.0.113.1") == [200, 200, 200, 429]
    assert sign_in(client, address="203.0.113.1").status_code == 302


def test_strangers_who_keep_guessing_cannot_keep_the_owner_out_of_a_new_browser(layla):
    for n in range(3):
        assert guess(11, address=f"198.51.100.{n}")[-1] == 429
    assert guess(4, address="198.51.100.3")[-1] == 429
    assert guess(2) == [200, 200]  # her own slips
    assert [sign_in(Client()).status_code for _ in range(5)] == [302] * 5


def test_a_classmate_who_keeps_guessing_one_name_does_not_hold_up_the_class(layla, monkeypatch):
    monkeypatch.setattr(sessions, "FROM_ADDRESS", replace(sessions.FROM_ADDRESS, tries=12))
    guess(15, name="omar")
    assert sign_in(Client()).status_code == 302


def test_the_addresses_of_one_ipv6_network_count_as_one(layla):
    assert [guess(1, address=f"2001:db8:0:{n}::1")[0] for n in range(11)] == [200] * 10 + [429]


def test_a_browser_known_to_one_account_is_a_stranger_to_another(client, corpus, layla):
    sign_in(client)
    make.member(corpus, "omar")
    guess(10, name="omar")
    assert sign_in(client, "a guess", "omar").status_code == 429


def test_making_many_browsers_known_gives_no_more_guesses(layla):
    browsers = [Client() for _ in range(7)]
    for browser in browsers:
        sign_in(browser)
    answers = [sign_in(browser, "a guess").status_code for browser in browsers * 3]
    assert answers == [200] * 20 + [429]
    assert sign_in(browsers[0], address="192.0.2.2").status_code == 302


def test_signing_in_again_ends_a_copy_of_the_session(client, layla):
    sign_in(client)
    (copy := Client()).cookies.load({"earmark_session": client.session.session_key})
    assert who(copy) == "Layla"
    sign_in(client)
    assert (who(client), who(copy)) == ("Layla", None)


def test_right_passwords_are_not_counted(layla):
    assert {sign_in(Client()).status_code for _ in range(12)} == {302}


def test_language_follows_the_user_to_another_browser(client, layla):
    sign_in(client)
    assert client.post("/language/", {"language": "ar", "next": "/account/"}).url == "/account/"
    other = Client(headers={"Accept-Language": "en"})
    sign_in(other)
    assertContains(other.get("/"), '<html lang="ar" dir="rtl">')


def test_unknown_language_changes_nothing(client, layla):
    sign_in(client)
    client.post("/language/", {"language": "xx"})
    layla.refresh_from_db()
    assert layla.language == ""


def test_form_without_its_token_gets_a_page_that_says_what_to_do(layla):
    response = sign_in(Client(enforce_csrf_checks=True))
    assertContains(response, "reload the page", status_code=403)


def test_a_form_sent_after_a_session_ended_says_so_and_leads_back_to_its_page(client, corpus):
    page = {"Referer": "http://testserver/c/talks/jobs/?state=failed"}
    sent = client.post("/c/talks/jobs/retry/", headers=page, follow=True)
    assert sent.redirect_chain == [("/sign-in/?next=/c/talks/jobs/%3Fstate%3Dfailed", 302)]
    assertContains(sent, "that was not saved")


def test_what_keyboards_add_unseen_is_no_part_of_a_name(client, layla):
    sign_in(client, name="\u202bLay\u200cla\u202c")
    assert who(client) == "Layla"
