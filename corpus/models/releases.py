from django.db import models
from django.db.models import F, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from corpus.models.accounts import User
from corpus.models.corpora import Corpus, Source
from corpus.models.jobs import Job
from corpus.models.recordings import Recording
from corpus.models.segments import Revision, Segment


class Tier(models.TextChoices):
    """How far a text can be trusted, best first."""

    SETTLED = "settled", _("Settled by people")
    VALIDATED = "validated", _("Validated against the audio")
    WEAK = "weak", _("Weak but selected")


class LeftOut(models.TextChoices):
    """Why a segment is not in a release, besides the reasons of selection."""

    REPLACED = "replaced", _("Split, or joined with a neighbour")
    WITHDRAWN = "withdrawn", _("Withdrawn for good")
    HIDDEN = "hidden", _("Personal information")
    FLAGGED = "flagged", _("Flagged by people")
    DISPUTED = "disputed", _("Waiting for a moderator")
    NO_TEXT = "no_text", _("Waiting for a transcript")
    UNREAD_AUDIO = "unread_audio", _("Its audio could not be read")
    BELOW_TIER = "below_tier", _("Below the lowest tier of this version")
    AWAITS_PEOPLE = "awaits_people", _("Held out, and not settled yet")
    LEAK = "leak", _("Would leak between splits")


class Release(models.Model):
    class State(models.TextChoices):
        BUILDING = "building", _("Building")
        DRAFT = "draft", _("Draft")
        PUBLISHED = "published", _("Published")

    class Access(models.TextChoices):
        ADMINS = "admins", _("Admins only")
        ACCEPTANCE = "acceptance", _("Anyone who accepts the licence")
        ANYONE = "anyone", _("Anyone")

    corpus = models.ForeignKey(Corpus, models.PROTECT, related_name="releases")
    version = models.CharField(max_length=50)
    number = models.PositiveIntegerField()  # 1 for a corpus's first release, and so on
    state = models.CharField(max_length=9, choices=State, default=State.BUILDING)
    access = models.CharField(max_length=10, choices=Access, default=Access.ADMINS)
    terms = models.TextField(blank=True)  # what a downloader accepts, besides the licence
    rules = models.JSONField(default=dict)  # see corpus.releases.rules.Rules
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    built_until = models.BigIntegerField(null=True)  # the last recording whose entries are written
    last_recording = models.BigIntegerField(default=0)  # later ones came after building began
    segments = models.BigIntegerField(default=0)
    settled_segments = models.BigIntegerField(default=0)
    duration_ms = models.BigIntegerField(default=0)
    facts = models.JSONField(default=dict)  # all that its papers say and that could change later
    totals = models.JSONField(default=dict)  # see corpus.releases.figures; large, so defer it
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    published_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["corpus", "version"], name="one_release_a_version"),
            models.UniqueConstraint(fields=["corpus", "number"], name="one_release_a_number"),
        ]

    @property
    def is_published(self) -> bool:
        return self.state == self.State.PUBLISHED

    def accounts(self) -> QuerySet["ReleaseEntry"]:
        """An entry for every segment that the corpus had, whether it is in or left out."""
        # The "+ 0" keeps a planner from reading the whole corpus by its index to find a few rows.
        return ReleaseEntry.objects.alias(owner=F("corpus_id") + 0).filter(
            Q(removed_in=None) | Q(removed_in__gt=self.number),
            owner=self.corpus_id,
            added_in__lte=self.number,
        )

    def entries(self) -> QuerySet["ReleaseEntry"]:
        return self.accounts().filter(reason="")

    def previous(self) -> "Release | None":
        return Release.objects.filter(corpus=self.corpus_id, number=self.number - 1).first()


class ReleaseEntry(models.Model):
    """A segment as it is in every release from `added_in` up to, not including, `removed_in`.

    So a new release writes only what changed. The keys have no constraints in the database:
    checking them would cost more than writing the rows.
    """

    corpus = models.ForeignKey(
        Corpus, models.PROTECT, related_name="+", db_index=False, db_constraint=False
    )
    recording = models.ForeignKey(Recording, models.PROTECT, related_name="+", db_constraint=False)
    segment = models.ForeignKey(
        Segment, models.PROTECT, related_name="release_entries", db_constraint=False
    )
    revision = models.ForeignKey(
        Revision, models.PROTECT, related_name="+", db_index=False, db_constraint=False
    )
    added_in = models.PositiveIntegerField()
    removed_in = models.PositiveIntegerField(null=True)

    # What it was decided from. While these stand, the next release need not look again.
    revision_number = models.PositiveIntegerField()
    status = models.CharField(max_length=10)
    hidden = models.BooleanField()
    wer = models.FloatField(null=True)

    reason = models.CharField(max_length=20, blank=True)  # why it is left out; blank: it is in
    tier = models.CharField(max_length=10, blank=True)
    split = models.CharField(max_length=15, blank=True)
    grade = models.CharField(max_length=6, blank=True)  # see corpus.releases.subsets
    draw = models.PositiveSmallIntegerField()
    duration_ms = models.IntegerField()

    # Copies of its provenance, which a newer import replaces.
    imported_split = models.CharField(max_length=50, blank=True)
    confidence = models.FloatField(null=True)
    context = models.TextField(blank=True)
    fields = models.TextField(blank=True)  # JSON; of one that people left out, its flags

    class Meta:
        indexes = [
            models.Index(fields=["corpus", "added_in", "segment"], name="entry_by_arrival"),
            models.Index(
                fields=["corpus", "removed_in", "segment"],
                condition=Q(removed_in__isnull=False),
                name="entry_by_removal",
            ),
        ]


class HeldOut(models.Model):
    """A recording that belongs to dev or test. All others belong to train."""

    recording = models.OneToOneField(Recording, models.CASCADE, related_name="held_out")
    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="held_out")
    split = models.CharField(max_length=4)
    asked = models.BooleanField(default=False)  # by an admin: people settle it before it goes out
    is_hard = models.BooleanField(default=False)  # in test-other, not test-clean
    leaks = models.BooleanField(default=False)  # so the newest release leaves it out
    # The draft that placed it, and with which it goes. Null if an admin did.
    added_in = models.PositiveIntegerField(null=True)


class Retouched(models.Model):
    """A segment that was once hidden, or has lost its context. Older exports of it may differ."""

    segment = models.OneToOneField(Segment, models.CASCADE, primary_key=True, related_name="+")


class Acceptance(models.Model):
    """Someone agreed to a release's licence and terms."""

    release = models.ForeignKey(Release, models.CASCADE, related_name="acceptances")
    name = models.CharField(max_length=200)
    terms = models.TextField(blank=True)  # as they were shown
    created_at = models.DateTimeField(auto_now_add=True)


class Takedown(models.Model):
    """A request to remove one segment, recording or source, and what became of it."""

    class State(models.TextChoices):
        REQUESTED = "requested", _("Waiting")
        DECLINED = "declined", _("Declined")
        ERASING = "erasing", _("Being erased")
        DONE = "done", _("Withdrawn for good")

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="takedowns")
    segment = models.ForeignKey(Segment, models.CASCADE, null=True, related_name="+")
    recording = models.ForeignKey(Recording, models.CASCADE, null=True, related_name="+")
    source = models.ForeignKey(Source, models.CASCADE, null=True, related_name="+")
    state = models.CharField(max_length=9, choices=State, default=State.REQUESTED)
    reason = models.TextField(blank=True)  # for admins alone, as is `contact`
    contact = models.CharField(max_length=200, blank=True)
    requested_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def target(self) -> Segment | Recording | Source | None:
        return self.segment or self.recording or self.source


class Amendment(models.Model):
    """What a takedown removed from a published release. It may only have silenced some audio."""

    release = models.ForeignKey(Release, models.CASCADE, related_name="amendments")
    number = models.PositiveIntegerField()
    takedown = models.ForeignKey(Takedown, models.PROTECT, related_name="amendments")
    segments = models.BigIntegerField()
    duration_ms = models.BigIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["release", "number"], name="one_amendment_a_number")
        ]
