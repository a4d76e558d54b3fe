import errno
import json
import shutil
from dataclasses import replace
from pathlib import Path

import hypothesis
import pytest
import zstandard
from django.apps import apps
from django.contrib.sessions.models import Session
from django.core.management import CommandError
from django.db import connection, transaction
from hypothesis import HealthCheck, given
from hypothesis import strategies as st

from corpus import jobs, store
from corpus.backups import database, files, restoring, schema, snapshots
from corpus.backups.place import LABEL, Place, packed
from corpus.backups.progress import Progress
from corpus.errors import Refusal
from corpus.management.base import migrate
from corpus.models import Corpus, Evidence, Job, Segment, Term
from corpus.search import index, query
from earmark import home as earmark_home
from tests import crowd, make, releasing
from tests.backing_up import abandoned_draft, earmark, newest, of_first_version, piece_of, rows


def found(phrase):
    corpus = Corpus.objects.get()
    return query.indexed(query.Query.of(corpus, phrase), limit=10)


def test_every_row_and_file_comes_back(spoken, home, place, client, settings):
    corpus = spoken[0].corpus
    crowd.on(spoken[0], sam := crowd.proven(corpus, "sam"), "the gates were open")
    client.force_login(sam.user)
    index.refresh(corpus)
    Job.objects.filter(pk=(running := jobs.enqueue(corpus, "rank")).pk).update(state="running")
    deleted = jobs.enqueue(corpus, "rank").pk
    Job.objects.filter(pk=deleted).delete()
    store.put(home / "models/first/weights", bytes(range(256)) * 20_000)
    store.put(home / "uploads/empty", b"")
    earmark("backup", place)
    Job.objects.filter(pk=running.pk).update(state="queued")  # as a restore leaves it
    before, stored = rows(), [releasing.files(home / name) for name in settings.BACKED_UP]

    make.corpus("later")
    shutil.rmtree(home / "models")
    shutil.rmtree(home / "uploads")
    (disk := home.with_name("disk")).mkdir()
    (home / "downloads").symlink_to(disk)
    store.put(stale := home / "downloads/1/lhotse.zip", b"of a release that is no more")
    abandoned_draft(home / "audio")
    with connection.cursor() as cursor:
        cursor.execute("CREATE TABLE sessions_of_others (id integer)")
    earmark("restore", place, "--replace")
    assert rows() == before
    assert [releasing.files(home / name) for name in settings.BACKED_UP] == stored
    assert found("name is") == [spoken[1].pk]
    assert jobs.enqueue(corpus, "rank").pk > deleted
    assert not stale.exists()
    if connection.vendor == "postgresql":  # whose database others may share
        with connection.cursor() as cursor:
            cursor.execute("DROP TABLE sessions_of_others")


@hypothesis.settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    text=st.text(st.sampled_from("\\N\t\n\r\b\f\v.'\"%éب\u2028😀 x")),
    number=st.none() | st.floats(allow_nan=False).filter(bool),
    blob=st.binary(max_size=8),
    key=st.none() | st.integers(-(2**63), 2**63 - 1),
)
def test_any_value_is_written_back_as_it_was_read(spoken, text, number, blob, key):
    Evidence.objects.all().delete()
    Term.objects.all().delete()
    Evidence.objects.create(segment=spoken[0], confidence=number, fingerprint=blob, text_key=key)
    Term.objects.create(corpus=spoken[0].corpus, kind="word", value=text, segments=1)
    engine, names = database.engine(), {Evidence._meta.db_table, Term._meta.db_table}
    tables = [table for table in schema.tables(apps) if table.name in names]
    with engine.snapshot():
        saved = [list(packed(engine.read(table))) for table in tables]
    with transaction.atomic(), engine.loading(tables):
        for table, pieces in zip(tables, saved, strict=True):
            assert engine.write(table, pieces, 0) == 1
    stored = Evidence.objects.get()
    assert (stored.confidence, bytes(stored.fingerprint), stored.text_key) == (number, blob, key)
    assert Term.objects.get().value == text


def test_the_first_versions_database_is_restored_backed_up_as_it_is_and_upgraded(home, tmp_path):
    old = Place.open(of_first_version("postgresql", tmp_path), "")
    restoring.restore(old, first := snapshots.read(old), Progress())
    earmark("backup", tmp_path / "before-upgrade")
    again = newest(tmp_path / "before-upgrade")
    assert again.migrations == first.migrations == schema.applied()
    assert again.row_count == first.row_count

    migrate()
    for version in "12":
        exported = releasing.export(tmp_path / version, version=version) / "SHA256SUMS"
        then = (tmp_path / "exports" / version / "SHA256SUMS").read_text().splitlines()
        plain = {line for line in then if line.endswith(".jsonl")}  # no library compresses these
        assert len(plain) == 2
        assert plain <= set(exported.read_text().splitlines())
    [segment] = Segment.objects.filter(pk__in=found("quiet night"))
    releasing.settle(segment, "a loud day")
    assert not index.refresh(segment.corpus)  # its normaliser has a newer version
    jobs.run_all(kind="index")
    assert not found("quiet night")
    assert not Term.objects.filter(segments__lt=1).exists()


def test_an_install_with_data_is_left_alone(spoken, place):
    earmark("backup", place)
    with pytest.raises(CommandError, match=r"holds data \(talks\)"):
        earmark("restore", place)


def test_it_will_not_undo_a_takedown_even_when_told_to_replace(spoken, place):
    earmark("backup", place)
    releasing.withdraw(spoken[1])
    with pytest.raises(CommandError, match=f"earmark withdraw talks segment {spoken[1].name}"):
        earmark("restore", place, "--replace")


def test_a_failure_at_the_last_file_leaves_database_and_store_as_they_were(spoken, home, place):
    store.put(home / "models/weights", b"trained")
    earmark("backup", place)
    (piece := piece_of(place, "models/weights")).write_bytes(b"rot")
    for folder in "audio", "models":
        shutil.rmtree(home / folder)
    make.corpus("later")
    before = rows()
    with pytest.raises(CommandError, match=f"{piece}, a piece of models/weights, does not match"):
        earmark("restore", place, "--replace")
    assert rows() == before
    assert not any(store.files(home / "audio"))

    files.restore(Place.open(place, ""), newest(place), Progress(), (skipped := []).append)
    assert len(skipped) == 1
    assert spoken[0].recording.path.exists()


def test_a_file_that_has_changed_in_the_store_is_not_overwritten(spoken, place):
    earmark("backup", place)
    spoken[0].recording.path.write_bytes(b"silenced")
    with pytest.raises(Refusal, match="is not as it is in the backup"):
        files.restore(Place.open(place, ""), newest(place), Progress(), None)
    assert spoken[0].recording.path.read_bytes() == b"silenced"


def test_damage_is_refused_with_its_file_and_cause(spoken, place, capsys):
    earmark("backup", place)
    table, snapshot = piece_of(place, "corpus_segment"), next(place.glob("snapshots/*"))
    for path, content, cause in [
        (table, table.read_bytes()[:-1], "corpus_segment, does not match its checksum"),
        (table, None, "corpus_segment, is missing"),
        (snapshot, b"", "should hold one SHA-256"),
        (snapshot, None, "no backup here was finished"),
        (place / LABEL, b'{"format": 1', "it is damaged"),
        (place / LABEL, json.dumps({"format": 2}).encode(), "a later Earmark's"),
        (place / LABEL, None, "is no backup of Earmark"),
    ]:
        whole = path.read_bytes()
        path.unlink() if content is None else path.write_bytes(content)
        with pytest.raises(CommandError) as refusal:
            earmark("restore", place, "--check")
        said = f"{refusal.value} {capsys.readouterr().err}"
        assert cause in said
        assert str(path.parent if "finished" in cause else path) in said
        path.write_bytes(whole)
    assert "is whole" in earmark("restore", place, "--check")


def test_a_piece_on_a_bad_sector_is_damage(spoken, place, capsys, monkeypatch):
    earmark("backup", place)
    piece, read = piece_of(place, "corpus_segment"), Path.read_bytes

    def failing(path):
        if path == piece:
            raise OSError(errno.EIO, "Input/output error")
        return read(path)

    monkeypatch.setattr(Path, "read_bytes", failing)
    with pytest.raises(CommandError):
        earmark("restore", place, "--check")
    assert f"{piece}, a piece of the table corpus_segment, cannot" in capsys.readouterr().err


def test_a_zip_or_a_folder_near_the_backup_is_told_what_to_give(tmp_path):
    place = of_first_version("sqlite", tmp_path / "unpacked")
    with pytest.raises(Refusal, match="unpack this file"):
        Place.open(Path(shutil.make_archive(tmp_path / "again", "zip", place)), "")
    for near in place.parent, next(place.glob("snapshots/*")):
        with pytest.raises(Refusal, match=f"{place} is one"):
            Place.open(near, "")


def test_a_later_earmarks_backup_asks_for_an_upgrade(spoken, place):
    earmark("backup", place)
    later = replace(newest(place), migrations=[("corpus", "9999_later")])
    snapshots.write(Place.open(place, ""), later)
    with pytest.raises(CommandError, match=r"corpus\.9999_later.*Upgrade"):
        earmark("restore", place, "--replace")


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite takes text of any length")
def test_a_row_that_the_database_refuses_is_named(spoken, place):
    earmark("backup", place)
    opened, snapshot = Place.open(place, ""), newest(place)
    row = zstandard.decompress(piece_of(place, "corpus_corpus").read_bytes())
    snapshot.tables["corpus_corpus"].pieces[0] = opened.put(row.replace(b"talks", b"long" * 20))
    snapshots.write(opened, snapshot)
    with pytest.raises(CommandError, match=r"too long.*corpus_corpus, line 1, column name"):
        earmark("restore", place, "--replace")
    assert Corpus.objects.get().name == "talks"


def test_an_encrypted_backup_opens_with_its_passphrase_and_brings_the_secret_key(
    spoken, home, place, settings, client, monkeypatch
):
    client.force_login(make.member(spoken[0].corpus).user)
    settings.BACKUP_PASSPHRASE, first_key = "correct horse", settings.SECRET_KEY
    earmark("backup", place)
    for piece in place.glob("pieces/*/*"):
        with pytest.raises(zstandard.ZstdError):
            zstandard.decompress(piece.read_bytes())
    for settings.BACKUP_PASSPHRASE, cause in ("", "is encrypted"), ("wrong", "not this backup's"):
        with pytest.raises(CommandError, match=cause):
            earmark("restore", place, "--replace")

    monkeypatch.setenv("EARMARK_HOME", str(home))
    settings.BACKUP_PASSPHRASE, settings.SECRET_KEY = "correct horse", earmark_home.secret_key()
    earmark("restore", place, "--replace")
    assert earmark_home.secret_key() == first_key
    assert Session.objects.get().pk == client.session.session_key
