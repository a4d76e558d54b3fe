from typing import Any

from corpus import corpora
from pipeline.management.training import TrainingCommand


class Command(TrainingCommand):
    help = "Run noisy-student rounds on a corpus's text: filter, train, relabel."
    example = "refine talks --rounds 4 --preset paper --promote"
    recipes = {"refine"}

    def handle(self, name: str, no_wait: bool, **options: Any) -> None:
        corpus = corpora.named(name)
        self.run(corpus, self.orders(corpus, options | {"recipe": "refine"}), no_wait=no_wait)
