"""What a segment's answers amount to. A verdict depends on its dossier alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.db import models
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext_lazy as _

from corpus import policy
from corpus.models import Status
from corpus.text.general import TAG
from corpus.text.normalisers import GENERAL
from corpus.text.written import clean
from review import consensus, shape
from review.dossier import Ballot, Dossier
from review.models import Answer, Case, Flag
from review.reliability import Level

SERIOUS: set[str] = {Flag.PERSONAL_INFORMATION, Flag.OFFENSIVE}


class Reason(models.TextChoices):
    UNHEARD = "unheard", _("No answer counts yet.")
    IN_DOUBT = "in_doubt", _("The text is still in doubt, so another person will listen.")
    SHAPE_IN_DOUBT = "shape", _("A change of boundary or dialect needs another opinion.")
    FLAG_IN_DOUBT = "flag", _("A flag needs another opinion.")
    SPOT_CHECK = "spot_check", _("A trusted volunteer's answer was picked for a second listen.")
    AGREED = "agreed", _("Everyone who listened wrote the same words.")
    CONSENSUS = "consensus", _("The answers were weighed word by word.")
    TRUSTED = "trusted", _("A trusted volunteer settled it.")
    REQUESTED = "requested", _("The text is settled. A moderator must decide on another change.")
    RULED = "ruled", _("A moderator settled it.")
    FLAGS_AGREED = "flags_agreed", _("Listeners agreed that it cannot be used.")
    RULED_OUT = "ruled_out", _("A moderator left it out.")
    REPORTED = "reported", _("It was flagged, and a moderator must decide.")
    NO_AGREEMENT = "no_agreement", _("Listeners could not agree, so a moderator must decide.")
    TOO_HARD = "too_hard", _("So many skipped it that a moderator must decide.")
    TOO_FAST = "too_fast", _("The text is too long for its audio, so a moderator must decide.")


# Any other reason leaves the segment weak and its case open.
OUTCOMES = {
    Reason.AGREED: (Status.SETTLED, Case.State.CLOSED),
    Reason.CONSENSUS: (Status.SETTLED, Case.State.CLOSED),
    Reason.TRUSTED: (Status.SETTLED, Case.State.CLOSED),
    Reason.REQUESTED: (Status.SETTLED, Case.State.DISPUTED),
    Reason.RULED: (Status.SETTLED, Case.State.CLOSED),
    Reason.FLAGS_AGREED: (Status.EXCLUDED, Case.State.CLOSED),
    Reason.RULED_OUT: (Status.EXCLUDED, Case.State.CLOSED),
    Reason.REPORTED: (Status.DISPUTED, Case.State.FLAGGED),
    Reason.NO_AGREEMENT: (Status.DISPUTED, Case.State.DISPUTED),
    Reason.TOO_HARD: (Status.DISPUTED, Case.State.DISPUTED),
    Reason.TOO_FAST: (Status.DISPUTED, Case.State.DISPUTED),
}
UNDECIDED = Status.WEAK, Case.State.OPEN


@dataclass(frozen=True, slots=True)
class Verdict:
    reason: Reason
    text: str  # the best there is, settled or not
    shape: shape.Shape
    ballots: list[Ballot]
    flags: tuple[str, ...] = ()
    consensus: "consensus.Decision | None" = None
    ruling: Ballot | None = None

    @property
    def status(self) -> Status:
        return OUTCOMES.get(self.reason, UNDECIDED)[0]

    @property
    def state(self) -> Case.State:
        return OUTCOMES.get(self.reason, UNDECIDED)[1]


def reach(dossier: Dossier) -> Verdict:
    ballots = dossier.ballots
    nothing = Verdict(Reason.UNHEARD, dossier.base.text, shape.unchanged(dossier.base), ballots)
    verdict = _by_moderator(nothing) or _by_volunteers(dossier, nothing)
    if reported := _reported(ballots):
        flags = tuple(sorted({*verdict.flags, *reported}))
        return replace(verdict, reason=Reason.REPORTED, flags=flags)
    return verdict


def counted(ballots: Sequence[Ballot], kind: str = Answer.Kind.TRANSCRIPT) -> list[Ballot]:
    return [ballot for ballot in ballots if ballot.counts and ballot.answer.kind == kind]


def by_people_alone(dossier: Dossier) -> consensus.Decision:
    return consensus.decide(_answers(dossier), dossier.corpus.language, machine=dossier.machine)


def is_heard_for_audit(dossier: Dossier) -> bool:
    audit = dossier.audit
    return audit is not None and any(
        ballot.answer.created_at >= audit.drawn_at for ballot in counted(dossier.ballots)
    )


def _reported(ballots: Sequence[Ballot]) -> set[str]:
    """Serious flags that no moderator has ruled on. A task leased earlier showed none."""
    rulings = _rulings(ballots)
    return {
        flag
        for ballot in ballots
        if not (ballot.vote.rules or ballot.withdrawn or any(r.knew_of(ballot) for r in rulings))
        for flag in SERIOUS.intersection(ballot.flags)
    }


def _rulings(ballots: Sequence[Ballot]) -> list[Ballot]:
    said = counted(ballots) + counted(ballots, Answer.Kind.FLAG)
    return [ballot for ballot in said if ballot.vote.rules]


def _by_moderator(nothing: Verdict) -> Verdict | None:
    rulings = _rulings(nothing.ballots)
    if not rulings:
        return None
    last = max(rulings, key=lambda ballot: (not ballot.answer.is_proposal, ballot.answer.pk))
    # A text sent from the desk cannot bring back what another moderator hid meanwhile.
    hid = [ballot for ballot in rulings if Flag.PERSONAL_INFORMATION in ballot.flags]
    last = hid[-1] if hid and not last.knew_of(hid[-1]) else last
    if last.flags:
        return replace(nothing, reason=Reason.RULED_OUT, flags=tuple(last.flags), ruling=last)
    return Verdict(Reason.RULED, last.text, shape.wished(last), nothing.ballots, ruling=last)


def _by_volunteers(dossier: Dossier, nothing: Verdict) -> Verdict:
    writers, flaggers = counted(dossier.ballots), counted(dossier.ballots, Answer.Kind.FLAG)
    verdict = _by_words(dossier, nothing) if writers else nothing
    if flaggers and (verdict.status != Status.SETTLED or _weight(flaggers) >= _weight(writers)):
        flags = tuple(sorted({flag for ballot in flaggers for flag in ballot.flags}))
        enough = len(flaggers) > 1 or _may_act_alone(flaggers[0], dossier)
        upheld = enough and _weight(flaggers) > _weight(writers)
        reason = Reason.FLAGS_AGREED if upheld else Reason.FLAG_IN_DOUBT
        verdict = replace(verdict, reason=reason, flags=flags, shape=nothing.shape)
    rules = policy.of(dossier.corpus, dossier.base.dialect)
    if verdict.status != Status.EXCLUDED and verdict.text != nothing.text:
        letters = sum(map(len, GENERAL.words(verdict.text)))
        if rules.is_too_fast(letters, (verdict.shape.end_ms - verdict.shape.start_ms) / 1000):
            return replace(verdict, reason=Reason.TOO_FAST, text=nothing.text, shape=nothing.shape)
    if verdict.status != Status.WEAK:
        return verdict
    # Imported answers use up no turns: their segments keep the best text, and stay in releases.
    listeners = sum(ballot.answer.task_id is not None for ballot in writers + flaggers)
    if listeners >= rules.max_listeners > 0:
        return replace(verdict, reason=Reason.NO_AGREEMENT)
    if len(counted(dossier.ballots, Answer.Kind.SKIP)) >= rules.max_skips > 0:
        return replace(verdict, reason=Reason.TOO_HARD)
    return verdict


def _by_words(dossier: Dossier, nothing: Verdict) -> Verdict:
    writers = counted(dossier.ballots)
    unanimous = _newcomers_agree(dossier, writers)
    decision = by_people_alone(dossier) if unanimous or is_heard_for_audit(dossier) else None
    settled = unanimous or (decision is not None and decision.settled)
    if not (settled and decision):
        in_audit, decision = decision is not None, _with_machine(dossier)
        settled = decision.settled and not in_audit
    agreed = shape.agreed(dossier.base, writers, decision.text)
    if not settled:
        reason = Reason.IN_DOUBT
    elif agreed.in_doubt:
        reason = Reason.SHAPE_IN_DOUBT
    elif len(writers) == 1 and not _may_act_alone(writers[0], dossier):
        reason = Reason.SPOT_CHECK
    else:
        reason = Reason.TRUSTED if len(writers) == 1 else Reason.CONSENSUS
        reason = Reason.AGREED if unanimous else reason
        reason = Reason.REQUESTED if agreed.has_lone_request else reason
        return Verdict(reason, decision.text, agreed, dossier.ballots, consensus=decision)
    text = _provisional(dossier, decision.text)
    return replace(nothing, reason=reason, text=text, consensus=decision)


def _newcomers_agree(dossier: Dossier, writers: Sequence[Ballot]) -> bool:
    """A corpus has to get going before anyone in it can have been measured.

    Those who seem careless count: until then their checks are weak labels, which may be wrong.
    """
    fold = dossier.corpus.normaliser
    return dossier.fresh and len(writers) > 1 and len({fold(b.text) for b in writers}) == 1


def _with_machine(dossier: Dossier) -> consensus.Decision:
    return consensus.decide(
        _answers(dossier),
        dossier.corpus.language,
        weak=dossier.weak,
        machine=dossier.machine,
        scores={fit.text: fit.score for fit in dossier.fits if fit.score is not None},
    )


def _answers(dossier: Dossier) -> list[consensus.Answer]:
    return [
        consensus.Answer(str(ballot.volunteer), ballot.text, ballot.trust.record)
        for ballot in counted(dossier.ballots)
    ]


def _provisional(dossier: Dossier, best: str) -> str:
    """The text to release while in doubt. The audio vouches only for words, so only they get in."""
    base, fold = dossier.base.text, dossier.corpus.normaliser
    if fold(best) == fold(base):
        return base
    return clean(TAG.sub(lambda tag: tag[0] if tag[0] in base else " ", best))


def _may_act_alone(ballot: Ballot, dossier: Dossier) -> bool:
    """Spot checks are picked by a secret hash: nobody can foresee them, and recomputing agrees."""
    lot = salted_hmac(__name__, str(dossier.segment.pk), algorithm="sha256").digest()
    percent = policy.of(dossier.corpus, dossier.base.dialect).spot_checks
    picked = int.from_bytes(lot[:4]) % 100 < percent
    return ballot.trust.level == Level.TRUSTED and not picked


def _weight(ballots: Sequence[Ballot]) -> float:
    """As for words, the second person counts half and the third a third, so numbers buy little."""
    weights = sorted((ballot.trust.record.weight for ballot in ballots), reverse=True)
    return sum(weight / rank for rank, weight in enumerate(weights, start=1))
