"""Common Voice's tables, as they are published and as a spreadsheet saves them again."""

import openpyxl
import pytest

from corpus.models import Segment
from tests.imports import ingest, stored
from tests.pipeline.ingest.samples import IN_TWO_FILES, SECOND, clips, of

pytestmark = pytest.mark.django_db


def test_common_voice_keeps_quotes_and_reads_overlapping_tables_once(tmp_path):
    clips(tmp_path / "clips", ".mp3")
    header = "client_id\tpath\tsentence\tup_votes\taccents\tlocale\n"
    a, b = 'ann\ta.mp3\t"Hello"\t2\tIrish\ten\n', f"bo\tb.mp3\t{SECOND}\t3\t\ten\n"
    (tmp_path / "validated.tsv").write_text(header + b + a)
    (tmp_path / "test.tsv").write_text(header + a)
    (tmp_path / "clip_durations.tsv").write_text("clip\tduration[ms]\na.mp3\t2040\n")
    (tmp_path / "reported.tsv").write_text("sentence\tlocale\treason\nx\ten\ty\n")
    ingest(tmp_path)
    assert stored() == IN_TWO_FILES | {"a": ('"Hello"', 0, 2000, 300)}
    assert Segment.objects.values_list("speaker", "dialect").get(name="a") == ("ann", "Irish")
    assert (of("a").split, of("b").split, of("b").fields) == ("test", "", {"up_votes": "3"})


def test_a_sentence_that_common_voices_listeners_rejected_is_not_the_clips_text(tmp_path):
    clips(tmp_path / "clips", ".mp3")
    header = "client_id\tpath\tsentence\n"
    (tmp_path / "validated.tsv").write_text(header + "ann\ta.mp3\tHello\n")
    (tmp_path / "invalidated.tsv").write_text(header + "bo\tb.mp3\tGoodbye\n")
    ingest(tmp_path, "--checked")
    found = {s.name: (s.status, s.current.text) for s in Segment.objects.all()}
    assert found == {"a": ("settled", "Hello"), "b": ("unlabelled", "")}
    assert of("b").fields == {"rejected_sentence": "Goodbye"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("invalidated.csv", "client_id;path;sentence;accents\nbo;a.mp3;Goodbye, then;Irish\n"),
        (
            "invalidated.tsv",
            '"client_id","path","sentence","accents"\nbo,a.mp3,"Goodbye, then",Irish',
        ),
        (
            "invalidated.tsv",
            "Clips\n\nClient ID\tPath\tSentence\tAccents\nbo\ta.mp3\tGoodbye, then\tIrish",
        ),
    ],
)
def test_common_voice_is_still_that_after_a_spreadsheet_has_saved_it(tmp_path, name, content):
    clips(tmp_path / "clips", ".mp3")
    (tmp_path / name).write_text(content)
    ingest(tmp_path / name)
    [segment] = Segment.objects.all()
    assert (segment.speaker, segment.dialect, segment.current.text) == ("bo", "Irish", "")
    assert of("a").fields["rejected_sentence"] == "Goodbye, then"


def test_and_as_a_workbook(tmp_path):
    clips(tmp_path / "clips", ".mp3")
    workbook = openpyxl.Workbook()
    for row in ["client_id", "path", "sentence", "accents"], ["bo", "a.mp3", "Goodbye", "Irish"]:
        workbook.active.append(row)
    workbook.save(tmp_path / "Invalidated.xlsx")
    ingest(tmp_path / "Invalidated.xlsx")
    [segment] = Segment.objects.all()
    assert (segment.dialect, segment.current.text) == ("Irish", "")


def test_a_table_with_common_voices_columns_keeps_its_own_too(tmp_path):
    clips(tmp_path / "clips", ".mp3")
    header = "client_id;path;sentence;dialect;start;end"
    (tmp_path / "cv-test.csv").write_text(f"{header}\nbo;a.mp3;Hello;Cork;0,25;0,75\n")
    (tmp_path / "clip_durations.tsv").write_text("clip\tduration[ms]\na.mp3\t2000\n")
    ingest(tmp_path / "cv-test.csv")
    [segment] = Segment.objects.all()
    assert (segment.dialect, segment.start_ms, segment.end_ms) == ("Cork", 250, 750)
    assert of(segment.name).split == "test"
