import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from corpus import jobs, segments
from corpus.models import Origin, Role, Status, User
from pipeline import assess
from review import queue
from review.models import Answer, Calibration
from tests import crowd, make
from tests.crowd import state

HEARD, SPOKEN = "the cat sad on the mat by the old door", "the cat sat on the mat by the old door"


@pytest.fixture
def load(corpus, tmp_path):
    def load(*rows):
        path = tmp_path / "answers.tsv"
        lines = [f"{getattr(s, 'name', s)}\t{who}\t{text}\n" for s, who, text in rows]
        path.write_text("segment\tvolunteer\ttext\n" + "".join(lines))
        call_command("import_answers", corpus.name, str(path))

    return load


def test_two_right_answers_beat_a_machine_that_is_mostly_wrong(corpus, load):
    made = make.labelled(corpus, *["oh when", "too", "tree"] * 30)
    truths = ["one", "two", "three"] * 30
    load(*[(s, who, text) for s, text in zip(made, truths, strict=True) for who in ("a", "b")])
    crowd.run_review_jobs()
    assert [state(segment) for segment in made] == [(Status.SETTLED, text) for text in truths]


def test_answers_that_never_agree_leave_the_segment_in_releases_and_in_the_queue(corpus, load):
    [segment] = make.labelled(corpus, HEARD)
    words = ["elephants", "pyramids", "zebra", "quickly", "mountain", "purple", "kitchen"]
    load(*[(segment, word, HEARD.replace("sad", word)) for word in words])
    crowd.run_review_jobs()
    assert state(segment) == (Status.WEAK, HEARD)
    assert queue.lease(make.member(corpus), 1)[0].segment == segment


def test_an_account_stored_with_an_unseen_mark_gets_no_second_vote(corpus, load):
    [segment] = make.labelled(corpus, HEARD)
    load((segment, "ann", SPOKEN))
    User.objects.update(username="an\u200cn (imported)")
    load((segment, "An\u200cn", SPOKEN))
    assert Answer.objects.count() == 1


def test_importing_twice_adds_nothing_and_a_persons_last_answer_counts(corpus, load):
    [segment] = make.labelled(corpus, HEARD)
    for _ in range(2):
        load((segment, "Ada", "first thought"), (segment, "ada", HEARD), (segment, "ben", SPOKEN))
    assert Answer.objects.count() == 2
    load((segment, "ada", SPOKEN))
    crowd.run_review_jobs()
    assert state(segment) == (Status.SETTLED, SPOKEN)


def test_a_file_cannot_speak_for_an_admin(corpus, load):
    make.member(corpus, "admin", Role.ADMIN)
    [segment] = make.labelled(corpus, HEARD)
    load((segment, "admin", "buy cheap watches"))
    crowd.run_review_jobs()
    assert state(segment) == (Status.WEAK, HEARD)


def test_bad_rows_are_named_and_the_rest_go_in(corpus, load, capsys):
    [segment] = make.labelled(corpus, HEARD)
    with pytest.raises(CommandError, match="3 refused"):
        load(("gone", "a", "x"), (segment, "", "x"), (segment, "n" * 200, "x"), (segment, "a", "x"))
    assert "line 2: talks has no segment 'gone'" in capsys.readouterr().err
    assert Answer.objects.count() == 1


def test_answers_that_come_before_the_label_are_settled_after_it(corpus, load):
    new = segments.NewSegment(make.recording(corpus), "clip", 0, 3000, "", Status.UNLABELLED)
    [segment] = segments.add([new], origin=Origin.IMPORT)
    load((segment, "ada", SPOKEN), (segment, "ben", SPOKEN))
    crowd.run_review_jobs()
    segments.revise(segment, text=HEARD, status=Status.WEAK, origin=Origin.MODEL)
    assess.follow_up(corpus, [segment.pk])
    crowd.run_review_jobs()
    assert state(segment) == (Status.SETTLED, SPOKEN)


def test_answers_are_stored_in_bulk(corpus, load):
    made = make.labelled(corpus, *[HEARD] * 50)
    with CaptureQueriesContext(connection) as queries:
        load(*[(segment, who, SPOKEN) for segment in made for who in "abcdefg"])
    assert len(queries) < 50


def test_answers_cannot_bring_back_words_that_were_withdrawn(corpus, load, capsys):
    [segment] = make.labelled(corpus, HEARD)
    segments.mark(segment, status=Status.EXCLUDED, flags=[segments.WITHDRAWN], hidden=True)
    with pytest.raises(CommandError, match="1 refused"):
        load((segment, "ada", SPOKEN))
    assert "was withdrawn" in capsys.readouterr().err
    assert not Answer.objects.exists()


def test_an_id_that_was_split_or_joined_is_not_called_unknown(corpus, load, capsys):
    [segment] = make.labelled(corpus, HEARD)
    segments.mark(segment, status=Status.RETIRED)
    with pytest.raises(CommandError, match="1 refused"):
        load((segment, "ada", SPOKEN))
    assert "was replaced" in capsys.readouterr().err


def test_answers_that_agree_bring_in_a_segment_that_selection_left_out(corpus, load):
    [segment] = make.labelled(corpus, "")
    segments.mark(segment, status=Status.EXCLUDED, flags=["too_short"])
    load((segment, "ada", SPOKEN), (segment, "ben", SPOKEN))
    crowd.run_review_jobs()
    assert state(segment) == (Status.SETTLED, SPOKEN)


def test_answers_are_not_weighed_until_a_model_that_failed_has_labelled(corpus, load):
    new = segments.NewSegment(make.recording(corpus), "clip", 0, 3000, "", Status.UNLABELLED)
    [segment] = segments.add([new], origin=Origin.IMPORT)
    labelling = corpus.jobs.create(kind="label", state="failed", rank=0)
    load((segment, "ada", ""), (segment, "ben", SPOKEN))
    jobs.run_all()
    assert corpus.jobs.get(kind="weigh_import").state == "failed"

    labelling.delete()
    segments.revise(segment, text=HEARD, status=Status.WEAK, origin=Origin.MODEL)
    jobs.retry_failed(corpus)
    crowd.run_review_jobs()
    assert Calibration.objects.get().machine_imported[0] == len(SPOKEN.split())
    assert state(segment)[1] in (HEARD, SPOKEN)
