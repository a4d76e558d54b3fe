"""From a pretrained model and transcribed speech to a folder that loads as any `--model` does."""

import math
import shutil
from collections.abc import Sequence
from pathlib import Path

import torch
import transformers
from more_itertools import constrained_batches

from corpus.errors import Refusal
from pipeline.recognisers.checkpoint import Checkpoint, weight_files
from pipeline.recognisers.hardware import hardware
from pipeline.training import loop
from pipeline.training.examples import LONGEST_S, Example, Point, Report, quietly
from pipeline.training.finetune.ctc import CtcTuning
from pipeline.training.finetune.options import Options
from pipeline.training.finetune.task import Lesson
from pipeline.training.finetune.whisper import WhisperTuning
from pipeline.training.loop import Plan

EPOCHS = 5
FEWEST_STEPS = 60
MOST_STEPS = {"cpu": 2_000, "cuda": 20_000}
BATCH_S = {"cpu": 24, "cuda": 100}
BATCH_CLIPS = 8  # on a CPU, short clips learn more from many small steps than from few large ones
POINTS = 6  # on the curve of a short run
CHECKPOINT_EVERY = 200  # steps, at the most
DEV_BATCHES = 2


def finetune(
    base: Checkpoint,
    train: Sequence[Example],
    dev: Sequence[Example],
    folder: Path,
    options: Options,
    report: Report = quietly,
) -> tuple[tuple[Point, ...], int]:
    """Make `folder`/model, going on from where it stopped. Gives its curve and its parameters.

    No example in `train` may be over LONGEST_S.
    """
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if not weight_files(base.folder) or not (base.folder / "config.json").exists():
        raise Refusal(f"{base.name} cannot be fine-tuned. Give a Whisper or CTC model as the base.")
    with base.reading():
        is_whisper = base.config.get("model_type") == "whisper"
    plan = _plan(train, options, is_whisper)
    dialects = sorted({example.dialect for example in train} - {""}) if options.dialects else []
    lesson = Lesson(base, train, _some(dev, plan.batch_s), tuple(dialects), options, plan)
    with base.reading():
        task = WhisperTuning(lesson) if is_whisper else CtcTuning(lesson)
    trained = loop.train(task, plan, folder, report)
    network = trained.model.merged()
    shutil.rmtree(folder / "model", ignore_errors=True)
    task.save(network, folder / "model")
    return trained.curve, network.num_parameters()


def _plan(train: Sequence[Example], options: Options, is_whisper: bool) -> Plan:
    device, seconds = hardware().device, sum(example.duration_s for example in train)
    batch_s: float = BATCH_S[device]
    if device == "cpu" and not is_whisper:  # Whisper's window costs the same however full it is
        batch_s = min(batch_s, BATCH_CLIPS * seconds / len(train))
    batch_s = min(batch_s, seconds)
    ranks = options.processes or max(torch.cuda.device_count(), 1)
    steps = round(EPOCHS * seconds / batch_s / ranks)
    steps = options.steps or min(max(steps, FEWEST_STEPS), MOST_STEPS[device])
    is_quick = options.precision == "auto" and hardware().dtype == torch.bfloat16
    return Plan(
        steps,
        batch_s,
        checkpoint_every=min(math.ceil(steps / POINTS), CHECKPOINT_EVERY),
        averaged=2,
        clip=1,
        precision="bf16" if is_quick else options.precision,
        processes=options.processes,
        seed=options.seed,
    )


def _some(dev: Sequence[Example], batch_s: float) -> list[list[Example]]:
    """A few batches from all over the set."""
    wanted = DEV_BATCHES * batch_s / (sum(example.duration_s for example in dev) / len(dev))
    spread = (dev[n] for n in range(0, len(dev), math.ceil(len(dev) / wanted)))
    by_length = sorted(
        (e for e in spread if e.duration_s <= LONGEST_S), key=lambda example: example.duration_s
    )
    batches = constrained_batches(by_length, batch_s, get_len=lambda e: e.duration_s, strict=False)  # type: ignore[arg-type]
    return list(map(list, batches))
