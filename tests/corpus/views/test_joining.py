from dataclasses import replace

import pytest
from django.test import Client
from django.utils import timezone
from pytest_django.asserts import assertContains, assertNotContains

from corpus import accounts, links
from corpus.models import Corpus, Link, Membership, Role, User
from corpus.views import joining
from tests import make
from tests.browsing import client_of, path_of

DESK = "/c/talks/proofread/"
NEWCOMER = {"username": "ليلى", "password": "a long walk home"}


def link_to(kind, **fields):
    return path_of(links.make(kind, **fields))


def test_previewing_a_link_does_not_spend_it_and_using_it_does(client, corpus):
    address = link_to(Link.Kind.SIGN_IN, user=make.member(corpus).user, corpus=corpus)
    preview = client.get(address)
    assert preview["Referrer-Policy"] == "strict-origin"
    assert "no-store" in preview["Cache-Control"]
    assert "_auth_user_id" not in client.session
    assert client.post(address).url == DESK
    assert "_auth_user_id" in client.session
    assertContains(Client().post(address), "used or has expired", status_code=410)


def test_link_that_names_no_corpus_lands_at_home(client, corpus):
    assert client.post(link_to(Link.Kind.SIGN_IN, user=make.member(corpus).user)).url == "/"


def test_both_ways_to_sign_in_from_an_invitation_lead_back_to_it(client, corpus):
    address = link_to(Link.Kind.INVITATION, corpus=corpus)
    assertContains(client.get(address), f'href="/sign-in/?next={address}"', count=2)


def test_expired_and_unknown_links_say_so(client, corpus):
    address = link_to(Link.Kind.INVITATION, corpus=corpus)
    Link.objects.update(expires_at=timezone.now())
    assert [client.get(a).status_code for a in (address, "/link/nothing/")] == [410, 410]


def test_recovery_ends_other_sessions_and_asks_for_a_new_password(client, corpus):
    user = make.member(corpus).user
    user.set_password("the forgotten one")
    user.save()
    elsewhere = client_of(user)
    assert client.post(link_to(Link.Kind.RECOVERY, user=user)).url == "/account/password/"
    assert elsewhere.get("/account/").url.startswith("/sign-in/")
    client.post("/account/password/", {"password": "a long walk home"})
    assert User.objects.get().check_password("a long walk home")
    assert client.get("/account/").status_code == 200


def test_invitation_makes_as_many_accounts_as_it_allows_in_its_role(corpus):
    address = link_to(Link.Kind.INVITATION, corpus=corpus, role=Role.MODERATOR, uses=2)
    answers = [Client().post(address, NEWCOMER | {"username": n}) for n in ("ليلى", "b", "c")]
    assert [answer.status_code for answer in answers] == [302, 302, 410]
    assert list(corpus.memberships.values_list("role", flat=True)) == [Role.MODERATOR] * 2


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"username": "VOLUNTEER"}, "Someone has this name"),
        ({"username": "<script>"}, "Use a short name"),
        ({"username": "x" * 41}, "at most 40 characters"),
        ({"password": "short"}, "too short"),
        ({"password": "password1"}, "too common"),
    ],
)
def test_refused_sign_up_leaves_the_invitation_unspent(client, corpus, change, complaint):
    make.member(corpus)
    address = link_to(Link.Kind.INVITATION, corpus=corpus)
    assertContains(client.post(address, NEWCOMER | change), complaint)
    assert (User.objects.count(), Link.objects.get().uses_left) == (1, 1)


def test_someone_signed_in_joins_with_the_account_they_have(corpus):
    user = accounts.find_or_create("omar")
    assert client_of(user).post(link_to(Link.Kind.INVITATION, corpus=corpus)).url == DESK
    assert accounts.membership(user, corpus).role == Role.VOLUNTEER
    assert Link.objects.get().uses_left == 0


def test_admin_who_tries_their_own_invitation_keeps_both_it_and_their_role(corpus):
    admin = make.member(corpus, role=Role.ADMIN)
    client_of(admin.user).post(link_to(Link.Kind.INVITATION, corpus=corpus))
    assert (Membership.objects.get().role, Link.objects.get().uses_left) == (Role.ADMIN, 1)


def test_invitation_does_not_unblock(corpus):
    user = make.member(corpus, blocked=True).user
    address = link_to(Link.Kind.INVITATION, corpus=corpus, role=Role.ADMIN)
    assertContains(client_of(user).post(address), "has blocked your account")
    assert accounts.membership(user, corpus) is None


def test_sign_up_is_closed_until_an_admin_opens_it(client, corpus):
    assert client.post("/c/talks/join/", NEWCOMER).status_code == 404
    Corpus.objects.update(is_public=True, open_sign_up=True)
    assert client.post("/c/talks/join/", NEWCOMER).url == DESK
    assert corpus.memberships.get().role == Role.VOLUNTEER


def test_open_sign_up_is_limited_for_each_address(db, monkeypatch):
    monkeypatch.setattr(joining, "OPEN_SIGN_UPS", replace(joining.OPEN_SIGN_UPS, tries=3))
    make.corpus(is_public=True, open_sign_up=True)
    for n in range(joining.OPEN_SIGN_UPS.tries + 1):
        last = Client().post("/c/talks/join/", NEWCOMER | {"username": f"name{n}"})
    assertContains(last, "Too many accounts")
    Client().post("/c/talks/join/", NEWCOMER, REMOTE_ADDR="192.0.2.2")
    assert User.objects.count() == 4


def test_desk_asks_once_for_consent_and_dialects(db):
    corpus = make.corpus(dialects=["EGY", "MOR"])
    member = make.member(corpus, consented_to="", consented_at=None)
    client = client_of(member.user)
    assertContains(client.get(DESK, follow=True), "CC0-1.0")
    assert client.post("/c/talks/consent/", {"licence": "CC0-1.0", "dialects": "MOR"}).url == DESK
    member.refresh_from_db()
    assert (member.consented_to, member.dialects) == ("CC0-1.0", ["MOR"])
    assert client.get(DESK).status_code == 200


def test_nobody_agrees_to_a_licence_that_they_were_not_shown(corpus):
    client = client_of(make.member(corpus).user)
    Corpus.objects.update(contribution_licence="CC-BY-4.0")
    assertContains(client.post("/c/talks/consent/", {"licence": "CC0-1.0"}), "CC-BY-4.0")
    assert client.get(DESK).url == "/c/talks/consent/"


def test_admin_is_not_asked_for_consent(corpus):
    admin = make.member(corpus, role=Role.ADMIN, consented_to="")
    assertNotContains(client_of(admin.user).get(DESK), "Agree and start")


@pytest.mark.parametrize("name", ["राहुल", "สมศักดิ์", "مُحَمَّد", "a\u202eb"])
def test_a_name_may_have_vowel_signs_but_nothing_unseen(client, corpus, name):
    client.post(link_to(Link.Kind.INVITATION, corpus=corpus), NEWCOMER | {"username": name})
    assert accounts.find(name).username.isprintable()


def test_a_name_of_two_words_is_the_same_however_a_phone_spaces_it(client, corpus):
    address = link_to(Link.Kind.INVITATION, corpus=corpus, uses=2)
    client.post(address, NEWCOMER | {"username": "\u200fأم  ليلى "})
    assert User.objects.get().username == "أم ليلى"
    again = NEWCOMER | {"username": "أم\u00a0ليلى"}
    assertContains(Client().post(address, again), "Someone has this name")
    assert Client().post("/sign-in/", again).status_code == 302
