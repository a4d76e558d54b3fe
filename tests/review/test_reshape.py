import pytest

from corpus import segments
from corpus.models import Origin, Segment, Status
from review import reshape
from tests import crowd, make

BY = {"origin": Origin.MODERATOR}


@pytest.fixture
def made(corpus):
    return make.labelled(corpus, "one two three", "four", "five")


def piece(segment, text):
    return reshape.Piece(text, segment.start_ms, segment.end_ms, "")


def split(segment):
    text = "won two three"
    return reshape.split(segment, piece(segment, text), split_ms=1000, split_word=1, **BY)


def restore(segment):
    return reshape.restore(reshape.that_retired(crowd.latest(segment)))


def state(found=None):
    found = found or Segment.objects.exclude(status=Status.RETIRED).order_by("start_ms")
    return [(s.current.text, s.start_ms, s.end_ms, s.status, s.readings.get().text) for s in found]


def test_a_split_shares_out_the_text_and_what_the_model_heard(corpus, made):
    assert state(split(made[0])) == [
        ("won", 0, 1000, "settled", "one"),
        ("two three", 1000, 3000, "settled", "two three"),
    ]
    tallies = {t.status: t.duration_ms for t in corpus.tallies.all()}
    assert tallies == {"weak": 6000, "settled": 3000, "retired": 3000}
    assert split(made[0]) == []


@pytest.mark.parametrize("status", [Status.WEAK, Status.SETTLED])
def test_a_join_is_settled_only_if_the_neighbour_was(made, status):
    segments.mark(made[1], status=status)
    joined = reshape.join(made[2], piece(made[2], "hive"), neighbour=made[1], **BY)
    assert state(joined) == [("four hive", 3000, 9000, status, "four five")]


def test_hidden_and_distant_speech_is_never_joined(made):
    segments.mark(made[1], hidden=True)
    for neighbour in made[1:]:
        assert reshape.join(made[0], piece(made[0], "x"), neighbour=neighbour, **BY) == []


def test_a_split_can_be_undone_and_done_again(made):
    before = state()
    first = split(made[0])
    assert reshape.neighbours(made[0]) == (None, made[1])
    assert restore(made[0])
    assert state() == before
    assert not reshape.that_retired(made[0])
    made[0].refresh_from_db()
    assert len({s.name for s in first + split(made[0])}) == 4


def test_a_split_stays_once_a_half_has_been_revised(made):
    half, _ = split(made[0])
    segments.revise(half, text="one", status=Status.SETTLED, **BY)
    assert not restore(made[0])
    assert [row[3] for row in state()[:2]] == ["settled", "weak"]  # nobody vouches for the other
