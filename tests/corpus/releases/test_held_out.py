from collections import Counter

import pytest
from django.core.management import CommandError, call_command

from corpus import jobs, releases
from corpus.errors import Refusal
from corpus.models import Evidence, Excerpt, Provenance, Recording, Segment, Text
from corpus.releases import Rules, figures, held_out, papers
from review import queue
from tests import make
from tests.releasing import freeze, reasons, settle, show, splits

HOURS_OF_ONE = 3 / 3600  # segment


def imported(corpus, split, **options):
    (segment,) = show(corpus, "some words", settled=options.pop("settled", True), **options)
    Provenance.objects.create(segment=segment, split=split)
    return segment


def datasheet(release):
    return papers.datasheet(release, figures.of(release))


def share_a_speaker(first, second):
    Segment.objects.update(speaker="ada")


def share_a_source(first, second):
    Recording.objects.update(source=first.recording.source)


def share_a_file(first, second):
    Recording.objects.update(audio_hash="the same")


def share_a_stretch(first, second):
    Evidence.objects.create(segment=second, copy_of=first)


def share_a_book(first, second):
    book = Text.objects.create(corpus=first.corpus, name="emma.txt", content="Emma")
    for segment in first, second:
        Excerpt.objects.create(segment=segment, text=book, begin_byte=0, end_byte=4)


@pytest.mark.parametrize(
    ("share", "named"),
    [
        (share_a_speaker, "speaker 'ada'"),
        (share_a_source, "source"),
        (share_a_file, "audio"),
        (share_a_stretch, "audio"),
        (share_a_book, "book 'emma.txt"),
    ],
)
def test_the_check_stops_what_is_in_both_train_and_test(corpus, share, named):
    trained, tested = imported(corpus, "train"), imported(corpus, "test")
    share(trained, tested)
    with pytest.raises(CommandError, match=f"more than one split: {named}.*test \\+ train"):
        call_command("release", "talks", "1")
    assert not releases.published(corpus).exists()
    mended = freeze(corpus, "1", Rules(drop_leaks=True))
    assert (splits(mended), reasons(mended)) == ({trained.name: "train"}, {tested.name: "leak"})


def test_imported_splits_are_kept_and_unsettled_test_text_goes_out_apart(corpus):
    made = [imported(corpus, split) for split in ("train", "validation", "test", "validated")]
    weak = imported(corpus, "test", settled=False)
    release = freeze(corpus, "1")
    assert [splits(release)[s.name] for s in made] == ["train", "dev", "test", "train"]
    assert splits(release)[weak.name] == "test_unchecked"
    assert "Do not train on it" in datasheet(release)


def test_a_corpus_too_small_to_split_has_only_train_and_says_so(corpus):
    segment = imported(corpus, "test", settled=False, source="")
    release = freeze(corpus, "1")
    assert splits(release) == {segment.name: "train"}
    assert "only a training split" in datasheet(release)
    assert "could not be checked that splits share no source" in datasheet(release)


def test_unasked_only_wholly_settled_sources_are_held_out(corpus, monkeypatch):
    monkeypatch.setattr(held_out, "SPLIT_FROM_MS", 60_000)
    settled = [show(corpus, "a", settled=True)[0].name for _ in range(2)]
    for _ in range(10):
        settle(show(corpus, "b", "c")[0])
    found = splits(freeze(corpus, "1"))
    assert sorted(found[name] for name in settled) == ["dev", "test"]
    assert Counter(found.values())["train"] == 20


def test_reserved_sources_go_first_in_the_queue_and_out_once_settled(corpus):
    for dialect, sources in ("Coast", 20), ("Inland", 8):
        for _ in range(sources):
            show(corpus, "some words", dialect=dialect)
    held_out.reserve(corpus, dev_hours=2 * HOURS_OF_ONE, test_hours=4 * HOURS_OF_ONE)
    jobs.run_all(kind="rank")
    held = list(Segment.objects.exclude(recording__held_out=None))
    assert {task.segment for task in queue.lease(make.member(corpus), 6)} == set(held)
    first = freeze(corpus, "1")
    assert reasons(first) == {segment.name: "awaits_people" for segment in held}
    for segment in held:
        settle(segment)
    second = freeze(corpus, "2").entries().exclude(split="train")
    assert Counter(second.values_list("split", "revision__dialect")) == {
        ("dev", "Coast"): 1,
        ("dev", "Inland"): 1,
        ("test", "Coast"): 2,
        ("test", "Inland"): 2,
    }


def test_a_new_recording_of_a_test_speaker_joins_test(corpus):
    imported(corpus, "train")
    imported(corpus, "test", speaker="ada")
    freeze(corpus, "1")
    (later,) = show(corpus, "more", speaker="ada", settled=True)
    assert splits(freeze(corpus, "2"))[later.name] == "test"


def test_what_was_released_in_train_cannot_be_held_out(corpus):
    for _ in range(8):
        show(corpus, "a")
    freeze(corpus, "1")
    with pytest.raises(Refusal, match="Nothing can be held out"):
        held_out.reserve(corpus, dev_hours=1, test_hours=1)


def test_sources_that_machines_found_harder_are_test_other(corpus):
    imported(corpus, "train")
    easy, hard = imported(corpus, "test"), imported(corpus, "test")
    Evidence.objects.create(segment=easy, confidence=0.95)
    Evidence.objects.create(segment=hard, confidence=0.6)
    tested = freeze(corpus, "1").entries().filter(split="test")
    assert dict(tested.values_list("segment", "grade")) == {easy.pk: "clean", hard.pk: "other"}
