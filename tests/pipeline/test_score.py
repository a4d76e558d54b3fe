import io
import json

import pytest
from django.core.management import CommandError, call_command

from corpus import segments
from corpus.models import Origin, Segment, Status
from tests import make, sounds

TRUTH = "segment\ttext\tdialect\tduration\na\tIt was £5.\tnorth\t2\nb\tthe grey cat\tsouth\t4,5\n"


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        if not isinstance(content, str):
            content = "".join(json.dumps(row) + "\n" for row in content)
        (tmp_path / name).write_text(content, encoding="utf-8")
        return tmp_path / name

    return save


def printed(*arguments):
    out = io.StringIO()
    call_command("score", *map(str, arguments), stdout=out)
    return out.getvalue()


def score(*arguments):
    return json.loads(printed(*arguments, "--json"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("heard.csv", "Text;ID\nthe gray cat;b\nit was five pounds;a\n"),
        ("text", "a it was five pounds\nb the gray cat\n"),
        (
            "heard.jsonl",
            [
                {"id": "a", "text": "it was five pounds"},
                {"id": "b", "text": "the grey cat", "pred_text": "the gray cat"},
            ],
        ),
    ],
)
def test_any_kind_of_file_is_scored_against_any_other(save, name, content):
    report = score(save("truth.tsv", TRUTH), save(name, content), "--language", "en-GB")
    assert (report["wer"], report["cer"]) == pytest.approx((100 / 7, 100 / 30))
    assert report["normaliser"] == "english-2"
    assert report["causes"]["spelling"]["errors"] == 1
    assert report["by_dialect"]["north"]["wer"] == 0
    assert report["by_length"]["3-10 s"]["words"]["substitutions"] == 1


def test_the_report_for_people_has_every_part(save):
    heard = save("heard.tsv", "id\ttext\na\tit was 5\nb\tthe gray cat\n")
    report = printed(save("truth.tsv", TRUTH), heard)
    for part in "WER  16.67%", "general-1", "macro average", "under 3 s", "grey -> gray":
        assert part in report


def test_missing_ids_are_reported_and_skipping_gains_nothing(save, capsys):
    files = save("truth.tsv", TRUTH), save("heard.tsv", "id\ttext\nb\tthe grey cat\nz\tstray\n")
    report = score(*files)
    assert (report["missing_from_hypothesis"], report["missing_from_reference"]) == (["a"], ["z"])
    assert report["wer"] == 50
    told = capsys.readouterr().err
    assert "'a'" in told and "'z'" in told
    assert score(*files, "--only-shared")["wer"] == 0


def test_every_file_but_the_last_is_a_reference(save):
    other = save("other.tsv", "id\ttext\nb\ta gray cat\nc\tonly here\n")
    heard = save("heard.tsv", "id\ttext\na\tit was 5\nb\ta grey cat\nc\tonly here\n")
    report = score(save("truth.tsv", TRUTH), other, heard)
    assert (report["segments"], report["wer"], report["multi_reference_wer"]) == (3, 12.5, 0)


def test_rows_without_ids_are_matched_by_audio_and_offset(save):
    rows = [
        {"audio_filepath": "x.wav", "offset": n, "text": "a b", "pred_text": "a"} for n in (0, 2)
    ]
    manifest = save("both.jsonl", rows)
    report = score(manifest, manifest)
    assert (report["segments"], report["wer"]) == (2, 50)


def test_recordings_that_were_cut_differently_are_compared_whole(save):
    truth = save(
        "truth.jsonl", [{"id": "t", "audio_filepath": "audio/talk.opus", "text": "a b c d"}]
    )
    heard = [
        {"id": "2", "recording": "talk", "start": 10, "text": "c x"},
        {"id": "1", "recording": "talk", "start": 9, "text": "a b"},
    ]
    with pytest.raises(CommandError, match=r"no id in common.*--by-recording"):
        score(truth, save("heard.jsonl", heard))
    assert score(truth, save("heard.jsonl", heard), "--by-recording")["wer"] == 25


@pytest.mark.parametrize(("column", "later"), [("start_time", "0:10.5"), ("Start (ms)", "10500")])
def test_a_recording_is_put_in_order_by_any_start_that_ingest_knows(save, column, later):
    truth = save("truth.csv", "file,text\ntalk.wav,a b c d\n")
    heard = save("heard.csv", f"id,recording,{column},text\n1,talk,{later},c d\n2,talk,9,a b\n")
    assert score(truth, heard, "--by-recording")["wer"] == 0


def test_files_of_one_name_in_two_folders_are_two_recordings(save):
    truth = save("truth.csv", "path,text\n/data/ann/1.wav,a b\n/data/bo/1.wav,c d\n")
    heard = save("heard.csv", "path,text\nbo\\1.wav,c d\nann\\1.wav,a b\n")
    assert score(truth, heard, "--by-recording")["wer"] == 0


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("h.tsv", "id\ttext\na\tx\na\ty\n", "h.tsv, line 3: the id 'a' is also on line 2"),
        ("h.tsv", "id\ttext\n\tx\n", "line 2: the row has no id"),
        ("h.tsv", "id\ttext\tduration\na\tx\tnan\n", "line 2: .* must be seconds, .* not 'nan'"),
        ("h.tsv", "id\ttext\n", "no transcripts"),
        ("h.jsonl", '{"id": "a", "text": "x"}\n{"id": "b",', "line 2: not one whole JSON object"),
        ("h.jsonl", '{"id": "a"}', 'line 1: there is no "text"'),
        ("h.jsonl", '{"id": "a", "text": ["x"]}', '"text" must be a single value'),
    ],
)
def test_a_bad_file_is_refused_with_its_line(save, name, content, message):
    with pytest.raises(CommandError, match=message):
        score(save("truth.tsv", TRUTH), save(name, content))


def settle(segment, text):
    segments.revise(segment, text=text, status=Status.SETTLED, origin=Origin.MODERATOR)


@pytest.mark.django_db(transaction=True)
def test_weak_labels_are_scored_against_what_people_settled():
    wrong, right, _ = make.labelled(make.corpus(), "he needs dough", "by 8", "never heard")
    with pytest.raises(CommandError, match="no settled segments"):
        score("--corpus", "talks")
    settle(wrong, "He kneads dough.")
    settle(right, "By eight.")
    report = score("--corpus", "talks")
    assert (report["segments"], report["wer"]) == (2, 20)


@pytest.mark.django_db(transaction=True)
def test_a_model_is_scored_on_the_audio_of_settled_segments():
    call_command("ingest", "talks", str(sounds.DEMO / "en.jsonl"), "--language", "en")
    for segment in Segment.objects.filter(name__in=["bakery-4", "bakery-5"]):
        settle(segment, segment.current.text)
    report = score("--corpus", "talks", "--model", "openai/whisper-tiny")
    assert report["segments"] == 2
    assert 0 < report["wer"] < 40
