"""The noisy-student rounds that improve weak labels."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from corpus.errors import Refusal
from corpus.text.errors import character_errors
from corpus.text.normalisers import for_language
from pipeline.training import evaluation, export, features, recipe
from pipeline.training.evaluation import Hypothesis
from pipeline.training.examples import Progress, Report, quietly
from pipeline.training.features import Pool, Utterance
from pipeline.training.presets import Settings
from pipeline.training.results import Model

MOST_DISAGREEMENT = 10  # percent of characters, between a label and the teacher's own
SEEDS_APART = 1000


def rounds(
    weak: Pool,
    dev: Pool,
    folder: Path,
    settings: Settings,
    report: Report = quietly,
    rounds: int = 4,
) -> Iterator[Model]:
    """r0, which learns the labels as they are, and then a student of each model in turn.

    The teacher relabels all that is not checked. Its student starts from random weights, and learns
    the checked segments and those whose new label agrees with the one before. So a segment can drop
    out and come back.
    """
    normaliser = for_language(settings.language)

    def agrees(heard: Hypothesis) -> bool:
        errors = character_errors(heard.utterance.text, heard.text, normaliser)
        return errors.percent <= MOST_DISAGREEMENT

    teacher = recipe.supervised(weak, dev, folder, settings, report, name="r0")
    yield teacher
    for number in range(1, rounds + 1):
        name = f"r{number}"
        labelled = relabelled(teacher.folder, weak, agrees, report)
        weak = features.write(labelled, weak.features_file, folder / name / "labels")
        if not any(utterance.is_selected for utterance in weak):
            raise Refusal(
                f"{teacher.name} agrees with none of the labels, so {name} has nothing to learn "
                "from. Train for more steps, or begin with a better labeller."
            )
        # A student that began as its teacher did would tend to make the same mistakes.
        its_own = replace(settings, seed=settings.seed + SEEDS_APART * number)
        teacher = recipe.supervised(weak, dev, folder, its_own, report, name=name)
        yield teacher


def relabelled(
    model: Path, pool: Pool, selects: Callable[[Hypothesis], bool], report: Report = quietly
) -> Iterator[Utterance]:
    """The pool with this model's texts where none is checked."""
    yield from (utterance for utterance in pool if utterance.is_checked)
    unchecked = (utterance for utterance in pool if not utterance.is_checked)
    weak = features.write(unchecked, pool.features_file, pool.folder / "unchecked")
    for done, heard in enumerate(evaluation.decode(*export.read(model), weak, weak), 1):
        is_selected = bool(heard.text) and selects(heard)
        yield replace(heard.utterance, text=heard.text, is_selected=is_selected)
        report(Progress("labelling", done, len(weak)))
