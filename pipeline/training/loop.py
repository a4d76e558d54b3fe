"""The one training loop.

Every step's randomness comes from the seed, the step and the rank, and its batch from replaying
the sampler. So a checkpoint holds no generator's state, and on a CPU a resumed run ends with the
very weights of an unbroken one.
"""

import math
import random
import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from itertools import count, islice
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.state import AcceleratorState
from accelerate.utils import send_to_device
from torch import Tensor, nn

from corpus import threads
from corpus.errors import Refusal
from pipeline.recognisers import hardware
from pipeline.training import checkpoints, processes, sampling
from pipeline.training.checkpoints import State, Weights
from pipeline.training.examples import Point, Progress, Report, quietly


@dataclass(frozen=True)
class Plan:
    steps: int
    batch_s: float  # of audio, padding included, for each process
    checkpoint_every: int = 100  # steps
    averaged: int = 1  # the result is the mean of this many last checkpoints
    clip: float | None = None  # the largest norm of the gradient
    precision: str = "auto"  # "no", "bf16" or "fp16"; "auto" is mixed on a GPU only
    processes: int = 0  # 0 is one for each GPU, or one without any
    seed: int = 0


class Task(Protocol):
    """What is to be learnt. To train in several processes, it must pickle."""

    @property
    def items(self) -> Iterable[Any]:
        """Things with a `duration_s`, such as examples: the same ones each time they are read."""

    def model(self) -> nn.Module:
        """The model before training. Its frozen parameters are left out of checkpoints."""

    def optimiser(self, model: Any) -> torch.optim.Optimizer: ...

    def rate(self, step: int) -> float:
        """The factor on the optimiser's learning rates. Steps count from 0."""

    def load(self, items: list[Any]) -> Any:
        """Tensors in tuples, lists or dicts. Runs ahead on a thread, so nothing here is random."""

    def loss(self, model: nn.Module, batch: Any, step: int) -> Tensor:
        """Calls `model(...)` once. It may be wrapped, so its attributes are out of reach."""

    def validate(self, model: Any) -> dict[str, float]:
        """Scores on the dev set, for the curve."""


@dataclass(frozen=True)
class Trained:
    model: Any  # averaged, in evaluation mode, on the device that trained it
    curve: tuple[Point, ...]


def train(task: Task, plan: Plan, folder: Path, report: Report = quietly) -> Trained:
    """Train from where `folder` left off. A run that has finished is only read back."""
    # A thread that is new to torch starts with the share of the cores that a lane last took.
    torch.set_num_threads(hardware.CORES)
    folder.mkdir(parents=True, exist_ok=True)
    state = checkpoints.read(folder, asdict(plan))
    if state.step < plan.steps:
        ranks = plan.processes or max(torch.cuda.device_count(), 1)
        del state
        if ranks == 1:
            _run(task, plan, folder, report)
        else:
            processes.run(_run, (task, plan, folder), ranks, report)
        state = checkpoints.read(folder, asdict(plan))
    _seed(plan.seed)
    model = task.model()
    model.load_state_dict(state.mean, strict=False)
    return Trained(model.to("cuda" if torch.cuda.is_available() else "cpu").eval(), state.points())


def _run(task: Task, plan: Plan, folder: Path, report: Report) -> None:
    engine = _engine(plan)
    _seed(plan.seed)
    bare = task.model().to(engine.device)
    optimiser = task.optimiser(bare)
    rates = [group["lr"] for group in optimiser.param_groups]
    state = checkpoints.read(folder, asdict(plan))
    state.restore(bare, optimiser, engine.scaler)
    model, optimiser = engine.prepare(bare, optimiser)
    model.train()

    def load(chosen: tuple[int, int, list[Any]]) -> tuple[int, int, float, Any]:
        epoch, done, items = chosen
        return epoch, done, sum(item.duration_s for item in items), task.load(items)

    chosen = islice(_batches(task, plan, state, engine), plan.steps - state.step)
    sums, since = torch.zeros(3, device=engine.device), time.perf_counter()
    for state.epoch, state.batches, audio_s, batch in threads.ahead(map(load, chosen)):
        _seed(plan.seed, state.step, engine.process_index)
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * task.rate(state.step)
        loss = task.loss(model, send_to_device(batch, engine.device), state.step)
        engine.backward(loss)
        if plan.clip:
            engine.clip_grad_norm_(model.parameters(), plan.clip)
        optimiser.step()
        optimiser.zero_grad()
        state.step += 1
        if math.isfinite(loss.item()):
            sums += sums.new_tensor([loss.item(), 1, audio_s])
        if state.step % plan.checkpoint_every == 0 or state.step == plan.steps:
            totals = engine.reduce(sums, "sum").tolist()
            if engine.is_main_process:
                state.curve.append(asdict(_point(task, bare, state, totals, since)))
                _average(state, checkpoints.learnt(bare), plan)
                state.save(folder, bare, optimiser, engine.scaler, last=state.step == plan.steps)
            sums, since = sums.zero_(), time.perf_counter()
        if engine.is_main_process:
            report(Progress("training", state.step, plan.steps, state.points()))
    engine.wait_for_everyone()
    engine.end_training()


def _engine(plan: Plan) -> Accelerator:
    precision, has_gpu = plan.precision, torch.cuda.is_available()
    if precision == "auto":
        has_bf16 = has_gpu and torch.cuda.is_bf16_supported(including_emulation=False)
        precision = "bf16" if has_bf16 else "fp16" if has_gpu else "no"
    # Accelerate keeps its settings for the life of a process, and a worker trains many models.
    AcceleratorState._reset_state(reset_partial_state=True)
    # Layers are skipped at random, in the Zipformer as in wav2vec2.
    skipping = DistributedDataParallelKwargs(find_unused_parameters=True)
    return Accelerator(cpu=not has_gpu, mixed_precision=precision, kwargs_handlers=[skipping])


def _batches(
    task: Task, plan: Plan, state: State, engine: Accelerator
) -> Iterator[tuple[int, int, list[Any]]]:
    """Each batch still to come, with its epoch and how many of that epoch's are then done."""
    skip = state.batches
    for epoch in count(state.epoch):
        done = 0
        for items in sampling.batches(
            task.items,
            plan.batch_s,
            seed=plan.seed,
            epoch=epoch,
            rank=engine.process_index,
            ranks=engine.num_processes,
        ):
            done += 1
            if done > skip:
                yield epoch, done, items
        if not done:
            raise Refusal("There is nothing to train on.")
        skip = 0


def _point(task: Task, model: nn.Module, state: State, totals: list[float], since: float) -> Point:
    loss, steps, audio_s = totals
    if not steps:
        raise Refusal(
            f"Training diverged: no loss was finite before step {state.step}. "
            "Try a lower learning rate, or full precision."
        )
    before = state.points()[-1] if state.curve else Point(0, 0, 0, 0)
    elapsed_s = before.elapsed_s + time.perf_counter() - since
    with torch.no_grad():
        dev = task.validate(model.eval())
    model.train()
    return Point(state.step, loss / steps, before.audio_s + audio_s, elapsed_s, dev)


def _average(state: State, weights: Weights, plan: Plan) -> None:
    """A running mean, so that only one checkpoint is ever on the disk."""
    total = math.ceil(plan.steps / plan.checkpoint_every)
    taken = len(state.curve) - max(total - plan.averaged, 0)
    for name, value in weights.items() if taken > 0 else ():
        value = value.to("cpu", copy=True)
        is_blended = taken > 1 and value.is_floating_point()
        state.mean[name] = state.mean[name].lerp(value, 1 / taken) if is_blended else value


def _seed(*numbers: int) -> None:
    seed = int(np.random.SeedSequence([len(numbers), *numbers]).generate_state(1)[0])
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)
