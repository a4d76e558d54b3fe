import pytest

from tests.imports import tones


@pytest.fixture
def talk(tmp_path):
    return tones(tmp_path / "audio" / "talk.flac", 300, 700)
