"""Kaldi data folders: wav.scp, text, utt2spk, and optionally segments and other tables."""

import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import Any

from corpus.audio.stored import Stored
from corpus.errors import Refusal
from corpus.formats import rows, table
from corpus.formats.entry import BadRow, Rows
from corpus.formats.lookup import Lookup
from corpus.formats.released import (
    About,
    Files,
    ReleasedRecording,
    ReleasedSegment,
    described,
    lines,
)
from corpus.formats.roots import Finder, Roots
from corpus.speech import SAMPLE_RATE

# Tables with a line for each utterance, and the key that each fills. Others named utt2x fill x.
TABLES = {"text": "text", "utt2spk": "speaker", "utt2dur": "duration", "utt2lang": "language"}
# Commands that only decode one file, and the options that change neither its timing nor its speech.
DECODERS = {
    "cat": "",
    "ffmpeg": (
        r"-i|-y|-nostdin|-hide_banner|-vn|pipe:1?"
        r"|-(f|ar|ac|ab|b:a|acodec|c:a|v|loglevel|threads|map_channel) \S+"
    ),
    "flac": r"-[cdsf]+|--(decode|stdout|silent|totally-silent)",
    "lame": r"--(decode|quiet|silent)",
    "mpg123": r"-[qm]|-r \d+|-w",
    "opusdec": r"--(quiet|force-wav)|--rate \d+",
    "sox": (
        r"-[tcrbe] ?\S+|-[GRqD]|-V\d?|--(type|rate|channels|bits|encoding)[ =]\S+"
        r"|(rate|channels|remix) (-\w )?[\dk,-]+|dither"
    ),
    "sph2pipe": r"-[pua]|-[fc] \S+",
}
# How they choose one channel: the first two count from 1, and ffmpeg from 0.
CHANNEL = re.compile(
    r"(?:sph2pipe .*-c (\d)| remix (?:-\w )?(\d{1,2})| -map_channel \d\.\d\.(\d{1,2}))(?![\d,-])"
)
SHELL = re.compile(r"[;&<>`$|]")
WRITTEN = ("utt2spk", "text", "text_normalised", "segments", "utt2dur", "utt2other_fields")
# Without these in speakers' names, sorting by utterance sorts by speaker too, as Kaldi requires.
SORTS_BEFORE_HYPHEN = re.compile(r"[\s!-\-=]")
RESERVED = re.compile(r"(?:^| )(?:</?s>|#0)(?!\S)")


def manifest(path: Path, head: str) -> Path | None:
    is_ours = path.name in ("wav.scp", "segments", "spk2utt", "spk2gender", "reco2dur", *TABLES)
    return scp if is_ours and (scp := path.with_name("wav.scp")).is_file() else None


def read(path: Path, roots: Roots) -> Rows:
    folder, split = path.parent, rows.split_of(path)
    find = Finder(folder, roots).find
    keys = {p.name: p.name.removeprefix("utt2") for p in sorted(folder.glob("utt2*"))} | TABLES
    with ExitStack() as stack:

        @cache
        def lookup(name: str) -> Lookup:
            lines = _lines(roots.check(folder / name)) if (folder / name).is_file() else ()
            return stack.enter_context(Lookup((key, value) for _, key, value in lines))

        tables = {key: lookup(name) for name, key in keys.items() if (folder / name).is_file()}
        sources, genders = lookup("wav.scp"), lookup("spk2gender")
        is_cut = (folder / "segments").is_file()
        listing = roots.check(folder / "segments") if is_cut else path

        def locate(source: str, channel: int | None) -> Stored:
            if not source.endswith("|"):
                return find(source).of_channel(channel)
            chosen = _channel_chosen_by(source)
            return find(_file_decoded_by(source)).of_channel(channel if chosen is None else chosen)

        for place, name, rest in _lines(listing):
            row: dict[str, Any] = {"id": name} | {key: t.get(name) for key, t in tables.items()}
            row["gender"] = genders.get(row.get("speaker") or "") or row.get("gender")
            try:
                row |= _span(rest, sources) if is_cut else {"audio": rest, "recording_id": name}
            except Refusal as cause:
                yield BadRow(place, name, str(cause))
            else:
                heard = partial(locate, channel=_channel_of(rest) if is_cut else None)
                yield rows.entry(place, row, heard, split=split, ignoring=_unused_times(is_cut))
        if "text" in tables:
            yield from _texts_with_no_audio(folder / "text", lookup(listing.name), listing.name)
        for name in [*keys, "wav.scp"] if is_cut else keys:
            yield from _repeats(folder / name, lookup(name))


def _lines(path: Path) -> Iterator[tuple[str, str, str]]:
    """The place, the key and the rest of each line."""
    name = str(path)
    for number, line in table.numbered_lines(path):
        if parts := line.split(None, 1):
            yield f"{name}, line {number}", parts[0], "".join(parts[1:]).strip()


def _span(line: str, sources: Lookup) -> dict[str, Any]:
    if len(parts := line.split()) not in (3, 4):
        raise Refusal("a line of segments has an id, a recording, a start and an end.")
    recording, start, end = parts[:3]
    if (source := sources.get(recording)) is None:
        raise Refusal(f"the recording {recording!r} is not in wav.scp.")
    span = {"start": start, "end": None if end in ("-1", "-1.0") else end, "duration": None}
    return span | {"audio": source, "recording_id": recording}


def _channel_of(line: str) -> int | None:
    """A line of segments may end in one."""
    last = "".join(line.split()[3:])
    return int(last) if re.fullmatch("[0-9]{1,2}", last) else None


def _channel_chosen_by(command: str) -> int | None:
    if not (found := CHANNEL.search(" ".join(command.split()))):
        return None
    return int(found[3]) if found[3] else max(0, int(found[1] or found[2]) - 1)


def _unused_times(is_cut: bool) -> frozenset[str]:
    return frozenset({"duration"} if is_cut else {"start", "end"})


def _repeats(path: Path, firsts: Lookup) -> Rows:
    for place, name, rest in _lines(path) if firsts.has_repeats else ():
        if firsts.get(name) != rest:
            yield BadRow(place, name, "an earlier line has this id, and was used.")


def _texts_with_no_audio(path: Path, listed: Lookup, listing: str) -> Rows:
    for place, name, _ in _lines(path):
        if listed.get(name) is None:
            yield BadRow(place, name, f"this id is not in {listing}.")


def _file_decoded_by(command: str) -> str:
    """The one file that a wav.scp command reads. The command is never run."""
    try:
        words = [] if SHELL.search(command[:-1]) else shlex.split(command[:-1])
    except ValueError:
        words = []
    if words and (options := DECODERS.get(words[0].rpartition("/")[2])) is not None:
        # Spaces inside a quoted name are set aside, so that only whole words are taken out.
        line = " ".join(word.replace(" ", "\0") for word in words[1:])
        left = re.sub(rf"(?<!\S)({options}|-|/dev/stdout)(?!\S)", "", line).split()
        if len(left) == 1 and not left[0].startswith("-"):
            return left[0].replace("\0", " ")
    raise Refusal(
        f"wav.scp has a command that does more than decode one file ({command[:80]}). "
        "Commands are never run: save its output as a file, and list that."
    )


def write(recordings: Iterable[ReleasedRecording], folder: Path, about: About) -> None:
    """A folder for each split. Kaldi wants every table sorted, which is done on disk."""
    with Lookup() as utterances, Lookup() as sounds, Files(folder / "data") as files:
        for recording in recordings:
            name, seconds = _word(recording.id), recording.samples / SAMPLE_RATE
            splits = {segment.split for segment in recording.segments}
            sounds.update((f"{s} {name}", (recording.audio, seconds)) for s in splits)
            utterances.update(_utterance(s, recording, name) for s in recording.segments)
        for key, (audio, seconds) in sounds.items():
            split, name = key.split()
            files[f"{split}/wav.scp"].write(f"{name} {audio}\n".encode())
            files[f"{split}/reco2dur"].write(f"{name} {seconds}\n".encode())
        by_speaker = groupby(utterances.items(), lambda item: (item[0].split()[0], item[1][0]))
        for (split, speaker), theirs in by_speaker:
            tables, spk2utt = [files[f"{split}/{t}"] for t in WRITTEN], files[f"{split}/spk2utt"]
            spk2utt.write(speaker.encode())
            for key, values in theirs:
                name = key.split()[1]
                spk2utt.write(f" {name}".encode())
                for file, value in zip(tables, values, strict=True):
                    file.write(f"{name} {value}\n".encode())
            spk2utt.write(b"\n")


def _utterance(
    segment: ReleasedSegment, recording: ReleasedRecording, recording_name: str
) -> tuple[str, tuple[object, ...]]:
    """Its split and name, and its value in each of WRITTEN. With no speaker, it is its own."""
    name = speaker = _word(segment.id)
    if segment.speaker:
        speaker = SORTS_BEFORE_HYPHEN.sub(_escaped, segment.speaker)
        name = name if name.startswith(f"{speaker}-") else f"{speaker}-{name}"
    text = RESERVED.sub("", segment.text).strip() or "<unk>"
    exact = {"id": segment.id, "speaker": segment.speaker, "recording_id": recording.id}
    exact |= {"text": segment.text} if text != segment.text else {}
    others = described(segment, recording, **exact, language=recording.language)
    span = f"{recording_name} {segment.start} {segment.end_ms / 1000}"
    values = (
        speaker,
        text,
        segment.normalised,
        span,
        segment.duration,
        lines([others]).decode()[:-1],
    )
    return f"{segment.split} {name}", values


def _word(name: str) -> str:
    return re.sub(r"[\s=]", _escaped, name)


def _escaped(found: re.Match[str]) -> str:
    return f"={ord(found[0]):02X}"
