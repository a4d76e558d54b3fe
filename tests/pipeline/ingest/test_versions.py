"""Importing again: the same corpus, a newer version, after a stop, or only as a trial."""

import pytest
from django.core.management import CommandError, call_command
from django.db.models import Sum

from corpus import segments
from corpus.models import (
    Corpus,
    Import,
    Job,
    Origin,
    Recording,
    Revision,
    Role,
    Segment,
    Status,
    Tally,
)
from pipeline.ingest import manifests
from tests import crowd, make
from tests.imports import ingest, jsonl, stored, tones
from tests.releasing import freeze

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(manifests, "ROWS_AT_ONCE", 2)


def version(folder, *texts):
    if not (folder / "talk.wav").exists():
        tones(folder / "talk.wav", 300, 500, 700, 900, 1100)
    row = {"audio_filepath": "talk.wav", "duration": 2}
    rows = (row | {"id": f"s{i}", "offset": 2 * i, "text": t} for i, t in enumerate(texts))
    return jsonl(folder / "m.jsonl", *rows)


def texts():
    return list(Segment.objects.order_by("name").values_list("current__text", flat=True))


def sizes():
    return [model.objects.count() for model in (Recording, Segment, Revision, Job)]


def test_the_same_import_again_changes_nothing(tmp_path, capsys):
    ingest(version(tmp_path, "one", "two", "", "four", "five"))
    before = sizes()
    ingest(tmp_path)
    assert sizes() == before
    assert "5 there already" in capsys.readouterr().err


def test_a_newer_version_updates_weak_text_and_keeps_every_correction(tmp_path, capsys):
    ingest(version(tmp_path / "v1", "won", "too", "tree", "for"))
    fixed = Segment.objects.get(name="s1")
    segments.revise(fixed, text="two!", status=Status.SETTLED, origin=Origin.CONSENSUS)
    Segment.objects.filter(name="s2").update(opened=True)
    for _ in range(2):
        ingest(version(tmp_path / "v2", "one", "to", "three", "for", "five"))
        assert texts() == ["one", "two!", "tree", "for", "five"]
    assert (
        "updated 1; kept 2 that people have worked on; 1 there already" in capsys.readouterr().err
    )
    assert (Recording.objects.count(), Revision.objects.count()) == (1, 7)
    assert Tally.objects.aggregate(n=Sum("segments"), ms=Sum("duration_ms")) == {
        "n": 5,
        "ms": 10_000,
    }


def test_an_unchanged_row_does_not_undo_a_later_label(tmp_path):
    ingest(version(tmp_path, "won"))
    segments.revise(Segment.objects.get(), text="one", status=Status.WEAK, origin=Origin.MODEL)
    ingest(tmp_path)
    assert texts() == ["one"]


def test_text_can_be_declared_checked_at_once_or_later(tmp_path):
    ingest(version(tmp_path, "one"))
    ingest(version(tmp_path, "one", "two", ""), "--checked")
    statuses = Segment.objects.order_by("name").values_list("status", flat=True)
    assert list(statuses) == ["settled", "settled", "unlabelled"]


def test_a_repeated_id_is_refused_every_time_and_never_taken_for_an_update(tmp_path):
    path = version(tmp_path, "one", "two", "three")
    path.write_text(path.read_text().replace("s2", "s0"))
    for _ in range(2):
        with pytest.raises(CommandError, match="1 refused"):
            ingest(path)
        assert texts() == ["one", "two"]


def test_a_stopped_import_goes_on_from_what_it_stored(tmp_path, monkeypatch):
    path, insert = version(tmp_path, *"abcde"), segments.inserting

    def stop_at_the_second_batch(new, **revision):
        if Segment.objects.exists():
            raise KeyboardInterrupt
        return insert(new, **revision)

    with monkeypatch.context() as patch, pytest.raises(CommandError, match="Run it again"):
        patch.setattr(segments, "inserting", stop_at_the_second_batch)
        ingest(path)
    assert texts() == ["a", "b"]
    ingest(path)
    assert (texts(), Recording.objects.count()) == (list("abcde"), 1)


def test_a_dry_run_tells_what_would_happen_and_stores_nothing(tmp_path, capsys, settings):
    version(tmp_path, *"abcdef")
    tones(tmp_path / "loose.wav", 400)
    summary = "added 2 recordings (12 s) and 5 segments"
    with pytest.raises(CommandError, match="1 refused"):
        ingest(tmp_path, "--dry-run", "--copy")
    assert summary in capsys.readouterr().err
    assert not (Corpus.objects.exists() or Import.objects.exists() or settings.MEDIA_ROOT.exists())
    with pytest.raises(CommandError, match="1 refused"):
        ingest(tmp_path)
    assert summary in capsys.readouterr().err


def test_files_of_one_name_and_size_in_different_folders_stay_apart(tmp_path):
    rows = []
    for hertz in 300, 500, 700:
        tones(tmp_path / str(hertz) / "wav" / "1.wav", hertz)
        rows.append({"audio_filepath": f"{hertz}/wav/1.wav", "text": f"at {hertz}"})
    for _ in range(2):
        ingest(jsonl(tmp_path / "m.jsonl", *rows))
        heard = sorted((text, hertz) for text, _, _, hertz in stored().values())
        assert heard == [("at 300", 300), ("at 500", 500), ("at 700", 700)]


@pytest.mark.parametrize("at_first", [True, False])
def test_copied_audio_outlives_its_files(tmp_path, at_first):
    path = version(tmp_path, "one", "two", "three")
    ingest(path, *["--copy"] * at_first)
    ingest(path, "--copy")
    (tmp_path / "talk.wav").unlink()
    assert [hertz for *_, hertz in stored().values()] == [300, 500, 700]
    call_command("check_audio", "talks")


def test_audio_that_an_earlier_manifest_named_is_not_ingested_loose(tmp_path):
    version(tmp_path, "one", "two", "three")
    ingest(tmp_path)
    ingest(tmp_path / "talk.wav")
    assert Recording.objects.count() == 1


def test_audio_beside_a_manifest_that_is_cut_short_stays_out(tmp_path, capsys):
    tones(tmp_path / "a.wav", 300)
    (tmp_path / "GigaSpeech.json").write_text('{"audios": [{"aid": "a", "path": "a.w')
    with pytest.raises(CommandError):
        ingest(tmp_path)
    assert "so 1 file stayed out" in capsys.readouterr().err
    assert not Recording.objects.exists()


def test_personal_information_is_hidden_as_it_comes_in(tmp_path):
    ingest(version(tmp_path, "write to me", "hello"))
    ingest(version(tmp_path, "write to ann@example.org", "hello", "or to bo@example.org"))
    assert sorted(Segment.objects.filter(hidden=True).values_list("name", flat=True)) == [
        "s0",
        "s2",
    ]


@pytest.mark.parametrize("options", [[], ["--copy"]])
def test_a_newer_manifest_needs_no_audio_that_the_store_has(tmp_path, options):
    ingest(version(tmp_path, "one", "too", "three"), "--copy")
    newer = version(tmp_path, "one", "two", "three")
    (tmp_path / "talk.wav").unlink()
    ingest(newer, *options)
    assert stored()["s1"] == ("two", 2000, 4000, 500)
    assert (Recording.objects.count(), Revision.objects.count()) == (1, 4)


@pytest.mark.parametrize("other", [{"id": ""}, {"id": "new"}, {"audio_filepath": "other.wav"}])
def test_absent_audio_is_not_guessed_from_its_name_or_an_id_alone(tmp_path, other):
    ingest(version(tmp_path, "one"), "--copy")
    (tmp_path / "talk.wav").unlink()
    row = {"id": "s0", "audio_filepath": "talk.wav", "duration": 2, "text": "other speech"}
    with pytest.raises(CommandError, match="1 refused"):
        ingest(jsonl(tmp_path / "m.jsonl", row | other))
    assert texts() == ["one"]


def filed(folder, **fields):
    version(folder)
    row = {"id": "007", "audio_filepath": "talk.wav", "offset": 0, "duration": 2, "text": "one"}
    ingest(jsonl(folder / "m.jsonl", row | fields))
    found = Segment.objects.exclude(status=Status.RETIRED)
    return list(found.values_list("name", "current__text", "speaker", "provenance__split"))


@pytest.mark.parametrize("text", ["one", "won"])
def test_a_corrected_speaker_and_split_are_taken(tmp_path, capsys, text):
    filed(tmp_path, speaker="ann", split="train")
    assert filed(tmp_path, text=text, speaker="bo", split="test") == [("007", text, "bo", "test")]
    assert "updated 1" in capsys.readouterr().err


def test_a_speaker_in_a_release_cannot_change(tmp_path, capsys):
    filed(tmp_path, speaker="ann")
    freeze(Corpus.objects.get(), "1")
    with pytest.raises(CommandError):
        filed(tmp_path, speaker="bo")
    assert "in a release, which cannot change, for the speaker 'ann'" in capsys.readouterr().err
    assert Segment.objects.get().speaker == "ann"


def test_the_same_speech_under_a_new_id_is_there_once(tmp_path):
    filed(tmp_path)
    assert filed(tmp_path, id=7) == [("007", "one", "", None)]
    assert filed(tmp_path, id=7, text="won") == [("7", "won", "", None)]
    assert len(filed(tmp_path, id=8, text="too", speaker="someone else")) == 2


@pytest.mark.parametrize("text", ["one", "won"])
def test_a_row_with_no_split_leaves_it_and_the_source_follows_the_speaker(tmp_path, text):
    filed(tmp_path, speaker="ann", split="test")
    assert filed(tmp_path, text=text, speaker="bo") == [("007", text, "bo", "test")]
    assert Recording.objects.get().source.name == "bo"


def test_what_people_have_made_of_a_row_takes_its_new_split(tmp_path):
    filed(tmp_path, text="one two", speaker="ann", split="train")
    admin = make.member(Corpus.objects.get(), role=Role.ADMIN)
    crowd.on(Segment.objects.get(), admin, split_ms=1000, split_word=1)
    halves = filed(tmp_path, text="won too", speaker="ann", split="test")
    assert sorted(half[1:] for half in halves) == [("one", "ann", "test"), ("two", "ann", "test")]
