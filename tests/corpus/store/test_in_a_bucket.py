"""Uploads, imports, clips, releases and takedowns, with the store and an import root in S3."""

import gzip
import hashlib
import io
import json
import uuid
import zipfile
from datetime import timedelta

import numpy as np
import pyarrow
import pytest
from django.utils import timezone
from pyarrow import parquet

from corpus import jobs, store, uploads
from corpus.audio import clips, decode, master
from corpus.audio.stored import Stored
from corpus.models import Job, Recording, Role, Segment, Takedown, Text, Upload
from corpus.releases import downloads
from tests import make, releasing, sounds
from tests.browsing import client_of
from tests.imports import ingest, jsonl, shard, stored, tones
from tests.releasing import freeze


class Admin:
    def __init__(self, user):
        self.client = client_of(user)

    def __call__(self, method, address, body=b""):
        sent = body if isinstance(body, bytes) else json.dumps(body)
        kind = "application/octet-stream" if method == "PUT" else "application/json"
        return self.client.generic(method, f"/api/v1/corpora/talks/{address}", sent, kind)

    def ok(self, *request):
        reply = self(*request)
        assert reply.status_code < 300, reply.text
        return reply.getvalue() if reply.streaming else reply.json()


@pytest.fixture
def admin(corpus, bucket):
    return Admin(make.member(corpus, "owner", Role.ADMIN).user)


@pytest.fixture
def root(bucket, settings):
    settings.IMPORT_ROOTS = [store.place(f"s3://imports/{uuid.uuid4().hex}/data")]
    return settings.IMPORT_ROOTS[0]


def send(admin, name, content, piece_bytes=50_000):
    for offset in range(0, len(content), piece_bytes):
        address = f"uploads/?name={name}&size={len(content)}&offset={offset}"
        admin.ok("PUT", address, content[offset : offset + piece_bytes])


def imported(admin, **options):
    record = admin.ok("POST", "imports/", options)
    jobs.run_job(record["job"]["id"])
    return [row["cause"] for row in admin.ok("GET", f"imports/{record['id']}/refused/")["results"]]


def uploaded_talk(admin, tmp_path):
    send(admin, "set/a.wav", tones(tmp_path / "a.wav", 300, 700).read_bytes())
    rows = [{"id": f"s{n}", "offset": 2 * n, "text": f"part {n}"} for n in range(2)]
    rows = [row | {"audio_filepath": "a.wav", "duration": 2} for row in rows]
    send(admin, "set/list.jsonl", jsonl(tmp_path / "list.jsonl", *rows).read_bytes())


def test_a_clip_of_a_long_master_fetches_a_small_part_of_it(bucket, settings, tmp_path):
    master.write([sounds.noise(60, seed) for seed in range(10)], local := tmp_path / "a.opus")
    store.put(remote := settings.MEDIA_ROOT / "a.opus", local)
    before = bucket.sent_bytes
    heard = decode.read(Stored(str(remote)), 400_000, 410_000)
    assert bucket.sent_bytes - before < local.stat().st_size / 4
    assert np.array_equal(heard, decode.read(local, 400_000, 410_000))

    # A decoder that meets a failed read must not pass it off as silence, or as a damaged file.
    for after_bytes in 1000, 100_000, 200_000:
        with bucket.playing("refusing", after_bytes=after_bytes), pytest.raises(store.Unavailable):
            decode.read(Stored(str(remote)), 400_000, 500_000)


def test_an_upload_goes_on_from_what_the_bucket_holds(admin, bucket, settings):
    def put(piece, offset, modified_s=1):
        address = f"uploads/?name=a/b.wav&size=6&offset={offset}&modified_s={modified_s}"
        return admin("PUT", address, piece)

    assert put(b"xyz", 0, modified_s=2).json()["held"] == 3  # another file of that name
    pieces = (b"", 0), (b"abc", 0), (b"abc", 0), (b"f", 5), (b"bcde", 1)
    assert [put(*piece).json()["held"] for piece in pieces] == [0, 3, 3, 3, 5]
    with bucket.playing("full"):
        refused = put(b"f", 5)
    assert (refused.status_code, refused["Retry-After"]) == (503, "5")
    assert admin.ok("GET", "uploads/")["files"] == []
    assert put(b"f", 5).json()["held"] == 6
    uploads.make_readable([tray := settings.UPLOAD_ROOT / Upload.objects.get().folder])
    assert (tray / "a" / "b.wav").read_bytes() == b"abcdef"

    uploads.sweep()
    assert admin.ok("GET", "uploads/")["files"] == ["a/b.wav"]
    Upload.objects.update(updated_at=timezone.now() - timedelta(days=uploads.KEPT_DAYS + 1))
    uploads.sweep()
    assert not Upload.objects.exists() and not list(store.files(settings.UPLOAD_ROOT))


def test_an_import_outlasts_a_full_bucket_and_a_worker_that_dies_at_its_end(
    admin, bucket, settings, tmp_path
):
    uploaded_talk(admin, tmp_path)
    assert imported(admin, dry_run=True) == [] and not Segment.objects.exists()
    with bucket.playing("full"):
        assert imported(admin) == []
    job = Job.objects.filter(pk=jobs.queued().get(kind="ingest").pk)
    assert "StorageFull" in job.get().error
    for _ in range(2):
        job.update(state="queued", not_before=None)
        jobs.run_job(job.get().pk)
        assert job.get().state == "done"
    assert stored() == {"s0": ("part 0", 0, 2000, 300), "s1": ("part 1", 2000, 4000, 700)}
    assert not list(store.files(settings.UPLOAD_ROOT))
    assert not any(record.refused.exists() for record in job.get().corpus.imports.all())


def test_a_takedown_reaches_the_bucket_and_the_clips_of_other_machines(
    admin, corpus, settings, tmp_path
):
    uploaded_talk(admin, tmp_path)
    imported(admin, checked="yes")
    release = freeze(corpus, "1")
    jobs.run_job(downloads.request(release, "lhotse").pk)
    packed = admin.ok("GET", "versions/1/downloads/lhotse.zip")
    assert hashlib.sha256(packed).hexdigest() == downloads.listed(release)[0].sha256
    assert zipfile.ZipFile(io.BytesIO(packed)).testzip() is None

    first, second = corpus.segments.order_by("start_ms")
    cached, web_cache = clips.mp3(clips.of(first)), settings.CLIP_CACHE
    settings.CLIP_CACHE = tmp_path / "the worker's"
    releasing.withdraw(first)
    assert Takedown.objects.get().state == "done" and cached.exists()
    assert not list(store.files(settings.DOWNLOAD_ROOT))
    assert np.abs(decode.read(first.recording.audio, 100, 1900)).max() < 0.01
    settings.CLIP_CACHE = web_cache
    clips.mp3(clips.of(second))
    assert not cached.exists()


def test_each_kind_of_file_is_imported_from_a_bucket_where_it_lies(db, root, tmp_path):
    flac = tones(tmp_path / "nemo" / "wavs" / "a.flac", 300).read_bytes()
    rows = {"nemo": "wavs/a.flac", "url": f"{root}/nemo/wavs/a.flac"}
    for start, (name, audio) in enumerate(rows.items()):
        row = {"id": name, "audio_filepath": audio, "offset": start, "duration": 1, "text": name}
        packed = gzip.compress(json.dumps(row).encode())
        (tmp_path / "nemo" / f"{name}.jsonl.gz").write_bytes(packed)
    tones(tmp_path / "kaldi" / "k.wav", 400)
    (tmp_path / "kaldi" / "wav.scp").write_text("kaldi k.wav\n")
    (tmp_path / "kaldi" / "text").write_text("kaldi kaldi\n")
    shard(tmp_path / "SAU" / "audio" / "001.tar", {"x.txt": b"x", "tar.flac": flac})
    tables = {
        "SAU/tar": {"shard": "001.tar", "member": "tar.flac"},
        "parquet": {"audio": {"bytes": flac, "path": "parquet.flac"}},
    }
    for name, row in tables.items():
        row |= dict.fromkeys(["id", "text"], name.rpartition("/")[2])
        parquet.write_table(pyarrow.Table.from_pylist([row]), tmp_path / f"{name}.parquet")
    tones(tmp_path / "loose" / "talk.mp3", 500)
    (tmp_path / "loose" / "talk.txt").write_text("what is said")
    store.put_folder(root, tmp_path)

    ingest(root)
    pitches = {name: (text, hertz) for name, (text, _, _, hertz) in stored().items()}
    expected = {"nemo": 300, "url": 300, "kaldi": 400, "tar": 300, "parquet": 300}
    assert pitches == {name: (name, hertz) for name, hertz in expected.items()}
    assert [r.name for r in Recording.objects.all() if r.is_master] == ["talk"]
    assert Text.objects.get().content.strip() == "what is said"


def test_an_admin_reads_nothing_of_a_bucket_outside_the_root(admin, root, settings, tmp_path):
    wav = tones(tmp_path / "a.wav", 300)
    private, master = root.with_name("data-private") / "a.wav", settings.MEDIA_ROOT / "a.wav"
    for place in private, master:
        store.put(place, wav)
    settings.IMPORT_ROOTS = [root, store.place("s3://store")]
    dotted = f"{root}/../data-private/a.wav"
    names = "../data-private/a.wav", dotted, str(private), str(master), str(wav)
    rows = [{"audio_filepath": name, "duration": 1, "text": "secret"} for name in names]
    store.put(root / "list.jsonl", jsonl(tmp_path / "list.jsonl", *rows))
    assert admin.ok("GET", f"import-roots/?folder={root}")["files"] == [f"{root}/list.jsonl"]
    assert imported(admin, paths=[str(root)]) and not Recording.objects.exists()
    for path in dotted, private, master, root.parent, "s3://", "s3://imports/..":
        assert admin("POST", "imports/", {"paths": [str(path)]}).status_code == 400


def test_a_bucket_that_refuses_leaves_no_segment_out_as_bad_audio(
    db, bucket, root, tmp_path, monkeypatch
):
    monkeypatch.setattr("pipeline.ingest.lengths.SMALL_IMPORT_MS", 0)
    tones(tmp_path / "a.wav", 300)
    jsonl(tmp_path / "list.jsonl", {"audio_filepath": "a.wav", "duration": 2, "text": "a cat"})
    store.put_folder(root, tmp_path)
    ingest(root)
    with bucket.playing("refusing"):
        jobs.run_next(kind="check_audio")
    assert "403" in jobs.queued().get(kind="check_audio").error
    assert "bad_audio" not in Segment.objects.get().flags
