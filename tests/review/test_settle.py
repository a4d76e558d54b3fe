from datetime import timedelta

import pytest
from django.db.models import F
from django.urls import reverse

from corpus import jobs, members, segments, selection
from corpus.models import Fit, Job, Origin, Role, Status
from corpus.policy import Policy
from review import history, moderation, queue, settle
from review.models import Answer, Case, Standing, Vote
from review.verdict import Reason
from tests import crowd, make
from tests.crowd import flag, latest, next_task, on, say, state

HEARD = "the cat sad on the mat by the old door"
SPOKEN = "the cat sat on the mat by the old door"
RUBBISH = "buy cheap watches online today from our friendly shop"


@pytest.fixture
def segment(corpus):
    return make.labelled(corpus, HEARD, unsure=["sad"])[0]


@pytest.fixture
def people(corpus):
    return [make.member(corpus, name) for name in ("ada", "ben", "cai", "dee", "eli", "fay")]


@pytest.fixture
def admin(corpus):
    return make.member(corpus, "admin", Role.ADMIN)


@pytest.mark.parametrize("text", [HEARD, SPOKEN, RUBBISH])
def test_two_newcomers_who_agree_settle_a_segment_in_a_fresh_corpus(segment, people, text):
    say(next_task(people[0]), text)
    assert latest(segment).status == Status.WEAK
    say(next_task(people[1]), text)
    assert state(segment) == (Status.SETTLED, text)


def test_the_second_listener_is_shown_the_fix_and_the_word_in_dispute(segment, people):
    say(next_task(people[0]), SPOKEN)
    task = next_task(people[1])
    assert (task.text, task.disputed, task.alternatives) == (SPOKEN, [2], [HEARD])


def test_a_rewrite_is_only_offered_so_one_careless_key_cannot_let_it_in(segment, people):
    say(next_task(people[0]), RUBBISH)
    task = next_task(people[1])
    assert (task.text, task.alternatives) == (HEARD, [RUBBISH])
    say(task)
    assert state(segment) == (Status.WEAK, HEARD)


def test_agreement_on_more_than_could_be_said_goes_to_a_moderator(segment, people):
    for person in people[:2]:
        on(segment, person, " ".join([SPOKEN] * 8))
    assert state(segment) == (Status.DISPUTED, HEARD)
    assert history.explain(latest(segment)).reason == Reason.TOO_FAST


def test_answering_again_is_still_one_vote(segment, people):
    on(segment, people[0], SPOKEN)
    on(segment, people[0], SPOKEN)
    assert latest(segment).status == Status.WEAK
    assert Vote.objects.count() == 1


def test_an_admin_settles_alone_and_undo_puts_the_segment_back_in_their_queue(segment, admin):
    task = next_task(admin)
    say(task, SPOKEN)
    assert state(segment) == (Status.SETTLED, SPOKEN)
    assert (latest(segment).current.origin, latest(segment).current.author) == (
        Origin.MODERATOR,
        admin.user,
    )
    assert queue.lease(admin, 1) == []
    say(task, kind="undo")
    assert state(segment) == (Status.WEAK, HEARD)
    assert next_task(admin).segment == segment


def test_undo_reopens_what_it_settled_and_takes_back_the_credit(segment, people):
    on(segment, people[0], SPOKEN)
    task = on(segment, people[1], SPOKEN)
    assert Standing.objects.get(member=people[0]).confirmed == 1
    say(task, kind="undo")
    assert latest(segment).status == Status.WEAK
    assert Standing.objects.get(member=people[0]).confirmed == 0


def test_a_late_answer_does_not_overturn_a_moderator(segment, people, admin):
    on(segment, admin, SPOKEN)
    for person in people[:3]:
        on(segment, person, RUBBISH)
    assert state(segment) == (Status.SETTLED, SPOKEN)


def test_fixes_to_different_parts_combine(corpus):
    [segment] = make.labelled(corpus, "the cat sad on the mat by the old drawer")
    on(segment, crowd.proven(corpus, "ada"), "the cat sat on the mat by the old drawer")
    on(segment, crowd.proven(corpus, "ben"), "the cat sad on the mat by the old door")
    on(segment, crowd.proven(corpus, "cai"), SPOKEN)
    assert state(segment) == (Status.SETTLED, SPOKEN)


def test_while_in_doubt_the_text_is_what_the_audio_bears_out(segment, people):
    on(segment, people[0], SPOKEN.replace("old", "bold") + " [buy watches]")
    assert Job.objects.filter(kind="score").count() == 1
    crowd.score(segment, SPOKEN)
    assert state(segment) == (Status.WEAK, SPOKEN)


def test_a_lone_newcomer_cannot_change_case_or_add_tags(segment, people):
    on(segment, people[0], HEARD.upper() + " [buy watches]")
    assert state(segment) == (Status.WEAK, HEARD)


def test_careful_people_who_agree_need_no_score_and_beat_one(corpus, segment):
    ada, ben = crowd.proven(corpus, "ada"), crowd.proven(corpus, "ben")
    on(segment, ada, SPOKEN)
    crowd.score(segment, HEARD)
    on(segment, ben, SPOKEN)
    assert state(segment) == (Status.SETTLED, SPOKEN)
    assert not Fit.objects.filter(pending=True).exists()


def test_fresh_accounts_cannot_outvote_the_audio_and_a_trusted_volunteer(corpus, segment, people):
    trusted = crowd.proven(corpus, "trusted", crowd.TRUSTED)
    for person in people[:4]:
        on(segment, person, RUBBISH)
        assert state(segment) == (Status.WEAK, HEARD)
    on(segment, trusted, SPOKEN)
    crowd.score(segment, SPOKEN)
    assert latest(segment).current.text == SPOKEN


def test_a_trusted_volunteer_settles_alone_but_for_spot_checks(corpus):
    trusted = crowd.proven(corpus, "trusted", crowd.TRUSTED)
    made = make.labelled(corpus, *[HEARD] * 60)
    for segment in made:
        on(segment, trusted, SPOKEN)
    reasons = [history.explain(latest(segment)).reason for segment in made]
    assert set(reasons) == {Reason.TRUSTED, Reason.SPOT_CHECK}
    assert reasons.count(Reason.SPOT_CHECK) < 15
    assert corpus.segments.filter(status=Status.SETTLED).count() == reasons.count(Reason.TRUSTED)


def test_endless_disagreement_goes_to_a_moderator(segment, people):
    words = ["elephants", "pyramids", "zebra", "quickly", "mountain"]
    for person, word in zip(people, words, strict=False):
        on(segment, person, HEARD.replace("sad", word))
    assert latest(segment).status == Status.DISPUTED
    assert latest(segment).case.state == Case.State.DISPUTED
    assert queue.lease(people[-1], 1) == []


def test_a_segment_that_all_skip_goes_to_a_moderator(segment, people):
    for person in people[: int(Policy.max_skips)]:
        say(next_task(person), kind="skip")
    assert history.explain(latest(segment)).reason == Reason.TOO_HARD


def test_personal_information_is_hidden_at_once_and_undo_shows_it_again(segment, people):
    task = flag(segment, people[0], "personal_information")
    assert latest(segment).hidden
    assert queue.lease(people[1], 1) == []
    say(task, kind="undo")
    assert (latest(segment).hidden, latest(segment).flags) == (False, [])


def test_a_moderator_at_the_desk_does_not_unhide_what_they_never_saw(segment, people, admin):
    task = next_task(admin)
    flag(segment, people[0], "personal_information")
    say(task, SPOKEN)
    assert latest(segment).hidden


def test_two_flags_leave_a_segment_out_and_two_transcripts_outvote_one(corpus, people):
    silent, spoken = make.labelled(corpus, HEARD, HEARD)
    for segment in silent, spoken:
        flag(segment, people[0], "no_speech")
        assert latest(segment).status == Status.WEAK
    flag(silent, people[1], "no_speech")
    on(spoken, people[1], SPOKEN)
    on(spoken, people[2], SPOKEN)
    assert (latest(silent).status, latest(silent).flags) == (Status.EXCLUDED, ["no_speech"])
    assert (latest(spoken).status, latest(spoken).flags) == (Status.SETTLED, [])


def test_what_a_machine_left_out_stays_out_until_people_settle_it(segment, people):
    segments.mark(segment, status=Status.EXCLUDED, flags=["too_short"])
    on(segment, people[0], SPOKEN)
    assert latest(segment).status == Status.EXCLUDED
    task = on(segment, people[1], SPOKEN)
    assert (latest(segment).status, latest(segment).flags) == (Status.SETTLED, ["too_short"])
    say(task, kind="undo")
    assert latest(segment).status == Status.EXCLUDED


def test_boundaries_and_dialect_settle_when_two_ask_for_them(corpus, segment, people):
    corpus.dialects = ["north"]
    corpus.save()
    on(segment, people[0], end_ms=3400, dialect="north")
    on(segment, people[1], end_ms=3500, dialect="north")
    now = latest(segment)
    assert (now.status, now.end_ms, now.dialect) == (Status.SETTLED, 3400, "north")


def test_a_newcomers_lone_boundary_waits_for_a_moderator_while_the_text_settles(
    corpus, segment, people, admin
):
    on(segment, people[0], start_ms=1500)
    on(segment, people[1])
    assert (latest(segment).status, latest(segment).start_ms) == (Status.SETTLED, 0)
    assert queue.lease(people[2], 1) == []
    assert moderation.waiting(corpus, Case.State.DISPUTED).get().segment == segment
    moderation.settle(admin, segment, HEARD)
    assert segment.start_ms == 0 and not moderation.waiting(corpus, Case.State.DISPUTED)


@pytest.mark.parametrize(
    ("asked", "spans"),
    [
        ({"start_ms": 1500}, [(1500, 3000)]),
        ({"split_ms": 1500, "split_word": 6}, [(0, 1500), (1500, 3000)]),
    ],
)
def test_a_moderator_grants_a_lone_request_from_the_disputes_page(
    corpus, segment, people, admin, client, asked, spans
):
    answer = on(segment, people[0], **asked).answers.get()
    on(segment, people[1])
    client.force_login(admin.user)
    disputes = client.get(reverse("disputes", args=["talks"]))
    assert f'name="answer" value="{answer.pk}"' in disputes.text
    address = reverse("segment", args=["talks", segment.pk])
    client.post(address, {"action": "adopt", "answer": answer.pk})
    assert [(s.start_ms, s.end_ms) for s in queue.in_order(corpus)] == spans
    assert not moderation.waiting(corpus, Case.State.DISPUTED)


def test_boundaries_that_differ_go_to_another_listener(segment, people):
    on(segment, people[0], start_ms=1500)
    on(segment, people[1], start_ms=500)
    assert history.explain(latest(segment)).reason == Reason.SHAPE_IN_DOUBT


def test_an_agreed_split_is_made_once_and_undo_reverses_it(corpus, segment, people):
    on(segment, people[0], SPOKEN, split_ms=1500, split_word=6)
    task = on(segment, people[1], SPOKEN, split_ms=1600, split_word=6)
    settle.recompute(corpus, [segment.pk])
    halves = [half.current.text for half in queue.in_order(corpus)]
    assert halves == ["the cat sat on the mat", "by the old door"]
    assert corpus.segments.count() == 3
    say(task, kind="undo")
    assert list(queue.in_order(corpus)) == [segment]
    assert latest(segment).status == Status.WEAK


def test_a_late_flag_on_a_joined_segment_parts_them_and_hides_it(corpus, people, admin):
    first, second = make.labelled(corpus, HEARD, "call me on the usual number")
    on(first, admin, join="after")
    flag(second, people[0], "personal_information")
    crowd.run_review_jobs()
    assert [(s, s.hidden) for s in queue.in_order(corpus)] == [(first, False), (second, True)]


def test_newcomers_cannot_vouch_for_each_other_but_a_careful_person_can(corpus, people):
    among_themselves, witnessed = make.labelled(corpus, HEARD, HEARD)
    on(among_themselves, people[0], SPOKEN)
    on(among_themselves, people[1], SPOKEN)
    assert Standing.objects.get(member=people[0]).words == 0
    on(witnessed, people[0], SPOKEN)
    on(witnessed, crowd.proven(corpus, "careful"), SPOKEN)
    standing = Standing.objects.get(member=people[0])
    assert (standing.words, standing.errors, standing.faults, standing.fixes) == (10, 0, 1, 2)


def test_recomputing_changes_nothing(corpus, segment, people):
    on(segment, people[0], SPOKEN)
    on(segment, people[1], SPOKEN)
    before = latest(segment).revision_number, list(Standing.objects.order_by("pk").values())
    settle.recompute(corpus, [segment.pk])
    assert (
        latest(segment).revision_number,
        list(Standing.objects.order_by("pk").values()),
    ) == before


def test_five_fresh_accounts_cannot_flag_out_what_a_trusted_volunteer_wrote(
    corpus, segment, people
):
    on(segment, crowd.proven(corpus, "trusted", crowd.TRUSTED), SPOKEN)
    for person in people[:5]:
        flag(segment, person, "no_speech")
        assert latest(segment).status != Status.EXCLUDED


def test_fresh_accounts_cannot_trim_what_a_trusted_volunteer_left_whole(corpus, segment, people):
    on(segment, crowd.proven(corpus, "trusted", crowd.TRUSTED), SPOKEN)
    for person in people[:5]:
        on(segment, person, SPOKEN, end_ms=300)
        assert latest(segment).end_ms == 3000
    assert latest(segment).case.state == Case.State.DISPUTED


def test_a_flag_in_doubt_does_not_bring_back_what_a_machine_left_out(corpus, segment, people):
    flag(segment, people[0], "bad_audio")
    segments.mark(segment, status=Status.EXCLUDED, flags=["bad_audio", "too_short"])
    settle.recompute(corpus, [segment.pk])
    assert latest(segment).status == Status.EXCLUDED


@pytest.mark.parametrize("readmitted", [True, False], ids=["by an admin", "by new thresholds"])
def test_an_answered_segment_that_is_let_back_in_is_served_again(
    corpus, segment, people, readmitted
):
    segments.mark(segment, status=Status.EXCLUDED, flags=["too_short"])
    on(segment, people[0], SPOKEN)
    assert queue.lease(people[1], 1) == []
    if readmitted:
        selection.readmit(latest(segment))
    else:
        jobs.enqueue(corpus, "reselect")
    crowd.run_review_jobs()
    assert next_task(people[1]).segment == segment


def test_a_join_is_ranked_and_undoing_it_puts_the_neighbour_back_in_the_queue(
    corpus, people, admin, monkeypatch
):
    monkeypatch.setattr(queue, "COMMIT_LAG", timedelta())
    first, second = make.labelled(corpus, HEARD, HEARD, unsure=["sad"])
    on(second, people[0], SPOKEN)
    task = on(first, admin, join="after")
    crowd.run_review_jobs()
    assert next_task(people[1]).segment.priority > 0
    say(task, kind="undo")
    crowd.run_review_jobs()
    assert {task.segment for task in queue.lease(people[1], 2)} == {first, second}


def test_an_old_mistake_cannot_be_taken_off_ones_record(segment, people, admin):
    task = on(segment, people[0], RUBBISH)
    on(segment, admin, SPOKEN)
    Answer.objects.update(created_at=F("created_at") - settle.TIME_TO_REVISE)
    say(task, SPOKEN)
    say(task, kind="undo")
    standing = Standing.objects.get(member=people[0])
    assert (standing.errors, standing.confirmed) == (10, 0)


@pytest.mark.parametrize("meanwhile", ["leases", "is graded"])
def test_leaving_and_joining_again_keeps_ones_record(corpus, people, admin, meanwhile):
    first, second = make.labelled(corpus, HEARD, HEARD)
    for segment in first, second:
        on(segment, people[0], RUBBISH)
    on(first, admin, SPOKEN)
    members.remove(people[0])
    assert not history.explain(latest(second)).ballots[0].counts

    back = make.member(corpus, "ada")
    if meanwhile == "leases":
        queue.lease(back, 1)
    on(second, admin, SPOKEN)
    standing = Standing.objects.get(member=back)
    assert (standing.errors, standing.level) == (20, "distrusted")


def test_answers_count_again_once_their_author_has_recovered(corpus, segment, people, admin):
    slip, good = make.labelled(corpus, HEARD, " ".join([SPOKEN] * 4))
    for answered, text in (slip, RUBBISH), (segment, SPOKEN):
        on(answered, people[0], text)
        on(answered, admin if answered == slip else people[1], SPOKEN)
    crowd.run_review_jobs()
    assert latest(segment).status == Status.WEAK
    on(good, people[0])
    on(good, admin)
    crowd.run_review_jobs()
    assert state(segment) == (Status.SETTLED, SPOKEN)
