from pathlib import Path

from django.conf import settings
from django.db import models

from corpus import store
from corpus.audio.stored import Stored, is_master
from corpus.models.corpora import Corpus, Source
from corpus.speech import SAMPLES_PER_MS

PLACE = "location file_bytes archive member position channel"  # the columns that hold a `Stored`


class Recording(models.Model):
    """Audio that never changes. Every time in a segment refers to it."""

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="recordings", db_index=False)
    source = models.ForeignKey(Source, models.PROTECT, related_name="recordings")
    name = models.CharField(max_length=255)  # the file's stem, made unique in the corpus
    # A master's place under MEDIA_ROOT, or the path or URL of audio that is used where it lies.
    location = models.TextField()
    # For audio that is a part of that file; see `Stored`.
    archive = models.CharField(max_length=7, blank=True)
    member = models.TextField(blank=True)
    position = models.BigIntegerField(default=0)
    channel = models.SmallIntegerField(null=True)  # of the audio as it was given, from 0
    file_bytes = models.BigIntegerField(null=True)  # of the audio as it was given
    # A large import leaves decoding to a job. Until then the hashes are blank, `samples` is what
    # the manifest or the file's header states, and no release holds the recording.
    file_hash = models.CharField(max_length=64, blank=True)  # SHA-256 of the audio as it was given
    audio_hash = models.CharField(max_length=64, blank=True)  # SHA-256 of its decoded samples
    samples = models.BigIntegerField()  # counted by decoding
    fields = models.JSONField(default=dict)  # what else a manifest said of it
    title = models.CharField(max_length=255, blank=True)
    url = models.CharField(max_length=255, blank=True)
    licence = models.CharField(max_length=255, blank=True)  # one channel's videos can differ
    dialect = models.CharField(max_length=50, blank=True)
    # How far it has been cut into segments. Null: all of it, or a manifest gave its segments.
    cut_until_ms = models.IntegerField(null=True)
    withdrawn = models.BooleanField(default=False)  # by a takedown: all of it is silence
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["corpus", "name"], name="one_recording_a_name"),
        ]
        indexes = [
            models.Index(fields=["corpus", "id"], name="recording_by_key"),
            models.Index(fields=["corpus", "file_hash"], name="recording_by_file"),
            models.Index(fields=["corpus", "audio_hash"], name="recording_by_sound"),
            models.Index(
                fields=["corpus", "location"],
                condition=models.Q(channel__isnull=False),
                name="recording_channels",
            ),
        ]

    @property
    def duration_ms(self) -> int:
        return self.samples // SAMPLES_PER_MS

    @property
    def is_master(self) -> bool:
        return is_master(self.location)

    @property
    def path(self) -> Path:
        """The file that holds the audio, perhaps among others. To read it, use `audio`."""
        return settings.MEDIA_ROOT / self.location if self.is_master else store.place(self.location)

    @property
    def heard_cache(self) -> Path:
        """The folder in which unfinished alignment jobs keep the words that they heard."""
        return settings.ALIGNMENT_CACHE / f"heard-{self.pk}"

    @property
    def place(self) -> Stored:
        """As its row has it. To read it, use `audio`."""
        part = self.archive, self.member, self.position, self.channel
        return Stored(self.location, self.file_bytes, *part)

    @property
    def audio(self) -> Stored:
        return Stored(str(self.path)) if self.is_master else self.place
