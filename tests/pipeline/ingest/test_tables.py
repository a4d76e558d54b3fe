"""Tables as people really make them give what a clean one does, or say why they cannot."""

import csv

import openpyxl
import pytest
from django.core.management import CommandError

from corpus.models import Segment, Status
from tests.imports import ingest, stored, tones
from tests.pipeline.ingest.samples import FIRST, IN_ONE_FILE, SECOND, clips, of

pytestmark = pytest.mark.django_db

CLEAN = {"a": ("one", 0, 1500, 300), "b": ("two", 2000, 4000, 700)}


@pytest.fixture
def table(tmp_path):
    tones(tmp_path / "talk.flac", 300, 700)

    def save(*lines, encoding="utf-8"):
        (tmp_path / "talks.csv").write_text("\n".join(lines), encoding)
        return tmp_path / "talks.csv"

    return save


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("Start (s);End (s)", "0;1,5", "2;4"),
        ("start_sec;Duration [seconds]", "0;١٫٥", "2;2"),
        ("Start Time (ms);End Time (ms)", "0;1,500", "2\xa0000;4,000"),
        ("Begin (hh:mm:ss);EndTime", "0:00:00;0:00:01,5", "0:02;0:04"),
        ("Start（s）;\u202bEnd\u202c", "０;１．５", "2;4"),
        ("start_ms;duration_ms", "0.000;1500.000", "2,000;2,000"),
        ("start_ms;end_ms", "0;1.500", "2000,0;4.000"),
        ("start;end;duration", "0;1.5;", "2;;2"),
    ],
)
def test_times(table, header, first, second):
    rows = f"a;talk.flac;one;{first}", f"b;talk.flac;two;{second}"
    ingest(table(f"id;Audio (file);Text (English);{header}", *rows).parent)
    assert stored() == CLEAN


@pytest.mark.parametrize("header", ["From,To", "start,Until", "Start (min),duration"])
def test_rows_whose_times_are_not_understood_do_not_each_take_the_whole_file(table, header, capsys):
    with pytest.raises(CommandError, match="2 refused"):
        ingest(table(f"id,file,text,{header}", "a,talk.flac,one,0,1.5", "b,talk.flac,two,2,2"))
    assert 'Name the columns "start" and "end"' in capsys.readouterr().err
    assert not Segment.objects.exists()


def test_milliseconds_that_are_taken_for_seconds_are_refused_in_the_first_row_too(table):
    with pytest.raises(CommandError, match="2 refused"):
        ingest(table("file,text,start,end", "talk.flac,one,0,1500", "talk.flac,two,2000,4000"))


def test_a_point_in_milliseconds_is_not_guessed_at(table, capsys):
    with pytest.raises(CommandError, match="1 refused"):
        ingest(table("file;text;start_ms;end_ms", "talk.flac;one;0;1.500"))
    assert "line 2: the point in 1.500 ms may mark decimals or" in capsys.readouterr().err


def test_a_quotation_that_runs_over_rows_swallows_none_but_a_quoted_cell_stays_whole(table):
    rows = 'talk.flac,0,1,"He said', 'talk.flac,1,2,goodbye"', 'talk.flac,2,4,"So', '1999, b, c, d"'
    ingest(table("file,start,end,text", *rows))
    assert [text for text, *_ in stored().values()] == ['"He said', 'goodbye"', "So 1999, b, c, d"]


@pytest.mark.parametrize(("text", "encoding"), [("don’t go", "cp1252"), ("نعم", "cp1256")])
def test_few_letters_from_windows(table, text, encoding):
    rows = (f"talk.flac,{n / 2},0.5,{text}" for n in range(8))
    ingest(table("file,start,duration,text", *rows, encoding=encoding))
    assert {text for text, *_ in stored().values()} == {text}


@pytest.mark.parametrize(("column", "value"), [("Label Type", "human"), ("status", "Settled")])
def test_checked_rows_in_any_letter_case(table, column, value):
    ingest(table(f"file,text,{column}", f"talk.flac,one two,{value}"))
    assert Segment.objects.get().status == Status.SETTLED


def test_a_table_that_is_passed_over_is_named(table, capsys):
    ingest(table("file,words", "talk.flac,one two").parent)
    assert "no column of files and of texts in talks.csv" in capsys.readouterr().err


def test_rows_on_another_sheet_are_not_left_in_silence(table, tmp_path, capsys):
    book = openpyxl.Workbook()
    book.create_sheet().append(["Notes"])
    for sheet, start in (book.active, 0), (book.create_sheet(), 2):
        sheet.append(["file", "start", "duration", "text"])
        sheet.append(["talk.flac", start, 2, "one"])
    book.save(tmp_path / "talks.xlsx")
    with pytest.raises(CommandError, match="1 refused"):
        ingest(tmp_path / "talks.xlsx")
    assert "sheet 3 has such columns too" in capsys.readouterr().err
    assert Segment.objects.count() == 1


def test_an_id_that_kaldis_text_repeats_is_named(table, tmp_path, capsys):
    (tmp_path / "wav.scp").write_text("talk talk.flac\n")
    (tmp_path / "segments").write_text("a talk 0 2\nb talk 2 4\n")
    (tmp_path / "text").write_text("a one\na two\n")
    with pytest.raises(CommandError, match="1 refused"):
        ingest(tmp_path)
    assert "text, line 2 (a): an earlier line has this id" in capsys.readouterr().err


TABLE = [
    ["ID", "File", "Start", "End", "Text", "Room"],
    ["a", "talk.flac", 0, 2, FIRST, "=1+1"],
    ["b", "talk.flac", "0:02", "4,0", SECOND, None],
]


@pytest.mark.parametrize("separator", ",;\t")
def test_csv_and_tsv(tmp_path, talk, separator):
    with (tmp_path / "list.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(TABLE)
    ingest(tmp_path)
    assert stored() == IN_ONE_FILE
    assert of("a").fields == {"Room": "=1+1"}


def test_a_time_that_is_no_number_is_shown_as_it_was_typed(tmp_path, capsys):
    clips(tmp_path, ".mp3")
    (tmp_path / "talks.csv").write_text("file;text;start;end\na.mp3;Hello;0;1,00.5\n")
    with pytest.raises(CommandError):
        ingest(tmp_path / "talks.csv")
    assert "line 2: \"end\" must be seconds, such as 4.5, not '1,00.5'" in capsys.readouterr().err


def test_xlsx(tmp_path, talk):
    from openpyxl import Workbook

    book = Workbook()
    for row in [["Our recordings"], [], *TABLE]:
        book.active.append(row)
    book.save(tmp_path / "list.xlsx")
    ingest(tmp_path)
    assert stored() == IN_ONE_FILE
