import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch

from corpus.errors import Refusal
from pipeline.recognisers import hardware
from pipeline.training import sampling
from pipeline.training.loop import Plan, train
from tests.pipeline.training.line import Dot, Line

PLAN = Plan(steps=95, batch_s=12, checkpoint_every=10, averaged=3)


class Stop(Exception):
    pass


def stop_at(step):
    def report(progress):
        if progress.done == step:
            raise Stop

    return report


@pytest.mark.parametrize("precision", ["no", "bf16"])
def test_the_result_is_the_mean_of_the_last_checkpoints(tmp_path, precision):
    trained = train(Line(), replace(PLAN, precision=precision), tmp_path)

    assert [point.step for point in trained.curve] == [*range(10, 100, 10), 95]
    slopes = [point.dev["slope"] for point in trained.curve[-3:]]
    assert trained.model.weight.item() == pytest.approx(sum(slopes) / 3)
    assert trained.model.weight.item() == pytest.approx(3, abs=0.3)


@pytest.mark.parametrize("step", [7, 34, 85])
def test_a_stopped_run_goes_on_from_its_checkpoint_to_the_same_end(tmp_path, step):
    with pytest.raises(Stop):
        train(Line(), PLAN, tmp_path / "broken", stop_at(step))
    heard = []
    resumed = train(Line(), PLAN, tmp_path / "broken", heard.append)

    assert heard[0].done == step // 10 * 10 + 1
    assert torch.equal(resumed.model.weight, train(Line(), PLAN, tmp_path / "whole").model.weight)


def test_a_thread_that_trains_after_labelling_has_every_core(tmp_path):
    hardware.side_by_side(str, range(2 * hardware.CORES))
    cores = set()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(train, Line(), PLAN, tmp_path, lambda _: cores.add(torch.get_num_threads()))

    assert cores == {hardware.CORES}


def test_a_run_is_not_resumed_under_other_settings(tmp_path):
    train(Line(), PLAN, tmp_path)
    with pytest.raises(Refusal, match=r"other settings \(seed\)"):
        train(Line(), replace(PLAN, seed=1), tmp_path)


@pytest.mark.parametrize(
    ("task", "cause"), [(Line(count=0), "nothing to train on"), (Line(scale=math.nan), "diverged")]
)
def test_a_run_that_cannot_learn_says_why(tmp_path, task, cause):
    with pytest.raises(Refusal, match=cause):
        train(task, PLAN, tmp_path)


def test_processes_share_an_epoch_between_them():
    dots = Line(count=300).items
    shares = [
        list(sampling.batches(dots, 12, seed=0, epoch=0, rank=rank, ranks=2)) for rank in (0, 1)
    ]

    assert len(shares[0]) == len(shares[1])
    assert sorted(d.x for share in shares for batch in share for d in batch) == [d.x for d in dots]


def test_a_pool_is_never_read_whole():
    class Endless:
        def __iter__(self):
            while True:
                yield Dot(0, 2)

    assert len(next(sampling.batches(Endless(), 12, seed=0, epoch=0))) == 6
