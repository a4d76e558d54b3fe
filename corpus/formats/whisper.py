"""What Whisper, WhisperX and whisper.cpp write as JSON, named after the audio beside it."""

import math
import re
from pathlib import Path
from typing import Any

from corpus.errors import Refusal
from corpus.formats import documents, rows
from corpus.formats.entry import Rows
from corpus.formats.files import media_beside, open_text
from corpus.formats.roots import Finder, Roots

# The whole text comes first, and may be longer than the head.
OPENING = re.compile(r'\s*\{\s*"text":\s*"(?:[^"\\]|\\.)*+\\?\Z')


def manifest(path: Path, head: str) -> Path | None:
    if path.suffix.lower() != ".json" or '"audio_filepath"' in head or '"@context"' in head:
        return None
    is_timed = ('"segments"' in head and '"start"' in head) or '"offsets"' in head
    return path if (is_timed and '"text"' in head) or OPENING.match(head) else None


def read(path: Path, roots: Roots) -> Rows:
    if not (audio := media_beside(path)):
        raise Refusal(f"{path}: there is no audio named {path.stem} beside it.")
    document, find = _document(path), Finder(path.parent, roots).find
    segments = document.get("segments", document.get("transcription"))
    if not isinstance(segments, list):
        raise Refusal(f'{path}: there is no list of "segments" in it.')

    def convert(place: str, segment: dict[str, Any]) -> Rows:
        # Its ids count from 0 in every file, and its tokens mean nothing without the model.
        row = rows.without(segment, "id", "tokens", "offsets", "timestamps")
        if offsets := segment.get("offsets"):
            row |= {"start_ms": offsets["from"], "end_ms": offsets["to"]}
        if "avg_logprob" in segment:
            row.setdefault("confidence", math.exp(segment["avg_logprob"]))
        row |= {"audio_filepath": audio.name, "language": document.get("language")}
        row["speaker"] = rows.speaker_in(audio, row.get("speaker"))
        if row["text"].strip():
            yield rows.entry(place, row, find)

    places = ((f"{path}, segment {number}", s) for number, s in enumerate(segments, 1))
    return rows.converted(places, convert)


def _document(path: Path) -> dict[str, Any]:
    """whisper.cpp writes UTF-8, but cuts letters in half where its tokens do."""
    with path.open("rb") as file:
        is_cpp = b'"systeminfo"' in file.read(100)
    with path.open(encoding="utf-8-sig", errors="replace") if is_cpp else open_text(path) as text:
        return documents.whole(text, path)
