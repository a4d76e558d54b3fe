"""Decoding a pool with a network in torch, and scoring what it heard."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor, nn

from corpus import threads
from corpus.text.errors import Errors, count_errors
from pipeline.recognisers.transducer import greedy
from pipeline.training import export, sampling
from pipeline.training.features import Pool, Utterance
from pipeline.training.network import Network
from pipeline.training.pieces import Pieces
from pipeline.training.results import Scores
from pipeline.training.scores import Row, scores

BATCH_S = 100


@dataclass(frozen=True)
class Hypothesis:
    utterance: Utterance
    text: str
    dialect: str
    confidence: float  # of the weakest token


def evaluate(model: Path, test: Pool) -> Scores:
    """The scores of the model in this folder."""
    return score(*export.read(model), test, test)


def score(network: Network, pieces: Pieces, pool: Pool, utterances: Iterable[Utterance]) -> Scores:
    def rows(given: bool) -> Iterator[Row]:
        for heard in decode(network, pieces, pool, utterances, given=given):
            said = heard.utterance
            yield Row(said.text, heard.text, said.dialect, heard.dialect, said.duration_s)

    heard = list(rows(given=False))
    found = scores(heard, pieces.language, routed=bool(pieces.dialects))
    if found.routing:
        given_wer = scores(rows(given=True), pieces.language).wer
        found = replace(found, routing=replace(found.routing, given_wer=given_wer))
    if pieces.written:
        errors = (count_errors(row.reference.split(), row.hypothesis.split()) for row in heard)
        found = replace(found, written_wer=sum(errors, Errors()).percent)
    return found


def decode(
    network: Network,
    pieces: Pieces,
    pool: Pool,
    utterances: Iterable[Utterance],
    *,
    given: bool = False,
) -> Iterator[Hypothesis]:
    """In no useful order. With `given`, the network is told each utterance's dialect."""
    dialects = [pieces.dialect_token(name) for name in pieces.dialects]
    for batch, features, lengths in loaded(network, pool, utterances):
        told = [pieces.dialect_token(u.dialect) for u in batch] if given else []
        with torch.no_grad():
            found = greedy.search(network, *network.encode(features, lengths), dialects, told)
        for utterance, emissions in zip(batch, found, strict=True):
            text, dialect = pieces.read([emission.token for emission in emissions])
            weakest = min((emission.log_prob for emission in emissions), default=-math.inf)
            yield Hypothesis(utterance, text, dialect, math.exp(weakest))


def loaded(
    network: nn.Module, pool: Pool, utterances: Iterable[Utterance]
) -> Iterator[tuple[list[Utterance], Tensor, Tensor]]:
    """Batches with their features and lengths, on the network's device."""
    device = next(network.parameters()).device
    batches = sampling.batches(utterances, BATCH_S, seed=0, epoch=0)
    for batch, (features, lengths) in threads.ahead((b, pool.load(b)) for b in batches):
        yield batch, features.to(device), lengths.to(device)
