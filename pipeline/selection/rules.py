"""Why a segment should be left out, given its text and what was measured of it."""

from collections.abc import Iterator

from corpus.models import Evidence, Reason
from corpus.policy import Policy
from corpus.text import normalisers
from pipeline.selection import text as signs

SLOW_START_SECONDS = 8  # a short clip may be mostly pause
MIN_LETTERS_FOR_SCRIPT = 12  # one foreign name is code-switching


def reasons(
    text: str, duration_ms: int, language: str, policy: Policy, evidence: Evidence | None = None
) -> list[Reason]:
    """In the order of the funnel. With no evidence, the rules that need only the text."""
    found = set(_from_text(text, duration_ms / 1000, language, policy))
    if evidence:
        found.update(_from_evidence(evidence, policy))
    return [reason for reason in Reason if reason in found] if found else []


def _from_text(text: str, seconds: float, language: str, policy: Policy) -> Iterator[Reason]:
    if seconds < policy.min_seconds:
        yield Reason.TOO_SHORT
    if _over(seconds, policy.max_seconds):
        yield Reason.TOO_LONG
    if not (words := normalisers.GENERAL.words(text)):
        return  # speech that the model missed is for volunteers to write
    plain = " ".join(words)
    letters = len(plain) - len(words) + 1
    if policy.min_speech and signs.is_credit(plain):
        yield Reason.INVENTED_TEXT
    own_script = signs.own_script_share(plain, language)
    if letters >= MIN_LETTERS_FOR_SCRIPT and own_script < policy.min_own_script:
        yield Reason.FOREIGN_SCRIPT
    too_slow = letters < policy.min_letters_a_second * (seconds - SLOW_START_SECONDS)
    if too_slow or policy.is_too_fast(letters, seconds):
        yield Reason.SPEECH_RATE
    if _over(len(words), policy.max_loop) and _over(signs.longest_loop(words), policy.max_loop):
        yield Reason.REPETITION


def _from_evidence(evidence: Evidence, policy: Policy) -> Iterator[Reason]:
    if _under(evidence.speech, policy.min_speech):
        yield Reason.INVENTED_TEXT
    if _under(evidence.language, policy.min_language):
        yield Reason.OTHER_LANGUAGE
    if _under(evidence.confidence, policy.min_confidence):
        yield Reason.LOW_SCORE
    if evidence.copy_of_id and policy.max_same_audio:
        yield Reason.DUPLICATE_AUDIO
    if _over(evidence.same_text, policy.max_same_text):
        yield Reason.DUPLICATE_TEXT


def _over(value: float, limit: float) -> bool:
    return 0 < limit < value


def _under(value: float | None, limit: float) -> bool:
    return value is not None and value < limit
