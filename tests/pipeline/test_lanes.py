from concurrent.futures import ThreadPoolExecutor
from threading import Semaphore

import pytest

from pipeline.recognisers import hardware


def test_a_lane_is_given_back_when_python_is_ending(monkeypatch):
    pool, free = ThreadPoolExecutor(1), Semaphore(1)
    pool.shutdown()
    monkeypatch.setattr(hardware, "_lanes", lambda: (pool, free))
    with pytest.raises(RuntimeError, match="after shutdown"):
        hardware.side_by_side(str, [1])
    assert free.acquire(blocking=False)
