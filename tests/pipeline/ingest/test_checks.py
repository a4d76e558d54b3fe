"""What a large import takes on trust, the job that checks it, and audio that moves."""

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from corpus import jobs
from corpus.errors import Refusal
from corpus.models import Corpus, Recording, Refused, Segment
from pipeline.ingest import lengths
from tests import make, sounds
from tests.imports import ingest, jsonl, stored, tones
from tests.releasing import freeze

pytestmark = pytest.mark.django_db


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(lengths, "SMALL_IMPORT_MS", 0)


def listing(folder, **rows):
    each = (
        {"id": name, "audio_filepath": f"{name}.flac", "text": name} | row
        for name, row in rows.items()
    )
    return jsonl(folder / "m.jsonl", *each)


def check():
    jobs.run_all(kind="check_audio")
    return {s.name: (s.status, s.flags, s.end_ms) for s in Segment.objects.all()}


def test_the_job_finds_what_the_import_believed(tmp_path, large):
    for name in "good", "rounded", "part", "over", "half":
        tones(tmp_path / f"{name}.flac", 300, 500)
    whole = (tmp_path / "half.flac").read_bytes()
    (tmp_path / "half.flac").write_bytes(whole[: len(whole) // 2])
    lasting = {"good": 4, "rounded": 4.04, "part": 2, "over": 6, "half": 4}
    ingest(listing(tmp_path, **{name: {"duration": s} for name, s in lasting.items()}))
    assert set(Recording.objects.values_list("audio_hash", flat=True)) == {""}
    with pytest.raises(Refusal, match="still being checked"):
        freeze(Corpus.objects.get(), "1")

    assert check() == {
        "good": ("weak", [], 4000),
        "rounded": ("weak", [], 4000),
        "part": ("weak", [], 2000),
        "over": ("excluded", ["outside_audio"], 6000),
        "half": ("excluded", ["bad_audio"], 4000),
    }
    half, over = Refused.objects.order_by("name").values_list("name", "cause")
    assert over == ("over", "0-6 s is not inside its audio, which lasts 4 s.")
    assert "half.flac: the file is cut short" in half[1]
    assert freeze(Corpus.objects.get(), "1").segments == 3

    (tmp_path / "half.flac").write_bytes(whole)
    ingest(listing(tmp_path, half={"duration": 4}, rounded={"duration": 4.04}))
    assert check()["half"] == ("weak", [], 4000)


def test_overruns_and_empty_files_are_refused_at_once_in_a_large_import_too(
    tmp_path, large, capsys
):
    tones(tmp_path / "a.flac", 300, 500)
    (tmp_path / "empty.flac").touch()
    in_a = {"audio_filepath": "a.flac", "duration": 2}
    rows = {"good": in_a, "over": in_a | {"offset": 3}, "empty": {"duration": 2}}
    with pytest.raises(CommandError, match="2 refused"):
        ingest(listing(tmp_path, **rows))
    assert "(over): 3-5 s is not inside its audio" in capsys.readouterr().err
    assert list(stored()) == ["good"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_header_that_is_far_off_neither_refuses_a_row_nor_sets_its_end(tmp_path, large, order):
    parts = [np.zeros(160_000, np.float32), sounds.noise(10)][::order]
    variable = {"flags": "+qscale", "global_quality": "236"}
    for name in "ab":
        sounds.save(
            tmp_path / f"{name}.mp3", np.concatenate(parts), encoder=variable, write_xing="0"
        )
    late = {"audio_filepath": "b.mp3", "offset": 18, "duration": 1.5}
    ingest(listing(tmp_path, all={"audio_filepath": "a.mp3"}, late=late))
    found = check()
    assert found["all"][2] == pytest.approx(20_000, abs=150)
    assert found["late"] == ("weak", [], 19_500)


def test_release_checks_the_audio_first(tmp_path, large):
    tones(tmp_path / "a.flac", 300)
    ingest(listing(tmp_path, a={"duration": 2}))
    call_command("release", "talks", "1")
    assert Corpus.objects.get().releases.get().segments == 1


def test_a_bad_file_is_told_of_once_and_each_of_its_rows_is_in_the_report(tmp_path, capsys):
    (tmp_path / "a.flac").write_bytes(b"not audio")
    rows = {name: {"audio_filepath": "a.flac", "offset": 1} for name in ("=1+1", "b", "c")}
    with pytest.raises(CommandError, match="3 refused"):
        ingest(listing(tmp_path, **rows), "--report", tmp_path / "refused.csv")
    assert capsys.readouterr().err.count("a.flac: ") == 1
    table = (tmp_path / "refused.csv").read_text("utf-8-sig").splitlines()
    assert len(table) == 4
    assert "m.jsonl, line 1\",'=1+1," in table[1]


def test_moved_and_changed_files_are_named_and_a_new_place_is_taken(tmp_path, capsys):
    old, new = tmp_path / "old", tmp_path / "new"
    for name in "ab":
        tones(old / "wav" / f"{name}.wav", 300)
    ingest(listing(old, **{name: {"audio_filepath": f"wav/{name}.wav"} for name in "ab"}))
    old.rename(new)
    tones(new / "wav" / "b.wav", 700)
    with pytest.raises(CommandError, match="2 refused"):
        call_command("check_audio", "talks")
    assert f"{old}/wav/a.wav: no such file" in capsys.readouterr().err
    with pytest.raises(CommandError, match="1 refused"):
        call_command("check_audio", "talks", "--moved-to", str(new))
    assert sorted(r.path for r in Recording.objects.all()) == [new / "wav/a.wav", old / "wav/b.wav"]

    tones(new / "wav" / "a.wav", 500)
    with pytest.raises(CommandError):
        call_command("check_audio", "talks")
    assert f"{new}/wav/a.wav: the file has changed" in capsys.readouterr().err


def test_importing_a_moved_corpus_again_follows_it(tmp_path, large):
    tones(tmp_path / "old" / "a.flac", 300)
    ingest(listing(tmp_path / "old", a={"duration": 2}))
    ingest((tmp_path / "old").rename(tmp_path / "new"))
    assert stored() == {"a": ("a", 0, 2000, 300)}
    assert Recording.objects.count() == 1


@pytest.mark.parametrize("small_ms", [0, 60_000])
def test_audio_with_gaps_in_its_timestamps_is_copied(tmp_path, monkeypatch, settings, small_ms):
    monkeypatch.setattr(lengths, "SMALL_IMPORT_MS", small_ms)
    pitches = np.concatenate([make.tone(2, hertz) for hertz in (300, 500, 700, 900)])
    sounds.save(tmp_path / "a.webm", pitches, gap_s=2)
    row = {"id": "a", "audio": "a.webm", "offset": 6, "duration": 2, "text": "the last"}
    ingest(path := jsonl(tmp_path / "m.jsonl", row), "--dry-run")
    assert not settings.MEDIA_ROOT.exists()
    for _ in range(2):
        ingest(path)
        check()
        assert stored() == {"a": ("the last", 6000, 8000, 900)}
        assert Recording.objects.get().is_master
