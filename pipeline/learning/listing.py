"""A set of examples on a worker's disk. It takes no memory for its size, and needs no database."""

import mmap
from array import array
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from corpus.audio import decode
from corpus.audio.stored import Stored
from corpus.errors import Refusal
from corpus.speech import Samples
from pipeline.training.examples import Example


class Unreadable(Refusal):
    """The audio of an example. Once its file is back, the run can go on."""


class Writer:
    def __init__(self, path: Path) -> None:
        self.path, self.file = path, path.open("wb")
        self.starts, self.ids, self.duration_ms = array("q", [0]), array("q"), 0

    def add(self, pk: int, audio: Stored, span: tuple[int, int], *facts: object) -> None:
        """`facts` are the fields of an Example, from its text on."""
        row = orjson.dumps([pk, tuple(audio), span, *facts], option=orjson.OPT_APPEND_NEWLINE)
        self.starts.append(self.starts[-1] + self.file.write(row))
        self.ids.append(pk)
        self.duration_ms += span[1] - span[0]

    def close(self) -> None:
        self.file.close()
        np.save(self.path.with_suffix(".npy"), self.starts)


class Listing(Sequence[Example]):
    def __init__(self, path: Path) -> None:
        self.path = path
        self._starts = np.load(path.with_suffix(".npy"), mmap_mode="r")

    def __reduce__(self) -> tuple[Any, ...]:
        return Listing, (self.path,)

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, index: Any) -> Any:
        start, end = self._starts[index], self._starts[index + 1]
        pk, audio, (start_ms, end_ms), *facts = orjson.loads(self._rows[start:end])
        read = partial(_read, Stored(*audio), start_ms, end_ms)
        return Example(str(pk), read, (end_ms - start_ms) / 1000, *facts)

    @cached_property
    def _rows(self) -> mmap.mmap:
        with self.path.open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _read(audio: Stored, start_ms: int, end_ms: int) -> Samples:
    try:
        return decode.read(audio, start_ms, end_ms)
    except Refusal as refusal:
        raise Unreadable(str(refusal)) from refusal
