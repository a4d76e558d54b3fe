import pytest

from corpus import segments
from corpus.errors import Refusal
from corpus.models import HeldOut, Provenance, Segment, Status
from corpus.releases import contents
from pipeline.learning import choosing, orders, sides, speech
from pipeline.learning.orders import Order
from tests import releasing
from tests.releasing import freeze


@pytest.fixture
def choose(corpus, tmp_path, monkeypatch):
    """Each set as the ids of its segments, and the facts for the record."""
    monkeypatch.setattr(speech, "PAGE", 7)

    def chosen(**order):
        training = orders.start(corpus, Order(**order))
        training.data = choosing.choose(training, tmp_path, lambda: None)
        training.save()
        sets = vars(choosing.Sets.at(tmp_path))
        return {name: {int(e.id) for e in one} for name, one in sets.items()} | training.data

    return chosen


def show(corpus, count, split="", settled=True, **options):
    texts = [f"word number {'x' * n}" for n in range(count)]
    made = releasing.show(corpus, *texts, settled=settled, **options)
    if split:
        Provenance.objects.bulk_create(Provenance(segment=s, split=split) for s in made)
    return {segment.pk for segment in made}


def test_a_whole_source_is_taken_for_dev_if_none_is_held_out(corpus, choose):
    small, large = show(corpus, 10), show(corpus, 30)
    show(corpus, 5, settled=False)

    found = choose()

    assert (found["dev"], found["train"], found["apart_by"]) == (small, large, "source")
    assert found["sets"]["train"] == {"segments": 30, "duration_ms": 90_000}


def test_a_source_that_holds_most_of_the_settled_speech_is_learnt_from(corpus, choose):
    small, large = show(corpus, 4) | show(corpus, 7), show(corpus, 40)
    found = choose()
    assert (found["dev"], found["train"]) == (small, large)


def test_two_small_sources_are_dev_rather_than_one_with_half_the_corrections(corpus, choose):
    sizes = {"A": 6, "B": 6, "C": 40, "D": 44}
    a, b, *_ = [show(corpus, count, dialect=name) for name, count in sizes.items()]
    assert choose()["dev"] == a | b


def test_only_a_sample_of_a_very_large_dev_source_is_scored(corpus, choose, monkeypatch):
    monkeypatch.setattr(sides, "MOST_DEV_MS", 90_000)
    small, large = show(corpus, 60), show(corpus, 70)
    found = choose()
    assert found["dev"] < small and found["train"] == large


def test_later_runs_keep_that_dev(corpus, choose):
    first, _ = show(corpus, 20), show(corpus, 30)
    assert choose()["dev"] == first
    show(corpus, 10)
    assert choose(seed=1)["dev"] == first


def test_that_dev_grows_with_the_settled_speech(corpus, choose):
    first, _ = show(corpus, 10), show(corpus, 30)
    assert choose()["dev"] == first
    for _ in range(8):
        show(corpus, 20)
    found = choose(seed=1)
    assert first < found["dev"] and len(found["dev"]) < len(found["train"]) / 3


def test_fine_tuning_reads_no_weak_label_and_pauses_between_pages(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(speech, "PAGE", 10)
    show(corpus, 10, "dev"), show(corpus, 20, "train"), show(corpus, 50, "train", settled=False)
    pauses = []
    choosing.choose(orders.start(corpus, Order()), tmp_path, lambda: pauses.append(1))
    assert len(pauses) == 2 * 3


def test_sources_that_share_a_speaker_stay_together(corpus, choose):
    hosted = show(corpus, 5, speaker="host") | show(corpus, 6, speaker="host")
    weak = show(corpus, 5, speaker="host", settled=False)
    rest = show(corpus, 30)

    found = choose(text="all")

    assert (found["dev"], found["train"]) == (hosted, rest)
    assert not weak & found["train"]


def test_a_corpus_with_one_source_holds_out_recordings_and_says_so(corpus, choose):
    small, large = (show(corpus, count, source="radio") for count in (10, 30))
    found = choose()
    assert (found["dev"], found["train"], found["apart_by"]) == (small, large, "recording")


def test_settled_speech_from_one_of_several_sources_is_too_little(corpus, choose):
    for count in 10, 30:
        show(corpus, count, source="radio")
    show(corpus, 5, settled=False)
    with pytest.raises(Refusal, match="too little settled speech"):
        choose()


def test_imported_and_held_out_splits_are_kept(corpus, choose):
    train, dev, test = show(corpus, 10, "train"), show(corpus, 20, "validation"), show(corpus, 4)
    recording = Segment.objects.get(pk=min(test)).recording
    HeldOut.objects.create(corpus=corpus, recording=recording, split="test")
    show(corpus, 3, "dev", settled=False)

    found = choose(text="all")

    assert [found[n] for n in ("train", "dev", "test", "chosen_dev")] == [train, dev, test, []]


def test_a_lone_test_manifest_is_only_a_name(corpus, choose):
    small, large = show(corpus, 10, "test"), show(corpus, 30, "test")
    found = choose()
    assert (found["dev"], found["train"], found["test"]) == (small, large, set())


@pytest.mark.parametrize("split", ["dev", "test"])
@pytest.mark.parametrize("shared", [{"source": "radio"}, {"speaker": "Amal"}])
def test_training_refuses_to_start_on_splits_that_leak(corpus, choose, split, shared):
    show(corpus, 10, "train", **shared)
    show(corpus, 10, split, **shared)
    show(corpus, 10, "dev")
    with pytest.raises(Refusal, match=f"will not start: {split} shares"):
        choose()


@pytest.mark.parametrize("release", ["", "1"])
def test_hidden_speech_and_what_overlaps_it_are_never_learnt(corpus, choose, release):
    show(corpus, 10)
    hidden, _neighbour, *rest = Segment.objects.filter(pk__in=show(corpus, 30)).order_by("pk")
    freeze(corpus, "1")
    releasing.settle(hidden, end_ms=hidden.end_ms + 50)
    segments.mark(hidden, hidden=True)

    assert choose(release=release)["train"] == {segment.pk for segment in rest}


def test_a_version_gives_its_own_text_and_subsets(corpus, choose, tmp_path):
    show(corpus, 10, "dev")
    train = show(corpus, 120)
    release = freeze(corpus, "1")
    releasing.settle(Segment.objects.get(pk=min(train)), "changed since")
    show(corpus, 5)

    assert choose(release="1")["train"] == train
    assert "changed since" not in {e.text for e in choosing.Sets.at(tmp_path).train}
    listed = contents.recordings(release)
    names = {s.id for recording in listed for s in recording.segments if "L" in s.subsets}
    in_l = set(corpus.segments.filter(name__in=names).values_list("pk", flat=True))
    assert choose(recipe="zipformer", release="1", subset="L")["train"] == in_l < train


def test_weak_labels_are_the_selected_ones_alone(corpus, choose):
    show(corpus, 10)
    show(corpus, 30)
    left_out, disputed, *weak = sorted(show(corpus, 6, settled=False))
    segments.mark(Segment.objects.get(pk=left_out), status=Status.EXCLUDED, flags=["low_score"])
    segments.mark(Segment.objects.get(pk=disputed), status=Status.DISPUTED)

    assert choose(recipe="zipformer")["train"] == set(weak)


def test_vietasr_keeps_checked_and_unlabelled_sources_apart(corpus, choose, tmp_path):
    show(corpus, 10)
    show(corpus, 30, source="radio")
    beside = show(corpus, 4, source="radio", settled=False)
    with pytest.raises(Refusal, match="sources that have no settled speech"):
        choose(recipe="vietasr")
    apart = show(corpus, 5, settled=False)

    assert choose(recipe="vietasr")["unlabelled"] == apart
    assert choose(recipe="vietasr", share_sources=True)["unlabelled"] == apart | beside
    assert {e.text for e in choosing.Sets.at(tmp_path).unlabelled} == {""}
