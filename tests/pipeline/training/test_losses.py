import itertools
import json
import os
import subprocess
from functools import partial
from pathlib import Path

import pytest
import torch
from zipformer.modules import scaling

from pipeline.recognisers.transducer.lattice import Lattice
from pipeline.training import encoder, network
from pipeline.training.presets import PRESETS
from tests import servers
from tests.pipeline.training.whistles import SHAPE

IN_K2 = """
import json, sys, torch, pruned
encoded, predicted, targets, frames, counts = map(torch.tensor, json.load(sys.stdin))
found = []
for width in targets.shape[1] + 1, 3:
    pair = encoded.clone().requires_grad_(), predicted
    join = lambda a, b: 3 * (a + b).tanh()
    _, near = pruned.losses(pair, pair, join, targets, (frames, counts), width)
    near.sum().backward()
    found.append((near.tolist(), pair[0].grad.tolist()))
print(json.dumps(found))
"""


def join(encoded, predicted):
    return 3 * (encoded + predicted).tanh()


def case(frames, counts):
    torch.manual_seed(0)
    encoded = torch.randn(len(frames), max(frames), 6, requires_grad=True)
    predicted = torch.randn(len(frames), max(counts) + 1, 6)
    targets = torch.randint(1, 6, (len(frames), max(counts)))
    return encoded, predicted, targets, torch.tensor(frames), torch.tensor(counts)


def test_real_k2_unpruned_agrees_with_torchaudio_and_pruned_loses_little():
    python = servers.program(os.environ.get("K2_PYTHON", "K2_PYTHON"))
    encoded, predicted, targets, frames, counts = given = case([20, 14, 17], [7, 4, 0])
    full = network.full_losses((encoded, predicted), join, targets, (frames, counts))
    full.sum().backward()

    result = subprocess.run(
        [python, "-B", "-c", IN_K2],
        input=json.dumps([tensor.tolist() for tensor in given]),
        cwd=Path(network.__file__).parent,
        env=os.environ | {"LD_LIBRARY_PATH": str(Path(python).resolve().parent.parent / "lib")},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    (whole, gradient), (pruned, _) = json.loads(result.stdout)
    assert whole == pytest.approx(full.tolist(), rel=1e-4)
    assert torch.allclose(torch.tensor(gradient), encoded.grad, atol=1e-4)
    assert sum(whole) < sum(pruned) < 1.05 * sum(whole)


@pytest.mark.parametrize(("frames", "count"), [(7, 3), (4, 4), (5, 0), (1, 1)])
def test_the_loss_and_the_labellers_lattice_sum_every_path(frames, count):
    encoded, predicted, targets, *lengths = case([frames, 9], [count, 4])
    log_probs = join(encoded[0, :frames, None], predicted[0, : count + 1]).log_softmax(2).detach()
    tokens = targets[0, :count].tolist()

    def path(writes):
        places = [sum(write < frame for write in writes) for frame in range(frames)]
        return sum(log_probs[t, u, tokens[u] if t in writes else 0] for t, u in enumerate(places))

    paths = {writes: path(writes) for writes in itertools.combinations(range(frames), count)}
    total = torch.stack(list(paths.values())).logsumexp(0).item()
    lattice = Lattice(
        tokens, log_probs[:, :, 0].numpy(), log_probs[:, range(count), tokens].numpy()
    )

    loss = network.full_losses((encoded, predicted), join, targets, lengths)[0]
    assert -loss.item() == pytest.approx(total, rel=1e-5)
    assert lattice.log_likelihood() == pytest.approx(total, rel=1e-5)
    assert tuple(emission.frame for emission in lattice.best_path()) == max(paths, key=paths.get)


def test_the_gradient_is_the_same_however_threads_share_the_work(request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(5)
    encoded, predicted, targets, *lengths = case([200] * 3, [40] * 3)

    def gradient():
        losses = network.full_losses((encoded, predicted), join, targets, lengths)
        return torch.autograd.grad(losses.sum(), encoded)[0]

    first = gradient()
    assert all(torch.equal(first, gradient()) for _ in range(40))


@pytest.mark.parametrize("counts", [[2, 30], [30, 30], [0, 0]])
def test_a_text_that_is_empty_or_too_long_for_its_audio_does_no_harm(counts):
    model = network.Network(SHAPE, 6)
    features, targets = torch.randn(2, 40, 80), torch.ones(2, max(counts)).long()
    model(features, torch.tensor([40, 30]), targets, torch.tensor(counts), 1).backward()
    assert all(p.grad is None or p.grad.isfinite().all() for p in model.parameters())


def test_the_plain_activations_are_the_packages():
    x = torch.linspace(-30, 30, 601)
    assert torch.allclose(encoder._Swoosh("SwooshL")(x), scaling.SwooshLOnnx()(x), atol=1e-5)
    assert torch.allclose(encoder._Swoosh("SwooshR")(x), scaling.SwooshROnnx()(x), atol=1e-5)


@pytest.mark.parametrize(
    ("name", "millions"), [("tiny", 0.3), ("small", 2), ("medium", 23), ("paper", 66)]
)
def test_each_preset_takes_a_step_in_mixed_precision(name, millions):
    model = network.Network(PRESETS[name].shape, PRESETS[name].pieces)
    batch = torch.randn(1, 40, 80), torch.tensor([40]), torch.ones(1, 2).long(), torch.tensor([2])
    with torch.autocast("cpu", torch.bfloat16):
        loss = model(*batch, 1)
    loss.backward()
    assert loss.isfinite()
    assert sum(p.numel() for p in model.parameters()) == pytest.approx(millions * 1e6, rel=0.15)
