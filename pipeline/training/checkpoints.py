"""All that a run needs to go on, in one file that is replaced whole."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from corpus import store
from corpus.errors import Refusal
from pipeline.training.examples import Point

FILE = "checkpoint.pt"

Weights = dict[str, Tensor]


@dataclass
class State:
    plan: dict[str, Any]
    step: int = 0
    epoch: int = 0
    batches: int = 0  # done in this epoch
    curve: list[dict[str, Any]] = field(default_factory=list)
    mean: Weights = field(default_factory=dict)
    parts: dict[str, Any] = field(default_factory=dict)  # of the model, optimiser and scaler

    def points(self) -> tuple[Point, ...]:
        return tuple(Point(**point) for point in self.curve)

    def restore(self, model: nn.Module, optimiser: Any, scaler: Any) -> None:
        parts, self.parts = self.parts, {}
        if parts:
            model.load_state_dict(parts["model"], strict=False)
            optimiser.load_state_dict(parts["optimiser"])
            if scaler and parts["scaler"]:
                scaler.load_state_dict(parts["scaler"])

    def save(self, folder: Path, model: nn.Module, optimiser: Any, scaler: Any, last: bool) -> None:
        """The last checkpoint keeps only the result."""
        parts = {
            "model": learnt(model),
            "optimiser": optimiser.state_dict(),
            "scaler": scaler and scaler.state_dict(),
        }
        with store.replacing(folder / FILE) as draft, draft.open("wb") as file:
            torch.save(vars(self) | {"parts": {} if last else parts}, file)


def read(folder: Path, plan: dict[str, Any]) -> State:
    """The run in `folder`, or a new one. A run goes on only under the plan that began it."""
    if not (folder / FILE).exists():
        return State(plan)
    state = State(**torch.load(folder / FILE, "cpu", weights_only=True))
    if changed := [name for name in plan if plan[name] != state.plan.get(name)]:
        raise Refusal(
            f"The run in {folder} was begun with other settings ({', '.join(changed)}). "
            "Use the same ones, or another folder."
        )
    return state


def learnt(model: nn.Module) -> Weights:
    every = model.named_parameters(remove_duplicate=False)
    frozen = {name for name, parameter in every if not parameter.requires_grad}
    return {name: value for name, value in model.state_dict().items() if name not in frozen}
