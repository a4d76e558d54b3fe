"""A model's weights in the form that this machine multiplies fastest."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import torch
from filelock import FileLock
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn import functional

from corpus import store
from pipeline.recognisers.checkpoint import Checkpoint, weight_files
from pipeline.recognisers.hardware import hardware

Weights = dict[str, Tensor]

FORM = 1  # part of a converted file's name: raise it when conversion changes
MIDDLE = 128  # the byte that stands for zero
# Adding this rounds a float and leaves the result in its lowest byte, which torch then takes
# several times faster than it converts a float.
ROUNDER = 1.5 * 2**23


class Linear:
    """A matrix product, in 8-bit integers if its weights were quantised."""

    def __init__(self, weight: Tensor, bias: Tensor | None, scale: Tensor | None) -> None:
        self.bias = weight.new_zeros(len(weight), dtype=hardware().dtype) if bias is None else bias
        self.scale = scale
        self.weight = weight if scale is None else torch.ops.onednn.qlinear_prepack(weight, None)
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        self.rounder = torch.full(weight.shape[1:], ROUNDER + MIDDLE)

    def __call__(self, x: Tensor) -> Tensor:
        if self.scale is None:
            return functional.linear(x, self.weight, self.bias)
        # Each row has its own step, so that one loud frame does not blur the rest.
        wide = x.to(torch.float32, memory_format=torch.contiguous_format, copy=True)
        step = torch.maximum(wide.amax(-1, True), wide.amin(-1, True).neg_()).add_(1e-6).div_(127)
        torch.addcmul(self.rounder, wide, step.reciprocal(), out=wide)
        rows = wide.view(torch.int32).to(torch.uint8), 1.0, MIDDLE
        columns = self.weight, self.scale, self.zeros
        y = torch.ops.onednn.qlinear_pointwise(
            *rows, *columns, None, 1.0, 0, x.dtype, "none", [], ""
        )
        return torch.addcmul(self.bias, y, step.to(x.dtype), out=y)


def quantise(weight: Tensor) -> tuple[Tensor, Tensor]:
    """A matrix in 8-bit integers, and the scale of each row."""
    weight = weight.float()
    scale = weight.abs().amax(1).clamp_min(1e-8) / hardware().levels
    return (weight / scale[:, None]).round_().to(torch.int8), scale


def linear(weights: Weights, name: str) -> Linear:
    bias, scale = weights.get(f"{name}.bias"), weights.get(f"{name}.scale")
    return Linear(weights[f"{name}.matrix"], bias, scale)


def norm(weights: Weights, name: str) -> Callable[[Tensor], Tensor]:
    weight, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
    return lambda x: functional.layer_norm(x, weight.shape, weight, bias)


def merge(weights: Weights, name: str, *parts: str) -> None:
    """Replace layers that take the same input by one matrix, for `linear` to find."""
    matrices = [weights.pop(f"{part}.weight").flatten(1) for part in parts or [name]]
    biases = [
        weights.pop(f"{part}.bias", matrix.new_zeros(len(matrix)))
        for part, matrix in zip(parts or [name], matrices, strict=True)
    ]
    weights[f"{name}.matrix"] = torch.cat(matrices) if parts else matrices[0]
    weights[f"{name}.bias"] = torch.cat(biases)


def load(checkpoint: Checkpoint, arrange: Callable[[Weights], None]) -> Weights:
    """The weights as `arrange` leaves them, with each matrix quantised."""

    def convert() -> Weights:
        weights = _read(checkpoint)
        arrange(weights)
        return _reduce(weights)

    return cached(checkpoint, convert)


def cached(checkpoint: Checkpoint, make: Callable[[], Weights]) -> Weights:
    """Tensors that are made once for each version of a model and each kind of machine."""
    files = [(file.resolve(), file.stat().st_mtime_ns) for file in weight_files(checkpoint.folder)]
    key = hashlib.sha256(repr((FORM, hardware(), files)).encode()).hexdigest()[:16]
    path = checkpoint.cache / f"{Path(checkpoint.name).name}-{key}-weights.safetensors"
    checkpoint.cache.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            with store.replacing(path) as draft:
                save_file(make(), draft)
    return load_file(path, device=hardware().device)


def _read(checkpoint: Checkpoint) -> Weights:
    weights: Weights = {}
    for file in weight_files(checkpoint.folder):
        is_pickle = file.suffix == ".bin"
        weights |= torch.load(file, "cpu", weights_only=True) if is_pickle else load_file(file)
    if not weights:
        raise FileNotFoundError(
            f"{checkpoint.folder} has no model.safetensors, or only some shards"
        )
    return weights


def _reduce(weights: Weights) -> Weights:
    reduced = {}
    for name in list(weights):
        tensor = weights.pop(name)
        if name.endswith(".matrix") and hardware().levels:
            reduced[name], reduced[name.removesuffix("matrix") + "scale"] = quantise(tensor)
        else:
            reduced[name] = tensor.to(hardware().dtype, copy=True).contiguous()
    return reduced
