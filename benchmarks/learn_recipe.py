"""GigaSpeech 3's recipe at a CPU's size: its table, the multi-dialect model, and LibriSpeech.

To run some parts, in a way that can be stopped and goes on from FOLDER:
`python -m benchmarks.learn_recipe DATA FOLDER table dialects librispeech`.
"""

import json
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, replace
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks.digit_strings import by_speaker, strings
from benchmarks.figure import Figure
from corpus.audio import decode
from corpus.text.errors import Errors, count_errors
from pipeline.training import evaluation, features, recipe, refinement
from pipeline.training.examples import Example
from pipeline.training.features import Pool, Utterance
from pipeline.training.presets import PRESETS, Settings

SEEDS = range(3)
CHECKED = 0.5  # of each checked speaker's digits
SURE = 0.5  # the confidence that a weak label's weakest token needs
LIBRISPEECH = replace(PRESETS["tiny"], steps=2500, batch_s=40, rate=0.08, pace=10)

Results = dict[str, Any]


def run(data: Path) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        for part in PARTS:
            yield from part(data, Path(folder))


def table(data: Path, folder: Path) -> Iterator[Figure]:
    """Each stage's WER. No speaker is in two of the checked, unlabelled, dev and test sets."""
    runs = [_kept(folder / f"table-{seed}", partial(_stages, data, seed)) for seed in SEEDS]
    wer = {stage: mean(one[stage]["test WER"] for one in runs) for stage in runs[0]}
    for stage, measures in runs[0].items():
        for measure in measures:
            yield _spread(f"{stage}, {measure}", [one[stage][measure] for one in runs])
    yield Figure.at_least("Iter1 better than Iter0, %", 100 - 100 * wer["iter1"] / wer["iter0"], 15)
    gain = 100 - 100 * wer["r4"] / wer["r0"]
    yield Figure("r4 better than r0, %", gain, "> 0", gain > 0)


def _stages(data: Path, seed: int, folder: Path) -> Results:
    *speakers, for_dev, for_test = by_speaker(data).values()
    known, others = speakers[: len(speakers) // 2], speakers[len(speakers) // 2 :]
    few = strings([digits[: round(CHECKED * len(digits))] for digits in known], 6)
    said = chain((replace(one, is_checked=True) for one in few), strings(others, 4))
    whole = features.prepare(said, folder / "whole")
    dev = features.prepare(strings([for_dev], 1), folder / "dev")
    test = features.prepare(strings([for_test], 3), folder / "test")

    def part(name: str, utterances: Iterable[Utterance]) -> Pool:
        return features.write(utterances, whole.features_file, folder / "sets" / name)

    checked = part("checked", (u for u in whole if u.is_checked))
    truth = part("truth", (u for u in whole if not u.is_checked))
    pool = part("unlabelled", (replace(u, text="") for u in truth))

    settings = Settings("en", seed=seed)
    # Iter1 has two runs' steps. Is that all that it has over Iter0?
    longer = replace(settings, steps=2 * settings.preset.steps)
    models = [recipe.supervised(checked, dev, folder, longer, name="iter0 twice as long")]
    models += recipe.vietasr(checked, pool, dev, folder, settings)
    labels = refinement.relabelled(models[-1].folder, pool, lambda h: h.confidence >= SURE)
    weak = part("weak", labels)
    models.append(recipe.supervised(weak, dev, folder, settings, name="weak labels only"))
    models += refinement.rounds(part("both", chain(checked, weak)), dev, folder, settings)
    return {
        model.name: {
            "test WER": evaluation.evaluate(model.folder, test).wer,
            "dev WER": model.dev.wer,
            "WER on the unlabelled speech": evaluation.evaluate(model.folder, truth).wer,
            **_weak_labels(Pool(folder / model.name / "pool"), truth),
        }
        for model in models
    }


def _weak_labels(learnt: Pool, truth: Pool) -> Results:
    said, weak = {u.id: u.text for u in truth}, [u for u in learnt if not u.is_checked]
    errors = sum((count_errors(said[u.id].split(), u.text.split()) for u in weak), Errors())
    minutes = sum(u.duration_s for u in weak) / 60
    return {"minutes of weak labels": minutes, "their WER": errors.percent} if weak else {}


def dialects(data: Path, folder: Path) -> Iterator[Figure]:
    """One model for the accents. Its test has the speakers that it trains on, but no clip."""
    runs = [_kept(folder / f"dialects-{seed}", partial(_dialects, data, seed)) for seed in SEEDS]
    routings = [one["routing"] for one in runs]
    yield _spread("WER with the predicted dialect", [one["wer"] for one in runs])
    yield _spread("WER with the given dialect", [one["given_wer"] for one in routings])
    confusion: dict[str, Counter[str]] = defaultdict(Counter)
    for routing in routings:
        for truth, row in routing["confusion"].items():
            confusion[truth].update(row)
    for truth, row in confusion.items():
        for predicted in [*confusion, ""]:
            share = 100 * row[predicted] / row.total()
            yield Figure(f"{truth} taken for {predicted or 'none'}, % of {row.total()}", share)
    for length in routings[0]["by_length"]:
        right, count = (sum(one["by_length"][length][n] for one in routings) for n in (0, 1))
        if count:
            yield Figure(f"dialect right, {length}, % of {count}", 100 * right / count)


def _dialects(data: Path, seed: int, folder: Path) -> Results:
    speakers = by_speaker(data).values()

    def part(name: str, start: float, end: float, shuffles: int, longest: int) -> Pool:
        shares = [one[round(start * len(one)) : round(end * len(one))] for one in speakers]
        return features.prepare(strings(shares, shuffles, longest), folder / name)

    train, dev = part("train", 0, 0.75, 3, 10), part("dev", 0.75, 0.8, 1, 10)
    settings = Settings("en", dialects=True, steps=900, seed=seed)
    model = recipe.supervised(train, dev, folder, settings)
    return asdict(evaluation.evaluate(model.folder, part("test", 0.8, 1, 3, 10)))


def librispeech(data: Path, folder: Path) -> Iterator[Figure]:
    for name, value in _kept(folder / "librispeech", partial(_librispeech, data)).items():
        yield Figure(f"LibriSpeech, {name}", value)


def _librispeech(data: Path, folder: Path) -> Results:
    said = list(_utterances(data / "librispeech-train"))
    train = features.prepare((e for e in said if e.source != said[0].source), folder / "train")
    dev = features.prepare([e for e in said if e.source == said[0].source][:30], folder / "dev")
    test = features.prepare(_utterances(data / "librispeech-test"), folder / "test")
    clock: list[float] = []
    model = recipe.supervised(
        train, dev, folder, Settings("en", LIBRISPEECH), lambda _: clock.append(time.process_time())
    )
    scores, last = evaluation.evaluate(model.folder, test), model.curve[-1]
    step_s = (clock[-1] - clock[0]) / (len(clock) - 1)
    return {
        "parameters": model.parameters,
        "hours of training speech": model.hours,
        "passes over it": last.audio_s / 3600 / model.hours,
        "processor minutes": step_s * last.step / 60,
        "seconds of speech for each processor second": last.audio_s / (step_s * last.step),
        "seconds of speech for each second on the clock": last.audio_s / last.elapsed_s,
        "test WER": scores.wer,
        "test CER": scores.cer,
    }


def _utterances(folder: Path) -> Iterator[Example]:
    for row in map(json.loads, (folder / "reference.jsonl").read_text().splitlines()):
        span_ms = round(1000 * row["offset"]), round(1000 * (row["offset"] + row["duration"]))
        audio = partial(decode.read, folder / row["audio_filepath"], *span_ms)
        yield Example(row["id"], audio, row["duration"], row["text"], source=row["speaker"])


def _kept(folder: Path, measure: Callable[[Path], Results]) -> Results:
    path = folder / "results.json"
    if not path.exists():
        path.write_text(json.dumps(measure(folder), indent=1))
    return dict(json.loads(path.read_text()))


def _spread(name: str, values: list[float]) -> Figure:
    return Figure(f"{name} (from {min(values):.3g} to {max(values):.3g})", mean(values))


PARTS = table, dialects, librispeech

if __name__ == "__main__":
    data, folder, *names = sys.argv[1:]
    for part in PARTS:
        for figure in part(Path(data), Path(folder)) if part.__name__ in names else ():
            print(f"{figure.value:12,.2f}  {figure.name}")
