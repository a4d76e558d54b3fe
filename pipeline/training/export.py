"""A trained Zipformer's folder: icefall's ONNX files for sherpa-onnx, and the weights for torch."""

import json
import shutil
import warnings
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import onnx
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from zipformer.modules.zipformer import CompactRelPositionalEncoding

from pipeline.recognisers.transducer.fbank import BINS
from pipeline.training.network import Network
from pipeline.training.pieces import Pieces
from pipeline.training.presets import Shape

LONGEST_FRAMES = 5000  # at 50 a second: the exported encoder hears up to 100 s at once


def write(network: Network, pieces: Pieces, shape: Shape, folder: Path) -> None:
    """The folder appears whole or not at all."""
    part = folder.with_suffix(".part")
    shutil.rmtree(part, ignore_errors=True)
    part.mkdir(parents=True)
    save_file(
        {k: v.contiguous() for k, v in network.state_dict().items()}, part / "weights.safetensors"
    )
    (part / "bpe.model").write_bytes(pieces.model)
    lines = [f"{name} {number}\n" for number, name in enumerate(pieces.names)]
    (part / "tokens.txt").write_text("".join(lines), "utf-8")
    text = {"language": pieces.language, "written": pieces.written, "dialects": pieces.dialects}
    (part / "zipformer.json").write_text(json.dumps({"shape": asdict(shape), "text": text}))
    _write_onnx(read(part)[0].cpu(), shape.joiner, len(pieces.names), part)
    part.replace(folder)


def read(folder: Path) -> tuple[Network, Pieces]:
    about = json.loads((folder / "zipformer.json").read_bytes(), object_hook=_with_tuples)
    pieces = Pieces((folder / "bpe.model").read_bytes(), **about["text"])
    shape, weights = Shape(**about["shape"]), load_file(folder / "weights.safetensors")
    network = Network(shape, len(pieces.names), names_dialect="summary.weight" in weights)
    network.load_state_dict(weights)
    return network.to("cuda" if torch.cuda.is_available() else "cpu").eval(), pieces


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(v) if isinstance(v, list) else v for name, v in fields.items()}


class _Method(nn.Module):
    """One of a network's methods as a module, which is what the exporter takes."""

    def __init__(self, network: Network, method: Callable[..., Any]) -> None:
        super().__init__()
        self.network, self.method = network, method

    def forward(self, *inputs: Tensor) -> Any:
        return self.method(*inputs)


def _write_onnx(network: Network, width: int, tokens: int, folder: Path) -> None:
    for module in network.modules():
        if isinstance(module, CompactRelPositionalEncoding):  # its table is fixed by the trace
            module.extend_pe(torch.zeros(LONGEST_FRAMES))
    rows = torch.zeros(2, width)
    _trace(
        _Method(network, network.encode),
        {"x": torch.zeros(2, 100, BINS), "x_lens": torch.tensor([100, 90])},
        ["encoder_out", "encoder_out_lens"],
        {"model_type": "zipformer2", "version": 1},
        folder / "encoder.onnx",
    )
    _trace(
        _Method(network, network.predict),
        {"y": torch.zeros(2, network.context, dtype=torch.long)},
        ["decoder_out"],
        {"context_size": network.context, "vocab_size": tokens},
        folder / "decoder.onnx",
    )
    _trace(
        _Method(network, network.join),
        {"encoder_out": rows, "decoder_out": rows.clone()},
        ["logit"],
        {"joiner_dim": width},
        folder / "joiner.onnx",
    )


def _trace(
    part: _Method, inputs: dict[str, Tensor], outputs: list[str], facts: dict[str, Any], path: Path
) -> None:
    axes = {name: {0: "N"} for name in (*inputs, *outputs)}
    if "x" in inputs:
        axes |= {"x": {0: "N", 1: "T"}, "encoder_out": {0: "N", 1: "frames"}}
    # The package's modules are written for the tracing exporter, which warns of each assertion.
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            part.eval(),
            tuple(inputs.values()),
            path,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {name: str(value) for name, value in facts.items()})
    onnx.save(model, path)
