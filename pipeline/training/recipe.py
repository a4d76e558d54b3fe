"""Training a Zipformer on transcripts, and VietASR's way to a labeller from few of them.

Each stage keeps its work under `folder`. Called again, it goes on from where it stopped.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from safetensors.torch import save_file

from corpus.errors import Refusal
from pipeline.recognisers.transducer.greedy import BLANK
from pipeline.training import clusters, evaluation, export, features, loop
from pipeline.training.examples import LONGEST_S, Report, quietly
from pipeline.training.features import Pool
from pipeline.training.network import Network
from pipeline.training.pieces import Pieces
from pipeline.training.presets import Settings
from pipeline.training.results import Model
from pipeline.training.tasks import Transcribing, Unmasking, plan_for

BLANK_PENALTIES = (0, 0.7, 1.4, 2.1)
TUNING_UTTERANCES = 200


def supervised(
    train: Pool,
    dev: Pool,
    folder: Path,
    settings: Settings,
    report: Report = quietly,
    *,
    name: str = "supervised",
    encoder: Path | None = None,
) -> Model:
    """Learn the pool's texts, be they checked or weak, from random weights or this `encoder`."""
    if not dev:
        raise Refusal("Training needs a dev set to be scored on, and this one is empty.")
    folder /= name
    usable = (u for u in train if u.is_selected and u.text.strip() and u.duration_s <= LONGEST_S)
    train = features.write(usable, train.features_file, folder / "pool")
    pieces, plan = Pieces.learn(train, settings), plan_for(settings)
    task = Transcribing(train, settings.preset, plan, pieces, dev, encoder)
    trained = loop.train(task, plan, folder, renamed(report, name))
    _tune_blank(trained.model, pieces, dev)
    if not (folder / "model").exists():
        export.write(trained.model, pieces, settings.preset.shape, folder / "model")
    return Model(
        name=name,
        folder=folder / "model",
        hours=train.hours,
        segments=len(train),
        parameters=sum(parameter.numel() for parameter in trained.model.parameters()),
        curve=trained.curve,
        dev=evaluation.score(trained.model, pieces, dev, dev),
    )


def vietasr(
    checked: Pool,
    unlabelled: Pool,
    dev: Pool,
    folder: Path,
    settings: Settings,
    report: Report = quietly,
) -> Iterator[Model]:
    """Iter0, from the checked speech alone; then Iter1, whose encoder first studies the rest."""
    if not unlabelled:
        raise Refusal("VietASR needs unlabelled speech to study, and there is none.")
    iter0 = supervised(checked, dev, folder, settings, report, name="iter0")
    yield iter0
    encoder = pretrain(iter0.folder, unlabelled, folder / "pretraining", settings, report)
    yield supervised(checked, dev, folder, settings, report, name="iter1", encoder=encoder)


def pretrain(teacher: Path, pool: Pool, folder: Path, settings: Settings, report: Report) -> Path:
    """The weights of a fresh encoder that has learnt the teacher's clusters for masked speech."""
    usable = (u for u in pool if u.duration_s <= LONGEST_S)
    pool = features.write(usable, pool.features_file, folder / "pool")
    preset, plan, targets = settings.preset, plan_for(settings), folder / "clusters.npy"
    if not targets.exists():
        encoder = export.read(teacher)[0].encoder
        clusters.assign(encoder, pool, preset.clusters, settings.seed, targets, report)
    task = Unmasking(pool, preset, plan, targets)
    trained = loop.train(task, plan, folder, renamed(report, "pretraining"))
    save_file(trained.model.encoder.state_dict(), folder / "encoder.safetensors")
    return folder / "encoder.safetensors"


def _tune_blank(network: Network, pieces: Pieces, dev: Pool) -> None:
    """Where a model is torn between words, blank beats each of them and the word is dropped.

    So blank is made less likely, by as much as is best on the dev set.
    """
    bias, some = network.joiner.output_linear.bias.data, dev.spread(TUNING_UTTERANCES)
    learnt = float(bias[BLANK])

    def wer(penalty: float) -> float:
        bias[BLANK] = learnt - penalty
        return evaluation.score(network, pieces, dev, some).wer

    bias[BLANK] = learnt - min(BLANK_PENALTIES, key=wer)


def renamed(report: Report, stage: str) -> Report:
    return lambda progress: report(replace(progress, stage=stage))
