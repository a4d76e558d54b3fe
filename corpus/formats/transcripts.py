"""Texts by id, from any file that pairs them: a table, a JSON Lines manifest or Kaldi's `text`."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path, PureWindowsPath

from more_itertools import ilen, longest_common_prefix, map_reduce

from corpus.errors import Refusal
from corpus.formats import nemo, rows, table

# What each field may be called, best first.
_AUDIO = ("audio_filepath", "audio_path", "file_name", "path", *rows.KEYS["audio"])
_TIMES = {
    field + unit: tuple(
        key for key in (field, *rows.KEYS[field]) if key.endswith("_ms") == bool(unit)
    )
    for field in ("start", "duration")
    for unit in ("", "_ms")
}
_NAMES = {
    "id": ("id", "segment", "segment_id", "utt_id", "utterance", "sid", "key", *_AUDIO),
    "text": ("text", "sentence", "transcript", "transcription", "reference", "hypothesis"),
    "dialect": ("dialect",),
    **_TIMES,
    "recording": ("recording", "recording_id"),
    "audio": _AUDIO,
}
_PREDICTED_NAMES = _NAMES | {"text": ("pred_text", "hypothesis", "prediction", *_NAMES["text"])}

Names = dict[str, tuple[str, ...]]


@dataclass(slots=True)
class Transcript:
    id: str
    text: str
    dialect: str = ""
    duration_s: float | None = None
    start_s: float = 0
    recording: str = ""
    audio: str = ""


def read(path: Path, *, predicted: bool = False) -> Iterator[Transcript]:
    """Each row. With `predicted`, a row's `pred_text` is taken before its `text`.

    A row with no id is known by its audio file and its offset in it. Ids may not repeat.
    """
    lines: dict[str, int] = {}
    for row in _rows(path, _PREDICTED_NAMES if predicted else _NAMES):
        try:
            transcript = _transcript(row.cells)
            if (first := lines.setdefault(transcript.id, row.line)) != row.line:
                raise Refusal(f"the id {transcript.id!r} is also on line {first}.")
        except Refusal as cause:
            raise Refusal(f"{path}, line {row.line}: {cause}") from None
        yield transcript
    if not lines:
        raise Refusal(f"{path}: there are no transcripts in it.")


def by_recording(transcripts: Iterable[Transcript]) -> Iterator[Transcript]:
    """One transcript for each recording: its segments' texts in the order they were spoken."""
    recordings, transcripts = defaultdict(list), list(transcripts)
    names = _names({part.audio for part in transcripts if not part.recording})
    for part in transcripts:
        recordings[part.recording or names[part.audio] or part.id].append(part)
    for name, parts in recordings.items():
        parts.sort(key=attrgetter("start_s"))
        yield Transcript(name, " ".join(part.text for part in parts), parts[0].dialect)


def _names(files: set[str]) -> dict[str, str]:
    """Each file's stem, with as many of its folders as tell it from its namesakes."""
    paths = {file: PureWindowsPath(file) for file in files}  # which either kind of slash splits
    names = {}
    for stem, namesakes in map_reduce(files, lambda file: paths[file].stem).items():
        folders = [paths[file].parent.parts for file in namesakes]
        shared = ilen(longest_common_prefix(folders))
        for file, parts in zip(namesakes, folders, strict=True):
            names[file] = "/".join([*parts[shared:], stem])
    return names


def _rows(path: Path, names: Names) -> Iterator[table.Row]:
    if Path(path.name.removesuffix(".gz")).suffix.lower() in nemo.SUFFIXES:
        return _manifest_rows(path, names)
    if path.name == "text":
        return _kaldi_rows(path)
    return table.rows(path, ["id", "text"], list(names)[2:], aliases=names)


def _kaldi_rows(path: Path) -> Iterator[table.Row]:
    for number, line in table.numbered_lines(path):
        if words := line.split():
            cells = {"id": words[0], "text": " ".join(words[1:])}
            yield table.Row(number, dict.fromkeys(_NAMES, "") | cells)


def _manifest_rows(path: Path, names: Names) -> Iterator[table.Row]:
    absent = dict.fromkeys(names, "")
    keys: list[str] = []
    for number, line in table.numbered_lines(path):
        if line.isspace():
            continue
        try:
            row = json.loads(line)
            found = list(row.keys())
        except (ValueError, AttributeError, RecursionError):
            raise Refusal(f"{path}, line {number}: not one whole JSON object.") from None
        if found != keys or not keys:
            keys, places = found, table.find_columns([*map(table.plain_name, found)], names)
            if lacking := {"id", "text"} - places.keys():
                raise Refusal(f'{path}, line {number}: there is no "{min(lacking)}".')
        cells = absent.copy()
        for name, place in places.items():
            if isinstance(value := row[keys[place]], list | dict):
                if name == "audio":  # Hugging Face's holds the sound itself
                    continue
                raise Refusal(f'{path}, line {number}: "{keys[place]}" must be a single value.')
            cells[name] = "" if value is None else str(value).strip()
        yield table.Row(number, cells)


def _transcript(cells: dict[str, str]) -> Transcript:
    name, audio = cells["id"], cells["audio"]
    if not name:
        raise Refusal("the row has no id.")
    start_s = _seconds(cells, "start") or 0
    return Transcript(
        f"{name}@{start_s:.3f}" if start_s and name == audio else name,
        cells["text"],
        cells["dialect"],
        _seconds(cells, "duration"),
        start_s,
        cells["recording"],
        audio,
    )


def _seconds(cells: dict[str, str], field: str) -> float | None:
    for key in field, f"{field}_ms":
        if cells[key]:
            number = table.plain_number(cells[key], is_ms=key != field)
            return rows.milliseconds(number, key) / 1000
    return None
