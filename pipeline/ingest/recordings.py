"""Turning files into recordings. Duplicates are known by their bytes, then by their samples."""

import hashlib
import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from functools import partial
from pathlib import Path

from django.conf import settings

from corpus import store
from corpus.audio import decode, master
from corpus.audio.stored import Stored
from corpus.errors import Refusal
from corpus.formats.files import sha256
from corpus.models import Corpus, Recording, Source
from corpus.speech import SAMPLES_PER_MS, Samples
from corpus.text.written import clean
from corpus.threads import in_parallel
from pipeline.ingest.report import Report

MAX_NAME_BYTES = 200  # an export names a file after it

Examined = tuple[Path, Recording | Refusal]


def examine(
    corpus: Corpus, paths: Iterable[Path], report: Report, *, copy: bool
) -> Iterator[Examined]:
    """For each file, the corpus's recording of it, or a new unsaved one, or what is wrong."""
    identified = ((path, _identify(corpus, path)) for path in paths)
    for examined in in_parallel(partial(_decode, report=report, copy=copy), identified):
        report.files_read += 1
        yield examined


def save(recording: Recording, report: Report, *, source: str = "") -> Recording:
    """Store a new recording, or give the one that has its sound. The corpus must be locked."""
    corpus = recording.corpus
    if recording.pk:
        return recording
    if twin := corpus.recordings.filter(audio_hash=recording.audio_hash).first():
        users = corpus.recordings.filter(audio_hash=twin.audio_hash, location=recording.location)
        if recording.is_master and not users.filter(withdrawn=False).exists():
            store.delete(recording.path)  # it may hold speech that was withdrawn
        return twin
    stem = short_name(recording.name)
    names = itertools.chain([stem], (f"{stem}-{recording.audio_hash[:n]}" for n in (8, 32)))
    recording.name = next(n for n in names if not corpus.recordings.filter(name=n).exists())
    recording.source, _ = Source.objects.get_or_create(corpus=corpus, name=source)
    recording.save()
    report.recordings += 1
    report.duration_ms += recording.duration_ms
    return recording


def short_name(name: str) -> str:
    return name.encode()[:MAX_NAME_BYTES].decode(errors="ignore") or "recording"


def measure(
    corpus: Corpus, audio: Stored, report: Report, *, copy: bool, dry_run: bool = False
) -> Recording | Refusal:
    """An unsaved recording with the audio's hashes and decoded length, or what is wrong.

    Audio in which a span cannot be found by seeking is copied, even if that was not asked for.
    """
    recording = Recording(corpus=corpus, file_bytes=audio.size, channel=audio.channel)
    try:
        recording.file_hash = audio.sha256()
        _decode_into(recording, audio, report, copy=copy, to_seek=not (copy or dry_run))
    except decode.Uneven:
        return measure(corpus, audio, report, copy=True)
    except Refusal as refusal:
        return refusal
    return recording


def _identify(corpus: Corpus, path: Path) -> Recording | Refusal:
    try:
        if not path.is_file():
            return Refusal(f"{path}: no such file or folder.")
        file_hash = sha256(path)
    except OSError as error:
        return Refusal(f"{path}: cannot be read ({error.strerror}).")
    known = corpus.recordings.filter(file_hash=file_hash).first()
    return known or Recording(corpus=corpus, name=clean(path.stem), file_hash=file_hash)


def _decode(examined: Examined, *, report: Report, copy: bool) -> Examined:
    path, recording = examined
    if isinstance(recording, Refusal) or recording.pk:
        return examined
    try:
        _decode_into(recording, Stored(str(path.absolute())), report, copy=copy)
    except Refusal as refusal:
        return path, refusal
    return examined


def _decode_into(
    recording: Recording, audio: Stored, report: Report, *, copy: bool, to_seek: bool = False
) -> None:
    if report.trial:
        report.trial.check(audio)
    blocks = _measured(decode.whole(audio, to_seek=to_seek), recording, report)
    if copy:
        _write_master(blocks, recording)
    else:
        deque(blocks, maxlen=0)
        recording.location, _, recording.archive, recording.member, recording.position, _ = audio


def _measured(blocks: Iterator[Samples], recording: Recording, report: Report) -> Iterator[Samples]:
    digest = hashlib.sha256()
    recording.samples = 0
    for block in blocks:
        if report.stopped.is_set():
            raise CancelledError
        digest.update(block.data)
        recording.samples += len(block)
        report.decoded_ms += len(block) // SAMPLES_PER_MS
        yield block
    recording.audio_hash = digest.hexdigest()


def _write_master(blocks: Iterator[Samples], recording: Recording) -> None:
    with store.drafting(settings.MEDIA_ROOT) as draft:
        master.write(blocks, draft)
        digest = recording.audio_hash
        recording.location = f"{recording.corpus_id}/{digest[:2]}/{digest}{master.SUFFIX}"
        if not recording.path.is_file():  # a master never changes
            store.keep(draft, recording.path)
