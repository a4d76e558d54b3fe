"""Targets for masked prediction: k-means on what a trained encoder makes of the speech."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import torch
from sklearn.cluster import MiniBatchKMeans
from torch import Tensor

from corpus import store
from corpus.errors import Refusal
from pipeline.training import evaluation
from pipeline.training.encoder import STRIDE, Encoder, levelled
from pipeline.training.examples import Progress, Report
from pipeline.training.features import Pool, Utterance

FRAMES_A_CLUSTER = 1000  # that k-means is fitted on
FRAMES_AN_HOUR = 90_000


def assign(encoder: Encoder, pool: Pool, count: int, seed: int, path: Path, report: Report) -> None:
    """Write an array with a cluster for every `STRIDE` frames of the pool's features."""
    share = count * FRAMES_A_CLUSTER / max(pool.hours * FRAMES_AN_HOUR, 1)
    sample = [
        frames.cpu()
        for _, frames in _encoded(encoder, pool, pool.spread(int(share * len(pool)) + 1))
    ]
    if sum(map(len, sample)) < count:
        raise Refusal(f"There is too little unlabelled speech to find {count} clusters in.")
    means = MiniBatchKMeans(count, batch_size=4096, random_state=seed).fit(
        torch.cat(sample).numpy()
    )
    centres = torch.from_numpy(means.cluster_centers_).to(next(encoder.parameters()))

    with store.replacing(path) as draft:
        clusters = np.lib.format.open_memmap(
            draft, "w+", np.uint16, (len(pool.features) // STRIDE,)
        )
        for done, (utterance, frames) in enumerate(_encoded(encoder, pool, pool), 1):
            nearest = torch.cdist(frames, centres).argmin(1).cpu().numpy()
            # The encoder loses a frame or two at the end.
            first, room = utterance.first_frame // STRIDE, utterance.frames // STRIDE
            clusters[first : first + room] = np.pad(nearest, (0, room - len(nearest)), "edge")
            report(Progress("clusters", done, len(pool)))
        clusters.flush()


def _encoded(
    encoder: Encoder, pool: Pool, utterances: Iterable[Utterance]
) -> Iterator[tuple[Utterance, Tensor]]:
    for batch, features, lengths in evaluation.loaded(encoder, pool, utterances):
        with torch.no_grad():
            encoded, frames = encoder(levelled(features, lengths), lengths)
        for utterance, row, length in zip(batch, encoded, frames.tolist(), strict=True):
            yield utterance, row[:length]
