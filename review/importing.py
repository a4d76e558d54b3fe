"""Answers that were gathered elsewhere: storing them, and the job that weighs and settles them."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple
from pathlib import Path

from django.contrib.auth.hashers import make_password
from django.db import transaction
from more_itertools import chunked

from corpus import jobs
from corpus.errors import Refusal
from corpus.models import Corpus, Job, Membership, Segment, Status, User
from corpus.segments import WITHDRAWN
from corpus.text.written import clean, visible
from review import consensus, ranking, reliability, settle
from review.consensus.table import answer_rows
from review.dossier import weak_labels
from review.models import Answer, Calibration, LogEntry, Vote

MAX_ANSWERS = 2_000_000  # in one file, which is read whole so that a bad one stores nothing
MAX_NAME = 100
BATCH = 500  # segments to a transaction
JOB_SEGMENTS = 20_000  # that are weighed together
# No account made on the site can have a space in its name, so a file cannot speak for one.
SUFFIX = " (imported)"

Said = dict[str, tuple[int, str]]  # by username: the line, and the text


def store(corpus: Corpus, path: Path, refuse: Callable[[object], None]) -> int:
    """Store each person's last answer on each segment, and return how many were new."""
    given, known = _read(path, refuse), _known_accounts(corpus)
    stored = 0
    for names in chunked(given, JOB_SEGMENTS):
        touched = []
        for batch in chunked(names, BATCH):
            with transaction.atomic():
                ids = corpus.segments.filter(name__in=batch).values_list("pk", flat=True)
                found = {segment.name: segment for segment in settle.lock(list(ids))}
                faults = {name: _fault(corpus, name, found.get(name)) for name in batch}
                usable = [segment for name, segment in found.items() if not faults[name]]
                stored += _store(corpus, [(s, given[s.name]) for s in usable], known)
            touched += [segment.pk for segment in usable]
            for name in filter(faults.get, batch):
                for line, _ in given[name].values():
                    refuse(f"{path}, line {line}: {faults[name]}")
        if touched:  # even if nothing is new: an earlier run may have been stopped before this
            jobs.enqueue(corpus, "weigh_import", total=len(touched), segments=touched)
    if stored:
        detail = f"{path.name}: {stored}"
        LogEntry.objects.create(corpus=corpus, action=LogEntry.Action.IMPORT, detail=detail)
    return stored


def weigh(job: Job, segments: Sequence[int]) -> None:
    """Measure the batch's authors and the machine against each other, then settle it."""
    corpus = job.corpus
    if corpus.jobs.filter(kind="label", state=Job.State.FAILED).exists() and _lack_labels(segments):
        raise Refusal("The imported answers are weighed once their segments have been labelled.")
    found = consensus.estimate(_batch(segments), corpus.language)
    with jobs.committing(job):
        learnt, _ = Calibration.objects.get_or_create(corpus=corpus)
        learnt.machine_imported = _fuller(learnt.machine_imported, found.machine)
        learnt.save(update_fields=["machine_imported"])
        machine = reliability.machine_record(corpus.pk)
        for users in chunked(sorted(map(int, found.volunteers)), BATCH):
            standings = reliability.locked_standings(corpus.pk, users)
            for user, standing in standings.items():
                standing.imported = _fuller(standing.imported, found.volunteers[str(user)])
                standing.level = reliability.trust(standing, machine).level
            reliability.save(corpus, standings)
    settle.resettle(job, segments)
    with jobs.committing(job):
        ranking.learn_if_due(corpus)


def _read(path: Path, refuse: Callable[[object], None]) -> dict[str, Said]:
    given: dict[str, Said] = defaultdict(dict)
    for count, row in enumerate(answer_rows(path), start=1):
        if count > MAX_ANSWERS:
            raise Refusal(
                f"{path}: more than {MAX_ANSWERS:,} answers. Split it into several files."
            )
        if isinstance(row, Refusal):
            refuse(row)
        elif len(name := row["volunteer"]) > MAX_NAME:
            refuse(f"{path}, line {row.line}: the volunteer's name is over {MAX_NAME} characters.")
        else:
            given[row["segment"]][name + SUFFIX] = row.line, clean(row["text"])
    return given


def _fault(corpus: Corpus, name: str, segment: Segment | None) -> str | None:
    if segment is None:
        return f"{corpus.name} has no segment {name!r}."
    if WITHDRAWN in segment.flags:
        return f"the speech in {name!r} was withdrawn."
    if segment.status == Status.RETIRED:
        return f"{name!r} was replaced by other segments."
    return None


def _store(corpus: Corpus, given: Sequence[tuple[Segment, Said]], known: dict[str, int]) -> int:
    users = _accounts(corpus, {name for _, said in given for name in said}, known)
    cast = Vote.objects.filter(segment__in=[segment for segment, _ in given], is_check=False)
    earlier = {(v.segment_id, v.volunteer_id): v for v in cast.select_related("answer")}
    answers, replaced = [], []
    for segment, said in given:
        for name, (_, text) in said.items():
            if vote := earlier.get((segment.pk, users[name])):
                if vote.answer.text == text:
                    continue
                replaced.append(vote)
            answers.append(
                Answer(
                    key=uuid.uuid4(),
                    corpus=corpus,
                    segment=segment,
                    revision=segment.current,
                    volunteer_id=users[name],
                    kind=Answer.Kind.TRANSCRIPT,
                    text=text,
                )
            )
    changes: settle.Changes = defaultdict(Counter)
    settle.withdraw(replaced, changes)
    reliability.credit(corpus, changes)
    Vote.objects.bulk_create(
        Vote(corpus=corpus, segment_id=a.segment_id, volunteer_id=a.volunteer_id, answer=a)
        for a in Answer.objects.bulk_create(answers)
    )
    return len(answers)


def _known_accounts(corpus: Corpus) -> dict[str, int]:
    """One that is stored with an unseen mark is still the same person."""
    members = corpus.memberships.filter(user__username__endswith=SUFFIX).order_by("-user")
    return {visible(name): pk for name, pk in members.values_list("user__username", "user")}


def _accounts(corpus: Corpus, usernames: set[str], known: dict[str, int]) -> dict[str, int]:
    """Accounts that nobody can sign in to. They are members, so a moderator can block one."""
    ids = {name: known[name] for name in usernames if name in known}
    for names in chunked(sorted(usernames - ids.keys()), BATCH):
        User.objects.bulk_create(
            [User(username=name, password=make_password(None), is_active=False) for name in names],
            ignore_conflicts=True,
        )
        ids |= dict(User.objects.filter(username__in=names).values_list("username", "pk"))
    members = [Membership(corpus=corpus, user_id=pk) for pk in ids.values()]
    Membership.objects.bulk_create(members, ignore_conflicts=True)
    return ids


def _batch(segment_ids: Sequence[int]) -> Iterable[tuple[str | None, list[consensus.Answer]]]:
    for ids in chunked(segment_ids, BATCH):
        answers = defaultdict(list)
        imported = Vote.objects.filter(
            segment__in=ids,
            answer__kind=Answer.Kind.TRANSCRIPT,
            volunteer__username__endswith=SUFFIX,
        )
        for pk, user, text in imported.values_list("segment", "volunteer", "answer__text"):
            answers[pk].append(consensus.Answer(str(user), text))
        for pk, (base, _) in weak_labels(ids).items():
            yield base.text or None, answers[pk]


def _lack_labels(segment_ids: Sequence[int]) -> bool:
    """If all do, nothing would break ties between people, and the machine would go unmeasured."""
    labelled = Segment.objects.exclude(status=Status.UNLABELLED)
    return not any(labelled.filter(pk__in=ids).exists() for ids in chunked(segment_ids, BATCH))


def _fuller(stored: list[int], found: consensus.Reliability) -> list[int]:
    """Batches may overlap, so records are not added: the one with more evidence stands."""
    return list(astuple(found)) if found.words >= consensus.Reliability(*stored).words else stored
