import random
from collections import Counter

import numpy as np
import pytest

from corpus.models import Role, Segment, Status
from review import audit, interval, queue
from review.interval import Finding
from review.models import Audit, Case, Standing
from tests import crowd, make
from tests.crowd import next_task, on, say, state

HEARD, SPOKEN = "the cat sad on the mat by the old door", "the cat sat on the mat by the old door"


@pytest.fixture(autouse=True)
def seeded():
    random.seed(0)


def test_draws_are_even_where_corpora_share_a_range_of_ids(corpus):
    mine = make.labelled(corpus, "a", "b")
    make.labelled(make.corpus("other"), *"cdefghijklmnop")
    mine += make.labelled(corpus, "q")
    drawn = Counter()
    for _ in range(90):
        drawn[audit.draw(corpus).segment] += 1
        Audit.objects.all().delete()
    assert set(drawn) == set(mine) and max(drawn.values()) < 45


def test_the_machine_has_no_vote_on_an_audit(corpus):
    [segment] = make.labelled(corpus, HEARD)
    crowd.proven(corpus, "careful")
    queue.draw_audit(corpus)
    spoken = "the cat slept on the mat by the old door"
    say(next_task(make.member(corpus, "ada")), spoken)
    crowd.score(segment, HEARD)
    assert state(segment) == (Status.WEAK, HEARD)
    say(next_task(make.member(corpus, "ben")), spoken)
    assert state(segment) == (Status.SETTLED, spoken)
    assert Audit.objects.values_list("words", "errors", "listeners").get() == (10, 1, 2)


def test_a_settled_segment_that_is_drawn_is_heard_again_and_stays_in_releases(corpus):
    [segment] = make.labelled(corpus, HEARD)
    for name in "ada", "ben":
        on(segment, make.member(corpus, name))
    queue.draw_audit(corpus)
    assert state(segment) == (Status.SETTLED, HEARD) and Audit.objects.get().errors == 0
    say(next_task(make.member(corpus, "moderator", Role.MODERATOR)), SPOKEN)
    assert (Audit.objects.get().errors, Case.objects.get().state) == (1, Case.State.CLOSED)


def test_the_estimate_falls_as_the_queue_works(corpus, monkeypatch):
    monkeypatch.setattr(queue, "AUDIT_SHARE", 0)
    made = make.labelled(corpus, *[HEARD] * 30, *[SPOKEN] * 30)
    Segment.objects.filter(pk__lte=made[29].pk).update(priority=1)
    admin = make.member(corpus, "admin", Role.ADMIN)
    for count in range(1, 21):
        assert audit.estimate(corpus) is None
        while Audit.objects.count() < count:
            queue.draw_audit(corpus)
        say(next_task(admin), SPOKEN)
    left = corpus.segments.filter(current__text=HEARD).count()
    before = audit.estimate(corpus)
    assert 0 < before.low < 100 * left / 600 < before.high and before.is_lower_bound
    for _ in range(left + 1):
        say(next_task(admin), SPOKEN)
    assert audit.estimate(corpus).percent == 0

    Standing.objects.update(planted=40, caught=30)
    corrected = audit.estimate(corpus)
    assert corrected.percent > 0 and not corrected.is_lower_bound

    # Pages keep it for a while, but only if there are many audits.
    assert audit.recent_estimate(corpus) == corrected
    Standing.objects.update(caught=20)
    monkeypatch.setattr(audit, "AUDITS_A_SECOND_KEPT", 1)
    kept = audit.recent_estimate(corpus)
    Standing.objects.update(caught=30)
    assert audit.recent_estimate(corpus) == kept != corrected


@pytest.mark.parametrize("tries", [1, 2])
def test_the_interval_covers_the_truth_whether_or_not_listeners_miss_the_same_errors(tries):
    dice = np.random.default_rng(0)
    errors = dice.negative_binomial(0.6, 0.45, 20_000)
    covered = 0
    for _ in range(200):
        found = dice.binomial(dice.choice(errors, 80), 1 - 0.3**tries)
        findings = [Finding(250, 20, count, count, 2) for count in found]
        estimate = interval.estimate(findings, 50, dice.binomial(50, 0.7))
        covered += estimate.low <= 100 * errors.mean() / 20 <= estimate.high
    assert covered >= 186


def test_finding_no_errors_does_not_prove_that_there_are_none():
    estimate = interval.estimate([Finding(100, 20, 0, 0, 2)] * 30, 0, 0)
    assert estimate.low == estimate.percent == 0
    assert estimate.high == pytest.approx(100 * 2 * 3.69 / 600, rel=0.02)  # Poisson's, for pairs
