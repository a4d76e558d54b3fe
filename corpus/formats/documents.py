"""JSON and Parquet, one record at a time."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, TextIO

import ijson
import orjson

from corpus.audio.stored import MAX_ROW_GROUP_BYTES
from corpus.errors import Refusal
from corpus.formats import table
from corpus.formats.entry import BadRow
from corpus.formats.files import UNREADABLE, open_text

MAX_LINE_CHARACTERS = 1_000_000
MAX_ITEM_CHARACTERS = 32_000_000  # of one item in a JSON document, such as a recording
MAX_DEPTH = 300  # ijson's memory grows with the square of the nesting
ESCAPE = re.compile(rb"\\.", re.DOTALL)
STEPS = dict(zip(b"[{]}", (1, 1, -1, -1), strict=True))
UNMARKED = bytes(set(range(256)) - set(b'"[{]}'))

Record = tuple[str, dict[str, Any]]  # its place, for messages, and its content


def records(path: Path) -> Iterator[Record | Refusal]:
    """The objects in JSON Lines, or in one JSON list."""
    with open_text(path) as file:
        is_list = file.read(4096).lstrip().startswith("[")
    return items(path, "item") if is_list else _lines(path)


def items(path: Path, prefix: str) -> Iterator[Record | Refusal]:
    """The objects at `prefix` in a JSON document; `audios.item` is each in the list "audios"."""
    number = 0
    try:
        with open_text(path) as file:
            source = _Bounded(file)
            for number, item in enumerate(ijson.items(source, prefix, use_float=True), 1):
                source.characters = 0
                yield _record(f"{path}, item {number}", item)
    except (ijson.JSONError, *UNREADABLE) as error:
        cause = str(error).partition("\n")[0]
        raise Refusal(f"{path}, item {number + 1}: not JSON, or cut short ({cause}).") from error


def whole(file: TextIO, path: Path) -> dict[str, Any]:
    """A JSON document about one recording."""
    text = file.read(MAX_ITEM_CHARACTERS + 1)
    if len(text) > MAX_ITEM_CHARACTERS:
        raise Refusal(f"{path}: over the limit of {MAX_ITEM_CHARACTERS:,} characters.")
    if isinstance(record := _parsed(str(path), text), Refusal):
        raise record
    return record[1]


def parquet_columns(path: Path) -> dict[str, str]:
    """Each column's name and type."""
    from pyarrow import ArrowException, parquet

    try:
        with path.open("rb") as file:
            return {column.name: str(column.type) for column in parquet.read_schema(file)}
    except (ArrowException, OSError) as error:
        raise Refusal(f"{path}: not Parquet, or cut short.") from error


def parquet_rows(path: Path, *, with_audio: bool = False) -> Iterator[Record]:
    from pyarrow import ArrowException, parquet

    number = 0
    try:
        with (
            path.open("rb") as raw,
            parquet.ParquetFile(raw, buffer_size=2**20, pre_buffer=False) as file,
        ):
            groups: Sequence[Any] = list(map(file.metadata.row_group, range(file.num_row_groups)))
            if with_audio and any(g.total_byte_size > MAX_ROW_GROUP_BYTES for g in groups):
                raise Refusal(
                    f"{path}: a row group is over the limit of {MAX_ROW_GROUP_BYTES >> 20} MiB. "
                    "Write the table again with a smaller row_group_size."
                )
            for batch in file.iter_batches(16 if with_audio else 1024, use_threads=False):
                for row in batch.to_pylist():
                    number += 1
                    yield f"{path}, row {number}", row
    except (ArrowException, OSError, ValueError) as error:
        raise Refusal(f"{path}, after row {number}: damaged ({error}).") from error


class _Bounded:
    """A text file as UTF-8, refused where one item goes on for too long or nests too deeply."""

    def __init__(self, file: TextIO) -> None:
        self._file, self.characters = file, 0
        self._depth, self._in_string, self._escape = 0, 0, b""

    def read(self, size: int) -> bytes:
        text = self._file.read(size // 4)
        self.characters += len(text)
        if self.characters > MAX_ITEM_CHARACTERS:
            limit = f"{MAX_ITEM_CHARACTERS:,} characters"
            raise Refusal(f"{self._file.name}: one item is over the limit of {limit}.")
        if self._deepest(data := text.encode()) > MAX_DEPTH:
            raise Refusal(f"{self._file.name}: nested over the limit of {MAX_DEPTH} levels.")
        return data

    def _deepest(self, data: bytes) -> int:
        plain = ESCAPE.sub(b"", self._escape + data)
        self._escape = b"\\" if plain.endswith(b"\\") else b""
        parts = plain.translate(None, UNMARKED).split(b'"')
        brackets = b"".join(parts[self._in_string :: 2])
        depths = list(accumulate(map(STEPS.__getitem__, brackets), initial=self._depth))
        self._depth, self._in_string = depths[-1], (self._in_string + len(parts) - 1) % 2
        return max(depths)


def _lines(path: Path) -> Iterator[Record | Refusal]:
    name = str(path)
    for number, line in table.numbered_lines(path, MAX_LINE_CHARACTERS):
        if number == 1 and line.strip() == "{":
            raise Refusal(f"{name}, line 1: a manifest has one whole JSON object on each line.")
        if not line.isspace():
            yield _parsed(f"{name}, line {number}", line)


def _parsed(place: str, text: str) -> Record | Refusal:
    try:
        return _record(place, orjson.loads(text))
    except orjson.JSONDecodeError:
        pass  # Python's own writer allows NaN, and people type tabs into strings
    try:
        return _record(place, json.loads(text.lstrip("\ufeff"), strict=False))
    except json.JSONDecodeError as error:
        return BadRow(place, "", f"not JSON ({error.msg} at character {error.pos + 1}).")
    except RecursionError:
        return BadRow(place, "", "nested too deeply.")
    except ValueError:
        return BadRow(place, "", "a number is too long.")


def _record(place: str, value: Any) -> Record | Refusal:
    if isinstance(value, dict):
        return place, value
    return BadRow(place, "", "a manifest has one JSON object for each row.")
