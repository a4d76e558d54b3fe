import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.management import CommandError
from django.db import connection, connections

from corpus import store, trained
from corpus.backups import database, files, latest, schema
from corpus.models import Corpus, Recording
from tests import make, releasing
from tests.backing_up import abandoned_draft, earmark, everything_in, newest, piece_of


def elsewhere(action):
    """On another connection, as the site would."""

    def act():
        action()
        connections.close_all()

    with ThreadPoolExecutor(1) as pool:
        pool.submit(act).result()


def before_first_call(monkeypatch, owner, name, action):
    original, waiting = getattr(owner, name), [action]

    def patched(*arguments):
        while waiting:
            elsewhere(waiting.pop())
        return original(*arguments)

    monkeypatch.setattr(owner, name, patched)


def test_every_table_is_in_it(spoken, place):
    earmark("backup", place)
    made_again = ("django_migrations", "document_by_token")
    tables = {t for t in connection.introspection.table_names() if not t.startswith(made_again)}
    assert set(newest(place).tables) == tables
    assert newest(place).migrations == schema.applied()


def test_the_site_writes_on_and_the_backup_is_of_one_moment(spoken, place, monkeypatch):
    before_first_call(
        monkeypatch, database, "save", lambda: make.labelled(spoken[0].corpus, "too late")
    )
    earmark("backup", place)
    assert Recording.objects.count() == 2
    tables = newest(place).tables
    assert [tables[f"corpus_{t}"].count for t in ("recording", "segment", "revision")] == [1, 3, 3]


def test_a_second_backup_reads_only_files_that_are_new_or_lost(spoken, home, place, monkeypatch):
    earmark("backup", place)
    store.put(home / "models/first/weights", b"trained")
    store.put(home / "downloads/1/lhotse.zip", b"can be made again")
    opened, original = [], type(home).open
    monkeypatch.setattr(
        type(home), "open", lambda path, *a, **k: opened.append(path) or original(path, *a, **k)
    )
    assert "2 files" in earmark("backup", place)
    assert spoken[0].recording.path not in opened
    (piece := piece_of(place, f"audio/{spoken[0].recording.location}")).unlink()
    earmark("backup", place)
    assert piece.exists()


def test_only_so_many_snapshots_stay_and_only_their_pieces(spoken, place):
    for title in "first title", "second title", "third title":
        Corpus.objects.update(title=title)
        earmark("backup", place, "--keep", 2)
    assert len(list(place.glob("snapshots/*"))) == 2
    assert b"second title" in everything_in(place)
    assert b"first title" not in everything_in(place)


def test_the_backup_after_a_takedown_erases_it_from_the_place(spoken, place):
    sound = spoken[0].recording.path.read_bytes()
    earmark("backup", place)
    assert sound in everything_in(place)
    releasing.withdraw(spoken[1])
    assert latest.recall().takedowns_since() == 1
    earmark("backup", place)
    assert b"marmalade" not in everything_in(place)
    assert sound not in everything_in(place)
    assert latest.recall().takedowns_since() == 0


def test_a_takedown_between_the_database_and_the_store_makes_it_begin_again(
    spoken, place, monkeypatch
):
    before_first_call(
        monkeypatch, files.Copier, "copy", lambda: releasing.withdraw(spoken[0].recording)
    )
    earmark("backup", place)
    assert list(newest(place).takedowns.values()) == ["done"]
    assert b"marmalade" not in everything_in(place)


def test_lost_audio_is_named_and_the_snapshots_that_have_it_stay(spoken, place, capsys):
    earmark("backup", place)
    spoken[0].recording.path.unlink()
    with pytest.raises(CommandError):
        earmark("backup", place, "--keep", 1)
    assert f"{spoken[0].recording.path} is missing" in capsys.readouterr().err
    assert len(list(place.glob("snapshots/*"))) == 2


@pytest.mark.parametrize("name", ["finetuned/model.safetensors", trained.LEARNT])
def test_so_is_a_trainings_file_that_was_lost_and_not_deleted(spoken, place, capsys, name):
    training = spoken[0].corpus.trainings.create(settings={})
    sizes = {"segments": 1, "duration_ms": 1, "parameters": 1, "curve": [], "dev": {}}
    model = training.made.create(name="talks@1", stage="finetuned", **sizes)
    with pytest.raises(CommandError):
        earmark("backup", place)
    assert f"{model.folder} is missing" in capsys.readouterr().err

    store.put(model.folder / "config.json", b"{}")
    store.put(weights := training.folder / name, b"months of work")
    earmark("backup", place)
    weights.unlink()
    for _ in range(2):
        with pytest.raises(CommandError):
            earmark("backup", place, "--keep", 1)
    assert f"{weights} is missing" in capsys.readouterr().err
    assert b"months of work" in everything_in(place)

    trained.delete(training)
    earmark("backup", place, "--keep", 1)
    assert b"months of work" not in everything_in(place)


def test_a_takedown_does_not_cost_the_last_copy_of_other_audio(spoken, place, capsys):
    [other] = releasing.show(spoken[0].corpus, "the night is long", each_ms=2000, audible=True)
    sound = other.recording.path.read_bytes()
    earmark("backup", place)
    other.recording.path.unlink()
    releasing.withdraw(spoken[1])
    for _ in range(2):
        with pytest.raises(CommandError):
            earmark("backup", place, "--keep", 1)
    assert "It also has withdrawn speech" in capsys.readouterr().err
    assert len(list(place.glob("snapshots/*"))) == 2
    assert sound in everything_in(place)
    store.put(other.recording.path, sound)
    earmark("backup", place)
    assert b"marmalade" not in everything_in(place)


def test_what_a_killed_backup_left_half_written_is_removed(spoken, place):
    left = abandoned_draft(place / "pieces/ab")
    earmark("backup", place)
    assert not left.exists()


def test_audio_that_was_moved_to_another_disk_and_linked_is_in_it(spoken, home, place, tmp_path):
    store.put(tmp_path / "disk/a.opus", b"sound")
    (home / "audio/moved").symlink_to(tmp_path / "disk")
    earmark("backup", place)
    assert piece_of(place, "audio/moved/a.opus").exists()


def test_audio_outside_the_store_is_listed_once(spoken, home, place):
    for location in "/speech/shard.tar", "/speech/shard.tar", "s3://theirs/a.wav":
        Recording.objects.filter(pk=make.recording(spoken[0].corpus).pk).update(location=location)
    assert "  /speech/shard.tar\n" in earmark("backup", place)
    listed = (home / "reports/outside-audio.txt").read_text().split()
    assert sorted(listed) == ["/speech/shard.tar", "s3://theirs/a.wav"]


def test_another_install_cannot_push_the_backups_out(spoken, place):
    earmark("backup", place)
    Corpus.objects.update(created_at="2020-01-01T00:00Z")
    with pytest.raises(CommandError, match="another install, which has talks"):
        earmark("backup", place)


def test_a_damaged_snapshot_does_not_stop_the_next(spoken, place, capsys):
    earmark("backup", place)
    next(place.glob("snapshots/*")).write_text("")
    with pytest.raises(CommandError):
        earmark("backup", place)
    assert "cannot be restored" in capsys.readouterr().err
    assert "is whole" in earmark("restore", place, "--check")


def test_the_store_is_not_backed_up_into_itself(spoken, home):
    with pytest.raises(CommandError, match="among the files"):
        earmark("backup", home / "audio/backups")


def test_nothing_in_it_signs_a_reader_in(spoken, place, client, settings):
    client.force_login(make.member(spoken[0].corpus).user)
    earmark("backup", place)
    assert newest(place).tables["django_session"].count == 1
    assert client.session.session_key.encode() not in everything_in(place)
    assert settings.SECRET_KEY.encode() not in everything_in(place)
    assert stat.S_IMODE((place / "pieces").stat().st_mode) == 0o700
