"""A small corpus in which something of every kind has happened."""

import uuid
from dataclasses import asdict
from datetime import timedelta
from types import SimpleNamespace

from django.utils import timezone

from corpus import jobs, links, segments
from corpus.models import Job, Link, Role, Status
from corpus.releases import downloads, takedown
from pipeline.learning.orders import Order
from review import answers, moderation
from review.models import Case, Flag, Task
from tests import make
from tests.releasing import freeze

ENGLISH = SimpleNamespace(
    title="Harbour stories",
    description="Fishers and pilots tell how the harbour changed. Recorded for an open recogniser.",
    dialects=["Coastal", "Inland"],
    heard="the boats came in be for the storm broke",
    right="the boats came in before the storm broke",
    other="the boats came in before the stone broke",
    secret="my number is five five five one two",
)
ARABIC = SimpleNamespace(
    title="حكايات الميناء",
    description="صيادون يروون كيف تغيّر الميناء. سُجّلت لتدريب نموذج مفتوح.",
    dialects=["مصرية", "شامية"],
    heard="عادت القوارب إلى المينا قبل أن تهب العاطفة",
    right="عادت القوارب إلى المينا قبل أن تهب العاصفة",
    other="عادت القوارب إلى المينا قبل أن تهدأ العاصفة",
    secret="رقم هاتفي خمسة خمسة واحد اثنان",
)


def answer(member, segment, text="", *, flags=(), note="", planted=None):
    """Answer as the desk does, on a fresh lease."""
    segment.refresh_from_db()
    revision = segment.revisions.get(number=segment.revision_number)
    task = Task.objects.create(
        corpus=member.corpus,
        segment=segment,
        revision=revision,
        volunteer=member.user,
        text=planted or revision.text,
        is_check=bool(planted),
        lease_until=timezone.now() + timedelta(minutes=5),
    )
    kind = "flag" if flags else "transcript"
    answers.store(task, answers.Said(uuid.uuid4(), kind, text, flags=list(flags), note=note))
    segment.refresh_from_db()


def build(name="talks", language="en", audible=False):
    words = ARABIC if language == "ar" else ENGLISH
    about = {key: getattr(words, key) for key in ("title", "description", "dialects")}
    corpus = make.corpus(name, language, licence="CC-BY-4.0", **about)
    scene = SimpleNamespace(
        corpus=corpus,
        words=words,
        audible=audible,
        admin=make.member(corpus, f"ada-{name}", Role.ADMIN),
        moderator=make.member(corpus, f"mona-{name}", Role.MODERATOR),
        volunteer=make.member(corpus, f"layla-{name}", on_leaderboard=True),
    )
    grow(scene)
    return scene


def weighed(scene):
    """A segment that was settled over one listener's dissent."""
    [segment] = make.labelled(scene.corpus, scene.words.heard, audible=scene.audible)
    answer(make.member(scene.corpus, "dissenter"), segment, scene.words.other)
    for member in scene.volunteer, scene.other, make.member(scene.corpus, "third"):
        answer(member, segment, scene.words.right)
    return segment


def grow(scene):
    """Add one more row to every list, and point the scene at the newest."""
    corpus, words, layla = scene.corpus, scene.words, scene.volunteer
    count = corpus.memberships.count()
    omar = scene.other = make.member(corpus, f"omar-{corpus.name}-{count}", on_leaderboard=True)
    texts = [words.heard] * 4 + [words.secret]
    made = make.labelled(corpus, *texts, audible=scene.audible, dialect=words.dialects[0])
    scene.settled, scene.ruled, scene.disputed, scene.waiting, scene.hidden = made
    [scene.untouched] = make.labelled(corpus, words.heard, dialect=words.dialects[1])

    for member in layla, omar:
        answer(member, scene.settled, words.right)
    answer(layla, scene.ruled, words.other)
    moderation.settle(scene.moderator, scene.ruled, words.right)
    moderation.comment(scene.moderator, scene.ruled, words.description)
    answer(layla, scene.waiting, words.right)
    answer(omar, scene.hidden, words.secret)
    answer(layla, scene.hidden, flags=[Flag.PERSONAL_INFORMATION], note=words.secret)
    answer(layla, scene.disputed, words.right)
    answer(omar, scene.disputed, words.other)
    segments.mark(scene.disputed, status=Status.DISPUTED)  # as after many more listeners
    Case.objects.filter(segment=scene.disputed).update(state=Case.State.DISPUTED)

    scene.release = freeze(corpus, f"1.{count}")
    downloads.request(scene.release, "lhotse")
    scene.takedown = takedown.ask(scene.settled, "It is my voice.")
    for state, error in (Job.State.RUNNING, ""), (Job.State.FAILED, "The model is missing."):
        job = jobs.enqueue(corpus, "label", total=9, recordings=[made[0].recording_id], segments=[])
        Job.objects.filter(pk=job.pk).update(state=state, error=error, done=4)
    scene.recording = made[0].recording
    scene.fix = corpus.fixes.create(wrong="be for", right="before")
    scene.training = corpus.trainings.create(settings=asdict(Order(text="checked")))
    scene.record = corpus.imports.create(paths=["/corpora/harbour"], counts={"recordings": 1})
    scene.invitation = links.make(Link.Kind.INVITATION, corpus=corpus, created_by=scene.admin.user)
    scene.link = corpus.links.latest("pk")
