"""A network's weights on disk, in half precision."""

from pathlib import Path

from safetensors.torch import load_file, save
from torch import nn

WEIGHTS = "weights.safetensors"


def is_pretrained(name: str) -> bool:
    """Whether a parameter is a pretrained encoder's. That is saved in its own format."""
    return name.startswith("pretrained.")


def save_weights(network: nn.Module, folder: Path) -> None:
    weights = {
        name: weight.detach().half().cpu()
        for name, weight in network.named_parameters()
        if not is_pretrained(name)
    }
    (folder / WEIGHTS).write_bytes(save(weights))


def load_weights(network: nn.Module, folder: Path) -> None:
    weights = load_file(folder / WEIGHTS)
    for name, weight in network.named_parameters():
        if not is_pretrained(name):
            weight.data.copy_(weights[name])
