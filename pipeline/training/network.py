"""A Zipformer transducer, as icefall builds it, and its loss."""

import math
from collections.abc import Callable
from importlib.util import find_spec

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchaudio.functional import rnnt_loss
from zipformer.modules.model import Decoder, Joiner
from zipformer.modules.scaling import ScaledLinear

from pipeline.recognisers.transducer.greedy import BLANK
from pipeline.training.encoder import Encoder, is_speech, levelled
from pipeline.training.presets import Shape

HAS_K2 = bool(getattr(find_spec("k2"), "origin", None))  # a mere folder of that name has none
BLANK_ODDS = 8


class Network(nn.Module):
    context = 2

    def __init__(self, shape: Shape, tokens: int, *, names_dialect: bool = False) -> None:
        super().__init__()
        self.encoder = Encoder(shape)
        self.predictor = Decoder(tokens, shape.joiner, BLANK, self.context)
        self.joiner = Joiner(self.encoder.width, shape.joiner, shape.joiner, tokens)
        self.summary = nn.Linear(self.encoder.width, self.encoder.width) if names_dialect else None
        # These serve only the loss.
        self.ctc = nn.Linear(self.encoder.width, tokens)
        self.rough_encoder = ScaledLinear(self.encoder.width, tokens, initial_scale=0.25)
        self.rough_predictor = ScaledLinear(shape.joiner, tokens, initial_scale=0.25)
        # Most frames are blank. Left to find that out, the first steps have gradients so large
        # that Adam, which remembers them, creeps for hundreds of steps afterwards.
        with torch.no_grad():
            for layer in self.ctc, self.joiner.output_linear, self.rough_encoder:
                layer.bias[BLANK] = math.log(BLANK_ODDS * tokens)

    def encode(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        encoded, lengths = self._frames(levelled(features, lengths), lengths)
        return self.joiner.encoder_proj(encoded), lengths

    def predict(self, contexts: Tensor) -> Tensor:
        return self.joiner.decoder_proj(self.predictor(contexts, need_pad=False)[:, 0])

    def join(self, encoded: Tensor, predicted: Tensor) -> Tensor:
        return self.joiner(encoded, predicted, project_input=False)

    def forward(
        self, features: Tensor, lengths: Tensor, targets: Tensor, counts: Tensor, warmth: float
    ) -> Tensor:
        """The loss for each frame, from levelled features. `warmth` goes from 0 to 1 early on."""
        encoded, frames = self._frames(features, lengths)
        fits = counts <= frames  # a text that is too long for its audio teaches nothing
        counts = counts * fits
        # k2 takes no more columns of tokens than there are frames, and no fewer than one.
        targets = functional.pad(targets, (0, 1), value=BLANK)[:, : max(int(counts.max()), 1)]
        predicted = self.predictor(functional.pad(targets, (1, 0), value=BLANK))
        exact = self.joiner.encoder_proj(encoded), self.joiner.decoder_proj(predicted)
        if HAS_K2:
            from pipeline.training import pruned

            rough = self.rough_encoder(encoded), self.rough_predictor(predicted)
            simple, near = pruned.losses(rough, exact, self.join, targets, (frames, counts))
            # The pruning is no better than the simple joiner, so that learns first.
            losses = (1 - 0.5 * warmth) * simple + (0.1 + 0.9 * warmth) * near
        else:
            losses = (0.1 + 0.9 * warmth) * full_losses(exact, self.join, targets, (frames, counts))
        # CTC has no predictor to lean on, so it makes the encoder listen from the first step.
        log_probs = self.ctc(encoded).float().log_softmax(2).transpose(0, 1)
        ctc = functional.ctc_loss(log_probs, targets, frames, counts, BLANK, "none", True)
        return ((losses + ctc) * fits).sum() / frames.sum()

    def _frames(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """The dialect is written in the first frame, so that is given the mean of them all."""
        encoded, frames = self.encoder(features, lengths)
        if self.summary is None:
            return encoded, frames
        inside = is_speech(frames, encoded.shape[1])[:, :, None]
        mean = (encoded * inside).sum(1, keepdim=True) / frames.clamp(min=1)[:, None, None]
        return torch.cat([encoded[:, :1] + self.summary(mean), encoded[:, 1:]], 1), frames


def full_losses(
    exact: tuple[Tensor, Tensor],
    join: Callable[[Tensor, Tensor], Tensor],
    targets: Tensor,
    lengths: tuple[Tensor, Tensor],
) -> Tensor:
    """Each row's loss over its whole lattice, from torchaudio.

    Here a token takes up its frame, as it does in decoding, whereas torchaudio's stays in it. So
    torchaudio's time is the number of blanks so far, and the frame is that plus the tokens so far.
    It is given only the two moves that a path can make, which is far less to read.
    """
    (encoded, predicted), (frames, counts) = exact, lengths
    waits, most = frames - counts + 1, int(counts.max())
    times = (torch.arange(int(waits.max()))[:, None] + torch.arange(most + 1)).to(frames.device)
    # Not by indexing, whose gradient a CPU sums in whatever order its threads get there.
    heard = encoded.index_select(1, times.clamp(max=encoded.shape[1] - 1).flatten())
    logits = join(heard.unflatten(1, times.shape), predicted[:, None, : most + 1])
    following = functional.pad(targets, (0, 1), value=BLANK)[:, : most + 1]
    moves = torch.stack([torch.full_like(following, BLANK), following], 2)
    pairs = logits.float().log_softmax(3).gather(3, moves[:, None].expand(-1, len(times), -1, -1))
    pairs = pairs * (times < frames[:, None, None])[..., None]  # its closing blank is free
    sizes = torch.ones_like(targets[:, :most]).int(), waits.int(), counts.int()
    return rnnt_loss(pairs, *sizes, blank=0, reduction="none", fused_log_softmax=False)
