"""Fixing an error everywhere, from its pages. The first test hears speech with a real model."""

import pytest
from pytest_django.asserts import assertContains

from corpus import fixes, jobs, segments
from corpus.errors import Refusal
from corpus.models import Origin, Role, Status, Validation
from corpus.search import index
from pipeline import fixing, relabel
from review import moderation, queue
from tests import crowd, make, sounds, speech
from tests.browsing import client_of


@pytest.fixture
def admin(corpus):
    return make.member(corpus, "ada", Role.ADMIN)


@pytest.fixture
def agreeing(monkeypatch):
    """Audio that bears out every change, except in a segment that says otherwise."""

    def scores(corpus, segment, texts):
        return [0.0] + [-99.0 if "truly" in texts[0] else 99.0] * (len(texts) - 1)

    monkeypatch.setattr(fixing, "scores", scores)


def work():
    jobs.run_all()
    assert not jobs.Job.objects.filter(state="failed").values_list("error")


def act(admin, fix, action, **more):
    client_of(admin.user).post(f"/c/talks/fixes/{fix.pk}/", {"action": action, **more})
    work()


def texts(made):
    return [crowd.latest(segment).current.text for segment in made]


def checked(corpus, wrong="dedalos", right="Dedalus"):
    fix = fixes.propose(corpus, wrong, right)
    work()
    return fix


def test_the_audio_decides_where_a_common_word_is_replaced(corpus):
    corpus.model = "openai/whisper-tiny"
    corpus.save()
    audio, truth = speech.sentences("en")[0]
    said = max(corpus.normaliser.words(truth), key=len)
    misheard = corpus.normaliser(truth).replace(said, "water")
    recording = make.recording(corpus, audio=audio)
    new = segments.NewSegment(recording, "one", 0, recording.duration_ms, misheard, Status.WEAK)
    segments.add([new], origin=Origin.MODEL)
    assert checked(corpus, "water", said).mends.get().chosen
    assert not checked(corpus, misheard.split()[1], "elephant").mends.get().chosen


def test_a_correction_is_suggested_while_its_error_stands_elsewhere(corpus, admin):
    made = make.labelled(corpus, "ask dedalos", "tell dedalos", "see dedalos", "a stone")
    for segment, text in (made[0], "ask Dedalus"), (made[1], "tell dedalus"), (made[3], "a storm"):
        moderation.settle(admin, segment, text)
    index.refresh(corpus)
    [only] = fixes.suggestions(corpus)
    assert (only.wrong, only.right.lower(), only.corrected, only.left) == (
        "dedalos",
        "dedalus",
        2,
        1,
    )
    assertContains(client_of(admin.user).get("/c/talks/fixes/"), "<del>dedalos</del>")


def test_likely_errors_include_other_misspellings_but_no_real_word(corpus, admin, agreeing):
    others = ["see dedalos", "see dettalus", "see dedalus's", "see deals", "in time", "dedallus"]
    made = make.labelled(corpus, "ask dedalos in time", *others)
    moderation.settle(admin, made[0], "ask Dedalus on time")
    moderation.settle(admin, made[-1], "dedallus")  # another name, say people
    for _ in range(2):
        client_of(admin.user).post("/c/talks/fixes/", {"likely": ""})
        work()
    proposed = corpus.fixes.order_by("wrong").values_list("wrong", "right")
    assert list(proposed) == [("dedalos", "Dedalus"), ("dettalus", "Dedalus")]


def test_a_fix_is_previewed_applied_as_a_machines_work_and_undone(corpus, admin, agreeing):
    before = ["Ask Dedalos.", "truly dedalos", "dedalos again", "nothing here"]
    made = make.labelled(corpus, *before)
    fix = checked(corpus)
    assertContains(client_of(admin.user).get(f"/c/talks/fixes/{fix.pk}/"), "<ins>Dedalus.</ins>")
    assert texts(made) == before
    act(admin, fix, "apply", shown=[made[0].pk, made[2].pk], ticked=[made[0].pk])
    assert texts(made) == ["Ask Dedalus.", *before[1:]]
    now = crowd.latest(made[0])
    assert (now.status, now.current.origin) == (Status.WEAK, Origin.FIX)
    act(admin, fix, "undo")
    now = crowd.latest(made[0]).current
    assert (now.text, now.origin, now.model) == (before[0], Origin.MODEL, "test-model")


def test_neither_a_fix_nor_its_undoing_touches_what_people_have_begun_on(corpus, admin, agreeing):
    made = early, begun, settled, later = make.labelled(corpus, *["ask dedalos"] * 4)
    moderation.settle(admin, early, "ask dedalos")
    fix = checked(corpus)
    crowd.on(begun, make.member(corpus))
    moderation.settle(admin, settled, "ask dedalos")
    act(admin, fix, "apply")
    moderation.settle(admin, crowd.latest(later), "ask dedalus")
    act(admin, fix, "undo")
    assert texts(made) == [*["ask dedalos"] * 3, "ask dedalus"]


def test_two_fixes_mend_one_segment_but_not_text_that_was_labelled_since(corpus, admin, agreeing):
    made = make.labelled(corpus, "steven dedalos", "ask dedalos")
    both = checked(corpus), checked(corpus, "steven", "Stephen")
    segments.revise(made[1], text="task dedalos", status=Status.WEAK, origin=Origin.MODEL)
    for fix in both:
        act(admin, fix, "apply")
    assert texts(made) == ["stephen dedalus", "task dedalos"]


def test_given_text_is_validated_again_after_a_fix(corpus, admin, agreeing):
    [segment] = make.labelled(corpus, "ask dedalos", audible=True)
    corpus.model = sounds.CTC_MODEL
    corpus.save()
    facts = {"revision_number": 1, "model": "a model", "wer": 50, "duration_ms": 3000}
    Validation.objects.create(segment=segment, corpus=corpus, **facts)
    act(admin, checked(corpus), "apply")
    assert Validation.objects.get().revision_number == crowd.latest(segment).revision_number == 2


def test_only_a_newer_model_labels_a_fixed_segment_again(corpus, admin, agreeing):
    make.labelled(corpus, "ask dedalos")
    act(admin, checked(corpus), "apply")
    for corpus.model, expected in ("test-model", 0), ("newer", 1):
        assert relabel.queue(corpus) == expected


def test_places_can_go_to_volunteers_instead(corpus, admin, agreeing):
    _, doubtful = make.labelled(corpus, "nothing here", "truly dedalos")
    act(admin, checked(corpus), "send")
    assert queue.in_order(corpus).first() == doubtful


def test_a_segment_whose_audio_is_missing_is_listed_and_not_chosen(corpus):
    make.labelled(corpus, "ask dedalos")
    assert [mend.chosen for mend in checked(corpus).mends.all()] == [False]


@pytest.mark.parametrize(
    ("wrong", "right"), [("", "a"), ("a", "?"), ("a b c d", "e"), ("Mr", "mister")]
)
def test_a_fix_that_means_nothing_is_refused(corpus, wrong, right):
    with pytest.raises(Refusal):
        fixes.propose(corpus, wrong, right)


def test_a_fix_cannot_be_applied_while_it_is_being_checked(corpus):
    with pytest.raises(Refusal):
        fixes.apply(fixes.propose(corpus, "a", "b"))
