import pytest

from tests import make


@pytest.fixture
def people(corpus):
    return [make.member(corpus, name) for name in ("ada", "ben")]
