import pytest
import torch

from neural.corrector import Decoding, NeuralCorrector
from neural.pictures import attention_pictures


@pytest.mark.parametrize("architecture", ["editor", "forced", "chained", "global"])
def test_attention_pictures_have_a_distribution_in_each_row(trained, toy, architecture):
    pictures = attention_pictures(NeuralCorrector([trained(architecture)], Decoding(1, 4)), toy.tune)
    assert pictures
    for picture in pictures:
        weights = torch.tensor(picture["weights"])
        assert weights.shape == (len(picture["rows"]), len(picture["columns"]))
        assert torch.allclose(weights.sum(1), torch.tensor(1.0), atol=0.01)
