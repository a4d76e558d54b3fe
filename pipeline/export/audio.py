"""The audio of an export, whole or cut, with hidden speech silenced."""

import io
import shutil
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import soundfile
from more_itertools import chunked

from corpus.audio import master, public
from corpus.errors import Refusal
from corpus.formats.released import Clip, ReleasedRecording, ReleasedSegment
from corpus.models import Recording
from corpus.speech import SAMPLE_RATE
from corpus.threads import in_parallel

RECORDINGS_AT_ONCE = 50
Pair = tuple[ReleasedRecording, Recording]


def copied(recordings: Iterable[ReleasedRecording], folder: Path) -> Iterator[ReleasedRecording]:
    """The same recordings, each once its audio is in the folder."""
    (folder / "audio").mkdir(exist_ok=True)
    return in_parallel(partial(_copy, folder=folder), _with_rows(recordings))


def clips(recordings: Iterable[ReleasedRecording], *, with_audio: bool) -> Iterator[Clip]:
    if not with_audio:
        return (Clip(r, segment, None) for r in recordings for segment in r.segments)
    pairs = in_parallel(_checked, _with_rows(recordings))
    return in_parallel(_cut, ((pair, segment) for pair in pairs for segment in pair[0].segments))


def _with_rows(recordings: Iterable[ReleasedRecording]) -> Iterator[Pair]:
    for some in chunked(recordings, RECORDINGS_AT_ONCE):
        rows = Recording.objects.in_bulk([released.key for released in some])
        yield from ((released, rows[released.key]) for released in some)


def _checked(pair: Pair) -> Pair:
    _, recording = pair
    if not recording.path.is_file():
        raise Refusal(f"{recording.path}: the audio of {recording.name} is missing.")
    if not recording.is_master and recording.audio.sha256() != recording.file_hash:
        raise Refusal(f"{recording.audio}: the file has changed since it was ingested.")
    return pair


def _copy(pair: Pair, folder: Path) -> ReleasedRecording:
    released, recording = _checked(pair)
    target, blocks = folder / released.audio, public.stream(recording, released.hidden)
    if target.suffix == ".wav":
        with soundfile.SoundFile(target, "w", SAMPLE_RATE, 1, "PCM_16") as wav:
            for block in blocks:
                wav.write(block)
    elif not released.hidden and (
        recording.is_master or master.conforms(recording.audio, recording.samples)
    ):
        with recording.audio.open() as given, target.open("wb") as copy:
            shutil.copyfileobj(given, copy)
    else:
        master.write(blocks, target)
    return released


def _cut(wanted: tuple[Pair, ReleasedSegment]) -> Clip:
    (released, recording), segment = wanted
    samples = public.read(recording, segment.start_ms, segment.end_ms, released.hidden)
    flac = io.BytesIO()
    soundfile.write(flac, samples, SAMPLE_RATE, "PCM_16", format="FLAC")
    return Clip(released, segment, flac.getvalue())
