import pytest
from django.conf import settings

from corpus.audio import decode
from pipeline import recognisers
from pipeline.validation.check import listen
from tests import sounds


@pytest.fixture(scope="package")
def evidence():
    """A real CTC model's scores for "She drew it from memory the next day, in sepia ink, ..."."""
    row = sounds.spoken("garden")[-1]
    start_ms = round(1000 * row["offset"])
    clip = decode.read(sounds.GARDEN, start_ms, start_ms + round(1000 * row["duration"]))
    return listen(recognisers.load(sounds.CTC_MODEL, settings.MODEL_CACHE), [clip], "en")[0]
