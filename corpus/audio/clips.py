"""What a browser plays: levelled MP3 clips and their waveforms, cut when wanted and cached."""

import hashlib
import io
import os
import shutil
import tempfile
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import av
import numpy as np
from django.conf import settings

from corpus.audio import public
from corpus.audio.public import Span
from corpus.models import Recording, Segment, Takedown
from corpus.segments import WITHDRAWN
from corpus.speech import SAMPLE_RATE, SAMPLES_PER_MS

with warnings.catch_warnings(action="ignore"):  # it looks for an ffmpeg that is not needed here
    from pydub import AudioSegment

CONTEXT_MS = 3000
PEAK_MS = 40  # of audio for each value of a waveform
BIT_RATE = 40_000  # constant, so that browsers seek exactly
LOUDNESS_DBFS = -20
MAX_GAIN_DB = 30  # more would make a silent segment roar
FADE_MS = 15
RECIPE = 1  # raise it when clips are made differently, so that cached ones are not used
# Each folder of the cache is kept within its share, so no write has to look at the whole cache.
CACHE_FOLDERS = 64


@dataclass(frozen=True)
class Clip:
    recording: Recording
    start_ms: int
    end_ms: int
    speech: Span  # the segment itself, which sets the level
    hidden: list[Span]

    @cached_property
    def key(self) -> str:
        """Names the sound. Hiding speech changes it, so no cached copy is ever served again."""
        recording = self.recording
        audio = recording.pk, recording.created_at, recording.file_bytes, recording.is_master
        sound = audio, self.start_ms, self.end_ms, self.speech, self.hidden
        return hashlib.sha256(repr((RECIPE, sound)).encode()).hexdigest()[:32]


def of(segment: Segment, *, context_ms: int = 0, reveal: bool = False) -> Clip:
    """The segment with some audio either side. If it is hidden, only `reveal` lets it be heard."""
    recording = segment.recording
    start_ms = max(0, segment.start_ms - context_ms)
    end_ms = max(segment.end_ms, min(recording.duration_ms, segment.end_ms + context_ms))
    speech = segment.start_ms, segment.end_ms
    hidden = [s for s in public.hidden_spans(recording) if s[0] < end_ms and s[1] > start_ms]
    if reveal and segment.hidden and speech in hidden and WITHDRAWN not in segment.flags:
        hidden.remove(speech)
    return Clip(recording, start_ms, end_ms, speech, hidden)


def mp3(clip: Clip) -> Path:
    return _cached(clip, ".mp3")


def peaks(clip: Clip) -> bytes:
    """The height of the waveform, 0 to 255, for every `PEAK_MS` of the clip."""
    return _cached(clip, ".peaks").read_bytes()


def forget_all() -> None:
    """Clips are named by a hash of their sound, so those of some speech cannot be told apart."""
    shutil.rmtree(settings.CLIP_CACHE, ignore_errors=True)


def forget_withdrawn() -> None:
    """Empty this machine's cache if a takedown was done since, perhaps on another."""
    done = Takedown.objects.filter(state=Takedown.State.DONE).count()
    mark = Path(settings.CLIP_CACHE, f"after-{done}-takedowns")
    if done and not mark.exists():
        forget_all()
        mark.mkdir(parents=True, exist_ok=True)


def _cached(clip: Clip, suffix: str) -> Path:
    path = Path(settings.CLIP_CACHE, str(int(clip.key, 16) % CACHE_FOLDERS), clip.key + suffix)
    try:
        os.utime(path)
    except FileNotFoundError:
        forget_withdrawn()
        samples = np.frombuffer(_levelled(clip).raw_data, np.int16)
        path.parent.mkdir(parents=True, exist_ok=True)
        _make_room(path.parent)
        _write(path.with_suffix(".mp3"), _encoded(samples))
        _write(path.with_suffix(".peaks"), _peaks(samples))
    return path


def _levelled(clip: Clip) -> AudioSegment:
    samples = public.read(clip.recording, clip.start_ms, clip.end_ms, clip.hidden)
    pcm = (samples * (2**15 - 1)).astype(np.int16).tobytes()
    sound = AudioSegment(pcm, sample_width=2, frame_rate=SAMPLE_RATE, channels=1)
    start, end = (ms - clip.start_ms for ms in clip.speech)
    before, speech, after = sound[:start], sound[start:end], sound[end:]
    gain = min(LOUDNESS_DBFS - speech.dBFS, MAX_GAIN_DB)
    # A loud neighbour is held back by itself, so that it neither distorts nor quietens the segment.
    parts = [part.apply_gain(min(gain, _headroom_db(part))) for part in (before, speech, after)]
    fade_ms = min(FADE_MS, len(sound))
    return sum(parts, AudioSegment.empty()).fade_in(fade_ms).fade_out(fade_ms)


def _headroom_db(sound: AudioSegment) -> float:
    """The gain that distorts nothing but clicks."""
    heights = np.abs(np.frombuffer(sound.raw_data, np.int16) / np.float32(2**15))
    rank = int(0.9995 * len(heights))
    loud = np.partition(heights, rank)[rank] if len(heights) else 0
    return float(-20 * np.log10(max(loud, 1e-5)) - 1)


def _encoded(samples: np.ndarray) -> bytes:
    file = io.BytesIO()
    with av.open(file, "w", format="mp3") as container:
        lame = container.add_stream(
            "libmp3lame", SAMPLE_RATE, {"compression_level": "7"}, layout="mono"
        )
        lame.bit_rate = BIT_RATE
        frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
        frame.rate, frame.pts = SAMPLE_RATE, 0
        container.mux(lame.encode(frame))
        container.mux(lame.encode(None))
    return file.getvalue()


def _peaks(samples: np.ndarray) -> bytes:
    starts = np.arange(0, len(samples), PEAK_MS * SAMPLES_PER_MS)
    heights = np.maximum.reduceat(np.abs(samples / 2**15), starts)
    return bytes((heights * 255).astype(np.uint8))


def _write(path: Path, content: bytes) -> None:
    """Others who want the same clip see all of the file or none of it."""
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
        file.write(content)
    Path(file.name).replace(path)


def _make_room(folder: Path) -> None:
    """Drop the files that were used longest ago, until the rest fit in the folder's share."""
    files = []
    for path in folder.iterdir():
        with suppress(FileNotFoundError):  # another request may be making room too
            files.append((path.stat(), path))
    room = settings.CLIP_CACHE_BYTES // CACHE_FOLDERS
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime_ns):
        room -= status.st_size
        if room < 0:
            path.unlink(missing_ok=True)
