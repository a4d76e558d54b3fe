from collections.abc import Iterable
from typing import Any

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from corpus.models.accounts import User
from corpus.models.corpora import Corpus
from corpus.models.recordings import Recording
from corpus.speech import Word


class Status(models.TextChoices):
    UNLABELLED = "unlabelled", _("Waiting for a transcript")
    WEAK = "weak", _("Not checked yet")
    DISPUTED = "disputed", _("Waiting for a moderator")
    SETTLED = "settled", _("Settled")
    EXCLUDED = "excluded", _("Left out")  # its flags say why
    RETIRED = "retired", _("Replaced")  # split, or joined with a neighbour


class Origin(models.TextChoices):
    IMPORT = "import", _("Import")
    MODEL = "model", _("Model")
    FIX = "fix", _("Fixed by machine")  # see corpus.fixes
    CONSENSUS = "consensus", _("Volunteers")
    MODERATOR = "moderator", _("Moderator")


FRONT = 1000.0  # added to the priority of dev and test, and of what an admin sent to the front
IN_LINE = Q(status="weak", hidden=False, opened=False)  # waits for its first listener


class Segment(models.Model):
    """A stretch of speech. Write to it through `corpus.segments`, which keeps the tallies."""

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="segments", db_index=False)
    recording = models.ForeignKey(
        Recording, models.CASCADE, related_name="segments", db_index=False
    )
    name = models.CharField(max_length=255)  # the public id, which never changes
    speaker = models.CharField(max_length=255, blank=True)
    status = models.CharField(max_length=10, choices=Status)
    flags = models.JSONField(default=list)
    hidden = models.BooleanField(default=False)  # silenced in every clip and export
    priority = models.FloatField(default=0)  # expected errors a second of effort; 0: not known yet
    opened = models.BooleanField(default=False)  # people have begun on it, so it has left the line

    # Naming the current revision by number lets both rows be inserted in bulk, with no update.
    revision_number = models.PositiveIntegerField(default=1)
    current: "models.ForeignObject[Revision, Revision]" = models.ForeignObject(
        "Revision",
        models.DO_NOTHING,
        from_fields=["id", "revision_number"],
        to_fields=["segment", "number"],
        related_name="+",
    )
    # Copies of the current revision's, so that indexes can hold them.
    start_ms = models.IntegerField()
    end_ms = models.IntegerField()
    dialect = models.CharField(max_length=50, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["corpus", "name"], name="one_segment_a_name")
        ]
        indexes = [
            models.Index(fields=["corpus", "id"], name="segment_by_key"),
            models.Index(fields=["recording", "start_ms"], name="segment_in_time"),
            models.Index(fields=["recording"], condition=Q(hidden=True), name="segment_hidden"),
            models.Index(
                fields=["corpus", "id"], condition=Q(status="settled"), name="segment_settled"
            ),
            models.Index(
                fields=["corpus", "-priority", "id"], condition=IN_LINE, name="segment_in_line"
            ),
            models.Index(
                fields=["corpus", "dialect", "-priority", "id"],
                condition=IN_LINE,
                name="segment_in_dialect_line",
            ),
        ]

    @property
    def duration_ms(self) -> int:
        return self.end_ms - self.start_ms

    @property
    def is_at_front(self) -> bool:
        return self.priority >= FRONT and self.status == Status.WEAK and not self.opened


class Revision(models.Model):
    """One state of a segment. Rows are added and never changed."""

    segment = models.ForeignKey(Segment, models.CASCADE, related_name="revisions", db_index=False)
    number = models.PositiveIntegerField()
    text = models.TextField(blank=True)  # as written
    start_ms = models.IntegerField()
    end_ms = models.IntegerField()
    dialect = models.CharField(max_length=50, blank=True)
    origin = models.CharField(max_length=10, choices=Origin)
    model = models.CharField(max_length=500, blank=True)
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["segment", "number"], name="one_revision_a_number")
        ]

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError("Revisions are append-only; use corpus.segments.revise.")
        super().save(*args, **kwargs)


class Reading(models.Model):
    """Timed words that a model made of a segment. Times count from the start of the recording."""

    class Kind(models.TextChoices):
        TRANSCRIPT = "transcript"  # what the labeller heard
        ALIGNMENT = "alignment"  # a given text, fitted to the audio
        SECOND_OPINION = "second_opinion"  # what another model heard

    segment = models.ForeignKey(Segment, models.CASCADE, related_name="readings")
    kind = models.CharField(max_length=14, choices=Kind)
    model = models.CharField(max_length=500)
    packed_words = models.JSONField()

    @staticmethod
    def pack(words: Iterable[Word], shift_ms: int = 0) -> list[list[Any]]:
        return [
            [w.text, w.start_ms + shift_ms, w.end_ms + shift_ms, round(w.confidence, 4)]
            for w in words
        ]

    @property
    def words(self) -> list[Word]:
        return [Word(*word) for word in self.packed_words]

    @property
    def text(self) -> str:
        return " ".join(word[0] for word in self.packed_words)


class Fit(models.Model):
    """How well a text fits a segment's audio. Review asks by adding a row; a job fills it in."""

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="+", db_index=False)
    segment = models.ForeignKey(Segment, models.CASCADE, related_name="fits")
    text = models.TextField(blank=True)
    score = models.FloatField(null=True)  # log likelihood; null if the model could not give one
    model = models.CharField(max_length=500, blank=True)
    pending = models.BooleanField(default=True)

    class Meta:
        indexes = [
            models.Index(fields=["corpus", "id"], condition=Q(pending=True), name="fit_pending")
        ]


class Tally(models.Model):
    """Running totals, because counting ten million segments takes too long for a page."""

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="tallies")
    status = models.CharField(max_length=10, choices=Status)
    dialect = models.CharField(max_length=50, blank=True)
    reason = models.CharField(max_length=20, blank=True)  # why they are out of releases
    segments = models.BigIntegerField(default=0)
    duration_ms = models.BigIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["corpus", "status", "dialect", "reason"], name="one_tally"
            )
        ]
