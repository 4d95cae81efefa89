"""Training on a frozen encoder: a few noised epochs are encoded once, kept on disk and repeated."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from random import Random

import torch
from safetensors.torch import load_file, save

from apecore.progress import track
from apecore.storage.files import atomic_path
from neural.networks.batch import Batch
from neural.networks.pretrained import PretrainedEditor
from neural.training.batches import Batches
from neural.training.gradients import mixed_precision

PASSES = 3  # Over the cached epochs. More would learn their noise by heart.
SEGMENTS_AT_ONCE = 32


class EncoderCache:
    def __init__(self, network: PretrainedEditor, batches: Batches, folder: Path) -> None:
        self.folder, self.seed = folder, batches.seed
        self.paths = [folder / f"{step}.safetensors" for step in range(-(-batches.schedule.steps // PASSES))]
        network.pretrained.requires_grad_(False)
        folder.mkdir(exist_ok=True)
        paths = track(self.paths, "encoding", len(self.paths), "batches")
        for path, batch in zip(paths, batches(0), strict=False):
            if not path.exists():
                with atomic_path(path) as temporary:
                    temporary.write_bytes(save(_encoded(network, batch)))

    def __call__(self, first_step: int) -> Iterator[Batch]:
        rng = Random(self.seed)
        order = [path for _ in range(PASSES) for path in rng.sample(self.paths, len(self.paths))]
        for path in order[first_step:]:
            yield {name: t.float() if t.is_floating_point() else t for name, t in load_file(path).items()}

    def remove(self) -> None:
        shutil.rmtree(self.folder)


@torch.no_grad()
def _encoded(network: PretrainedEditor, batch: Batch) -> Batch:
    """Segments with like numbers of pieces are encoded together, which spares a third of the work."""
    order = (batch["pieces"] >= 0).sum(1).argsort(stable=True)
    with mixed_precision(order.device):
        parts = [
            network.contexts({name: tensor[rows] for name, tensor in batch.items()})
            for rows in order.split(SEGMENTS_AT_ONCE)
        ]
    contexts = {name: torch.cat([part[name] for part in parts]).half() for name in parts[0]}
    return {name: tensor[order] for name, tensor in batch.items() if not name.endswith("pieces")} | contexts
