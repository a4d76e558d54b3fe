"""What this machine computes fastest in, and how work is spread over it."""

import platform
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import chain
from threading import Semaphore
from typing import Any, TypeVar

import torch
from more_itertools import chunked, map_reduce

from corpus import threads
from corpus.speech import SAMPLE_RATE, Samples

Item = TypeVar("Item")
Result = TypeVar("Result")

# Torch counts only physical cores, and heeds OMP_NUM_THREADS.
CORES = min(torch.get_num_threads(), threads.CORES)
MOST_LANES = 8  # beyond this, threads wait on Python's lock; each lane then gets several cores
PADDED_BATCH = 10 * SAMPLE_RATE  # samples
GPU_BATCH = 8  # times the size of a batch on a CPU


@dataclass(frozen=True)
class Hardware:
    device: str
    dtype: torch.dtype  # of activations
    levels: int = 0  # the largest 8-bit weight, or 0 to multiply in `dtype`


@cache
def hardware() -> Hardware:
    if torch.cuda.is_available():
        return Hardware("cuda", torch.float16)
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return Hardware("cpu", torch.float32)
    dtype = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
    # Without VNNI, pairs of products are summed in 16 bits, which full-size weights overflow.
    return Hardware("cpu", dtype, 127 if torch.cpu._is_vnni_supported() else 63)


def lanes() -> int:
    return min(CORES, MOST_LANES) if hardware().device == "cpu" else 1


def side_by_side(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """The result for each item, with the cores shared out among the items.

    Cores that split one operation wait for each other after it, and all stall if one is needed
    elsewhere. Cores that each take an item never wait.
    """
    share = CORES // max(min(lanes(), len(items)), 1)

    def run(item: Item) -> Result:
        if torch.get_num_threads() != share:
            torch.set_num_threads(share)
        with torch.inference_mode():
            return work(item)

    # Items wait here and not in the pool, which would work through them all after a Ctrl-C.
    pool, free = _lanes()
    running = []
    for item in items:
        free.acquire()
        try:
            running.append(pool.submit(run, item))
        except RuntimeError:  # Python is ending, and would wait for ever for the next caller
            free.release()
            raise
        running[-1].add_done_callback(lambda _: free.release())
    return [one.result() for one in running]


def in_batches(
    work: Callable[[list[Item]], list[Result]],
    items: Sequence[Item],
    size: int,
    length: Callable[[Any], int] = len,
) -> list[Result]:
    """The result for each item, from batches of items that are alike in length.

    The lengths in a batch add up to about `size`, or more on a GPU. Every lane gets as many.
    """
    lengths = [length(item) for item in items]
    total = sum(lengths)
    size *= 1 if hardware().device == "cpu" else GPU_BATCH
    count = lanes() * max(round(total / size / lanes()), 1)
    batches: dict[int, list[int]] = {}
    passed = 0
    for index in sorted(range(len(items)), key=lambda i: -lengths[i]):
        middle = passed + lengths[index] // 2
        batches.setdefault(middle * count // (total + 1), []).append(index)
        passed += lengths[index]
    return _through(work, items, list(batches.values()))


def in_padded_batches(
    work: Callable[[list[Samples]], list[Result]], clips: Sequence[Samples]
) -> list[Result]:
    """The same for work that pads its clips to one length, which pays only on a GPU.

    On a CPU, only clips of the very same length go together, as the shortest do once filled out.
    """
    if hardware().device != "cpu":
        return in_batches(work, clips, PADDED_BATCH)
    alike = map_reduce(range(len(clips)), lambda index: len(clips[index]))
    batches = [
        batch
        for length, same in sorted(alike.items(), reverse=True)
        for batch in chunked(same, max(min(PADDED_BATCH // (length + 1), len(same) // lanes()), 1))
    ]
    return _through(work, clips, batches)


def _through(
    work: Callable[[list[Item]], list[Result]], items: Sequence[Item], batches: list[list[int]]
) -> list[Result]:
    results = side_by_side(lambda batch: work([items[i] for i in batch]), batches)
    found = dict(zip(chain(*batches), chain(*results), strict=True))
    return [found[index] for index in range(len(items))]


@cache
def _lanes() -> tuple[ThreadPoolExecutor, Semaphore]:
    return ThreadPoolExecutor(lanes(), "recogniser"), Semaphore(lanes())
