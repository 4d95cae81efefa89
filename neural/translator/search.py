"""What every search asks of the translator: each row's likeliest next pieces."""

import numpy as np
import torch

from neural.networks.batch import Batch
from neural.translator.inference import Decoder
from neural.translator.int8 import linear
from neural.translator.network import TranslatorNetwork
from neural.translator.prompts import Prompt

MAX_CHOICES = 12


class Search:
    """It starts with a row for each segment, after the prompt. `room` is the most rows in all later steps."""

    def __init__(self, network: TranslatorNetwork, batch: Batch, prompt: Prompt, room: int) -> None:
        count = len(batch["inputs"])
        self.decoder = Decoder(network, batch, count * len(prompt.start) + room)
        self.pieces, self.weight, self.bias = network.output_layer(batch["copyable"])
        self.logits, self.segments = linear(self.weight), torch.arange(count, device=self.pieces.device)
        for piece in prompt.start:
            self.advance([(row, piece) for row in range(count)])

    def advance(self, rows: list[tuple[int, int]]) -> None:
        """Each new row is a row of the last step, and one more piece."""
        parents, pieces = self.pieces.new_tensor(list(zip(*rows, strict=True)))
        self.states, self.segments = self.decoder.step(parents, pieces), self.segments[parents]

    def choices(self) -> tuple[list[list[int]], np.ndarray]:
        """`[rows, choices]` pieces, and their chances."""
        biases = self.bias.index_select(0, self.segments)
        columns = self.logits(self.states).add_(biases).topk(min(MAX_CHOICES, len(self.pieces))).indices
        # Integers are good enough to find the likeliest pieces, but not to weigh them.
        weights = torch.embedding(self.weight, columns)
        logits = weights.mul_(self.states[:, None]).sum(2) + biases.gather(1, columns)
        return self.pieces[columns].tolist(), logits.softmax(1).cpu().numpy()
