from collections import Counter

import numpy as np
import pytest
import torch

from neural.networks.batch import to_device
from neural.translator import tree
from tests.tiny_translators import FAMILIES


def own_chances(member, batch, row, pieces):
    """Of each piece after each prefix, by the model's own forward pass with no cache and no padding."""
    network, start = member.network, member.design.prompt.start
    alone = {name: tensor[row, batch["present"][row]][None] for name, tensor in batch.items()}
    previous = alone["inputs"].new_tensor([[*start, *pieces]])
    logits = network.pretrained(encoder_outputs=(network.encode(alone),), decoder_input_ids=previous).logits
    allowed = sorted({*member.design.outputs, *alone["copyable"][0].tolist()} - {-1})
    return allowed, logits[0, len(start) - 1 :, allowed].softmax(1).cpu()


@pytest.mark.parametrize("family", FAMILIES)
@torch.inference_mode()
def test_every_branch_has_the_chances_of_the_models_own_forward_pass(family, untrained, toy, monkeypatch):
    member, seen, share_out = untrained(family), [], tree._share_out
    segments = [(toy.tune.mt[0], toy.tune.src[0]), (["bad", "ø", "zq"], [])]
    batch = to_device(member.collate([member.example(*segment)[0] for segment in segments]), member.device)
    monkeypatch.setattr(
        tree, "_share_out", lambda chances, *rest: seen.append(chances) or share_out(chances, *rest)
    )
    monkeypatch.setattr(tree, "MIN_PROBABILITY", 0)
    rows, seat = [[tree.Branch(row, 0, 6, ()) for row in range(2)]], tree._seat
    monkeypatch.setattr(tree, "_seat", lambda children: rows.append(seat(children)[0]) or seat(children))

    draws = [np.random.default_rng(steps).random((steps, 6)) for steps in (3, 5)]
    tree.sample_tree(member.network, batch, member.design.prompt, draws)
    assert max(map(len, rows)) > 2
    for branches, chances in zip(rows, seen, strict=False):
        for branch, found in zip(branches, chances, strict=True):
            expected = (
                own_chances(member, batch, branch.segment, branch.pieces)[1][-1].topk(len(found)).values
            )
            assert found == pytest.approx(expected.numpy(), abs=1e-4)


def test_samples_are_shared_out_by_chance_and_unlikely_pieces_get_none():
    offsets = np.linspace(0.001, 0.999, 1000)
    chances = np.tile([0.66, 0.33, 0.01], (1000, 1))
    counts = np.diff(tree._share_out(chances, np.full(1000, 4), offsets))
    assert counts.mean(0) == pytest.approx([8 / 3, 4 / 3, 0], abs=0.01)
    assert Counter(map(tuple, counts.tolist())).keys() == {(3, 1, 0), (2, 2, 0)}
