"""Draft, check, publish. A corpus has one draft at most, and a published version stays for good."""

import re
from dataclasses import asdict

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from corpus import corpora, jobs, waiting
from corpus.errors import Refusal
from corpus.models import Corpus, Job, Release, Takedown, User
from corpus.models.jobs import LABELLING
from corpus.releases import figures
from corpus.releases.building import review_side
from corpus.releases.rules import Rules

VERSION = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,49}")
DEFAULT_RULES = Rules()


def published(corpus: Corpus) -> QuerySet[Release]:
    """Oldest first."""
    return corpus.releases.filter(state=Release.State.PUBLISHED).defer("totals").order_by("number")


def unpublished(corpus: Corpus) -> Release | None:
    return corpus.releases.exclude(state=Release.State.PUBLISHED).select_related("job").first()


def named(corpus: Corpus, version: str) -> Release:
    """A published version."""
    if release := published(corpus).filter(version=version).first():
        return release
    known = ", ".join(published(corpus).values_list("version", flat=True))
    hint = f"It has: {known}." if known else "`earmark release` makes one."
    raise Refusal(f"{corpus.name} has no version {version!r}. {hint}")


def draft(
    corpus: Corpus, version: str, rules: Rules = DEFAULT_RULES, *, by: User | None = None
) -> Release:
    """Queue the building of a draft, in place of any other. An unfinished twin is taken up."""
    if not VERSION.fullmatch(version):
        raise Refusal(
            _("A version is up to 50 Latin letters, digits, '.', '-' and '_', as in 1.0.")
        )
    if jobs.unfinished(corpus).filter(kind="check_audio").exists():
        raise Refusal(_("Imported audio is still being checked. Try again when that is done."))
    with corpora.locked(corpus):
        if published(corpus).filter(version__iexact=version).exists():
            raise Refusal(_("Version %s exists already, and can never change.") % version)
        release = unpublished(corpus)
        if not (release and _is_twin(release, version, rules, corpus.licence)):
            discard(corpus)
            number = published(corpus).count() + 1
            release = corpus.releases.create(
                version=version,
                number=number,
                rules=asdict(rules),
                facts={"licence": corpus.licence},
                created_by=by,
            )
        if not release.job or release.job.state not in jobs.UNFINISHED:
            release.job = jobs.enqueue(corpus, "release", release=release.pk)
            release.save(update_fields=["job"])
    return release


def _is_twin(draft: Release, version: str, rules: Rules, licence: str) -> bool:
    asked = draft.version, draft.rules, draft.facts.get("licence")
    return draft.state == Release.State.BUILDING and asked == (version, asdict(rules), licence)


def wait_for(release: Release) -> Release:
    """Build a draft here, unless a worker is at it, and give it when it is built."""
    waiting.for_job(Job.objects.get(pk=release.job_id or 0))
    if built := Release.objects.filter(pk=release.pk).first():
        return built
    raise Refusal(_("Someone discarded the draft."))


def blockers(release: Release) -> list[str]:
    """Why a draft cannot be published."""
    if release.state == Release.State.BUILDING:
        return [_("The draft is still being built.")]
    found = [
        _("The same speech or speaker is in more than one split: %s.") % leak
        for leak in release.facts["leaks"]
    ]
    if found:
        found.append(_("Draft it again, and either drop what leaks or ignore imported splits."))
    if not release.segments:
        found.append(_("There is nothing to release: no segment has a usable transcript yet."))
    if release.corpus.takedowns.filter(state=Takedown.State.ERASING).exists():
        found.append(_("A takedown is under way. Try again when it is done."))
    return found


def next_version(corpus: Corpus) -> str:
    """A name to suggest: the last version's, with its closing number raised."""
    last = published(corpus).last()
    if last is None:
        return "1.0"
    ending = re.fullmatch(r"(.*?)(\d+)", last.version)
    return f"{ending[1]}{int(ending[2]) + 1:0{len(ending[2])}}" if ending else ""


def cautions(release: Release, held: figures.Figures) -> list[str]:
    """What an admin should know before publishing a built draft. None of it blocks."""
    corpus = release.corpus
    unconfirmed = review_side().unconfirmed(corpus)
    found = {
        _("No licence is set. Add one in the settings, and draft again."): (
            not release.facts["licence"]
        ),
        _("Some audio is not labelled yet, and is left out."): (
            jobs.unfinished(corpus).filter(kind__in=LABELLING).exists()
        ),
        _("Segments whose answer waits for another listener keep their earlier text: %d.")
        % unconfirmed: unconfirmed,
        _("Requests for removal are waiting."): (
            corpus.takedowns.filter(state=Takedown.State.REQUESTED).exists()
        ),
        _("Everything goes into train, and can never move to dev or test."): (
            release.number == 1 and list(held.splits) == ["train"]
        ),
    }
    return [message for message, applies in found.items() if applies]


def publish(release: Release) -> None:
    with corpora.locked(release.corpus):
        if not Release.objects.filter(pk=release.pk).exists():
            raise Refusal(_("Someone discarded the draft."))
        release.refresh_from_db()
        if release.is_published:
            return
        if found := blockers(release):
            raise Refusal("\n".join(found))
        release.state, release.published_at = Release.State.PUBLISHED, timezone.now()
        release.save(update_fields=["state", "published_at"])


def recount(job: Job) -> None:
    """The job that follows hiding, which takes speech out of every version."""
    for release in job.corpus.releases.exclude(state=Release.State.BUILDING):
        Release.objects.filter(pk=release.pk).update(**figures.headline(release))


def discard(corpus: Corpus) -> None:
    """Throw the draft away. Its version is free again, since nobody could have had it."""
    with corpora.locked(corpus):
        corpus.releases.exclude(state=Release.State.PUBLISHED).delete()
