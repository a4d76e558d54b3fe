"""From a manifest's row to an entry: which key means what, and the limits on each."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import orjson

from corpus.audio.stored import Stored
from corpus.errors import Refusal
from corpus.formats.entry import BadRow, Entry, Rows
from corpus.formats.table import find_columns, plain_name
from corpus.text.written import clean

MAX_SECONDS = 1_000_000
MAX_FIELDS_BYTES = 200_000
MAX_CHARACTERS = {
    **{"id": 200, "text": 1_000_000, "speaker": 255, "dialect": 50, "recording": 200},
    **{"source": 255, "language": 35, "split": 50, "context": 10_000},
}


def _with_units(names: str) -> list[str]:
    return [name + unit for unit in ("", "_s", "_ms") for name in names.split()]


# The keys that are understood, best first. All others are kept as they are.
KEYS = {
    "id": "id segment_id utt_id utterance_id utt sid".split(),
    "audio": (
        "audio_filepath audio_path audio_file audio_filename file_name filename path file_path "
        "filepath wav_filename wav_path wav audio file"
    ).split(),
    "text": "text sentence transcript transcription".split(),
    "start": _with_units("offset start start_time begin_time begin starttime"),
    "end": _with_units("end end_time endtime"),
    "duration": _with_units("duration"),
    "speaker": "speaker speaker_id client_id".split(),
    "dialect": ["dialect"],
    "recording": ["recording_id", "recording"],
    "source": ["source"],
    "language": ["lang", "language", "locale"],
    "split": ["split"],
    "confidence": ["confidence"],
    "context": ["context", "pre_text"],
}
CHECKED = {"label_type": "human", "status": "settled"}  # these are kept too
TIMES = frozenset({"start", "end", "duration"})
# Other corpora use these words for other things, so a value that does not fit is only kept.
LOOSE = ("recording", "source", "language", "split", "context")
MISSHAPEN = (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError)
SPLIT = re.compile(r"(?<![a-z])(train|dev|valid(?:ation)?|test|eval)(?![a-z])")
CLOCK = re.compile(r"(?:(\d+):)?(\d\d?):(\d\d(?:\.\d+)?)")
ANONYMOUS = re.compile(r"(speaker|spkr?|sp?)?[ _-]?\d*|[a-z]", re.IGNORECASE)
NUL = re.compile(rb"(\\\\)|\\u0000")


def entry(
    place: str,
    row: dict[str, Any],
    locate: Callable[[str], Stored],
    *,
    ignoring: frozenset[str] = frozenset(),
    split: str = "",
    checked: bool | None = None,
    recording_fields: str = "{}",
) -> Entry | Refusal:
    """The row's entry, or why it has none. `locate` is given the row's audio as it is written.

    What the format means otherwise is named in `ignoring`, and kept with the unknown fields.
    """
    row = _unpacked(row) if "other_fields" in row else row
    keys, unknown = _layout(tuple(row), ignoring)
    fields = {key: row[key] for key in unknown if row[key] not in (None, "")}
    name, written, audio = "", None, None
    try:
        name = _text(row, keys, "id")
        if not isinstance(written := row.get(keys.get("audio", "")), str):
            raise Refusal('the row must name an audio file, as "audio_filepath" does.')
        audio = locate(written := written.strip())
        loose = {field: _loose(row, keys, field, fields) for field in LOOSE if field in keys}
        start_ms, end_ms = _span(row, keys)
        for mark, value in CHECKED.items():
            if mark in keys and str(row[keys[mark]]).casefold() == value:
                checked = True
        return Entry(
            place,
            name,
            audio,
            loose.get("recording") or _stem(written),
            start_ms,
            end_ms,
            _text(row, keys, "text"),
            _text(row, keys, "speaker"),
            _text(row, keys, "dialect"),
            loose.get("source", ""),
            loose.get("language", ""),
            loose.get("split") or split,
            _confidence(row, keys, fields),
            loose.get("context", ""),
            checked,
            packed(fields),
            recording_fields,
        )
    except Refusal as cause:
        if audio is not None or not isinstance(written, str):
            return BadRow(place, name, str(cause), audio)
        bad = BadRow(place, name, cause)
        rest = name and entry(place, row, Stored, ignoring=ignoring, split=split, checked=checked)
        bad.rest = rest if isinstance(rest, Entry) else None
        return bad


def converted(
    records: Iterable[tuple[str, Any] | Refusal], convert: Callable[[str, Any], Rows]
) -> Iterator[Entry | Refusal]:
    """The entries in nested records. One that is not shaped as its format says is refused."""
    for record in records:
        if isinstance(record, Refusal):
            yield record
            continue
        try:
            yield from convert(*record)
        except Refusal as cause:
            yield BadRow(record[0], "", str(cause))
        except KeyError as error:
            yield BadRow(record[0], "", f"there is no {error}.")
        except MISSHAPEN as error:
            yield BadRow(record[0], "", f"a value is of the wrong kind ({error}).")


def packed(fields: dict[str, Any]) -> str:
    """Unknown fields as JSON that both databases can hold."""
    if not fields:
        return "{}"
    try:
        text = orjson.dumps(fields, default=str, option=orjson.OPT_NON_STR_KEYS)
    except orjson.JSONEncodeError as error:
        raise Refusal(f"its other fields are nested too deeply or invalid ({error}).") from error
    if len(text) > MAX_FIELDS_BYTES:
        raise Refusal(f"its other fields are over the limit of {MAX_FIELDS_BYTES:,} bytes.")
    return (NUL.sub(rb"\1", text) if b"\\u0000" in text else text).decode()


def without(record: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in record.items() if key not in keys}


def speaker_in(audio: Path, label: object) -> object:
    """For formats that describe one file, where SPEAKER_00 or A is someone else in the next."""
    return (
        f"{audio.stem}/{label}"
        if label not in (None, "") and ANONYMOUS.fullmatch(str(label))
        else label
    )


def split_of(path: Path) -> str:
    """The split that a manifest's name states, or else its folder's."""
    found = SPLIT.search(path.name.lower()) or SPLIT.match(path.absolute().parent.name.lower())
    is_named = found and (found.string == path.name.lower() or len(found.string) <= 20)
    return found[1] if found and is_named else ""


@functools.lru_cache(maxsize=256)
def _layout(keys: tuple[str, ...], ignoring: frozenset[str]) -> tuple[dict[str, str], list[str]]:
    """The key of each field, and the keys that are kept as they are."""
    places = find_columns(list(map(plain_name, keys)), KEYS | {mark: [mark] for mark in CHECKED})
    known = {field: keys[place] for field, place in places.items() if field not in ignoring}
    kept = {*CHECKED, "end" if "duration" in known else ""}
    used = {key for field, key in known.items() if field not in kept}
    return known, [key for key in keys if key not in used]


def _text(row: dict[str, Any], keys: dict[str, str], field: str) -> str:
    if field not in keys or (value := row[keys[field]]) is None or value != value:  # NaN is blank
        return ""
    if type(value) not in (str, int, float):
        raise Refusal(f'"{keys[field]}" must be text.')
    if len(text := clean(str(value))) > MAX_CHARACTERS[field]:
        limit = f"{MAX_CHARACTERS[field]:,} characters"
        raise Refusal(f'"{keys[field]}" is over the limit of {limit}.')
    return text


def _loose(row: dict[str, Any], keys: dict[str, str], field: str, fields: dict[str, Any]) -> str:
    try:
        return _text(row, keys, field)
    except Refusal:
        fields[keys[field]] = row[keys[field]]
        return ""


def _confidence(row: dict[str, Any], keys: dict[str, str], fields: dict[str, Any]) -> float | None:
    if "confidence" not in keys or (value := row[keys["confidence"]]) in (None, ""):
        return None
    if 0 <= (number := _number(value)) <= 1:
        return number
    fields[keys["confidence"]] = value
    return None


def _span(row: dict[str, Any], keys: dict[str, str]) -> tuple[int | None, int | None]:
    start = _ms(row, keys["start"]) if "start" in keys else None
    if "duration" in keys and (duration := _ms(row, keys["duration"])) is not None:
        end: float | None = (start or 0) + duration
    else:
        end = _ms(row, keys["end"]) if "end" in keys else None
        if end is not None and start is None and "start" in keys:
            raise Refusal(f'"{keys["start"]}" is blank, and the row has an end.')
    return None if start is None else round(start), None if end is None else round(end)


def _ms(row: dict[str, Any], key: str) -> float | None:
    return None if (value := row[key]) is None or value == "" else milliseconds(value, key)


def milliseconds(value: Any, key: str) -> float:
    ms = _number(value) * (1 if is_in_ms(key) else 1000)
    if not 0 <= ms <= MAX_SECONDS * 1000:
        unit = "milliseconds, such as 4500" if is_in_ms(key) else "seconds, such as 4.5"
        raise Refusal(f'"{key}" must be {unit}, not {str(value)[:40]!r}.')
    return ms


@functools.lru_cache(maxsize=256)
def is_in_ms(key: str) -> bool:
    return plain_name(key).endswith("_ms")


def _number(value: Any) -> float:
    """A number, or a time such as 1:02.5 in seconds. NaN if it is neither."""
    try:
        return float("nan" if isinstance(value, bool) else value)
    except (OverflowError, TypeError, ValueError):
        if isinstance(value, str) and (clock := CLOCK.fullmatch(value)):
            return float(clock[1] or 0) * 3600 + float(clock[2]) * 60 + float(clock[3])
        return float("nan")


def _stem(written: str) -> str:
    name = written.replace("\\", "/").rpartition("/")[2]
    return clean(name.rpartition(".")[0] or name)


def _unpacked(row: dict[str, Any]) -> dict[str, Any]:
    """Our own tables keep what has no column in one of JSON, which has the last word."""
    try:
        return without(row, "other_fields") | orjson.loads(row["other_fields"])
    except (TypeError, ValueError):
        return row
