import hashlib
import re

import pytest
from django.test import Client
from pytest_django.asserts import assertContains, assertNotContains

from corpus import jobs, releases, segments
from corpus.models import Job, Release, Role, Takedown
from corpus.releases import downloads
from tests import make
from tests.browsing import client_of
from tests.releasing import freeze, settle, show

PAGE, VERSION, REMOVAL = "/c/talks/releases/", "/c/talks/v/1.0/", "/c/talks/removal/"
FILE = f"{VERSION}nemo-manifests.zip"


@pytest.fixture
def said(corpus):
    return show(corpus, "one <b>", "two")


@pytest.fixture
def admin(corpus, said):
    return client_of(make.member(corpus, "ada", Role.ADMIN).user)


@pytest.fixture
def release(corpus, said):
    made = freeze(corpus, "1.0")
    jobs.run_job(downloads.request(made, "nemo-manifests").pk)
    return made


def test_admin_drafts_looks_and_publishes_a_version_once(admin, corpus):
    assertContains(admin.post(PAGE, {"version": "1.0"}, follow=True), "hx-trigger")
    jobs.run_all(kind="release")
    assertContains(admin.get(PAGE), "No licence is set")
    assert admin.get(VERSION).status_code == 404
    assert admin.post(f"{PAGE}{Release.objects.get().pk}/publish/").url == VERSION
    assertContains(admin.post(PAGE, {"version": "1.0"}), "exists already")
    release = releases.named(corpus, "1.0")
    assert (release.segments, release.created_by.username) == (2, "ada")
    admin.post(f"{PAGE}{release.pk}/publish/", {"discard": ""})
    assert Release.objects.exists()


@pytest.mark.parametrize(
    ("last", "suggested"), [("1.9", "1.10"), ("2027-01", "2027-02"), ("v3", "v4"), ("spring", "")]
)
def test_the_next_version_is_suggested(admin, corpus, last, suggested):
    assertContains(admin.get(PAGE), 'name="version" value="1.0"')
    freeze(corpus, last)
    assert admin.get(PAGE).context["form"]["version"].value() == suggested


def test_dev_and_test_are_chosen_by_a_job_that_says_if_it_cannot(admin, corpus):
    def hold_out():
        admin.post(f"{PAGE}hold-out/", {"dev_hours": 0, "test_hours": 1})
        jobs.run_all(kind="hold_out")
        return admin.get(PAGE)

    assertContains(hold_out(), "Nothing can be held out")
    for _ in range(4):
        show(corpus, "more")
    assertContains(hold_out(), "0 s of 6 s checked")


def test_a_download_is_asked_for_once_and_says_why_it_failed(admin, release):
    for _ in range(2):
        page = admin.post(f"{PAGE}{release.pk}/prepare/", {"kind": "lhotse"}, follow=True)
    assertContains(page, "hx-trigger")
    assert Job.objects.filter(state="queued").count() == 1
    jobs.run_all(kind="download")
    assertContains(admin.get(VERSION), "is missing")
    page = admin.post(f"{PAGE}{release.pk}/prepare/", {"kind": "../x"}, follow=True)
    assertContains(page, "no such download")


def test_a_version_that_is_not_shared_is_for_admins_alone(corpus, release):
    moderator = client_of(make.member(corpus, "mo", Role.MODERATOR).user)
    for address in VERSION, FILE, f"{VERSION}datasheet.md", f"{VERSION}since/1.0/":
        assert moderator.get(address).status_code == 404
        assert Client().get(address).status_code == (302 if address == VERSION else 404)
    assert Client().get(REMOVAL).status_code == 404


def test_a_shared_download_resumes_and_has_the_checksum_on_its_page(admin, release):
    admin.post(f"{PAGE}{release.pk}/share/", {"access": "anyone"})
    start = Client().get(FILE, headers={"Range": "bytes=0-99"})
    rest = Client().get(FILE, headers={"Range": "bytes=100-", "If-Range": start["ETag"]})
    assert (start.status_code, rest.status_code) == (206, 206)
    whole = start.getvalue() + rest.getvalue()
    assertContains(Client().get(VERSION), hashlib.sha256(whole).hexdigest())
    assert "talks-1.0-nemo-manifests.zip" in rest["Content-Disposition"]
    assert Client().post(f"{PAGE}{release.pk}/prepare/").url.startswith("/sign-in/")


def test_a_licence_must_be_accepted_and_again_when_the_terms_change(release):
    downloads.share(release, "acceptance", "Research only.")
    visitor = Client()
    assertContains(visitor.get(VERSION), "Research only.")
    visitor.post(VERSION, {"name": "Ada"})
    for address in FILE, f"{FILE}?key=1.forged", f"{VERSION}since/1.0/":
        assert visitor.get(address).status_code == 403
    page = visitor.post(VERSION, {"name": "Ada", "accepted": "on"}, follow=True)
    (link,) = re.findall(rf'href="({FILE}[^"]+)"', page.text)
    assert Client().get(link).status_code == 200  # as a download tool would, with no cookie
    downloads.share(release, "acceptance", "Teaching only.")
    assert Client().get(link).status_code == 403


def test_the_difference_shows_words_and_never_hidden_speech(admin, corpus, release, said):
    settle(said[0], "won <b>")
    settle(said[1], "private")
    added = show(corpus, *(f"new {number}" for number in range(30)))
    freeze(corpus, "2")
    segments.mark(said[1], hidden=True)
    page = admin.get("/c/talks/v/2/since/1.0/")
    assertContains(page, "<del>one</del> <ins>won</ins> &lt;b&gt;")
    assertNotContains(page, "private")
    following = admin.get(f"/c/talks/v/2/since/1.0/?after={page.context['listed'].next_key}")
    assert [change.name for change in following.context["listed"].rows] == [
        segment.name for segment in added[24:]
    ]


def test_a_visitor_asks_for_removal_and_an_admin_withdraws(admin, corpus, release, said):
    downloads.share(release, "anyone")
    (unreleased,) = show(corpus, "later")
    asked = {"scope": "segment", "reason": "It is <my> voice."}
    assertContains(Client().post(REMOVAL, asked | {"segment": unreleased.name}), "No segment has")
    Client().post(REMOVAL, asked | {"segment": said[0].name})
    assertContains(admin.get("/c/talks/takedowns/"), "It is &lt;my&gt; voice.")
    assert Client().get(FILE).status_code == 200
    admin.post(f"/c/talks/takedowns/{Takedown.objects.get().pk}/", {"withdraw": ""})
    assert Client().get(FILE).status_code == 404
    jobs.run_all(kind__in=["takedown", "download"])
    assertContains(Client().get(VERSION), "Amendment 1")
    assert "1.0-amendment-1" in Client().get(FILE)["Content-Disposition"]


def test_a_declined_request_removes_nothing_and_requests_are_limited(admin, corpus, said):
    volunteer = client_of(make.member(corpus).user)
    asked = {"segment": said[0].name, "scope": "source", "reason": "No."}
    for _ in range(20):
        volunteer.post(REMOVAL, asked)
    assertContains(volunteer.post(REMOVAL, asked), "Too many requests")
    address = f"/c/talks/takedowns/{Takedown.objects.first().pk}/"
    admin.post(address)
    assertContains(admin.post(address, {"withdraw": ""}, follow=True), "decided already")
    assert not corpus.recordings.filter(withdrawn=True).exists()


def test_captions_of_a_recording_are_for_moderators_and_omit_hidden_speech(admin, corpus, said):
    segments.mark(said[1], hidden=True)
    address = f"/c/talks/recordings/{said[0].recording_id}/captions.vtt"
    assert (
        admin.get(address).text == "WEBVTT\n\n1\n00:00:00.000 --> 00:00:03.000\none &lt;b&gt;\n\n"
    )
    assert client_of(make.member(corpus).user).get(address).status_code == 403
    make.member(make.corpus("radio"), "ada", Role.ADMIN)
    assert admin.get(address.replace("talks", "radio")).status_code == 404
