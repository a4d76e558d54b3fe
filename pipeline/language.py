"""A corpus's language, detected if nobody gave it, and the model that goes with it."""

import logging

from django.conf import settings

from corpus import policy
from corpus.audio import decode
from corpus.errors import Refusal
from corpus.models import Corpus, Job
from corpus.speech import Samples
from pipeline import recognisers

log = logging.getLogger(__name__)

SAMPLED_RECORDINGS = 6
SAMPLED_MS = 30_000


def detect(job: Job) -> None:
    of(job.corpus)


def of(corpus: Corpus, heard: list[Samples] | None = None) -> str:
    """The language, detected and stored if need be. `heard` is speech that is at hand."""
    corpus.refresh_from_db(fields=["language"])
    if corpus.language:
        return corpus.language
    clips = _sample(corpus) or heard
    if not clips:
        raise Refusal(
            f"No speech was found to tell the language of {corpus.name}; give --language."
        )
    language, probability = recognisers.detect_language(clips, settings.MODEL_CACHE)
    if Corpus.objects.filter(pk=corpus.pk, language="").update(language=language):
        log.info(
            "%s: detected the language %r (%.0f%% sure). If that is wrong, ingest into a new "
            "corpus, with --language.",
            corpus.name,
            language,
            100 * probability,
        )
    return of(corpus)


def model_for(corpus: Corpus, dialect: str) -> str:
    return policy.of(corpus, dialect).model or recognisers.default_model(corpus.language)


def _sample(corpus: Corpus) -> list[Samples]:
    """Speech from the middle of several recordings: openings are often music or a jingle."""
    from pipeline import voice

    clips: list[Samples] = []
    for recording in corpus.recordings.order_by("audio_hash")[:SAMPLED_RECORDINGS]:
        start_ms = max(0, (recording.duration_ms - SAMPLED_MS) // 2)
        end_ms = min(recording.duration_ms, start_ms + SAMPLED_MS)
        try:
            window = decode.read(recording.audio, start_ms, end_ms)
        except Refusal:
            continue  # its own job reports that
        clips += [utterance.samples for utterance in voice.utterances([window])][:2]
    return clips
