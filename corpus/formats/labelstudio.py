"""Label Studio's JSON and JSON-MIN exports of transcription projects."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from more_itertools import first, last

from corpus.audio.stored import Stored
from corpus.errors import Refusal
from corpus.formats import documents, rows
from corpus.formats.documents import Record
from corpus.formats.entry import Rows
from corpus.formats.files import MEDIA_SUFFIXES
from corpus.formats.roots import ADDRESS, Finder, Roots

MARKS = ('"annotations"', '"predictions"', '"annotation_id"')
TEXTS = "transcription", "transcript", "text", "sentence"  # the last two are often the task's own
UPLOAD_PREFIX = re.compile(r"(?<=/)[0-9a-f]{8}-(?=[^/]*$)")  # added to each uploaded file's name


def manifest(path: Path, head: str) -> Path | None:
    is_list = path.suffix.lower() == ".json" and head.lstrip().startswith("[")
    return path if is_list and any(mark in head for mark in MARKS) else None


def read(path: Path, roots: Roots) -> Rows:
    finder = Finder(path.parent, roots)

    def locate(written: str) -> Stored:
        """Tasks hold addresses on their server. The files are looked for beside the export."""
        try:
            return finder.find(written)
        except Refusal:
            if not (plain := UPLOAD_PREFIX.subn("", written))[1]:
                raise
            return finder.find(plain[0])

    def convert(place: str, task: dict[str, Any]) -> Rows:
        data = task.get("data", task)
        media = [key for key, value in data.items() if _is_media(value)]
        if not media:
            raise Refusal("the task names no audio file.")
        common = rows.without(data, media[0], *(() if "data" in task else ("id",)))
        common |= {"audio_filepath": _file(data[media[0]]), "task_id": task.get("id")}
        done = [a for a in task.get("annotations", []) if not a.get("was_cancelled")]
        latest = (done or task.get("predictions") or [{}])[-1]
        if "data" not in task:
            regions = _short_regions(common)
        else:
            regions = _regions(latest.get("result", []))
            common["confidence"] = latest.get("score", common.get("confidence"))
        for region in regions or [{}]:
            shared = common if "start" not in region else rows.without(common, "id", "duration")
            is_guess = "data" in task and not done
            yield rows.entry(place, shared | region, locate, checked=False if is_guess else None)

    return rows.converted(_latest(documents.items(path, "item")), convert)


def _latest(tasks: Iterator[Record | Refusal]) -> Iterator[Record | Refusal]:
    """JSON-MIN repeats a task for each of its annotations."""

    def task_of(record: Record | Refusal) -> object:
        is_short = not isinstance(record, Refusal) and "annotation_id" in record[1]
        return record[1].get("id", object()) if is_short else object()  # type: ignore[index]

    return (last(same) for _, same in groupby(tasks, task_of))


def _is_media(value: object) -> bool:
    return isinstance(value, str) and Path(_file(value)).suffix.lower() in MEDIA_SUFFIXES


def _file(address: str) -> str:
    if not (ADDRESS.match(address) or address.startswith("/data/")):
        return address
    parts = urlsplit(address)
    local = parse_qs(parts.query).get("d")  # as in /data/local-files/?d=talks/a.wav
    return "/label-studio/" + (local[0] if local else unquote(parts.path)).lstrip("/")


def _regions(results: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The results that share an id describe one region. Those with no times, the whole task."""
    regions: defaultdict[Any, dict[str, Any]] = defaultdict(dict)
    boxes = {str(result.get("from_name")) for result in results if "text" in result["value"]}
    box = next(iter(boxes)) if len(boxes) == 1 else _transcript_among(boxes)
    for result in results:
        value = result["value"]
        region = regions[result.get("id") if "start" in value else None]
        region |= {key: value[key] for key in ("start", "end") if key in value}
        if "text" in value:
            name = str(result.get("from_name"))
            key = "text" if name == box else f"other_{name}" if name in TEXTS else name
            region.setdefault(key, _joined(value["text"]))
        elif (kind := result.get("type")) in value:  # labels, choices, a rating
            region[str(result.get("from_name", kind))] = _joined(value[kind])
    whole = regions.pop(None, {})
    if not any("text" in region for region in regions.values()):
        return [whole]
    return [whole | {"text": ""} | region for region in regions.values()]


def _transcript_among(names: Iterable[str]) -> str:
    names = sorted(names)
    found = [name for word in TEXTS for name in names if word == name.lower()]
    found += sorted((name for name in names if "transcri" in name.lower()), key=len)
    if names and not found:
        raise Refusal(f'it has the texts {", ".join(names)}. Name one of them "transcription".')
    return first(found, "")


def _short_regions(task: dict[str, Any]) -> list[dict[str, Any]]:
    """JSON-MIN has a list of spans, and beside it a list of their texts."""
    texts = first((task.pop(name) for name in TEXTS if name in task), "")
    spans = next((k for k, v in task.items() if isinstance(v, list) and v and _is_span(v[0])), None)
    if spans is None:
        return [{"text": _joined(texts)}]
    timed, texts = task.pop(spans), texts if isinstance(texts, list) else [texts]
    if len(timed) != len(texts):
        raise Refusal("its regions and texts do not pair up. Export as JSON, not JSON-MIN.")
    return [span | {"text": _joined(text)} for span, text in zip(timed, texts, strict=True)]


def _is_span(value: object) -> bool:
    return isinstance(value, dict) and "start" in value


def _joined(value: Any) -> Any:
    return " ".join(map(str, value)) if isinstance(value, list) else value
