"""Each format, written by its own library where it has one, comes in with no flag."""

import json
import shutil

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from corpus.audio import clips as player
from corpus.audio import decode
from corpus.models import Alignment, Corpus, Job, Recording, Segment
from pipeline.ingest import spans
from tests.imports import ingest, jsonl, shard, stored, tones
from tests.pipeline.ingest.samples import FIRST, IN_ONE_FILE, IN_TWO_FILES, SECOND, clips, of

pytestmark = pytest.mark.django_db


UNNAMED = {"talk-00000000": IN_ONE_FILE["a"], "talk-00002000": IN_ONE_FILE["b"]}


@pytest.fixture
def manifests(talk):
    import lhotse

    recording = lhotse.Recording.from_file(talk)
    supervisions = [
        lhotse.SupervisionSegment("a", "talk", 0, 2, text=FIRST, speaker="ann", gender="f"),
        lhotse.SupervisionSegment("b", "talk", 2, 2, text=SECOND, speaker="bo", custom={"snr": 9}),
    ]
    return lhotse.RecordingSet([recording]), lhotse.SupervisionSet(supervisions)


@pytest.fixture
def cuts(manifests):
    from lhotse import CutSet

    return CutSet.from_manifests(*manifests).trim_to_supervisions().to_eager()


@pytest.mark.parametrize("name", ["cuts_dev.jsonl.gz", "cuts_dev.json"])
def test_lhotse_cuts(tmp_path, cuts, name):
    cuts.to_file(tmp_path / name)
    ingest(tmp_path)
    assert stored() == IN_ONE_FILE
    assert Recording.objects.count() == 1
    assert (of("a").fields, of("b").fields, of("a").split) == ({"gender": "f"}, {"snr": 9}, "dev")


@pytest.mark.parametrize("given", ["", "x_recordings.jsonl.gz", "x_supervisions.jsonl.gz"])
def test_lhotse_supervisions_with_recordings_and_cuts(tmp_path, manifests, cuts, given):
    for name, manifest in zip(
        ["recordings", "supervisions", "cuts"], [*manifests, cuts], strict=True
    ):
        manifest.to_file(tmp_path / f"x_{name}.jsonl.gz")
    ingest(tmp_path / given)
    assert stored() == IN_ONE_FILE
    assert Segment.objects.get(name="b").speaker == "bo"


def test_lhotse_shar(tmp_path, cuts):
    (tmp_path / "shar").mkdir()
    cuts.to_shar(tmp_path / "shar", fields={"recording": "flac"}, shard_size=1)
    ingest(tmp_path / "shar")
    assert stored() == IN_TWO_FILES


def test_libriheavy(tmp_path, cuts):
    for cut in cuts:
        (supervision,) = cut.supervisions
        supervision.id = f"small/100/{supervision.id}"
        supervision.custom = {"texts": [supervision.text, "HEARD"], "pre_texts": ["Before.", "B"]}
        supervision.text, cut.text_path = None, "books/1.txt"
    cuts.to_file(tmp_path / "libriheavy_cuts_small.jsonl.gz")
    ingest(tmp_path)
    assert stored() == {f"small/100/{name}": row for name, row in IN_ONE_FILE.items()}
    kept = of("small/100/a")
    assert (kept.context, kept.fields["text_path"]) == ("Before.", "books/1.txt")
    assert kept.fields["texts"] == [FIRST, "HEARD"]


def test_kaldi_with_the_commands_that_lhotse_writes(tmp_path, manifests):
    from lhotse.kaldi import export_to_kaldi

    export_to_kaldi(*manifests, tmp_path / "data" / "train")
    assert (tmp_path / "data/train/wav.scp").read_text().strip().endswith("|")
    ingest(tmp_path)
    assert stored() == IN_ONE_FILE
    assert (Segment.objects.get(name="a").speaker, of("a").split) == ("ann", "train")


def test_kaldi_with_no_segments_file(tmp_path):
    clips(tmp_path / "wavs", ".wav")
    (folder := tmp_path / "data" / "all").mkdir(parents=True)
    (folder / "wav.scp").write_text("a wavs/a.wav\nb sox wavs/b.wav -t wav - |\n")
    (folder / "text").write_text(f"a {FIRST}\nb {SECOND}\nc Lost\n")
    (folder / "utt2dialect").write_text("a north\n")
    with pytest.raises(CommandError, match="1 refused"):
        ingest(tmp_path)
    assert stored() == IN_TWO_FILES
    assert Corpus.objects.get().dialects == ["north"]


def test_nemo(tmp_path, talk):
    row = {"audio_filepath": "audio/talk.flac", "duration": 2}
    jsonl(
        tmp_path / "test_manifest.json",
        row | {"offset": 0, "text": FIRST, "pred_text": "god morning", "confidence": 0.5},
        row | {"offset": 2, "text": SECOND, "notes": {"nul": "a\0b"}},
    )
    ingest(tmp_path)
    assert stored() == UNNAMED
    kept = of("talk-00000000")
    assert (kept.fields, kept.confidence, kept.split) == ({"pred_text": "god morning"}, 0.5, "test")


@pytest.mark.parametrize("given", ["", "SAU/metadata/SAU.parquet"])
def test_gigaspeech_3(tmp_path, given):
    import pyarrow
    from pyarrow import parquet

    a, b = (path.read_bytes() for path in clips(tmp_path / ".made", ".opus"))
    long_name = "x" * 120 + "/b.opus"
    shard(tmp_path / "SAU/audio/001.tar", {"./a.opus": a, long_name: b})
    table = {
        "id": ["a", "b"],
        "duration": [2.0, 2.0],
        "text": [FIRST, SECOND],
        "dialect": ["SAU", "SAU"],
        "shard": ["001.tar", "SAU/audio/001.tar"],
        "member": ["a.opus", long_name],
        "start": [31.5, 40.0],
    }
    (tmp_path / "SAU/metadata").mkdir()
    parquet.write_table(pyarrow.table(table), tmp_path / "SAU/metadata/SAU.parquet")
    ingest(tmp_path / given)
    assert stored() == IN_TWO_FILES
    assert {r.path.name for r in Recording.objects.all()} == {"001.tar"}
    assert (Corpus.objects.get().dialects, of("a").fields) == (["SAU"], {"start": 31.5})


def test_gigaspeech_3_references_come_in_settled(tmp_path, talk):
    row = {"id": "b", "audio_path": "audio/talk.flac", "start": 2, "duration": 2, "text": SECOND}
    ingest(jsonl(tmp_path / "references.jsonl", row | {"label_type": "human"}))
    assert stored() == {"b": IN_ONE_FILE["b"]}
    assert Segment.objects.get().status == "settled"


def test_gigaspeech(tmp_path, talk):
    segment = {"speaker": "N/A", "text_raw": "", "subsets": ["{XL}", "{S}"]}
    segments = [
        segment
        | {"sid": "a", "begin_time": 0, "end_time": 2, "text_tn": "HI <COMMA> ALL <PERIOD>"},
        segment | {"sid": "b", "begin_time": 2, "end_time": 4, "text_tn": "<MUSIC>"},
    ]
    audio = {"aid": "POD1", "title": "A talk", "path": "audio/talk.flac", "segments": segments}
    (tmp_path / "GigaSpeech.json").write_text(json.dumps({"audios": [audio]}, indent=2))
    ingest(tmp_path)
    assert stored() == {"a": ("HI, ALL.", 0, 2000, 300), "b": ("[music]", 2000, 4000, 700)}
    assert Recording.objects.values_list("name", "fields").get() == ("POD1", {"title": "A talk"})
    assert (of("a").split, of("a").fields["subsets"]) == ("train", ["{XL}", "{S}"])


def test_librispeech(tmp_path):
    chapter = tmp_path / "dev-clean" / "84" / "12"
    tones(chapter / "84-12-0000.flac", 300)
    (chapter / "84-12.trans.txt").write_text("84-12-0000 GOOD MORNING\n")
    ingest(tmp_path)
    assert stored() == {"84-12-0000": ("GOOD MORNING", 0, 2000, 300)}
    assert (Segment.objects.get().speaker, of("84-12-0000").split) == ("84", "dev-clean")


def test_hugging_face_parquet_is_read_in_place(tmp_path):
    import datasets

    audio = [{"bytes": p.read_bytes(), "path": p.name} for p in clips(tmp_path / ".made")]
    dataset = datasets.Dataset.from_dict(
        {"audio": audio, "sentence": [FIRST, SECOND], "begin_time": [7.0, 9.0]}
    ).cast_column("audio", datasets.Audio(decode=False))
    dataset.to_parquet(tmp_path / "data" / "train-00000-of-00001.parquet", batch_size=1)
    shutil.rmtree(tmp_path / ".made")
    ingest(tmp_path)
    assert stored() == IN_TWO_FILES
    assert (of("b").split, of("b").fields) == ("train", {"begin_time": 9.0})


@pytest.mark.parametrize("writer", ["to_csv", "to_json", "to_parquet"])
def test_hugging_face_audio_folder(tmp_path, writer):
    import datasets

    clips(tmp_path / "test")
    table = {"file_name": ["a.flac", "b.flac"], "transcription": [FIRST, SECOND]}
    name = "metadata." + writer.removeprefix("to_").replace("json", "jsonl")
    getattr(datasets.Dataset.from_dict(table), writer)(tmp_path / "test" / name)
    ingest(tmp_path)
    assert stored() == IN_TWO_FILES
    assert of("a").split == "test"


def test_one_bad_segment_of_gigaspeech_costs_no_other(tmp_path, talk, capsys):
    segments = [{"sid": "a"}, {"sid": "b", "begin_time": 2, "end_time": 4, "text_tn": "HI"}]
    audio = {"aid": "POD1", "path": "audio/talk.flac", "segments": segments}
    (tmp_path / "GigaSpeech.json").write_text(json.dumps({"audios": [audio]}))
    with pytest.raises(CommandError, match="1 refused"):
        ingest(tmp_path)
    assert "item 1, segment 1: there is no 'text_tn'" in capsys.readouterr().err
    assert list(stored()) == ["b"]


def test_a_long_file_listed_with_its_text_is_aligned_to_it(tmp_path, talk, monkeypatch):
    monkeypatch.setattr(spans, "MAX_SEGMENT_MS", 3000)
    (tmp_path / "list.csv").write_text("file,text\ntalk.flac,All that was said\n")
    for _ in range(2):
        ingest(tmp_path)
    assert Alignment.objects.get().text.content == "All that was said"
    assert (Job.objects.get().kind, Segment.objects.count()) == ("align_text", 0)


def test_audio_in_a_shard_is_played_exported_and_imported_again(tmp_path, cuts):
    (tmp_path / "shar").mkdir()
    cuts.to_shar(tmp_path / "shar", fields={"recording": "flac"})
    ingest(tmp_path / "shar", "--checked")
    played = decode.read(player.mp3(player.of(Segment.objects.get(name="b"))), 0, 2000)
    assert np.abs(np.fft.rfft(played)).argmax() / 2 == 700
    call_command("release", "talks", "1")
    call_command("export", "talks", "1", "--format", "lhotse", "--out", str(tmp_path / "out"))

    call_command("ingest", "again", str(tmp_path / "out"))
    again = Segment.objects.filter(corpus__name="again")
    assert stored(again) == IN_TWO_FILES
    assert set(again.values_list("speaker", "status")) == {("ann", "settled"), ("bo", "settled")}
