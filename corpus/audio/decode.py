"""Any audio or video that PyAV reads, as a stream of 16 kHz mono samples."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, groupby
from pathlib import Path
from typing import BinaryIO, cast

import av
import numpy as np
from av.audio import AudioStream
from av.container import InputContainer
from av.stream import Disposition

from corpus.audio import truncation
from corpus.audio.stored import Stored
from corpus.errors import Refusal
from corpus.speech import SAMPLE_RATE, SAMPLES_PER_MS, Samples

MAX_HOURS = 100  # times are stored as 32-bit milliseconds, which would hold 596
PREROLL_MS = 500  # after a seek, decoders need some audio before their output is right
BLOCK_SAMPLES = SAMPLE_RATE
MAX_DRIFT_S = 0.05  # of timestamps from samples; a stray MP3 frame makes half as much

Audio = Path | Stored


class Uneven(Refusal):
    """Seeking goes by timestamps, and these have gaps or begin again, so it would miss."""


def whole(audio: Audio, *, to_seek: bool = False) -> Iterator[Samples]:
    """A file that has not been seen before. Refuses it, at the end, if it is not all there.

    Gaps in its timestamps are closed, as in a conversion to WAV. `to_seek` refuses them instead.
    """
    count, clock = 0, _Clock()
    with _opened(audio) as (track, file):
        for block in _resampled(clock.follow(_frames(track, clock.note_damage)), audio):
            count += len(block)
            if count > MAX_HOURS * 3600 * SAMPLE_RATE:
                raise Refusal(f"{audio}: longer than the limit of {MAX_HOURS} hours.")
            yield block
        if not count:
            raise Refusal(f"{audio}: its audio is empty or cannot be decoded.")
        if cause := truncation.cause(file, track, count / SAMPLE_RATE, clock.paused_s):
            raise Refusal(f"{audio}: the file is cut short ({cause}). Copy or download it again.")
        if to_seek and clock.is_uneven:
            raise Uneven(f"{audio}: its timestamps have gaps, so it cannot be used where it lies.")


def stated_samples(audio: Audio) -> int:
    """The length in the header, which is quick to read and may be wrong. 0 if it has none."""
    with _opened(audio) as (track, _):
        return max(0, _file_of(track).duration or 0) * SAMPLE_RATE // av.time_base


def is_mono(audio: Audio) -> bool:
    with _opened(audio) as (track, _):
        return bool(track.codec_context and track.channels == 1)


def stream(audio: Audio, start_ms: int = 0) -> Iterator[Samples]:
    """Blocks from exactly `start_ms` to the end."""
    with _opened(audio) as (track, _):
        frames = _frames(track)
        skip = start_ms * SAMPLES_PER_MS
        if start_ms > 2 * PREROLL_MS:
            frames, landed_s = _seek(track, frames, (start_ms - PREROLL_MS) / 1000)
            skip -= round(landed_s * SAMPLE_RATE)
            if skip < 0:
                yield np.zeros(-skip, np.float32)
        for block in _resampled(frames, audio):
            if skip < len(block):
                yield block[max(skip, 0) :]
            skip -= len(block)


def between(audio: Audio, start_ms: int, end_ms: int) -> Iterator[Samples]:
    """Blocks of exactly this span, or of as much of it as there is."""
    left = (end_ms - start_ms) * SAMPLES_PER_MS
    for block in stream(audio, start_ms):
        yield block[:left]
        if (left := left - len(block)) <= 0:
            return


def read(audio: Audio, start_ms: int, end_ms: int) -> Samples:
    """Exactly this span; silence where it runs past the end."""
    heard = np.concatenate([np.zeros(0, np.float32), *between(audio, start_ms, end_ms)])
    return np.pad(heard, (0, (end_ms - start_ms) * SAMPLES_PER_MS - len(heard)))


class _Clock:
    """Compares each frame's timestamp with the length of the audio before it."""

    def __init__(self) -> None:
        self.is_uneven = self._is_damaged = False
        self._ahead_s = 0.0

    @property
    def paused_s(self) -> float:
        """The time that the timestamps passed over, unless damage may be the cause."""
        return 0 if self._is_damaged else max(self._ahead_s, 0)

    def note_damage(self) -> None:
        self._is_damaged = True

    def follow(self, frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
        due = None
        for frame in frames:
            if (time := frame.time) is not None:
                due = time if due is None else due
                self._ahead_s = time - due
                self.is_uneven |= abs(self._ahead_s) > MAX_DRIFT_S
            if due is not None:
                due += frame.samples / frame.rate
            yield frame


@contextmanager
def _opened(audio: Audio) -> Iterator[tuple[AudioStream, BinaryIO]]:
    stored = Stored(str(audio)) if isinstance(audio, Path) else audio
    try:
        with stored.open() as file:
            if not file.seek(0, os.SEEK_END):
                raise Refusal(f"{audio}: the file is empty.")
            file.seek(0)
            # With no protocol allowed, a playlist cannot lead to another file or to the network.
            options = {"protocol_whitelist": "none"}
            with av.open(file, "r", options=options, metadata_errors="ignore") as container:
                if not container.streams.audio:
                    raise Refusal(f"{audio}: there is no audio in this file.")
                yield max(container.streams.audio, key=_merit), file
    except av.FFmpegError as error:
        raise Refusal(f"{audio}: not audio or video, or damaged ({error.strerror}).") from error
    except OSError as error:
        raise Refusal(f"{audio}: cannot be read ({error.strerror}).") from error


def _merit(track: AudioStream) -> tuple[bool, bool]:
    """The track that a player would choose, and not a commentary that happens to come first."""
    return track.codec_context is not None, bool(track.disposition & Disposition.default)


def _file_of(track: AudioStream) -> InputContainer:
    return cast(InputContainer, track.container)


def _frames(
    track: AudioStream, on_damage: Callable[[], None] = lambda: None
) -> Iterator[av.AudioFrame]:
    for packet in _file_of(track).demux(track):
        try:
            yield from packet.decode()
        except av.FFmpegError as error:  # each decoder has its own codes for a bad packet
            if isinstance(error, MemoryError):
                raise
            on_damage()  # and go on, as players do: many good MP3 files hold a stray tag


def _seek(
    track: AudioStream, frames: Iterator[av.AudioFrame], seconds: float
) -> tuple[Iterator[av.AudioFrame], float]:
    """Frames from some packet before that time, and the time at which they begin."""
    if not (first := next(frames, None)):
        return frames, 0
    if first.time is None or not first.time_base:  # no timestamps: decode from the start
        return chain([first], frames), 0
    _file_of(track).seek(round((first.time + seconds) / first.time_base), stream=track)
    frames = _frames(track)
    landed = next((frame for frame in frames if frame.time is not None), None)
    return (chain([landed], frames), (landed.time or 0) - first.time) if landed else (frames, 0)


def _resampled(frames: Iterable[av.AudioFrame], audio: Audio) -> Iterator[Samples]:
    channel = audio.channel if isinstance(audio, Stored) else None
    # Joined files and recorded broadcasts change their rate or channels midway.
    for _, run in groupby(frames, lambda f: (f.rate, f.layout.name, f.format.name)):
        # To integers, because only then is the downmix scaled so that it cannot clip.
        # Its own threads would linger until the garbage collector came, several for each span.
        layout = "mono" if channel is None else None
        resampler = av.AudioResampler("s16", layout, SAMPLE_RATE, BLOCK_SAMPLES, threads=1)
        for frame in chain(_gathered(run), [None]):
            for block in resampler.resample(frame):
                channels = block.to_ndarray().reshape(block.samples, -1).T
                if (channel or 0) >= len(channels):
                    raise Refusal(f"{audio}: the file has no such channel.")
                yield channels[channel or 0] / np.float32(2**15)


def _gathered(frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """Half a second at a time: frames of 20 ms take the resampler twice as long."""
    waiting = av.AudioFifo()
    for frame in frames:
        frame.pts = None  # or gaps would be refused
        waiting.write(frame)
        if waiting.samples >= frame.rate // 2 and (some := waiting.read()):
            yield some
    if rest := waiting.read():
        yield rest
