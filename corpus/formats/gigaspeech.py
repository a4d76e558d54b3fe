"""GigaSpeech.json, and GigaSpeechBench's metadata.json: recordings, each with its segments."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import orjson

from corpus.formats import documents, rows
from corpus.formats.entry import Rows
from corpus.formats.files import media_beside
from corpus.formats.released import About, ReleasedRecording, ReleasedSegment, described
from corpus.formats.roots import Finder, Roots
from corpus.speech import SAMPLE_RATE
from corpus.text import general

PUNCTUATION = {"COMMA": ",", "PERIOD": ".", "QUESTIONMARK": "?", "EXCLAMATIONPOINT": "!"}
PUNCTUATION_TAG = re.compile(rf" ?<({'|'.join(PUNCTUATION)})>")
OTHER_TAG = re.compile(r"<(SIL|MUSIC|NOISE|OTHER)>")
MARK = re.compile(r"(\[[^\[\]]{1,40}\]|[?!؟،]|[,.](?![^\W_]))")
TAGS = {mark: f"<{name}>" for name, mark in PUNCTUATION.items()}
TAGS |= {"،": "<COMMA>", "؟": "<QUESTIONMARK>"}
TAGS |= {f"[{name}]": f"<{name}>" for name in ("sil", "music", "noise")}


def manifest(path: Path, head: str) -> Path | None:
    return path if path.suffix.lower() == ".json" and '"audios"' in head else None


def read(path: Path, roots: Roots) -> Rows:
    finder = Finder(path.parent, roots)

    def convert(place: str, audio: dict[str, Any]) -> Rows:
        aid = audio["aid"]
        written = audio.get("path") or _named_after(aid, path.parent)
        fields = rows.packed(rows.without(audio, "aid", "path", "segments"))

        def one(place: str, segment: dict[str, Any]) -> Rows:
            row = _row(segment) | {"audio_filepath": written, "recording_id": aid}
            # The audio's own "source" is a kind, such as podcast, and names no show.
            row.setdefault("source", aid)
            yield rows.entry(place, row, finder.find, recording_fields=fields)

        numbered = enumerate(audio["segments"], 1)
        return rows.converted(((f"{place}, segment {n}", segment) for n, segment in numbered), one)

    return rows.converted(documents.items(path, "audios.item"), convert)


def _row(segment: dict[str, Any]) -> dict[str, Any]:
    row = dict(segment)
    if row.get("speaker") == "N/A":
        del row["speaker"]
    if "text" not in row:
        row["text"] = _as_written(row["text_tn"])
    if "split" not in row and (subsets := row.get("subsets")):
        row["split"] = "test" if "{TEST}" in subsets else "dev" if "{DEV}" in subsets else "train"
    return row


def _as_written(text: str) -> str:
    """Volunteers see punctuation and [noise]. The tagged form is kept among the fields."""
    text = PUNCTUATION_TAG.sub(lambda tag: PUNCTUATION[tag[1]], text)
    return OTHER_TAG.sub(lambda tag: f"[{tag[1].lower()}]", text)


def _named_after(aid: str, folder: Path) -> str:
    found = (media_beside(folder / inner / f"{aid}.json") for inner in ("audio", ""))
    return str(next(filter(None, found), folder / "audio" / f"{aid}.wav").absolute())


def write(recordings: Iterable[ReleasedRecording], folder: Path, about: About) -> None:
    """An audio to a line. Ids stay as they are, so a `sid` need not begin with its `aid`."""
    head = {"dataset": about.name, "language": about.language, "version": about.version}
    with (folder / "GigaSpeech.json").open("wb") as file:
        file.write(orjson.dumps(head)[:-1] + b',"audios":[')
        for number, recording in enumerate(recordings):
            file.write((b",\n" if number else b"\n") + orjson.dumps(_audio(recording, folder)))
        file.write(b'\n],"description":' + orjson.dumps(about.description) + b"}\n")


def _audio(recording: ReleasedRecording, folder: Path) -> dict[str, Any]:
    segments = [_segment(segment, recording) for segment in recording.segments]
    path, md5, size = folder / recording.audio, "", 0
    if path.exists():
        with path.open("rb") as file:
            md5 = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
            size = file.tell()
    return {
        **dict.fromkeys(["title", "url", "source", "category"], ""),
        "speaker": "N/A",
        **recording.fields,
        "aid": recording.id,
        "path": recording.audio,
        "format": "opus",
        "codec": "s16le",
        "sample_rate": SAMPLE_RATE,
        "channels": 1,
        "md5": md5,
        "size": size,
        "duration": recording.samples / SAMPLE_RATE,
        "subsets": sorted({tag for segment in segments for tag in segment["subsets"]}),
        "segments": segments,
    }


def _segment(segment: ReleasedSegment, recording: ReleasedRecording) -> dict[str, Any]:
    nested = [name for name in segment.subsets if name.isupper()]
    tags = nested if segment.split == "train" else [segment.split.upper()]
    return described(
        segment,
        recording,
        sid=segment.id,
        speaker=segment.speaker or "N/A",
        begin_time=segment.start,
        end_time=segment.end_ms / 1000,
        text=segment.text,
        text_raw=segment.text,
        text_tn=_tagged(segment.text),
        subsets=[f"{{{tag}}}" for tag in tags],
    )


def _tagged(text: str) -> str:
    """Upper case, with tags for the four marks and for what is not speech."""
    tagged: list[str] = []
    for number, part in enumerate(MARK.split(text)):
        tagged += [TAGS.get(part.lower(), "<OTHER>")] if number % 2 else general.words(part)
    return " ".join(tagged).upper()
