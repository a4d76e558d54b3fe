import pytest
from django.utils import timezone

from corpus.releases import Rules, figures, papers
from review.models import Audit, Standing
from tests import make
from tests.releasing import freeze, settle, show


def audited(corpus, count, errors, *, in_line=True, dialect=""):
    """Segments of ten words that stand for a hundred each, and were settled when heard."""
    for segment in show(corpus, *["some words"] * count, dialect=dialect):
        settle(segment)
        Audit.objects.create(
            segment=segment,
            corpus=corpus,
            drawn_at=timezone.now(),
            population=5000,
            last_segment_id=10**9,
            priority=1 if in_line else None,
            words=10,
            errors=errors,
            listeners=1,
        )


def datasheet(release):
    return papers.datasheet(release, figures.of(release))


def test_with_too_few_audits_there_is_no_number(corpus):
    audited(corpus, 19, errors=1)
    release = freeze(corpus, "1")
    assert release.facts["error_rates"]["all"] is None
    assert "Not known. An estimate needs 20" in datasheet(release)


def test_the_error_rate_is_given_by_tier_and_dialect_and_against_the_last_version(corpus):
    show(corpus, "still weak", dialect="Hills")
    audited(corpus, 25, errors=2, dialect="Coast")
    audited(corpus, 25, errors=0, in_line=False, dialect="Inland")
    rates = freeze(corpus, "1").facts["error_rates"]
    assert rates["all"]["low"] < rates["all"]["percent"] < rates["all"]["high"]
    assert rates["all"]["percent"] == pytest.approx(10, abs=0.2)
    assert rates["tiers"]["weak"]["percent"] == pytest.approx(20, abs=0.3)
    assert (rates["dialects"]["Inland"]["percent"], rates["dialects"]["Hills"]) == (0, None)
    settled_only = freeze(corpus, "2", Rules("settled"))
    assert settled_only.facts["error_rates"]["all"]["audits"] == 25
    assert "-9.9 points from version 1" in datasheet(settled_only)


def test_only_those_who_ask_are_credited_and_names_stay_text(db):
    corpus = make.corpus(title="Q&A {talks}")
    show(corpus, "words")
    for name, asks, confirmed in ("a_da", True, 1), ("shy", False, 1), ("idle", True, 0):
        member = make.member(corpus, name, in_credits=asks)
        Standing.objects.create(member=member, confirmed=confirmed)
    release = freeze(corpus, "1")
    assert r"among them: a\_da." in datasheet(release)
    assert r"title = {{Q\&A \{talks\}}}" in papers.citation(release)
