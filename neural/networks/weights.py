"""A network's weights on disk, in half precision."""

from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from apecore.errors import UserError

WEIGHTS = "weights.safetensors"


class Uninitialised(TorchFunctionMode):
    """Layers that this thread builds in the block skip `nn.init`, and so draw no random numbers."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        # While it loads a model, transformers puts its own functions in the place of those.
        if getattr(func, "__module__", None) in (nn.init.__name__, "transformers.initialization"):
            return kwargs["tensor"]
        return func(*args, **kwargs or {})


def save_weights(network: nn.Module, folder: Path) -> None:
    (folder / WEIGHTS).write_bytes(save({name: weight.half().cpu() for name, weight in _own(network)}))


def load_weights(network: nn.Module, folder: Path) -> None:
    path = folder / WEIGHTS
    try:
        saved = load(path.read_bytes())  # Not mapped: truncating a mapped file kills the process.
    except SafetensorError as error:
        raise UserError(f"{path} is damaged: {error}") from error
    for name, weight in _own(network):
        if name not in saved or saved[name].shape != weight.shape:
            raise UserError(f"{path} is damaged: it has no {name} of shape {list(weight.shape)}.")
        weight.copy_(saved[name])


def _own(network: nn.Module) -> list[tuple[str, Tensor]]:
    """A pretrained model's are saved in its own format."""
    named = network.named_parameters()
    return [(name, weight.detach()) for name, weight in named if not name.startswith("pretrained.")]
