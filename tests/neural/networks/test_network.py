from random import Random

import pytest
import torch

from apecore.metrics.ter import corpus_ter
from apecore.settings import Runtime
from apecore.storage.corpus import Corpus
from apecore.text.edits import apply_edits
from apecore.text.operations import EOS, INS
from neural.corrector import Decoding, NeuralCorrector
from neural.decoding.frontier import Frontier
from neural.member import EditMember
from neural.networks.batch import to_device
from neural.networks.network import path_positions
from neural.networks.vocabulary import OUTPUT
from neural.training.members import Data

ARCHITECTURES = ["editor", "forced", "chained", "global"]


def edited(member, mt, src, width=8):
    proposals = NeuralCorrector([member], Decoding(1, width)).edits(mt, src)
    return list(map(apply_edits, mt, proposals, strict=True))


@pytest.mark.parametrize(
    ("architecture", "share_left"), [("editor", 0.05), ("forced", 0.4), ("chained", 0.4), ("global", 0.9)]
)
def test_each_architecture_learns_the_toy_task(trained, toy, architecture, share_left):
    output = edited(trained(architecture), toy.tune.mt, toy.tune.src)
    assert corpus_ter(output, toy.tune.pe) <= share_left * corpus_ter(toy.tune.mt, toy.tune.pe)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_stepping_agrees_with_teacher_forcing(trained, toy, architecture):
    member = trained(architecture)
    network, rows = member.network, list(zip(toy.tune.mt, toy.tune.src, toy.tune.pe, strict=True))[:10]
    batch = to_device(member.collate([member.example(*row) for row in rows]), member.device)
    with torch.inference_mode():
        memory = network.encode(batch)
        position = path_positions(memory)
        forced = network.kind_log_probs(
            memory, position, network.kind_logits(network.teacher_force(memory, position))
        )
        frontier = Frontier(network, batch, member.output_words, 1)
        for step, kind in enumerate(batch["kinds"].long().unbind(1)):
            live = kind >= 0
            stepped = frontier.kind_log_probs()[:, 0]
            assert torch.allclose(stepped[live].exp(), forced[live, step].exp(), atol=5e-3)
            symbol = torch.where(kind == INS, INS + batch["touched"][:, step, OUTPUT], kind)
            frontier.advance(symbol.masked_fill(~live, EOS)[:, None])


def test_a_mirrored_editor_moves_words_that_it_has_never_seen(train, tmp_path):
    def corpus(names):
        mt = [
            [*["a", "b", "c"][: 1 + index % 3], "then", name, "x", "y", "."]
            for index, name in enumerate(names)
        ]
        return Corpus(None, mt, [[*words[:-4], "x", "y", words[-4], "."] for words in mt])

    unseen = corpus(["Quetzal", "KEEP", "<unk>"])
    # Names of one shape would let it find them by their spelling, and not by their place.
    rng = Random(1)
    names = ["".join(rng.choices("abcdefgKLMNOP<>-1", k=rng.randint(3, 8))) for _ in range(300)]
    member = train(tmp_path, Data(corpus(names), None, unseen), 2, epochs=3)
    assert member.design.mirrored
    assert edited(member, unseen.mt, None) == unseen.pe


def test_a_member_edits_alike_on_a_cpu(trained, toy, tmp_path):
    member = trained("editor")
    member.save(tmp_path)
    on_cpu = EditMember.load(tmp_path, Runtime("cpu"))
    assert edited(on_cpu, toy.tune.mt, toy.tune.src) == edited(member, toy.tune.mt, toy.tune.src)
