"""A transformers encoder-decoder, with a mark on the MT and an output layer cut down to likely pieces.

Shapes: B segments, S input pieces, T output pieces, D features and V columns of the output layer.
A batch has `inputs`, `present`, `is_mt` and `copyable`, each `[B, S]`. To train, it also has `previous` and
`next`, each `[B, T]`. `copyable` and `next` are -1 where they hold no piece.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from neural.networks.batch import Batch
from neural.networks.layers import MASKED, Dropout

FROZEN_SHARE = 0.5  # Of the encoder's layers, from the bottom.


class TranslatorNetwork(nn.Module):
    outputs: Tensor

    def __init__(self, pretrained: Any, outputs: list[int]) -> None:
        """`outputs` are the pieces that can be written without being in the segment's own input."""
        super().__init__()
        self.pretrained = pretrained
        self.mark = nn.Parameter(torch.zeros(pretrained.config.d_model))
        self.register_buffer("outputs", torch.tensor(outputs), persistent=False)
        # Nothing below the mark is trained, so the backward pass ends there.
        self._upper_layers()[0].register_forward_pre_hook(self._add_mark, with_kwargs=True)

    def prepare_training(self, dropout: float) -> None:
        """Freeze the embeddings and the lower layers, and set the dropout of the others."""
        trained = self._upper_layers()
        self.pretrained.requires_grad_(False)
        for part in (*trained, self.pretrained.get_decoder()):
            part.requires_grad_(True)
        for module in self.pretrained.modules():
            if isinstance(module, nn.Embedding):
                module.requires_grad_(False)
            for name in ("dropout", "attention_dropout", "activation_dropout", "layerdrop"):
                if isinstance(getattr(module, name, None), nn.Dropout):
                    setattr(module, name, nn.Identity())
                elif hasattr(module, name):
                    setattr(module, name, 0.0)
        # Only each block's result is dropped: masks for attention and hidden units would cost far more.
        for part in (*trained, self.pretrained.get_decoder()) if dropout else ():
            for module in list(part.modules()):
                for name in ("o", "wo", "out_proj", "fc2"):
                    if isinstance(linear := getattr(module, name, None), nn.Linear):
                        linear.dropout = Dropout(dropout)
                        linear.register_forward_hook(lambda linear, _, result: linear.dropout(result))

    def encode(self, batch: Batch) -> Tensor:
        """`[B, S, D]`."""
        encoder = self.pretrained.get_encoder()
        return encoder(batch["inputs"], attention_mask=batch["present"], is_mt=batch["is_mt"])[0]

    def decode(self, previous: Tensor, encoded: Tensor, present: Tensor, cache: Any = None) -> Tensor:
        """`[B, T, D]`, ready for the output layer."""
        states = self.pretrained.get_decoder()(
            previous,
            encoder_hidden_states=encoded,
            encoder_attention_mask=present,
            cache=cache,
            use_cache=cache is not None,
        )[0]
        scaled = getattr(self.pretrained.config, "scale_decoder_outputs", False)
        return states * states.shape[-1] ** -0.5 if scaled else states

    def output_layer(self, own: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The `[V]` pieces, `[V, D]` weights and `[B, V]` biases for segments with these `[B, ...]` pieces.

        The biases shut out the pieces that only another segment has.
        """
        own = torch.where(own < 0, self.outputs[0], own)
        pieces = torch.cat([self.outputs, own.flatten()]).unique()
        allowed = torch.isin(pieces, self.outputs).repeat(len(own), 1)
        allowed.scatter_(1, torch.searchsorted(pieces, own), True)
        bias = (
            self.pretrained.final_logits_bias[0, pieces]
            if hasattr(self.pretrained, "final_logits_bias")
            else 0.0
        )
        return pieces, self.pretrained.lm_head.weight[pieces], torch.where(allowed, bias, MASKED)

    def loss(self, batch: Batch) -> Tensor:
        """The mean negative log-likelihood of a piece."""
        states = self.decode(batch["previous"], self.encode(batch), batch["present"])
        pieces, weight, bias = self.output_layer(torch.cat([batch["copyable"], batch["next"]], 1))
        rows, columns = (batch["next"] >= 0).nonzero(as_tuple=True)
        logits = functional.linear(states[rows, columns], weight) + bias[rows]
        return functional.cross_entropy(logits, torch.searchsorted(pieces, batch["next"][rows, columns]))

    def _upper_layers(self) -> nn.ModuleList:
        """Those of the encoder that are trained."""
        layers = next(
            part for part in self.pretrained.get_encoder().children() if type(part) is nn.ModuleList
        )
        return layers[int(FROZEN_SHARE * len(layers)) :]

    def _add_mark(self, layer: nn.Module, arguments: Any, options: Any) -> tuple[Any, Any]:
        states, *others = arguments
        # The size of the states differs a hundredfold between families.
        size = states.abs().mean(-1, keepdim=True) * options["is_mt"][..., None]
        return (states + size * self.mark, *others), options
