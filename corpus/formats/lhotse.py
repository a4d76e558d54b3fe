"""Lhotse manifests: cuts (Libriheavy and Shar too), or supervisions with their recordings."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from corpus.audio.stored import Stored
from corpus.errors import Refusal
from corpus.formats import documents, rows
from corpus.formats.entry import Entry, Rows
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
from corpus.formats.shards import Shards
from corpus.speech import SAMPLE_RATE

SUFFIXES = (".json", ".jsonl", ".json.gz", ".jsonl.gz")
# What is known from the audio itself, or from the entry.
RECORDING_KEYS = "id sources sampling_rate num_samples duration channel_ids".split()

Manifests = tuple[dict[str, Any], list[dict[str, Any]]]  # a recording, and its supervisions


def manifest(path: Path, head: str) -> Path | None:
    if not path.name.endswith(SUFFIXES) or '"audio_filepath"' in head:
        return None
    if '"supervisions"' in head or ('"recording_id"' in head and '"channel"' in head):
        return None if '"storage_type"' in head and '"supervisions"' not in head else path
    if '"sources"' in head and '"sampling_rate"' in head:
        supervisions = _partner(path, "recording", "supervision")
        return supervisions if supervisions.is_file() else path
    return None


def read(path: Path, roots: Roots) -> Rows:
    with Lookup() as recordings, Shards(roots) as shards:
        partner = _partner(path, "supervision", "recording")
        if partner != path and partner.is_file():
            listed = (r[1] for r in documents.records(roots.check(partner)) if isinstance(r, tuple))
            recordings.update((str(recording.get("id")), recording) for recording in listed)
        entry = partial(_entry, path, rows.split_of(path), Finder(path.parent, roots), shards)

        def convert(place: str, record: dict[str, Any]) -> Rows:
            if "sources" in record:
                yield entry(place, {"id": record["id"]}, record)
            elif "tracks" in record or record.get("type") == "PaddingCut":
                raise Refusal("mixed and padded cuts are not in any one file.")
            elif "supervisions" in record:
                for supervision in _supervisions(record):
                    yield entry(place, supervision, record["recording"], record["id"])
            elif recording := recordings.get(str(record["recording_id"])):
                yield entry(place, record, recording)
            else:
                raise Refusal(f"{record['recording_id']!r} is not in a recordings file beside it.")

        yield from rows.converted(documents.records(path), convert)


def _partner(path: Path, word: str, other: str) -> Path:
    return path.with_name(path.name.replace(word, other))


def _supervisions(cut: dict[str, Any]) -> Iterable[dict[str, Any]]:
    """A cut's supervisions, timed from the start of its recording, with its custom fields."""
    whole = {"id": cut["id"], "duration": cut["duration"], "channel": cut.get("channel")}
    for inner in cut["supervisions"] or [whole]:
        custom = (cut.get("custom") or {}) | (inner.get("custom") or {})
        start = float(cut["start"]) + float(inner.get("start", 0))
        yield inner | {"start": start, "custom": custom}


def _entry(
    path: Path,
    split: str,
    finder: Finder,
    shards: Shards,
    place: str,
    supervision: dict[str, Any],
    recording: dict[str, Any],
    cut_id: str = "",
) -> Entry | Refusal:
    custom = supervision.get("custom") or {}
    row = custom | rows.without(supervision, "custom", "channel")
    if "texts" in custom:  # Libriheavy: the book's text, then the recogniser's
        row.setdefault("text", custom["texts"][0])
        row.setdefault("context", custom.get("pre_texts", [""])[0])
    if supervision.get("channel"):
        row["channel"] = supervision["channel"]
    source, channel, is_mixed = _source(recording["sources"], supervision.get("channel"))
    kind = source["type"]

    def locate(written: str) -> Stored:
        if kind == "shar":
            suffixes = ".flac", ".wav", ".opus", ".mp3"
            return shards.find(_shar_tar(path), cut_id, suffixes).of_channel(channel)
        if kind != "file":
            raise Refusal(f"its source is of type {kind!r}; nothing is run or fetched, only files.")
        if is_mixed or recording.get("transforms"):
            raise Refusal("its recording is mixed from several files, or changed by transforms.")
        return finder.find(written).of_channel(channel)

    row |= {"audio_filepath": source["source"], "recording_id": recording["id"]}
    row.pop("offset", None)  # it would be taken for the start
    if kind == "shar":  # each cut has audio of its own
        row["recording_id"] = cut_id
    fields = rows.packed(rows.without(recording, *RECORDING_KEYS))
    return rows.entry(place, row, locate, split=split, recording_fields=fields)


def _source(sources: list[Any], wanted: Any) -> tuple[Any, int | None, bool]:
    """The file with the wanted channel, its place among several, and whether more are needed."""
    for source in sources:
        channels = source.get("channels") or []
        for place, channel in enumerate(channels):
            if wanted in (channel, [channel]):
                return source, place if len(channels) > 1 else None, False
    return sources[0], None, len(sources) > 1


def _shar_tar(cuts: Path) -> Path:
    """recording.000000.tar for cuts.000000.jsonl.gz."""
    return cuts.with_name(cuts.name.replace("cuts", "recording").partition(".jsonl")[0] + ".tar")


def write(recordings: Iterable[ReleasedRecording], folder: Path, about: About) -> None:
    with Files(folder) as files:
        for released in recordings:
            add(
                files,
                recording_of(released),
                [supervision_of(s, released) for s in released.segments],
            )


def add(files: Files, recording: dict[str, Any], supervisions: list[dict[str, Any]]) -> None:
    """To the manifests of the whole release, and to the cuts of each segment's split."""
    files["recordings.jsonl.gz"].write(lines([recording]))
    files["supervisions.jsonl.gz"].write(lines(supervisions))
    for split, some in groupby(supervisions, lambda row: row["custom"]["split"]):
        cuts = lines([cut_of(supervision, recording) for supervision in some])
        files["cuts.jsonl.gz"].write(cuts)
        files[f"cuts_{split}.jsonl.gz"].write(cuts)


def write_libriheavy(recordings: Iterable[ReleasedRecording], folder: Path, about: About) -> None:
    """As Libriheavy has them, but with `text` too. Offsets count bytes; the end is exclusive."""
    with Files(folder) as files:
        for released in recordings:
            recording, parts = recording_of(released), defaultdict(list)
            for segment in released.segments:
                part = segment.subsets[-1] if segment.subsets else segment.split
                parts[part].append(_libriheavy_cut(segment, released, recording))
            for part, cuts in parts.items():
                files[f"libriheavy_cuts_{part}.jsonl.gz"].write(lines(cuts))


def _libriheavy_cut(
    segment: ReleasedSegment, released: ReleasedRecording, recording: dict[str, Any]
) -> dict[str, Any]:
    supervision = supervision_of(segment, released)
    custom = supervision["custom"]
    heard = segment.passage and segment.passage.heard
    custom["texts"] = [segment.text, heard or _second(custom.get("texts")) or segment.normalised]
    custom["pre_texts"] = [custom.pop("context", ""), _second(custom.get("pre_texts"))]
    book = {"custom": {"text_path": custom.pop("text_path")}} if "text_path" in custom else {}
    return cut_of(supervision, recording) | book


def _second(pair: object) -> object:
    return pair[1] if isinstance(pair, list) and len(pair) > 1 else ""


def recording_of(recording: ReleasedRecording) -> dict[str, Any]:
    return {
        "id": recording.id,
        "sources": [{"type": "file", "channels": [0], "source": recording.audio}],
        "sampling_rate": SAMPLE_RATE,
        "num_samples": recording.samples,
        "duration": recording.samples / SAMPLE_RATE,
        "channel_ids": [0],
    }


def supervision_of(segment: ReleasedSegment, recording: ReleasedRecording) -> dict[str, Any]:
    custom = described(segment, recording)
    if segment.passage:
        book, begin, end, _ = segment.passage
        custom |= {"text_path": f"texts/{book}.txt", "begin_byte": begin, "end_byte": end}
    supervision = {
        "id": segment.id,
        "recording_id": recording.id,
        "start": segment.start,
        "duration": segment.duration,
        "channel": 0,
        "text": segment.text,
        "language": recording.language or None,
        "speaker": segment.speaker or None,
        "custom": custom,
    }
    if "gender" in custom:
        supervision["gender"] = custom.pop("gender")
    return supervision


def cut_of(supervision: dict[str, Any], recording: dict[str, Any]) -> dict[str, Any]:
    return {
        "id": supervision["id"],
        "start": supervision["start"],
        "duration": supervision["duration"],
        "channel": 0,
        "supervisions": [supervision | {"start": 0}],
        "recording": recording,
        "type": "MonoCut",
    }
