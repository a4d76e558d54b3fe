import gzip
import io
import tarfile
import uuid
import zipfile

import numpy as np
import pytest
from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from pyarrow import parquet

from corpus import jobs, releases, segments
from corpus.audio import clips, decode
from corpus.formats import FORMATS
from corpus.models import (
    Excerpt,
    Origin,
    Provenance,
    Recording,
    Revision,
    Role,
    Segment,
    Status,
    Text,
)
from corpus.releases import downloads, figures, takedown
from corpus.search import index
from review import moderation, queue, reshape
from review.models import Answer
from review.settle import recompute
from tests import crowd, imports, make, sounds
from tests.releasing import export, files, freeze, rows, settle, show, withdraw

SECRET, HERTZ = "zanzibar", 3000
TONES = np.concatenate([make.tone(2, 400), make.tone(2, HERTZ), make.tone(2, 600)])


@pytest.fixture(params=["in the store", "where it lies"])
def secret(request, corpus, tmp_path):
    """The second of three segments. It alone has the tone, and the word."""
    texts = ["the first words", f"off to {SECRET}", "the last words"]
    spans = [
        {"id": f"s{i}", "offset": 2 * i, "duration": 2, "text": t} for i, t in enumerate(texts)
    ]
    spans[2] |= {"context": texts[1], "pre_texts": [texts[1], texts[1]]}
    sounds.save(tmp_path / "a.wav", TONES)
    imports.ingest(imports.jsonl(tmp_path / "m.jsonl", *(s | {"audio": "a.wav"} for s in spans)))
    if request.param == "in the store":
        stored = make.recording(corpus, audio=TONES)
        Recording.objects.filter(name="a").update(location=stored.location)
    freeze(corpus, "1")
    return Segment.objects.get(name="s1")


def has_tone(content, folder):
    (path := folder / uuid.uuid4().hex).write_bytes(content)
    samples = np.concatenate(list(decode.stream(path)))
    heights = np.abs(np.fft.rfft(samples))
    near = np.abs(np.fft.rfftfreq(len(samples), 1 / 16000) - HERTZ) < 30
    return heights[near].max() > 30  # the tone makes 4,800, and 20 ms of it 48


def opened(name, content):
    """Every file or cell inside, unpacked."""
    if name.endswith(".zip"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        inside = [(inner, archive.read(inner)) for inner in archive.namelist()]
    elif name.endswith(".tar"):
        with tarfile.open(fileobj=io.BytesIO(content)) as archive:
            inside = [(m.name, archive.extractfile(m).read()) for m in archive]
    elif name.endswith(".parquet"):
        table = parquet.read_table(io.BytesIO(content)).to_pylist()
        audio = [row.pop("audio") for row in table if "audio" in row]
        inside = [("rows", repr(table).encode()), *((a["path"], a["bytes"]) for a in audio)]
    else:
        return [(name, gzip.decompress(content) if name.endswith(".gz") else content)]
    return [found for inner in inside for found in opened(*inner)]


def traces(folder, scratch):
    """The files in which the word is written or the tone is heard, and how many have sound."""
    found = [inner for file in files(folder).items() for inner in opened(*file)]
    audio = [(n, c) for n, c in found if n.endswith((".opus", ".wav", ".flac", ".mp3"))]
    written = [name for name, content in found if SECRET.encode() in content.lower()]
    return written, [name for name, content in audio if has_tone(content, scratch)], len(audio)


def in_the_database():
    models = [m for app in ("corpus", "review") for m in apps.get_app_config(app).get_models()]
    return [m.__name__ for m in models if SECRET in repr(list(m.objects.values_list()))]


def test_the_search_for_traces_finds_them_before_a_takedown(secret, tmp_path):
    for format in "lhotse", "gigaspeech3", "huggingface":
        written, heard, _ = traces(export(tmp_path / format, format), tmp_path)
        assert written and len(heard) == 1


@pytest.mark.parametrize("act", [withdraw, lambda segment: segments.mark(segment, hidden=True)])
def test_a_hidden_or_withdrawn_span_is_in_no_clip_export_or_download(secret, tmp_path, act):
    release = secret.corpus.releases.get()
    downloads.request(release, "lhotse")
    jobs.run_all(kind="download")
    stale = downloads.path(release, "lhotse")
    act(secret)
    assert downloads.path(release, "lhotse") != stale
    downloads.request(release, "lhotse")
    jobs.run_all(kind="download")
    for neighbour in Segment.objects.exclude(pk=secret.pk):
        clips.mp3(clips.of(neighbour, context_ms=clips.CONTEXT_MS, reveal=True))
    folders = [export(tmp_path / format, format) for format in FORMATS]
    for folder in *folders, settings.DOWNLOAD_ROOT, settings.CLIP_CACHE:
        written, heard, sounds_heard = traces(folder, tmp_path)
        assert (written, heard) == ([], []), folder
        assert sounds_heard


def test_withdrawing_erases_the_store_the_caches_and_every_stored_text(secret, tmp_path):
    corpus, source_file = secret.corpus, (tmp_path / "a.wav").read_bytes()
    book = Text.objects.create(corpus=corpus, content=f"é, off to {SECRET}. The end")
    Excerpt.objects.create(segment=secret, text=book, begin_byte=4, end_byte=19, heard=SECRET)
    member = make.member(corpus, role=Role.MODERATOR)
    queue.lease(member, 3)
    moderation.settle(member, secret, f"away to {SECRET}")
    moderation.comment(member, secret, f"Is it {SECRET}?")
    freeze(corpus, "2")
    index.refresh(corpus)
    clips.mp3(clips.of(secret))
    assert {"Answer", "Comment", "Document", "ReleaseEntry", "Task"} < set(in_the_database())

    call_command("withdraw", "talks", "segment", "s1")
    secret.refresh_from_db()
    assert in_the_database() == []
    assert Text.objects.get().content == f"é, {' ' * 15}. The end"
    clips.mp3(clips.of(secret, context_ms=clips.CONTEXT_MS, reveal=True))
    for folder in settings.CLIP_CACHE, settings.MEDIA_ROOT:
        assert traces(folder, tmp_path)[1] == []
    assert (tmp_path / "a.wav").read_bytes() == source_file
    assert secret not in [task.segment for task in queue.lease(make.member(corpus, "other"), 3)]
    for release in corpus.releases.all():
        assert list(release.amendments.values_list("number", "segments")) == [(1, 1)]
        assert release.segments == 2


def test_nothing_brings_a_withdrawn_segment_back(secret, tmp_path):
    withdraw(secret)
    segments.mark(secret, status=Status.WEAK, flags=[], hidden=False)
    settle(secret, SECRET)
    imports.ingest(tmp_path / "m.jsonl")
    secret.refresh_from_db()
    assert (secret.hidden, secret.status, secret.current.text) == (True, "excluded", "")
    assert not Answer.objects.exists() and not Provenance.objects.filter(segment=secret).exists()


def test_withdrawing_half_of_a_split_segment_takes_the_whole_from_old_versions(corpus, tmp_path):
    whole, other = show(corpus, f"keep {SECRET}", "other words")
    freeze(corpus, "1")
    piece = reshape.Piece(whole.current.text, 0, 3000, "")
    kept, gone = reshape.split(whole, piece, split_ms=1500, split_word=1, origin=Origin.CONSENSUS)
    freeze(corpus, "2")
    withdraw(gone)
    for version, names in ("1", [other.name]), ("2", [kept.name, other.name]):
        folder = export(tmp_path / version, "nemo", "--no-audio", version=version)
        assert [row["id"] for row in rows(folder / "index.jsonl")] == names
    assert in_the_database() == []


def test_withdrawing_a_source_deletes_its_masters_and_amendments_count_up(corpus, tmp_path):
    first, second = (show(corpus, "a", "b", source="show", audible=True) for _ in range(2))
    show(corpus, "stays", audible=True)
    release = freeze(corpus, "1")
    withdraw(first[0])
    call_command("withdraw", "talks", "source", "show")
    assert not first[0].recording.path.exists() and not second[0].recording.path.exists()
    assert list(release.amendments.values_list("number", "segments")) == [(1, 1), (2, 3)]
    assert figures.of(release).total == (1, 3000)
    folder = export(tmp_path / "out")
    assert len(list(folder.glob("audio/*"))) == 1
    assert "version 1, amendment 2" in (folder / "README.md").read_text()


def test_a_draft_is_built_again_after_a_takedown(corpus):
    gone, _ = show(corpus, "a", "b")
    releases.draft(corpus, "1")
    jobs.run_all(kind="release")
    withdraw(gone)
    jobs.run_all(kind="release")
    assert corpus.releases.get().segments == 1


def clip(name, text, **more):
    return {"id": name, "audio": f"{name}.wav", "text": text} | more


@pytest.mark.parametrize("is_whole", [False, True])
def test_new_ids_and_copying_do_not_bring_withdrawn_speech_back(corpus, tmp_path, is_whole):
    sounds.save(tmp_path / "a.wav", TONES)
    row = clip("a", f"off to {SECRET}", offset=2, duration=2)
    imports.ingest(imports.jsonl(tmp_path / "m.jsonl", row))
    secret = Segment.objects.get()
    withdraw(secret.recording if is_whole else secret)
    imports.ingest(imports.jsonl(tmp_path / "m.jsonl", row | {"id": "renamed"}), "--copy")
    assert in_the_database() == []
    assert traces(settings.MEDIA_ROOT, tmp_path)[1:] == ([], 0 if is_whole else 1)


def test_the_same_sound_in_another_file_does_not_return_to_the_store(corpus, tmp_path):
    imports.ingest(first := sounds.save(tmp_path / "a.wav", TONES))
    withdraw(Recording.objects.get())
    (tmp_path / "b.wav").write_bytes(first.read_bytes() + b"JUNK\0\0\0\0")
    imports.ingest(tmp_path / "b.wav")
    assert Recording.objects.count() == 1 and not files(settings.MEDIA_ROOT)


@pytest.mark.parametrize("is_whole", [False, True])
def test_the_same_audio_under_another_name_is_withdrawn_too(corpus, tmp_path, is_whole):
    for name, hertz in ("a", HERTZ), ("twin", HERTZ), ("other", 400):
        imports.tones(tmp_path / f"{name}.wav", hertz)
    listed = clip("a", f"off to {SECRET}"), clip("twin", f"to {SECRET}"), clip("other", "it stays")
    imports.ingest(imports.jsonl(tmp_path / "m.jsonl", *listed), "--copy", "--checked")
    freeze(corpus, "1")
    secret = Segment.objects.get(name="a")
    withdraw(secret.recording if is_whole else secret)
    assert traces(export(tmp_path / "out"), tmp_path) == ([], [], 1)
    assert in_the_database() == []


def test_the_next_clip_loses_a_context_that_holds_the_words(corpus, tmp_path):
    for number, name in enumerate("abc", 3):
        imports.tones(tmp_path / f"{name}.wav", 100 * number)
    listed = (
        clip("a", f"off to {SECRET}"),
        clip("b", "the next words", context=f"We were off to\n{SECRET}"),
        clip("c", "the last words", context="the next words"),
    )
    imports.ingest(imports.jsonl(tmp_path / "m.jsonl", *listed))
    freeze(corpus, "1")
    withdraw(Recording.objects.get(name="a"))
    assert in_the_database() == []
    assert Provenance.objects.get(segment__name="c").context == "the next words"


def test_the_next_clip_goes_out_without_a_context_that_holds_hidden_words(corpus, tmp_path):
    for number, name in enumerate("abc", 3):
        imports.tones(tmp_path / f"{name}.wav", 100 * number)
    before = f"We were off to {SECRET}"
    listed = (
        clip("a", f"off to {SECRET}"),
        clip("b", "the next words", context=before, pre_texts=[before, before.upper()]),
        clip("c", "the last words", context="the next words"),
    )
    imports.ingest(imports.jsonl(tmp_path / "m.jsonl", *listed))
    freeze(corpus, "1")
    segments.mark(Segment.objects.get(name="a"), hidden=True)
    for format in "lhotse", "nemo", "huggingface":
        assert traces(export(tmp_path / format, format, "--no-audio"), tmp_path)[0] == []
    manifests = [path for path in (tmp_path / "nemo").rglob("*.json*") if "train" in path.name]
    assert [row.get("context") for row in rows(*manifests)] == [None, "the next words"]


def test_a_neighbour_that_shares_the_words_is_withdrawn_too(corpus):
    before, gone, after = show(corpus, "we went off", f"to {SECRET}", "the last words")
    settle(before, f"we went off to {SECRET}", end_ms=5000)
    withdraw(gone)
    assert in_the_database() == []
    assert list(Segment.objects.filter(hidden=False)) == [after]


def test_a_neighbour_that_once_shared_the_words_loses_only_that_revision(corpus):
    before, gone = show(corpus, "we went off", f"to {SECRET}")
    settle(before, f"we went off to {SECRET}", end_ms=5000)
    settle(before, "we went off", end_ms=3000)
    withdraw(gone)
    assert in_the_database() == []
    assert Segment.objects.get(hidden=False).current.text == "we went off"


def test_answers_go_where_a_neighbour_once_held_the_words(corpus):
    before, gone = show(corpus, f"we went off to {SECRET}", f"to {SECRET}")
    settle(before, end_ms=5000)
    Revision.objects.filter(segment=before).update(end_ms=5000)
    crowd.on(before, make.member(corpus), f"we want off to {SECRET}")
    crowd.on(before, make.member(corpus, "moderator", Role.MODERATOR), "we went off", end_ms=3000)
    withdraw(gone)
    assert in_the_database() == []
    recompute(corpus, [before.pk])
    assert crowd.state(before) == (Status.SETTLED, "we went off")


def test_an_answer_that_asked_to_take_in_the_words_goes_and_others_stay(corpus):
    before, gone = show(corpus, "we went off", f"to {SECRET}")
    crowd.on(before, make.member(corpus, "one"), "we want off")
    crowd.on(before, make.member(corpus, "other"), f"we went off to {SECRET}", end_ms=5000)
    withdraw(gone)
    assert in_the_database() == []
    assert [vote.answer.text for vote in before.votes.all()] == ["we want off"]
    assert crowd.next_task(make.member(corpus, "third")).text == crowd.state(before)[1]


def test_a_takedown_cannot_be_cancelled(corpus, client):
    [gone] = show(corpus, "words")
    job = takedown.withdraw(takedown.ask(gone, "It is my voice."))
    client.force_login(make.member(corpus, role=Role.ADMIN).user)
    assert "cancel-takedown" not in client.get("/c/talks/jobs/").text
    client.post("/c/talks/jobs/cancel/", {"job": job.pk})
    assert job in jobs.queued()


def test_a_segment_that_overlaps_hidden_speech_leaves_every_version(corpus, tmp_path):
    before, hidden, after = show(corpus, "we went off", f"to {SECRET}", "the last words")
    settle(before, f"we went off to {SECRET}", end_ms=5000)
    freeze(corpus, "1")
    settle(before, "we went off", end_ms=3000)
    freeze(corpus, "2")
    segments.mark(hidden, hidden=True)
    for version, names in ("1", [after.name]), ("2", [before.name, after.name]):
        folder = export(tmp_path / version, "nemo", "--no-audio", version=version)
        assert [row["id"] for row in rows(folder / "index.jsonl")] == names


def test_a_book_stays_out_when_half_of_a_split_segment_is_hidden(corpus, tmp_path):
    whole, other = show(corpus, f"keep {SECRET}", "other words")
    book = Text.objects.create(corpus=corpus, sha256="b", content=f"keep {SECRET} other words")
    for segment, begin, end in (whole, 0, 13), (other, 14, 25):
        Excerpt.objects.create(segment=segment, text=book, begin_byte=begin, end_byte=end)
    piece = reshape.Piece(whole.current.text, 0, 3000, "")
    _, half = reshape.split(whole, piece, split_ms=1500, split_word=1, origin=Origin.CONSENSUS)
    segments.mark(half, hidden=True)
    freeze(corpus, "1")
    assert traces(export(tmp_path / "out", "lhotse", "--no-audio"), tmp_path)[0] == []


def test_an_amendment_counts_the_segment_that_overlapped(corpus):
    before, gone, _ = show(corpus, "we went", "off", "the last words")
    settle(before, end_ms=5000)
    release = freeze(corpus, "1")
    withdraw(gone)
    assert (release.amendments.get().segments, figures.of(release).total.segments) == (2, 1)


def test_an_admin_sees_how_much_a_source_holds_before_withdrawing_it(corpus, client):
    for _ in range(2):
        show(corpus, "words", source="show")
    takedown.ask(corpus.sources.get(name="show"), "It is ours.")
    client.force_login(make.member(corpus, role=Role.ADMIN).user)
    assert "Recordings: 2" in client.get("/c/talks/takedowns/").text
