"""Weak labelling against faster-whisper: speed, errors and memory; then selection.

Each side is timed as whole programs, from files to stored words, starting up and loading its
model included. Downloads and one-time conversions are not. To run one part alone:

    python -m benchmarks.label {long_audio,short_clips,memory} DATA [MINUTES [WHISPER_MODEL]]
"""

import csv
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

from benchmarks import selection
from benchmarks.figure import Figure
from benchmarks.site import environment
from benchmarks.weak_labels import CACHE
from corpus.audio import decode
from corpus.speech import SAMPLE_RATE
from corpus.text.errors import character_errors, word_errors
from corpus.text.normalisers import for_language
from corpus.threads import CORES
from pipeline.recognisers import ENGLISH_MODEL, MULTILINGUAL_MODEL
from pipeline.recognisers.checkpoint import Checkpoint

SMALL, TINY = "openai/whisper-small", "openai/whisper-tiny"
LEAD_OVER = {SMALL: 3, MULTILINGUAL_MODEL: 10}  # what the English default must have
# A child's peak counts its parent's memory at the fork, so a small process stands in between.
METER = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


@dataclass(frozen=True)
class Audio:
    name: str
    language: str
    files: list[Path]
    texts: list[str]
    seconds: float


@dataclass(frozen=True)
class Run:
    seconds: float
    texts: list[str]  # one for each file


def run(data: Path) -> Iterator[Figure]:
    yield from long_audio(data)
    yield from short_clips(data)
    yield from memory(data)
    yield from selection.run(data)


def long_audio(data: Path, minutes: float = 20, *models: str) -> Iterator[Figure]:
    """The English default and each Whisper model, on whole chapters."""
    audio = chapters(data, minutes)
    yield Figure("minutes of long audio", audio.seconds / 60)
    default = ours(audio, ENGLISH_MODEL)
    yield from described(audio, default, "English default")
    for model in models or LEAD_OVER:
        peer, same = theirs(audio, model), ours(audio, model)
        name, peer_name = Path(model).name, f"faster-whisper {Path(model).name}"
        yield from described(audio, peer, peer_name)
        yield from described(audio, same, name)
        lead, gain = peer.seconds / default.seconds, wer(audio, peer) - wer(audio, default)
        yield Figure.at_least(
            f"English default, speed over {peer_name}", lead, LEAD_OVER.get(model, 1)
        )
        yield Figure(f"English default, WER points below {peer_name}", gain, "> 0", gain > 0)
        yield Figure.at_least(
            f"{name}, long audio, speed over the peer", peer.seconds / same.seconds, 1
        )


def short_clips(data: Path, minutes: float = 20, model: str = SMALL) -> Iterator[Figure]:
    """One Whisper model on both sides, with half the minutes in Arabic and half in English."""
    with TemporaryDirectory() as folder:
        for audio in common_voice(data, minutes / 2), utterances(data, minutes / 2, Path(folder)):
            peer, same = theirs(audio, model), ours(audio, model, as_clips=True)
            name = f"{Path(model).name}, {audio.name}"
            yield Figure(f"{name}, times real time", audio.seconds / same.seconds)
            yield Figure.at_least(f"{name}, speed over the peer", peer.seconds / same.seconds, 3)
            own_cers, peer_cers = clip_cers(audio, same), clip_cers(audio, peer)
            resampled = np.random.default_rng(0).choice(
                own_cers - peer_cers, (10_000, len(own_cers))
            )
            low, high = np.percentile(resampled.mean(axis=1), [2.5, 97.5])
            yield Figure(f"{name}, mean CER of a clip, %", own_cers.mean())
            yield Figure(f"{name}, the peer's, %", peer_cers.mean())
            yield Figure.at_most(f"{name}, ours less the peer's, 95% interval from", low, 0)
            yield Figure(f"{name}, ours less the peer's, 95% interval to", high)


def memory(data: Path, minutes: float = 60, model: str = TINY) -> Iterator[Figure]:
    """One recording, and one ten times as long. The smaller the model, the less growth it hides."""
    warm_up(model)
    speech = [
        block for file in chapters(data, min(minutes, 20)).files for block in decode.whole(file)
    ]
    peaks = []
    for length in minutes, 10 * minutes:
        with TemporaryDirectory() as home:
            path = Path(home, "long.wav")
            with soundfile.SoundFile(path, "w", SAMPLE_RATE, 1) as wav:
                blocks = cycle(speech)
                while wav.frames < length * 60 * SAMPLE_RATE:
                    wav.write(next(blocks))
            steps = ["ingest", "c", path, "--language", "en", "--model", model], ["process", "c"]
            peaks.append(max(int(earmark(home, *step, metered=True)) for step in steps))
        mebibyte = 2**20 if sys.platform == "darwin" else 2**10
        yield Figure(f"peak memory on {length / 60:g} h, MiB", peaks[-1] / mebibyte)
    yield Figure.at_most("peak memory at ten times the length, ratio", peaks[1] / peaks[0], 1.2)


def described(audio: Audio, result: Run, name: str) -> Iterator[Figure]:
    yield Figure(f"{name}, times real time", audio.seconds / result.seconds)
    yield Figure(f"{name}, WER, %", wer(audio, result))


def wer(audio: Audio, result: Run) -> float:
    pairs = zip(audio.texts, result.texts, strict=True)
    first, *rest = (word_errors(*pair, for_language(audio.language)) for pair in pairs)
    return sum(rest, first).percent


def clip_cers(audio: Audio, result: Run) -> np.ndarray:
    """In percent. A clip that is repeated for timing counts once."""
    pairs = dict(zip(audio.files, zip(audio.texts, result.texts, strict=True), strict=True))
    normaliser = for_language(audio.language)
    return np.array([character_errors(*pair, normaliser).percent for pair in pairs.values()])


def ours(audio: Audio, model: str, *, as_clips: bool = False) -> Run:
    """Recordings are cut by voice detection. Clips come in a manifest, and stay whole."""
    warm_up(model)
    with TemporaryDirectory() as home:
        inputs: list[object] = [*audio.files]
        names = [str(n) if as_clips else file.stem for n, file in enumerate(audio.files)]
        if as_clips:
            rows = [{"id": str(n), "audio_filepath": str(f)} for n, f in enumerate(audio.files)]
            Path(home, "clips.jsonl").write_text("\n".join(map(json.dumps, rows)))
            inputs = [Path(home, "clips.jsonl"), "--allow", audio.files[0].parent]
        earmark(home, "login_link", "admin")  # sets up the database
        start = time.perf_counter()
        earmark(home, "ingest", "c", *inputs, "--language", audio.language, "--model", model)
        earmark(home, "process", "c")
        seconds = time.perf_counter() - start
        segments = [json.loads(line) for line in earmark(home, "segments", "c").splitlines()]
    segments.sort(key=lambda segment: segment["start"])
    key = "id" if as_clips else "recording"
    return Run(seconds, [" ".join(s["text"] for s in segments if s[key] == n) for n in names])


def theirs(audio: Audio, model: str) -> Run:
    program = [sys.executable, "-m", "benchmarks.faster_whisper_peer", converted(model)]
    with TemporaryDirectory() as folder:
        out = Path(folder, "words.jsonl")
        start = time.perf_counter()
        subprocess.run([*program, audio.language, out, *audio.files], check=True)
        seconds = time.perf_counter() - start
        heard = map(json.loads, out.read_text().splitlines())
        return Run(seconds, ["".join(word[0] for word in words) for words in heard])


def earmark(home: str, *arguments: object, metered: bool = False) -> str:
    own = environment(home) | {"OMP_NUM_THREADS": str(CORES)}  # as many as the peer is given
    meter = [sys.executable, "-c", METER] if metered else []
    command = [*meter, sys.executable, "-m", "earmark", *map(str, arguments)]
    return subprocess.check_output(command, env=own, text=True)


def warm_up(model: str) -> None:
    """Download and convert the model, and the one that selection uses, in another process."""
    code = (
        "import sys, pathlib, pipeline.recognisers as r\n"
        "for name in r.LANGUAGE_MODEL, sys.argv[1]: r.load(name, pathlib.Path(sys.argv[2]))"
    )
    subprocess.run([sys.executable, "-c", code, model, CACHE / "models"], check=True)


def converted(model: str) -> Path:
    """OpenAI's weights in CTranslate2's form, read once so that they are in the page cache too."""
    folder = CACHE / f"ctranslate2-{Path(model).name}"
    if not folder.exists():
        from ctranslate2.converters import TransformersConverter

        source, draft = Checkpoint.find(model, CACHE).folder, folder.with_suffix(".part")
        converter = TransformersConverter(
            str(source), None, ["tokenizer.json", "preprocessor_config.json"]
        )
        converter.convert(str(draft), quantization="int8", force=True)
        draft.rename(folder)
    (folder / "model.bin").read_bytes()
    return folder


def chapters(data: Path, minutes: float) -> Audio:
    """Each reader's first chapter, in the order of the reference, until there is enough."""
    files, texts, seconds = [], [], 0.0
    for _, by_reader in groupby(_reference(data), lambda row: row["speaker"]):
        file, grouped = next(groupby(by_reader, lambda row: row["audio_filepath"]))
        rows = list(grouped)
        files.append(data / "librispeech-test" / file)
        texts.append(" ".join(row["text"] for row in rows))
        if (seconds := seconds + sum(row["duration"] for row in rows)) >= minutes * 60:
            break
    return Audio("chapters", "en", files, texts, seconds)


def utterances(data: Path, minutes: float, folder: Path) -> Audio:
    """A random sample of LibriSpeech's utterances, each in a file."""
    rows = _reference(data)
    files, texts, seconds = [], [], 0.0
    for row in (rows[n] for n in np.random.default_rng(0).permutation(len(rows))):
        span = (round(1000 * at) for at in (row["offset"], row["offset"] + row["duration"]))
        files.append(folder / f"{row['id']}.flac")
        texts.append(row["text"])
        clip = decode.read(data / "librispeech-test" / row["audio_filepath"], *span)
        soundfile.write(files[-1], clip, SAMPLE_RATE)
        if (seconds := seconds + row["duration"]) >= minutes * 60:
            break
    return Audio("LibriSpeech utterances", "en", files, texts, seconds)


def common_voice(data: Path, minutes: float | None = None) -> Audio:
    """The clips, repeated to fill `minutes` if that is given."""
    lines = (data / "commonvoice-ar/validated.tsv").read_text("utf-8").splitlines()
    files, texts, seconds = [], [], 0.0
    rows = csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
    for row in cycle(rows) if minutes else rows:
        files.append(data / "commonvoice-ar/clips" / row["path"])
        texts.append(row["sentence"])
        seconds += sum(map(len, decode.whole(files[-1]))) / SAMPLE_RATE
        if minutes and seconds >= minutes * 60:
            break
    return Audio("Common Voice Arabic", "ar", files, texts, seconds)


def _reference(data: Path) -> list[dict]:
    lines = (data / "librispeech-test/reference.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


if __name__ == "__main__":
    part, folder, *options = sys.argv[1:]
    measure = {f.__name__: f for f in (long_audio, short_clips, memory)}[part]
    for figure in measure(Path(folder).resolve(), *map(float, options[:1]), *options[1:]):
        print(figure, flush=True)
