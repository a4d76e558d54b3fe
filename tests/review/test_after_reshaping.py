"""What people do once a segment has been split or joined still reaches the next release."""

import random
from contextlib import suppress

import pytest

from corpus import jobs
from corpus.errors import Refusal
from corpus.models import Provenance, Role, Status
from review import moderation, queue
from review.models import Case
from tests import crowd, make
from tests.crowd import on, say

ONE, TWO = "the cat sad on the mat", "and then it ran away home"
IN_HALVES = {"split_ms": 1500, "split_word": 3}


@pytest.fixture
def pair(corpus):
    return make.labelled(corpus, ONE, TWO)


@pytest.fixture
def moderator(corpus):
    return make.member(corpus, "moderator", Role.MODERATOR)


def live(corpus):
    crowd.run_review_jobs()
    return list(corpus.segments.exclude(status=Status.RETIRED).order_by("start_ms"))


def states(corpus):
    return [crowd.state(segment) for segment in live(corpus)]


def test_a_flagged_neighbour_cannot_be_joined(pair, moderator, people):
    crowd.flag(pair[1], people[0], "offensive")
    with pytest.raises(Refusal, match="no neighbour"):
        on(pair[0], moderator, join="after")


@pytest.mark.parametrize("asks_too", [{}, {"join": "before"}])
def test_a_late_correction_of_the_neighbour_gets_into_the_join(corpus, pair, moderator, asks_too):
    first, second = queue.lease(moderator, 2)
    say(first, join="after")
    assert states(corpus) == [(Status.WEAK, f"{ONE} {TWO}")]
    say(second, "and then it went away home", **asks_too)
    assert states(corpus) == [(Status.SETTLED, f"{ONE} and then it went away home")]


@pytest.mark.parametrize("is_corrected", [False, True])
def test_a_late_flag_on_the_neighbour_keeps_its_words_out(
    corpus, pair, moderator, people, is_corrected
):
    first, second = crowd.next_task(moderator), crowd.next_task(people[0])
    say(first, join="after")
    if is_corrected:
        on(live(corpus)[0], moderator, f"so {ONE} {TWO}")
    say(second, kind="flag", flags=["offensive"])
    [flagged] = moderation.waiting(corpus, Case.State.FLAGGED)
    assert flagged.segment.current.text.endswith(TWO)
    assert [status for status, text in states(corpus) if TWO in text] == [Status.DISPUTED]


@pytest.mark.parametrize(
    "said",
    [
        [(0, {"join": "after"}), (2, {"join": "before"}), (1, {"text": "four five"})],
        [(0, {"join": "after"}), (1, {"text": "four five", "join": "after"}), (2, {})],
    ],
)
def test_three_become_one_with_all_their_corrections(corpus, moderator, said):
    make.labelled(corpus, "one two", "for five", "six seven")
    tasks = sorted(queue.lease(moderator, 3), key=lambda task: task.segment_id)
    for place, answer in said:
        say(tasks[place], **answer)
        crowd.run_review_jobs()
    assert states(corpus) == [(Status.SETTLED, "one two four five six seven")]


def test_blocking_takes_vandalism_out_of_a_join(corpus, pair, moderator, people):
    for vandal in people:
        on(pair[1], vandal, "buy cheap watches here today")
    on(pair[0], moderator, join="after")
    assert states(corpus) == [(Status.SETTLED, f"{ONE} buy cheap watches here today")]
    for vandal in people:
        moderation.block(moderator, vandal)
    assert states(corpus) == [(Status.WEAK, f"{ONE} {TWO}")]


def test_an_undo_does_not_overturn_a_ruling_on_one_half(corpus, pair, moderator, people):
    tasks = [on(pair[0], person, **IN_HALVES) for person in people]
    moderation.exclude(moderator, live(corpus)[1], ["offensive"])
    say(tasks[1], kind="undo")
    assert states(corpus)[:2] == [(Status.WEAK, "the cat sad"), (Status.EXCLUDED, "on the mat")]


@pytest.mark.parametrize(
    ("corrected", "texts"),
    [
        ("the big cat sad on the mat", ["the big cat sad", "on the mat"]),
        ("cat sad on the mat", ["cat sad", "on the mat"]),
        ("the cat sat on the red mat", ["the cat sat", "on the red mat"]),
        ("the cat sad down on the mat", ["the cat sad down on the mat"]),  # on which side?
    ],
)
def test_a_split_falls_between_the_same_words_of_another_text(corpus, pair, corrected, texts):
    on(pair[0], crowd.proven(corpus, "splitter"), **IN_HALVES)
    for name in "cai", "dee":
        on(pair[0], crowd.proven(corpus, name), corrected)
    assert states(corpus)[:-1] == [(Status.SETTLED, text) for text in texts]
    assert moderation.waiting(corpus, Case.State.DISPUTED).exists() == (len(texts) == 1)


def test_new_segments_keep_the_imported_split_and_labels(corpus, pair, moderator):
    for segment, split, age in zip(pair, ("train", "test"), ("teens", "fifties"), strict=True):
        fields = {"gender": "female", "age": age, "up_votes": 2, "translation": "le chat"}
        Provenance.objects.create(segment=segment, split=split, fields=fields)
    on(pair[0], moderator, join="after")
    on(live(corpus)[0], moderator, **IN_HALVES)
    kept = [(half.provenance.split, half.provenance.fields) for half in live(corpus)]
    assert kept == [("test", {"gender": "female"})] * 2


@pytest.mark.parametrize("seed", range(6))
def test_whatever_is_split_joined_or_undone_it_comes_to_rest_with_every_word(
    corpus, moderator, people, seed
):
    words, dice, tasks = "a b c d e f g h i j k l".split(), random.Random(seed), []
    make.labelled(corpus, *(" ".join(words[n : n + 3]) for n in range(0, 12, 3)))
    for _ in range(10):
        segment = dice.choice(corpus.segments.order_by("pk"))
        halves = {"split_ms": (segment.start_ms + segment.end_ms) // 2, "split_word": 1}
        said = dice.choice([{"join": "after"}, {"join": "before"}, halves, {}, None])
        with suppress(Refusal):
            if said is not None:
                tasks.append(on(segment, dice.choice([moderator, moderator, *people]), **said))
            elif tasks:
                say(dice.choice(tasks), kind="undo")
        assert not all(jobs.run_next(kind__in=["rank", "resettle"]) for _ in range(60))
        assert " ".join(text for _, text in states(corpus)).split() == words
