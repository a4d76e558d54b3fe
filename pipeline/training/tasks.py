"""What the loop is given to train a Zipformer: transcripts, or the clusters of masked speech."""

import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from zipformer.modules.optim import ScaledAdam

from pipeline.training import evaluation, noise
from pipeline.training.encoder import STRIDE, Encoder, is_speech, levelled
from pipeline.training.features import Pool, Utterance
from pipeline.training.loop import Plan
from pipeline.training.network import Network
from pipeline.training.pieces import Pieces
from pipeline.training.presets import Preset, Settings

CHECKPOINTS = 10  # in a run, or more if they would be further apart than:
MOST_STEPS_APART = 2000
AVERAGED = 0.2  # the last share of a run's checkpoints
WARM_BATCHES = 2000  # on the preset's clock, as is:
DECAY_BATCHES = 7500
CTC_BATCHES = 10_000  # until then CTC leads, and so decides in which frame a token belongs
NOISE_BATCHES = (2000, 6000)  # noise sets in between these
COOLING = 0.4  # the last share of a run, in which the learning rate falls to nothing
CURVE_UTTERANCES = 50  # of the dev set, at each checkpoint

MASK_FRAMES = 20
MASK_STARTS = 0.03  # the chance that a span starts in a frame: nearly half of them are hidden
UNMASKED_WEIGHT = 0.5


def plan_for(settings: Settings) -> Plan:
    steps = settings.steps or settings.preset.steps
    apart = min(max(steps // CHECKPOINTS, 1), MOST_STEPS_APART)
    return Plan(
        steps=steps,
        batch_s=settings.preset.batch_s,
        checkpoint_every=apart,
        averaged=max(round(AVERAGED * steps / apart), 1),
        precision=settings.precision,
        processes=settings.processes,
        seed=settings.seed,
    )


@dataclass(frozen=True)
class _Zipformer:
    items: Pool
    preset: Preset
    plan: Plan

    def optimiser(self, model: nn.Module) -> torch.optim.Optimizer:
        preset = self.preset
        return ScaledAdam(
            model.named_parameters(),
            preset.rate,
            clipping_scale=2.0,
            betas=preset.betas,
            scalar_lr_scale=preset.growth,
        )

    def rate(self, step: int) -> float:
        """Eden's warm-up and decay by batches; in place of its decay by epochs, a last cooling."""
        decay = (1 + (step * self.preset.pace / DECAY_BATCHES) ** 2) ** -0.25
        cooling = min((1 - step / self.plan.steps) / COOLING, 1)
        return (0.5 + 0.5 * self._warmth(step)) * decay * cooling

    def _warmth(self, step: int) -> float:
        return min(step * self.preset.pace / WARM_BATCHES, 1)

    def _wind(self, model: Any, step: int) -> None:
        encoder = getattr(model, "module", model).encoder
        encoder.set_clock(step * self.preset.pace)
        if step % self.plan.checkpoint_every == 0:
            encoder.forget()


@dataclass(frozen=True)
class Transcribing(_Zipformer):
    pieces: Pieces
    dev: Pool
    encoder: Path | None = None  # weights to start from

    def model(self) -> Network:
        tokens, dialects = len(self.pieces.names), bool(self.pieces.dialects)
        network = Network(self.preset.shape, tokens, names_dialect=dialects)
        if self.encoder:
            network.encoder.load_state_dict(load_file(self.encoder))
        return network

    def load(self, items: list[Utterance]) -> tuple[Tensor, ...]:
        spelt = [torch.tensor(self.pieces.spell(u.text, u.dialect)).long() for u in items]
        counts = torch.tensor([len(tokens) for tokens in spelt])
        return *self.items.load(items), pad_sequence(spelt, batch_first=True), counts

    def loss(self, model: nn.Module, batch: tuple[Tensor, ...], step: int) -> Tensor:
        self._wind(model, step)
        features, lengths = batch[:2]
        # Noise from the start more than doubles the wait before a network begins to hear words.
        if self.encoder or random.uniform(*NOISE_BATCHES) < step * self.preset.pace:
            features, lengths = noise.perturbed(features, lengths)
            features = noise.masked(features)
        else:
            features = levelled(features, lengths)
        return model(features, lengths, *batch[2:], min(step * self.preset.pace / CTC_BATCHES, 1))

    def validate(self, model: Network) -> dict[str, float]:
        some = self.dev.spread(CURVE_UTTERANCES)
        return {"wer": evaluation.score(model, self.pieces, self.dev, some).wer}


class Guesser(nn.Module):
    """An encoder that names the cluster of each of its frames."""

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.encoder = Encoder(preset.shape)
        self.head = nn.Linear(self.encoder.width, preset.clusters)

    def forward(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        encoded, lengths = self.encoder(features, lengths)
        return self.head(encoded), lengths


@dataclass(frozen=True)
class Unmasking(_Zipformer):
    clusters: Path  # see `clusters.assign`

    def model(self) -> Guesser:
        return Guesser(self.preset)

    def load(self, items: list[Utterance]) -> tuple[Tensor, ...]:
        every = np.load(self.clusters, mmap_mode="r")
        spans = [every[u.first_frame // STRIDE :][: u.frames // STRIDE] for u in items]
        targets = [torch.from_numpy(span.astype(np.int64)) for span in spans]
        return *self.items.load(items), pad_sequence(targets, batch_first=True)

    def loss(self, model: nn.Module, batch: tuple[Tensor, ...], step: int) -> Tensor:
        self._wind(model, step)
        features, lengths = noise.perturbed(*batch[:2])
        starts = (torch.rand(features.shape[:2], device=features.device) < MASK_STARTS).float()
        hidden = functional.max_pool1d(functional.pad(starts, (MASK_FRAMES - 1, 0)), MASK_FRAMES, 1)
        logits, frames = model(features * (1 - hidden[:, :, None]), lengths)
        # The tempo has changed, so each frame takes the target of the moment that it came from.
        places = torch.arange(logits.shape[1], device=logits.device)
        tempo = batch[0].shape[1] / features.shape[1]
        targets = batch[2][:, ((places + 1) * tempo - 0.5).long().clamp(0, batch[2].shape[1] - 1)]
        weights = hidden[:, (places + 1) * STRIDE].clamp(min=UNMASKED_WEIGHT)
        weights = weights * is_speech(frames, len(places))
        losses = functional.cross_entropy(logits.transpose(1, 2).float(), targets, reduction="none")
        return (losses * weights).sum() / weights.sum()

    def validate(self, model: Guesser) -> dict[str, float]:
        return {}
