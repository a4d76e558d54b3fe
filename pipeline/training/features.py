"""A pool of speech on the disk: filter banks computed once, and rows that are read as needed."""

import mmap
import os
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from corpus import store, threads
from pipeline.recognisers.transducer.fbank import BINS, fbank
from pipeline.training.examples import Example, Examples, Progress, Report, quietly


@dataclass(frozen=True, slots=True)
class Utterance:
    id: str
    duration_s: float
    text: str
    dialect: str
    source: str
    first_frame: int
    frames: int
    is_selected: bool = True  # whether its text is fit to train on
    is_checked: bool = False


class Pool(Sequence[Utterance]):
    """Takes no memory for its size. Pools that differ only in their rows share their features."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        summary = orjson.loads((folder / "pool.json").read_bytes())
        self.hours: float = summary["hours"]
        self.features_file = folder / summary["features"]
        self._starts = np.load(folder / "starts.npy", mmap_mode="r")

    def __reduce__(self) -> tuple[Any, ...]:
        return Pool, (self.folder,)

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, index: Any) -> Any:
        return Utterance(**orjson.loads(self._rows[self._starts[index] : self._starts[index + 1]]))

    def __iter__(self) -> Iterator[Utterance]:
        with (self.folder / "rows.jsonl").open("rb") as rows:
            for row in rows:
                yield Utterance(**orjson.loads(row))

    def spread(self, most: int) -> list[Utterance]:
        """No more than `most` utterances, from all over the pool."""
        count = min(most, len(self))
        return [self[number * len(self) // count] for number in range(count)]

    def load(self, utterances: Sequence[Utterance]) -> tuple[Tensor, Tensor]:
        """Their features, padded to one length, and how many frames each has."""
        spans = [self.features[u.first_frame : u.first_frame + u.frames] for u in utterances]
        features = [torch.from_numpy(np.array(span)).float() for span in spans]
        return pad_sequence(features, batch_first=True), torch.tensor([len(f) for f in features])

    @cached_property
    def features(self) -> np.ndarray:
        return np.memmap(self.features_file, np.float16, "r").reshape(-1, BINS)

    @cached_property
    def _rows(self) -> mmap.mmap:
        with (self.folder / "rows.jsonl").open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def prepare(examples: Examples, folder: Path, report: Report = quietly) -> Pool:
    """Reads `examples` once, or not at all if `folder` already holds them."""
    features_file = folder / "features.f16"
    return write(_extracted(examples, features_file, report), features_file, folder)


def write(utterances: Iterable[Utterance], features_file: Path, folder: Path) -> Pool:
    """A pool of these rows, unless `folder` holds a finished one."""
    if not (folder / "pool.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        starts, seconds = array("q", [0]), 0.0
        with (folder / "rows.jsonl").open("wb") as rows:
            for utterance in utterances:
                starts.append(starts[-1] + rows.write(orjson.dumps(utterance) + b"\n"))
                seconds += utterance.duration_s
        np.save(folder / "starts.npy", starts)
        summary = {"hours": seconds / 3600, "features": os.path.relpath(features_file, folder)}
        store.put(folder / "pool.json", orjson.dumps(summary))
    return Pool(folder)


def _extracted(examples: Examples, features_file: Path, report: Report) -> Iterator[Utterance]:
    def extract(example: Example) -> tuple[Example, Tensor]:
        return example, fbank(example.audio()).half()

    first = 0
    with features_file.open("wb") as file:
        for done, (e, features) in enumerate(threads.in_parallel(extract, examples), 1):
            file.write(features.numpy().tobytes())
            facts = e.id, e.duration_s, e.text, e.dialect, e.source
            yield Utterance(*facts, first, len(features), is_checked=e.is_checked)
            first += len(features)
            report(Progress("features", done, 0))
