"""The state of a training run, which can be saved and taken up again."""

from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from apecore.progress import log
from apecore.storage.files import atomic_path, remove_temporaries


class Point(msgspec.Struct):
    step: int
    loss: float
    ter: float | None


class Progress(msgspec.Struct):
    steps: int = 0
    curve: list[Point] = []


@dataclass
class Checkpoint:
    path: Path
    optimizer: torch.optim.Optimizer
    tensors: dict[str, list[Tensor]]  # Restored in place.
    progress: Progress = field(default_factory=Progress)

    def save(self) -> None:
        named: dict[str, Tensor] = {}
        for group, tensors in self.tensors.items():
            named |= {f"{group}/{index}": tensor for index, tensor in enumerate(tensors)}
        for index, state in self.optimizer.state_dict()["state"].items():
            named |= {f"optimizer/{index}/{name}": tensor for name, tensor in state.items()}
        progress = {"progress": msgspec.json.encode(self.progress).decode()}
        copies = {name: tensor.detach().to("cpu", copy=True) for name, tensor in named.items()}
        with atomic_path(self.path) as temporary:
            temporary.write_bytes(save(copies, progress))

    @torch.no_grad()
    def restore(self) -> None:
        """A missing or damaged checkpoint leaves the run at its start."""
        try:
            file = safe_open(self.path, "pt")
        except FileNotFoundError, SafetensorError:
            return
        state: dict[int, dict[str, Tensor]] = {}
        for key in file.keys():  # noqa: SIM118
            group, index, *name = key.split("/")
            if group == "optimizer":
                state.setdefault(int(index), {})[name[0]] = file.get_tensor(key).clone()
            else:
                self.tensors[group][int(index)].copy_(file.get_tensor(key))
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": state})
        self.progress = msgspec.json.decode(file.metadata()["progress"], type=Progress)
        log.info("Resuming from step %s.", f"{self.progress.steps:,}")

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
        remove_temporaries(self.path.parent)
