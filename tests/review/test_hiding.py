"""Hidden speech stays hidden, all of it, until a moderator who knows of it shows it again."""

import pytest

from corpus.audio import clips, public
from corpus.models import Role, Status
from review import moderation
from tests import crowd, make, releasing
from tests.browsing import client_of
from tests.crowd import latest, on, say

HEARD, SPOKEN = "she lives next to", "she lives next to Jane Roe"
PERSONAL = "personal_information"
API = "/api/v1/corpora/talks"


@pytest.fixture
def segment(corpus):
    return make.labelled(corpus, HEARD, audible=True)[0]


@pytest.fixture
def admin(corpus):
    return make.member(corpus, "admin", Role.ADMIN)


def halves(corpus):
    return list(corpus.segments.exclude(status=Status.RETIRED).order_by("start_ms"))


@pytest.mark.parametrize("by_moderator", [True, False])
def test_what_people_added_is_silenced_too_and_comes_back(segment, admin, people, by_moderator):
    tasks = [on(segment, person, SPOKEN, end_ms=4000) for person in people]
    if by_moderator:
        moderation.exclude(admin, segment, [PERSONAL])
    else:
        say(tasks[1], kind="flag", flags=[PERSONAL])
    assert public.hidden_spans(segment.recording) == [(0, 4000)]
    moderation.settle(admin, segment, latest(segment).current.text)
    assert (segment.current.text, segment.end_ms, segment.hidden) == (SPOKEN, 4000, False)


def test_an_undo_does_not_uncover_a_number_that_the_rules_hid(segment, people):
    tasks = [on(segment, person, "mail her at jane@example.org", end_ms=4000) for person in people]
    say(tasks[1], kind="undo")
    assert public.hidden_spans(segment.recording) == [(0, 4000)]


def test_a_hidden_half_cannot_be_read_in_the_segment_that_it_replaced(
    corpus, segment, admin, people
):
    for person in people:
        on(segment, person, SPOKEN, split_ms=1500, split_word=3)
    theirs, admins = client_of(people[0].user), client_of(admin.user)
    own = "/c/talks/my-work/", f"/c/talks/segments/{segment.pk}/", f"{API}/answers/"
    views = [(theirs, address) for address in (*own, "/account/export/")]
    views.append((admins, f"{API}/changes/?cursor=0"))

    def showing():
        return [b"Roe" in client.get(address).getvalue() for client, address in views]

    assert all(showing())
    cursor = admins.get(f"{API}/changes/?cursor=0").json()["cursor"]
    moderation.exclude(admin, halves(corpus)[1], [PERSONAL])
    assert not any(showing())
    changed = admins.get(f"{API}/changes/?cursor={cursor}").json()["results"]
    assert {row["id"]: row["text"] for row in changed}[segment.pk] is None


def test_nor_heard_in_an_earlier_half_with_the_same_bounds(corpus, segment, admin):
    task = on(segment, admin, split_ms=1500, split_word=3)
    earlier = halves(corpus)[1]
    say(task, SPOKEN, split_ms=1500, split_word=3)
    moderation.exclude(admin, halves(corpus)[1], [PERSONAL])
    assert clips.of(latest(earlier), reveal=True).hidden == [(1500, 3000)]


def test_leaving_it_out_for_another_reason_keeps_it_hidden(segment, admin, people):
    crowd.flag(segment, people[0], PERSONAL)
    moderation.exclude(admin, latest(segment), ["bad_audio"])
    assert (latest(segment).status, latest(segment).hidden) == (Status.EXCLUDED, True)


@pytest.mark.parametrize("flag", [PERSONAL, "offensive"])
def test_a_flag_is_not_dismissed_by_someone_who_has_not_seen_it(segment, admin, people, flag):
    crowd.flag(segment, people[0], flag)
    client, ruling = client_of(admin.user), {"text": HEARD, "seen": 1, "seen_flags": []}
    page = f"/c/talks/segments/{segment.pk}/"
    assert b"flagged since" in client.post(page, ruling | {"action": "settle"}).content
    refused = client.post(f"{API}/segments/{segment.pk}/settle/", ruling, "application/json")
    assert (refused.status_code, latest(segment).flags) == (400, [flag])
    client.post(page, ruling | {"action": "settle", "seen_flags": flag})
    assert latest(segment).status == Status.SETTLED


def test_withdrawn_speech_is_not_offered_for_showing_again(segment, admin):
    releasing.withdraw(segment)
    assert client_of(admin.user).get(f"{API}/moderation/?queue=hidden").json()["results"] == []


def test_lists_of_versions_count_what_their_downloads_hold(corpus, admin):
    _, second = make.labelled(corpus, HEARD, SPOKEN)
    release = releasing.freeze(corpus, "1")
    moderation.exclude(admin, second, [PERSONAL])
    crowd.run_review_jobs()
    release.refresh_from_db()
    assert (release.segments, release.duration_ms) == (1, 3000)
