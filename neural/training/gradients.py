"""The forward and backward pass of one step."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from apecore.errors import UserError
from apecore.progress import log
from neural.devices import mixed_precision
from neural.networks.network import Batch

LOSS_SCALE = 256  # Lifts small gradients into the range of the float16 LSTMs on a GPU.


class Graph(NamedTuple):
    recording: torch.cuda.CUDAGraph
    batch: Batch
    loss: Tensor
    gradients: list[Tensor | None]


class Gradients:
    """Sets each parameter's gradient, times LOSS_SCALE, and returns the loss.

    These networks are so small that a GPU would idle between launches, so each shape of batch is recorded
    once as a CUDA graph, and replayed.
    """

    def __init__(self, network: nn.Module, device: torch.device, recordable: bool) -> None:
        self.network, self.device = network, device
        self.parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self.graphs: dict[tuple, Graph] | None = {} if recordable and device.type == "cuda" else None
        self.pieces = 1

    def __call__(self, batch: Batch, seed: int) -> Tensor:
        while True:
            try:
                return (
                    self._compute(batch, seed)
                    if self.graphs is None
                    else self._replay(self.graphs, batch, seed)
                )
            except torch.OutOfMemoryError as error:
                size = len(next(iter(batch.values())))
                if self.pieces >= size:
                    raise UserError("The GPU has too little free memory for even one segment.") from error
            self.graphs, self.pieces = None, 2 * self.pieces
            log.info("Out of GPU memory: going on with %d segments at a time.", -(-size // self.pieces))
            torch.cuda.empty_cache()

    def _compute(self, batch: Batch, seed: int | None) -> Tensor:
        if seed is not None:
            self._seed(seed)
        for parameter in self.parameters:
            parameter.grad = None
        pieces = list(zip(*(tensor.chunk(self.pieces) for tensor in batch.values()), strict=True))
        losses = []
        for piece in pieces:
            with mixed_precision(self.device):
                loss = self.network.loss(dict(zip(batch, piece, strict=True)))  # type: ignore[operator]
            (loss * (LOSS_SCALE / len(pieces))).backward()
            losses.append(loss.detach())
        return torch.stack(losses).mean()

    def _replay(self, graphs: dict[tuple, Graph], batch: Batch, seed: int) -> Tensor:
        shape = tuple(tensor.shape for tensor in batch.values())
        if shape not in graphs:
            self._compute(batch, seed)  # Libraries set themselves up on first use, which cannot be recorded.
            recording = torch.cuda.CUDAGraph()
            with torch.cuda.graph(recording):
                loss = self._compute(batch, None)
            graphs[shape] = Graph(recording, batch, loss, [parameter.grad for parameter in self.parameters])
        graph = graphs[shape]
        for name, tensor in batch.items():
            graph.batch[name].copy_(tensor)
        self._seed(seed)
        graph.recording.replay()
        for parameter, gradient in zip(self.parameters, graph.gradients, strict=True):
            parameter.grad = gradient
        return graph.loss

    def _seed(self, seed: int) -> None:
        """Dropout depends on the step alone, so a checkpoint needs no random state."""
        if self.device.type == "cuda":
            torch.cuda.manual_seed(seed)
        else:
            torch.default_generator.manual_seed(seed)
