import pytest
from django.core.management import CommandError, call_command

from corpus import jobs, policy, releases, segments
from corpus.errors import Refusal
from corpus.models import Job, Origin, Release, ReleaseEntry, Status, Validation
from corpus.releases import Rules, drafts, entries, figures
from tests import make
from tests.releasing import freeze, reasons, settle, show


def contents(release):
    return set(release.entries().values_list("revision__text", "tier"))


def validate(segment, wer, rewritten=False):
    Validation.objects.create(
        segment=segment,
        corpus=segment.corpus,
        revision_number=segment.revision_number,
        wer=wer,
        rewritten=rewritten,
        duration_ms=segment.duration_ms,
    )


def test_every_segment_is_in_a_split_or_left_out_with_a_reason(transactional_db):
    corpus = make.corpus()
    _, settled, blank, looped, hidden, disputed = show(corpus, "a", "b", "", "d", "e", "f")
    settle(settled, "B")
    segments.mark(looped, status=Status.EXCLUDED, flags=["repetition"])
    segments.mark(hidden, hidden=True)
    segments.mark(disputed, status=Status.DISPUTED)
    show(make.corpus("other"), "x")
    release = freeze(corpus, "1.0")
    assert contents(release) == {("a", "weak"), ("B", "settled")}
    assert (release.segments, release.settled_segments, release.duration_ms) == (2, 1, 6000)
    assert reasons(release) == {
        blank.name: "no_text",
        looped.name: "repetition",
        hidden.name: "hidden",
        disputed.name: "disputed",
    }


def test_a_release_costs_only_its_changes(corpus):
    first, second, *_ = show(corpus, *"abcdefgh")
    freeze(corpus, "1")
    settle(first, "A")
    segments.mark(second, status=Status.EXCLUDED)
    show(corpus, "new")
    changes = freeze(corpus, "2").facts["changes"]
    assert ReleaseEntry.objects.count() == 11
    assert changes == {"added": 1, "removed": 1, "corrected": 1, "otherwise": 0}


def test_the_lowest_tier_and_the_caps_decide_anew_in_each_version(corpus):
    settled, close, far, _ = show(corpus, "settled", "close", "far", "weak")
    settle(settled)
    validate(close, 3)
    validate(far, 9)
    assert len(contents(freeze(corpus, "1"))) == 4
    second = freeze(corpus, "2", Rules("validated"))
    assert contents(second) == {("settled", "settled"), ("close", "validated")}
    assert reasons(second)[far.name] == "below_tier"
    policy.change(corpus, {"wer_cap": "10"})
    assert ("far", "validated") in contents(freeze(corpus, "3", Rules("validated")))
    assert contents(freeze(corpus, "4", Rules("settled"))) == {("settled", "settled")}


def test_rewritten_text_is_in_xl_alone_and_text_over_the_cap_in_no_nested_subset(corpus):
    exact, rewritten, far = show(corpus, "a", "b", "c")
    validate(exact, 0)
    validate(rewritten, 0, rewritten=True)
    validate(far, 9)
    held = figures.of(freeze(corpus, "1")).subsets
    counts = {name: amount.segments for name, amount in held.items()}
    assert counts == {"XS": 1, "S": 1, "M": 1, "L": 1, "XL": 2, "large": 3}


@pytest.mark.parametrize(
    ("version", "cause"), [("V1", "exists already"), ("../2", "Latin letters"), ("", "Latin")]
)
def test_a_version_must_be_new_and_plain(corpus, version, cause):
    show(corpus, "a")
    freeze(corpus, "v1")
    with pytest.raises(Refusal, match=cause):
        freeze(corpus, version)


def test_an_empty_release_is_refused_and_uses_no_version(corpus):
    with pytest.raises(CommandError, match="nothing to release"):
        call_command("release", "talks", "1")
    show(corpus, "first")
    call_command("release", "talks", "1")
    assert releases.named(corpus, "1").segments == 1


def test_a_draft_is_published_as_it_was_checked(corpus, capsys):
    (segment,) = show(corpus, "checked")
    call_command("release", "talks", "1", "--draft")
    assert "Drafted talks 1: 1 segment" in capsys.readouterr().out
    with pytest.raises(Refusal, match="no version '1'"):
        releases.named(corpus, "1")
    settle(segment, "later")
    with pytest.raises(CommandError, match="no draft of '2'"):
        call_command("release", "talks", "2", "--publish")
    call_command("release", "talks", "1", "--publish")
    assert contents(releases.named(corpus, "1")) == {("checked", "weak")}


def test_the_command_sets_the_licence_of_this_version_and_later_ones(corpus):
    show(corpus, "first")
    call_command("release", "talks", "1", "--draft")
    with pytest.raises(CommandError, match="when drafting"):
        call_command("release", "talks", "1", "--publish", "--licence", "CC0-1.0")
    call_command("release", "talks", "1", "--licence", "CC-BY-4.0")
    call_command("release", "talks", "2")
    assert [r.facts["licence"] for r in releases.published(corpus)] == 2 * ["CC-BY-4.0"]


def test_a_half_built_draft_does_not_keep_the_old_licence(corpus):
    show(corpus, "first")
    call_command("release", "talks", "1", "--draft")
    Release.objects.update(state=Release.State.BUILDING)
    with pytest.raises(CommandError, match="Latin letters"):
        call_command("release", "talks", "1!", "--licence", "CC0-1.0")
    corpus.refresh_from_db()
    assert not corpus.licence

    call_command("release", "talks", "1", "--licence", "CC-BY-4.0")
    assert releases.named(corpus, "1").facts["licence"] == "CC-BY-4.0"


def test_a_discarded_draft_leaves_no_trace(corpus):
    (segment,) = show(corpus, "first")
    first = freeze(corpus, "1")
    settle(segment, "drafted")
    drafts.wait_for(releases.draft(corpus, "2"))
    releases.discard(corpus)
    settle(segment, "final")
    assert contents(freeze(corpus, "2")) == {("final", "settled")}
    assert contents(first) == {("first", "weak")}
    assert ReleaseEntry.objects.count() == 2


def test_building_goes_on_from_where_it_stopped(corpus, monkeypatch):
    for number in range(6):
        show(corpus, f"text {number}")
    stored, store = [], entries.store

    def fill_the_disk_once(release, changes):
        stored.append(len(changes.opened))
        if len(stored) == 2:
            raise OSError("No space left on device")
        store(release, changes)

    monkeypatch.setattr(entries, "SEGMENTS_AT_ONCE", 1)
    monkeypatch.setattr(entries, "store", fill_the_disk_once)
    with pytest.raises(Refusal, match="No space"):
        freeze(corpus, "1")
    with pytest.raises(Refusal, match="still being built"):
        releases.publish(Release.objects.get())
    assert freeze(corpus, "1").segments == 6
    assert stored == [2, 2, 2, 2]


def test_a_draft_that_is_replaced_while_it_waits_builds_nothing(corpus):
    show(corpus, "a")
    releases.draft(corpus, "1")
    releases.draft(corpus, "2")
    jobs.run_all(kind="release")
    assert set(Job.objects.values_list("state", flat=True)) == {"done"}
    assert Release.objects.get().version == "2"
    assert ReleaseEntry.objects.count() == 1


def test_relabelling_reaches_the_next_version_alone(corpus):
    (segment,) = show(corpus, "old")
    first = freeze(corpus, "1")
    segments.revise(segment, text="new", status=Status.WEAK, origin=Origin.MODEL, model="better")
    assert list(figures.of(freeze(corpus, "2")).models) == ["better"]
    assert list(figures.of(first).models) == ["test-model"]
