import json
import shutil

import pytest
from django.core.management import call_command

from corpus.models import Corpus, Fit, Reading, Segment, Status
from review import queue
from tests import sounds

pytestmark = pytest.mark.django_db(transaction=True)

MODEL = "openai/whisper-tiny"


def spoilt(text):
    words = text.split()
    return " ".join([*words[:2], "purple", *words[3:]])


@pytest.fixture
def rows(tmp_path):
    """Three clips of synthetic speech, imported with text. The last has a wrong word."""
    listed = map(json.loads, (sounds.DEMO / "en.jsonl").read_text(encoding="utf-8").splitlines())
    rows = [row for row in listed if "garden" in row["audio_filepath"]][:3]
    rows = [
        row | {"id": f"clip-{n}", "audio_filepath": "garden.opus"} for n, row in enumerate(rows)
    ]
    shutil.copy(sounds.DEMO / "en" / "garden.opus", tmp_path)
    given = [*rows[:2], rows[2] | {"text": spoilt(rows[2]["text"])}]
    (tmp_path / "m.jsonl").write_text("\n".join(map(json.dumps, given)))
    call_command("ingest", "talks", str(tmp_path / "m.jsonl"), "--language", "en")
    call_command("process", "talks", "--model", MODEL)
    return rows


def answer(tmp_path, *said):
    lines = [f"{name}\t{who}\t{text}\n" for name, who, text in said]
    (tmp_path / "a.tsv").write_text("segment\tvolunteer\ttext\n" + "".join(lines))
    call_command("import_answers", "talks", str(tmp_path / "a.tsv"))
    call_command("process", "talks")


def test_imported_text_is_aligned_and_given_one_second_opinion(rows):
    for _ in range(2):
        call_command("process", "talks", "--second-opinion", MODEL)
    for segment in Segment.objects.all():
        assert segment.readings.get(kind=Reading.Kind.ALIGNMENT).text == segment.current.text
        assert segment.readings.get(kind=Reading.Kind.SECOND_OPINION).words
        assert segment.priority > 0
    assert "clip-2" in [segment.name for segment in queue.in_order(Corpus.objects.get())[:2]]


def test_the_audio_lets_a_lone_fix_in_and_keeps_a_lone_error_out(rows, tmp_path):
    answer(tmp_path, ("clip-2", "a", rows[2]["text"]), ("clip-0", "b", spoilt(rows[0]["text"])))
    found = Segment.objects.order_by("name").values_list("status", "current__text")
    assert list(found) == [(Status.WEAK, row["text"]) for row in rows]
    assert set(Fit.objects.values_list("model", "pending")) == {(MODEL, False)}


def test_far_more_than_could_be_said_is_flagged_and_the_batch_goes_on(rows, tmp_path):
    long = " ".join(row["text"] for row in rows * 20)[:1500]
    answer(tmp_path, ("clip-0", "a", long), ("clip-0", "b", long), ("clip-2", "c", rows[2]["text"]))
    found = Segment.objects.order_by("name").values_list("status", "current__text")
    assert found[::2] == [(Status.DISPUTED, rows[0]["text"]), (Status.WEAK, rows[2]["text"])]


def test_answers_are_weighed_without_audio_that_has_gone(rows, tmp_path):
    (tmp_path / "garden.opus").unlink()
    answer(tmp_path, ("clip-0", "b", spoilt(rows[0]["text"])))
    assert set(Fit.objects.values_list("score", "pending")) == {(None, False)}
    assert Segment.objects.get(name="clip-0").current.text == rows[0]["text"]
