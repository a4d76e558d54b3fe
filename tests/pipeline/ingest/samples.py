"""The two utterances that every format is tested with."""

from corpus.models import Provenance
from tests.imports import tones

FIRST, SECOND = "Good morning, all", '"He said ça va'
IN_ONE_FILE = {"a": (FIRST, 0, 2000, 300), "b": (SECOND, 2000, 4000, 700)}
IN_TWO_FILES = {"a": (FIRST, 0, 2000, 300), "b": (SECOND, 0, 2000, 700)}


def clips(folder, suffix=".flac"):
    return tones(folder / f"a{suffix}", 300), tones(folder / f"b{suffix}", 700)


def of(name):
    return Provenance.objects.get(segment__name=name)
