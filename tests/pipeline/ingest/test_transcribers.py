"""What Whisper, Label Studio and Praat write about a recording."""

import json

import pytest
from django.core.management import CommandError

from corpus.models import Segment
from tests.imports import ingest, stored
from tests.pipeline.ingest.samples import FIRST, IN_ONE_FILE, IN_TWO_FILES, SECOND, clips, of

pytestmark = pytest.mark.django_db

UNNAMED = {"talk-00000000": IN_ONE_FILE["a"], "talk-00002000": IN_ONE_FILE["b"]}


def test_whisper(tmp_path, talk):
    segments = [
        {
            "id": 0,
            "start": 0.0,
            "end": 2.0,
            "text": f" {FIRST}",
            "tokens": [1],
            "avg_logprob": -0.1,
        },
        {"id": 1, "start": 2.0, "end": 4.0, "text": f" {SECOND}", "no_speech_prob": 0.2},
    ]
    result = {"text": "long " * 20_000, "segments": segments, "language": "en"}
    talk.with_suffix(".json").write_text(json.dumps(result))
    talk.with_suffix(".info.json").write_text('{"id": "x", "filename": "talk.flac"}')
    ingest(tmp_path)
    assert stored() == UNNAMED
    assert of("talk-00000000").confidence == pytest.approx(0.905, abs=0.001)


def test_label_studio_regions(tmp_path, talk):
    def region(name, start, text):
        span = {"start": start, "end": start + 2}
        return [
            {
                "id": name,
                "type": "labels",
                "from_name": "speaker",
                "value": span | {"labels": [name]},
            },
            {"id": name, "type": "textarea", "value": span | {"text": [text]}},
        ]

    annotations = [
        {"result": region("ann", 0, FIRST) + region("bo", 2, SECOND)},
        {"result": [], "was_cancelled": True},
    ]
    task = {
        "id": 5,
        "annotations": annotations,
        "data": {"audio": "/data/upload/1/0a1b2c3d-talk.flac"},
    }
    talk.with_name("export.json").write_text(json.dumps([task]))
    ingest(tmp_path, "--checked")
    assert sorted(stored().values()) == sorted(IN_ONE_FILE.values())
    assert set(Segment.objects.values_list("speaker", "status")) == {
        ("ann", "settled"),
        ("bo", "settled"),
    }


def test_label_studio_predictions_are_never_settled(tmp_path):
    clips(tmp_path / "clips")
    result = [{"type": "textarea", "value": {"text": [FIRST]}}]
    task = {
        "annotations": [],
        "predictions": [{"result": result, "score": 0.4}],
        "data": {"audio": "/data/local-files/?d=clips/a.flac"},
    }
    short = {"audio": "/data/local-files/?d=clips/b.flac", "id": 2, "transcription": SECOND}
    (tmp_path / "full.json").write_text(json.dumps([task]))
    (tmp_path / "min.json").write_text(json.dumps([short | {"annotation_id": 1}]))
    ingest(tmp_path, "--checked")
    assert stored() == IN_TWO_FILES
    assert dict(Segment.objects.values_list("name", "status")) == {"a": "weak", "b": "settled"}
    assert of("a").confidence == 0.4


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
@pytest.mark.parametrize(
    ("tiers", "speakers"),
    [
        ({"ann": [(0, 2, FIRST)], "bo": [(2, 4, SECOND)], "phones": [(0, 1, "g")]}, {"ann", "bo"}),
        (
            {"words": [(0, 1, "Good morning,"), (1, 2, "all")], "bo - words": [(2, 4, SECOND)]},
            {"", "bo"},
        ),
        (
            {"ann_words": [(0, 2, FIRST)], "ann_phones": [(0, 1, "g")], "bo": [(2, 4, SECOND)]},
            {"ann", "bo"},
        ),
        (
            {
                "ORT-MAU": [(0, 2, FIRST)],
                "MAU": [(0, 1, "g")],
                "notes": [(0, 1, "a door slams, and so on")],
                "bo - words": [(2, 4, SECOND)],
            },
            {"", "bo"},
        ),
    ],
)
def test_textgrid(talk, form, tiers, speakers):
    from praatio import textgrid

    grid = textgrid.Textgrid()
    for name, intervals in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, 4))
    grid.save(str(talk.with_suffix(".TextGrid")), form, includeBlankSpaces=True)
    ingest(talk.parent)
    assert sorted(stored().values()) == sorted(IN_ONE_FILE.values())
    assert set(Segment.objects.values_list("speaker", flat=True)) == speakers


GRID = '"ooTextFile" "TextGrid" 0 4 <exists> 1\n"IntervalTier" "ann" 0 4 2\n5e-05 2 "item [1]"\n'


@pytest.mark.parametrize(
    ("rest", "told"),
    [("", "it is cut short"), ('2 "x"', "line 4: there should be a number"), ('-1 4 "x"', "'-1")],
)
def test_a_textgrid_that_is_damaged_says_where(talk, capsys, rest, told):
    talk.with_suffix(".TextGrid").write_text(GRID + rest)
    with pytest.raises(CommandError):
        ingest(talk.parent)
    assert told in capsys.readouterr().err
    talk.with_suffix(".TextGrid").write_text(GRID + '2 4 ""')
    ingest(talk.parent)
    assert list(stored().values()) == [("item [1]", 0, 2000, 300)]


def test_label_studio_gives_the_transcript_that_a_person_wrote_last(tmp_path):
    clips(tmp_path)
    boxes = {"notes": "noisy clip", "transcription": FIRST}
    result = [{"from_name": name, "value": {"text": [text]}} for name, text in boxes.items()]
    task = {"annotations": [{"result": result}], "data": {"audio": "a.flac"}}
    short = {"audio": "b.flac", "id": 2, "text": "a machine's guess"}
    twice = [short | {"annotation_id": n, "transcript": t} for n, t in enumerate(["old", SECOND])]
    (tmp_path / "full.json").write_text(json.dumps([task]))
    (tmp_path / "min.json").write_text(json.dumps(twice))
    ingest(tmp_path)
    assert (stored(), of("a").fields["notes"]) == (IN_TWO_FILES, "noisy clip")


def test_half_a_letter_in_a_token_of_whisper_cpp_garbles_nothing(talk):
    segment = {"offsets": {"from": 0, "to": 2000}, "text": "نعم يا محمد", "tokens": [{"text": "?"}]}
    written = json.dumps({"systeminfo": "", "transcription": [segment]}, ensure_ascii=False)
    talk.with_suffix(".json").write_bytes(written.encode().replace(b"?", b"\xd9"))
    ingest(talk.parent)
    assert Segment.objects.get().current.text == "نعم يا محمد"
