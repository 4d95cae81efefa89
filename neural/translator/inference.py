"""A network as it decodes: transformers' own layers, with faster linear and attention modules in them."""

import copy
from typing import Any

import torch
from torch import Tensor, nn
from transformers.cache_utils import Cache, DynamicLayer, EncoderDecoderCache

from neural.networks.batch import Batch
from neural.translator.attention import attend
from neural.translator.int8 import has_int8, linear
from neural.translator.network import TranslatorNetwork

PIECES_AT_ONCE = 512  # In the encoder, so that a layer's results stay in the CPU's cache.
PROJECTIONS = ("q", "k", "v", "o"), ("q_proj", "k_proj", "v_proj", "out_proj")  # T5's, and the others'.
AFTER_ACTIVATION = "wo", "fc2"


@torch.no_grad()
def for_inference(network: TranslatorNetwork) -> TranslatorNetwork:
    """A copy with the present weights, for a `Decoder`. It shares those that it does not quantise."""
    swaps: dict[int, Any] = {id(tensor): tensor for tensor in (*network.parameters(), *network.buffers())}

    def swap(module: Any, in_decoder: bool) -> None:
        has_relu = any(isinstance(child, nn.ReLU) for child in module.children())
        for name, child in module.named_children():
            if isinstance(child, nn.Linear):
                swaps[id(child)] = _joined(child, after_relu=has_relu and name in AFTER_ACTIVATION)
            elif in_decoder and any(hasattr(child, names[0]) for names in PROJECTIONS):
                swaps[id(child)] = PooledAttention(child)
            else:
                swap(child, in_decoder)

    swap(network.pretrained.get_encoder(), False)
    swap(network.pretrained.get_decoder(), True)
    return copy.deepcopy(network, swaps).eval()


def _joined(*layers: nn.Linear, after_relu: bool = False) -> nn.Module:
    """One layer that gives the outputs of all."""
    weight = torch.cat([layer.weight for layer in layers]) if layers[1:] else layers[0].weight.detach()
    bias = None if layers[0].bias is None else torch.cat([layer.bias for layer in layers])
    return linear(weight, bias, after_relu)


class PooledAttention(nn.Module):
    """In the place of a decoder's self-attention or cross-attention, for one new piece in each row."""

    def __init__(self, original: Any) -> None:
        super().__init__()
        self.is_t5, self.is_cross = hasattr(original, "q"), not original.is_causal
        query, key, value, output = (getattr(original, name) for name in PROJECTIONS[not self.is_t5])
        heads = original.n_heads if self.is_t5 else original.num_heads
        self.shape, self.scaling = (heads, query.out_features // heads), original.scaling
        self.query, self.key_value, self.output = _joined(query), _joined(key, value), _joined(output)
        self.position_bias = original.compute_bias if hasattr(original, "relative_attention_bias") else None

    def store(self, states: Tensor, pool: Tensor, start: int) -> None:
        added = self.key_value(states).view(-1, 2, *self.shape)
        pool[:, start : start + len(added)] = added.transpose(0, 1)

    def forward(self, hidden_states: Tensor, cache: Decoder, position_bias: Any = None, **_: Any) -> Any:
        pool, slots = cache.pools[self], cache.inputs if self.is_cross else cache.paths
        if not self.is_cross:
            self.store(hidden_states, pool, cache.used)
        if self.position_bias:  # T5 hands the first layer's on to the others.
            position_bias = self.position_bias(1, slots.shape[1], past_seen_tokens=slots.shape[1] - 1)[
                0, :, 0
            ]
        queries = self.query(hidden_states).view(-1, *self.shape) * self.scaling
        result = self.output(attend(queries, pool, slots, position_bias).reshape(len(queries), 1, -1))
        return (result, position_bias, None) if self.is_t5 else (result, None)


class Position(DynamicLayer):
    """All that transformers still reads of a cache."""

    length = 0

    def get_seq_length(self) -> int:
        return self.length


class Decoder(EncoderDecoderCache):
    """A batch, decoded a piece at a time. It starts with a row for each segment, and rows fork and end."""

    def __init__(self, network: TranslatorNetwork, batch: Batch, room: int) -> None:
        """`network` is `for_inference`. `room` is the most rows that all steps together can have."""
        self.network, self.position, present = network, Position(), batch["present"]
        super().__init__(Cache(layers=[self.position]), Cache(layers=[]))
        # Each row's slots: of its segment's input, and of the pieces that it has read.
        self.inputs = torch.where(present, present.flatten().cumsum(0).view_as(present) - 1, -1)
        self.paths, self.used = self.inputs[:, :0], 0
        # Rounding would magnify the last bits of a product of floats, which depend on the batch.
        kind = torch.bfloat16 if has_int8(present.device) else torch.float32
        self.pools = {
            layer: present.new_empty(
                (2, int(present.sum()) if layer.is_cross else room, *layer.shape), dtype=kind
            )
            for layer in network.modules()
            if isinstance(layer, PooledAttention)
        }
        start = 0
        for part in _unpadded(batch):
            self.encoded = network.encode(part)[part["present"]]
            for layer, pool in self.pools.items():
                if layer.is_cross:
                    layer.store(self.encoded, pool, start)
            start += len(self.encoded)

    def step(self, parents: Tensor, pieces: Tensor) -> Tensor:
        """The `[R, D]` states of new rows, each of which adds a piece to a row of the last step."""
        slots = self.used + torch.arange(len(parents), device=parents.device)
        self.inputs, self.paths = self.inputs[parents], torch.cat([self.paths[parents], slots[:, None]], 1)
        encoded = self.encoded[:1].expand(len(parents), 1, -1)  # Only its shape is read.
        states = self.network.decode(pieces[:, None], encoded, encoded[..., 0].isfinite(), self)[:, 0]
        self.used += len(parents)
        self.position.length += 1
        return states


def _unpadded(batch: Batch) -> list[Batch]:
    """On a CPU, in runs of one length. Padding is wasted there, and changes the last bits of attention."""
    if batch["present"].is_cuda:
        return [batch]
    parts, start = [], 0
    lengths, counts = batch["present"].sum(1).unique_consecutive(return_counts=True)
    for length, count in zip(lengths.tolist(), counts.tolist(), strict=True):
        for rows in torch.arange(start, start + count).tensor_split(-(-count * length // PIECES_AT_ONCE)):
            parts.append({name: tensor[rows, :length] for name, tensor in batch.items()})
        start += count
    return parts
