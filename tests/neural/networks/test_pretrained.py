import shutil

import pytest
import torch

from apecore.errors import UserError
from apecore.metrics.ter import corpus_ter
from neural import preflight
from neural.corrector import Decoding, NeuralCorrector
from neural.member import EditMember
from neural.settings import NeuralSettings


@pytest.fixture
def encoder(tmp_path):
    """A tiny BERT with random weights, in a local folder."""
    transformers = pytest.importorskip("transformers")
    pieces = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        "w",
        "bad",
        "it",
        *(f"##{digit}" for digit in range(10)),
    ]
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    folder = tmp_path / "bert"
    transformers.BertModel(transformers.BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(folder)
    transformers.BertTokenizer(vocab={piece: index for index, piece in enumerate(pieces)}).save_pretrained(
        folder
    )
    return folder


def test_a_saved_member_holds_its_encoder(train, toy, encoder, runtime, tmp_path):
    from transformers import BertModel

    original = BertModel.from_pretrained(encoder).encoder.layer[0].output.dense.weight.half()
    train(tmp_path, encoder=str(encoder), encoder_layers=1)
    shutil.rmtree(encoder)
    member = EditMember.load(tmp_path / "member", runtime)

    corrector = NeuralCorrector([member], Decoding(1, 8))
    assert corrector.ter(toy.tune) < 0.3 * corpus_ter(toy.tune.mt, toy.tune.pe)
    (layer,) = member.network.pretrained.encoder.layer
    assert torch.equal(layer.output.dense.weight.half().cpu(), original) == (runtime.device == "cpu")
    assert not (tmp_path / "encoded").exists()
    many_pieces = ["w" + "1" * 90] * corrector.max_words
    assert len(corrector.edits([many_pieces], [many_pieces])) == 1


def test_a_folder_that_is_no_encoder_is_named(train, encoder, tmp_path):
    (encoder / "config.json").unlink()
    with pytest.raises(UserError, match=r"Cannot load the encoder .*bert"):
        train(tmp_path, encoder=str(encoder))


def test_without_the_extra_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setattr(preflight, "find_spec", lambda _: None)
    with pytest.raises(UserError, match=r'pip install "\.\[pretrained\]"'):
        preflight.check(NeuralSettings(encoder="some/model"))
