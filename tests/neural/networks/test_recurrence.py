import pytest
import torch

from neural.devices import has_bfloat16
from neural.networks.layers import LSTM


@pytest.mark.skipif(not has_bfloat16(torch.device("cpu")), reason="this processor has no bfloat16")
@pytest.mark.parametrize(("size", "spread"), [(8, 1), (100, 1), (32, 4)])
def test_outputs_and_gradients_are_those_of_pytorch(size, spread):
    torch.manual_seed(1)
    lstm = LSTM(24, size)
    inputs, hidden, cell = (
        (spread * torch.randn(shape)).requires_grad_() for shape in ((5, 9, 24), (5, size), (5, size))
    )
    direction, results = torch.randn(5, 9, size), []
    for ours in (False, True):
        with torch.autocast("cpu", torch.bfloat16, ours):
            output = lstm.run(inputs, (hidden, cell))
        wanted = [inputs, hidden, cell, *lstm.parameters()]
        results.append([output, *torch.autograd.grad((output * direction).sum(), wanted)])
    for exact, rounded in zip(*results, strict=True):
        assert (exact - rounded).norm() < 0.03 * exact.norm()
