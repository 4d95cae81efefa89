"""How each kind of ensemble member is written to its folder, and read back."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Self

import msgspec
from torch import nn

from apecore.settings import Runtime
from apecore.storage.files import write_json
from neural.devices import isolated
from neural.networks.weights import Uninitialised, load_weights, save_weights
from neural.sampler import DESIGN


class SavedMember(ABC):
    design: msgspec.Struct
    network: nn.Module

    @classmethod
    def load(cls, folder: Path, runtime: Runtime) -> Self:
        def build() -> Any:
            with Uninitialised():
                member = cls.rebuild(folder, runtime)
            member.restore(folder)
            return member

        return isolated(runtime.threads, build)

    @classmethod
    @abstractmethod
    def rebuild(cls, folder: Path, runtime: Runtime) -> Self:
        """From its design, with weights still to `restore`."""

    def restore(self, folder: Path) -> None:
        load_weights(self.network, folder)

    def save(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        write_json(folder / DESIGN, self.design)
        save_weights(self.network, folder)
