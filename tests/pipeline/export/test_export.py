import zipfile

import lhotse
import pytest
from django.core.management import CommandError, call_command

from corpus import jobs, segments
from corpus.formats import FORMATS
from corpus.models import Corpus, Excerpt, Origin, Release, Segment, Status, Text
from corpus.releases import downloads
from pipeline.export import WRITERS
from review import reshape
from tests import imports, make, releasing, sounds
from tests.pipeline.export.scene import ROWS
from tests.releasing import export, files, freeze, rows, settle, show, withdraw

CORPUS_FORMATS = [format for format in FORMATS if format not in ("srt", "vtt")]


def test_every_format_has_a_writer():
    assert tuple(WRITERS) == FORMATS


def test_later_changes_alter_no_byte_of_any_export(released, tmp_path, monkeypatch):
    before = {format: files(export(tmp_path / format, format)) for format in FORMATS}
    settle(Segment.objects.get(name="007"), "new", end_ms=3900)
    newer = [row | {"text": "newer words", "topic": "other"} for row in ROWS]
    imports.ingest(imports.jsonl(released / "m.jsonl", *newer))
    Corpus.objects.update(title="Renamed", licence="CC0-1.0")
    call_command("release", "talks", "2")
    monkeypatch.setattr("time.time", lambda: 2e9)
    for format in FORMATS:
        assert files(export(tmp_path / f"{format}-again", format)) == before[format], format


@pytest.mark.parametrize("format", CORPUS_FORMATS)
def test_export_import_and_export_again_loses_nothing(released, tmp_path, format):
    def described(corpus):
        folder = export(tmp_path / corpus, "lhotse", "--no-audio", corpus=corpus)
        found = rows(folder / "supervisions.jsonl.gz")
        return {r["id"]: r | r.pop("custom") for r in found}

    call_command("ingest", "again", export(tmp_path / "out", format), "--language", "en")
    call_command("release", "again", "1")
    first, second = described("talks"), described("again")
    assert first.keys() == second.keys()
    for name, row in first.items():
        if origin := second[name].get("cut_from"):
            second[name] |= {"recording_id": origin["recording"], "start": origin["start"]}
        row.pop("custom", None)
        assert row.items() <= second[name].items(), name
    assert {imports.pitch(s) for s in Segment.objects.filter(name="007")} == {600}


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_without_audio_has_none_and_verifies(released, tmp_path, format, capsys):
    for path in released.iterdir():
        path.unlink()
    folder = export(tmp_path / "out", format, "--no-audio")
    assert not [name for name in files(folder) if name.endswith((".opus", ".wav", ".tar"))]
    call_command("verify", folder)
    assert f"Verified {len(files(folder)) - 1} files" in capsys.readouterr().out


def test_a_beep_stays_in_its_segment_and_odd_spaces_make_no_second_row(db, tmp_path, monkeypatch):
    sounds.save(tmp_path / "a.opus", sounds.beep_at(7), rate=48000)
    row = {"audio": "a.opus", "offset": 6.9, "duration": 0.4, "text": "a\r\nb\tc\u2028d\xa0e"}
    imports.ingest(imports.jsonl(tmp_path / "m.jsonl", row | {"note": "x\u2028y"}))
    call_command("release", "talks", "1")
    for table in export(tmp_path / "kaldi", "kaldi").glob("data/train/*"):
        assert len(table.read_text().splitlines()) == 1
    monkeypatch.chdir(export(tmp_path / "out"))
    (cut,) = lhotse.load_manifest("cuts.jsonl.gz")
    (clip,) = lhotse.CutSet.from_shar(in_dir=export(tmp_path / "shar", "shar") / "train")
    for each in cut, clip:
        assert each.supervisions[0].text == "a b c d e"
        assert sounds.onset(each.load_audio()[0]) == pytest.approx(0.1, abs=0.003)


def test_verify_names_what_is_changed_missing_or_added(released, tmp_path, capsys):
    folder = export(tmp_path / "out")
    (folder / "README.md").write_text("changed")
    (folder / "audio" / "b.opus").rename(folder / "stray.opus")
    with pytest.raises(CommandError, match="3 refused"):
        call_command("verify", folder)
    told = capsys.readouterr().err
    for problem in "README.md: changed", "b.opus: missing", "stray.opus: not in the list":
        assert problem in told
    (folder / "SHA256SUMS").write_text(f"{'0' * 64}  ../given/m.jsonl\n")
    with pytest.raises(CommandError, match="line 1: not a SHA-256 and a file in this folder"):
        call_command("verify", folder)


def test_a_delta_brings_back_sound_that_was_hidden_and_erases_a_context(db, tmp_path):
    gone = "my name is marmalade jones"
    rows = [{"id": name, "audio_filepath": f"{name}.wav", "source": "show"} for name in "abc"]
    rows = [row | {"offset": 0, "duration": 2, "text": f"this is {row['id']}"} for row in rows]
    rows[0]["text"], rows[1]["context"] = gone, gone
    rows.append(rows[2] | {"id": "hidden", "offset": 2, "text": "call me on 020 7946 0958"})
    for number, name in enumerate("abc"):
        imports.tones(tmp_path / "given" / f"{name}.wav", 300 + 100 * number, 900)
    imports.ingest(imports.jsonl(tmp_path / "given" / "m.jsonl", *rows))
    freeze(corpus := Corpus.objects.get(), "1")
    old = export(tmp_path / "old")

    withdraw(Segment.objects.get(name="a"))
    segments.mark(Segment.objects.get(name="hidden"), hidden=False, flags=[])
    rows[1]["text"] = "this is still b"
    imports.ingest(imports.jsonl(tmp_path / "given" / "m.jsonl", *rows))
    freeze(corpus, "2")
    call_command("delta", "talks", "1", "2", "--out", delta := tmp_path / "delta.zip")
    call_command("apply_delta", old, delta, "--out", tmp_path / "new")

    assert files(tmp_path / "new") == files(export(tmp_path / "whole", version="2"))
    assert "marmalade" not in str(releasing.rows(tmp_path / "new" / "supervisions.jsonl.gz"))


def test_a_delta_brings_a_copy_from_before_an_amendment_up_to_date(released, tmp_path):
    old, corpus = export(tmp_path / "old"), Corpus.objects.get()
    settle(Segment.objects.get(name="d"), "corrected")
    withdraw(Segment.objects.get(name="007"))
    (new,) = show(corpus, "a new recording", audible=True)
    freeze(corpus, "2")
    call_command("delta", "talks", "1", "2", "--out", delta := tmp_path / "delta.zip")
    sent = {name for name in zipfile.ZipFile(delta).namelist() if "audio/" in name}
    assert sent == {"files/audio/a%20talk.opus", f"files/audio/{new.recording.name}.opus"}
    call_command("apply_delta", old, delta, "--out", tmp_path / "new")
    assert files(tmp_path / "new") == files(export(tmp_path / "whole", version="2"))

    def refused(cause, folder=old, file=delta):
        with pytest.raises(CommandError, match=cause):
            call_command("apply_delta", folder, file, "--out", tmp_path / "no")
        assert not files(tmp_path / "no")

    refused("is talks 2, but this delta starts from talks 1", tmp_path / "new")
    refused("not a delta", file=old / "README.md")
    refused("not an export in the lhotse format", export(tmp_path / "nemo", "nemo"))
    (old / "audio" / "c.opus").write_bytes(b"damaged")
    refused("c.opus is missing or has changed")


def test_corrections_are_keyed_by_imported_ids(released, tmp_path):
    corrected, split, confirmed = (Segment.objects.get(name=n) for n in ("007", "s 3", "d"))
    settle(corrected, "Well then")
    settle(confirmed)
    piece = reshape.Piece("one two", split.start_ms, split.end_ms, "")
    reshape.split(split, piece, split_ms=5000, split_word=1, origin=Origin.CONSENSUS)
    segments.mark(Segment.objects.get(name="t"), status=Status.EXCLUDED, flags=["bad_audio"])
    settle(make.labelled(corrected.corpus, "not imported")[0], "never upstream")
    call_command("release", "talks", "2")
    segments.mark(Segment.objects.get(name="t"), status=Status.WEAK, flags=[])  # too late for it
    fix, pieces, removal = rows(
        export(tmp_path / "o", "corrections", version="2") / "corrections.jsonl"
    )
    assert (fix["id"], fix["text"], fix["was"]["text"]) == ("007", "Well then", ROWS[1]["text"])
    assert (pieces["id"], [piece["text"] for piece in pieces["by"]]) == ("s 3", ["one", "two"])
    assert removal == {"id": "t", "action": "remove", "flags": ["bad_audio"]}


def test_the_download_is_the_export_zipped(released, tmp_path):
    release = Release.objects.get()
    assert downloads.request(release, "nemo") == downloads.request(release, "nemo")
    jobs.run_all(kind="download")
    zipfile.ZipFile(downloads.path(release, "nemo")).extractall(tmp_path)
    assert files(tmp_path / "talks-1") == files(export(tmp_path / "out", "nemo"))


@pytest.mark.parametrize("format", ["lhotse", "huggingface"])
def test_audio_that_changed_is_named_and_nothing_is_half_written(released, tmp_path, format):
    imports.tones(released / "c.wav", 2000)
    with pytest.raises(CommandError, match=r"c\.wav: the file has changed"):
        export(tmp_path / "out", format)
    assert not any((tmp_path / "out").iterdir())


def test_a_folder_in_use_is_left_alone(released, tmp_path):
    with pytest.raises(CommandError, match="new or empty folder"):
        export(tmp_path)


def test_an_unread_passage_of_a_book_goes_out_without_its_personal_information(corpus, tmp_path):
    [segment] = make.labelled(corpus, "other words")
    content = "رقمي ٠١٠٠١٢٣٤٥٦٧\n\nother words"
    size = len(content.encode())
    book = Text.objects.create(corpus=corpus, sha256="b", content=content)
    Excerpt.objects.create(segment=segment, text=book, begin_byte=size - 11, end_byte=size)
    freeze(corpus, "1")
    exported = (export(tmp_path / "out", "lhotse", "--no-audio") / "texts/b.txt").read_bytes()
    assert (exported.decode(), len(exported)) == (f"رقمي {'*' * 22}\n\nother words", size)
