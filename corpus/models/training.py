from pathlib import Path
from uuid import UUID, uuid4

from django.conf import settings as django_settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from corpus.models.accounts import User
from corpus.models.corpora import Corpus
from corpus.models.jobs import Job
from corpus.models.segments import Segment


def folder_of(key: UUID) -> Path:
    """A training's, in the store: its models, and the ids of the segments that it used."""
    return django_settings.STORE / "models" / key.hex


class Training(models.Model):
    """One run of a recipe, which makes one model or several."""

    class Outcome(models.TextChoices):
        UNFINISHED = "unfinished", _("Unfinished")
        TRAINED = "trained", _("Trained")
        PROMOTED = "promoted", _("Became the labeller")
        NOT_BETTER = "not_better", _("Did not beat the labeller")
        STOPPED = "stopped", _("Stopped")  # for good; `problem` says why

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="trainings")
    key = models.UUIDField(default=uuid4)  # names its folders
    settings = models.JSONField()  # see pipeline.learning.orders.Order
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    data = models.JSONField(default=dict)  # see pipeline.learning.choosing.choose
    stage = models.CharField(max_length=30, blank=True)  # the one under way, and its curve
    curve = models.JSONField(default=list)
    outcome = models.CharField(max_length=10, choices=Outcome, default=Outcome.UNFINISHED)
    problem = models.TextField(blank=True)
    contest = models.JSONField(null=True)  # see pipeline.learning.judging.Contest
    has_withdrawn = models.BooleanField(default=False)  # it learnt speech that was taken down
    is_deleted = models.BooleanField(default=False)  # its files are gone; the record stays
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def folder(self) -> Path:
        return folder_of(self.key)

    @property
    def work_folder(self) -> Path:
        """On a worker: lists, features and checkpoints, until it ends."""
        return Path(django_settings.TRAINING_ROOT, self.key.hex)

    @property
    def cache_folder(self) -> Path:
        """On a worker: its models, converted for that machine."""
        return Path(django_settings.MODEL_CACHE, self.key.hex)


class TrainedModel(models.Model):
    """The row is written once all its files are in the store."""

    training = models.ForeignKey(Training, models.CASCADE, related_name="made")
    name = models.CharField(max_length=70, unique=True)  # CORPUS@NUMBER, as `--model` takes it
    stage = models.CharField(max_length=30)  # such as "finetuned", "iter1" or "r4"
    segments = models.BigIntegerField()
    duration_ms = models.BigIntegerField()  # of the labelled speech that it learnt
    parameters = models.BigIntegerField()
    curve = models.JSONField()  # see pipeline.training.examples.Point
    dev = models.JSONField()  # see pipeline.training.results.Scores
    test = models.JSONField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def folder(self) -> Path:
        return self.training.folder / self.stage


class DialectDoubt(models.Model):
    """The labeller heard another dialect than the segment has."""

    segment = models.OneToOneField(
        Segment, models.CASCADE, primary_key=True, related_name="dialect_doubt"
    )
    heard = models.CharField(max_length=50)
