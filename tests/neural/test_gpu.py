"""Every network on a fake GPU, and on a real one where there is one."""

import logging
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from apecore.errors import UserError
from apecore.settings import Runtime
from apecore.storage.corpus import Corpus
from apecore.storage.lines import read_lines
from neural import devices
from neural.corrector import Decoding, NeuralCorrector, load_member
from neural.member import EditMember
from neural.networks import attention
from neural.networks.batch import to_device
from neural.pictures import attention_pictures
from neural.settings import MemberSettings, NeuralSettings, TranslatorSettings
from neural.training import gradients, trial
from neural.training.members import Data, fitting, train_member
from neural.training.translator import new_translator
from pipeline import PostEditor
from tests.fake_cuda import H100, fake_card, fake_cuda

SAVED = Path(__file__).parents[1] / "pipeline/saved/format-1"
GPU, CPU = Runtime("cuda"), Runtime("cpu")
V100 = SimpleNamespace(name="Fake V100", major=7, minor=0, total_memory=16 << 30)


@pytest.fixture(params=["fake", "real"])
def gpu(request):
    """`with gpu():` there is one."""
    if torch.cuda.is_available() != (request.param == "real"):
        pytest.skip("no GPU" if request.param == "real" else "there is a real GPU")
    return fake_cuda if request.param == "fake" else nullcontext


@pytest.fixture(scope="module")
def few(toy):
    return Corpus(toy.real.src[:16], toy.real.mt[:16], toy.real.pe[:16])


def train(few, folder, **changes):
    settings = MemberSettings(size=8, epochs=1, evaluations=1, **changes)
    train_member(Data(few, None, few), settings, 1, 1, GPU, folder)
    return EditMember.load(folder / "member", GPU)


def share_alike(first, second):
    return sum(a == b for a, b in zip(first, second, strict=True)) / len(first)


@pytest.mark.parametrize("architecture", ["editor", "forced", "chained", "global"])
def test_an_editor_trains_and_then_decodes_as_on_a_cpu(gpu, few, tmp_path, architecture):
    def decode(member):
        beams = member.beam_edits(few.mt, few.src, 2, 0.5)
        return member.samples(few.mt, few.src, 2), [[edit[:3] for edit in edits] for edits in beams]

    with gpu():
        member = train(few, tmp_path, architecture=architecture)
        assert all(weight.is_cuda for weight in member.network.parameters())
        on_gpu = decode(member)
        assert attention_pictures(NeuralCorrector([member], Decoding(1, 1)), few)
    assert min(map(share_alike, on_gpu, decode(EditMember.load(tmp_path / "member", CPU)), strict=True)) > 0.8


@pytest.mark.parametrize("family", ["t5", "m2m100", "marian"])
def test_a_translator_has_the_cpus_loss_and_repeatable_gradients(gpu, few, tiny_translator, tmp_path, family):
    def start(runtime):
        member = new_translator(settings, rows, True, ("en", "de"), 1, runtime)
        member.network.prepare_training(0.1)
        return member, to_device(member.collate([member.example(*row)[0] for row in rows]), member.device)

    def gradient():
        gradients.Gradients(member.network.train(), member.device)(batch, 1)
        return torch.cat(
            [each.grad.flatten() for each in member.network.parameters() if each.grad is not None]
        )

    settings = TranslatorSettings(str(tiny_translator(family)), 1, 1, 0.01, 120)
    rows, _ = fitting(Data(few, None, few), 120)
    member, batch = start(CPU)
    expected = member.network.eval().loss(batch).item()
    with gpu():
        member, batch = start(GPU)
        loss = member.network.eval().loss(batch)
        assert loss.is_cuda and loss.item() == pytest.approx(expected, rel=1e-3)
        first = gradient()
        assert first.norm() > 0 and torch.equal(first, gradient())
        member.save(tmp_path)
        drawn = load_member(tmp_path, GPU).samples(few.mt[:2], few.src[:2], 3)
    assert list(map(len, drawn)) == [3, 3]


def test_training_resumes_to_the_same_weights_and_leaves_no_flag_set(gpu, few, tmp_path_factory, stop_at):
    whole, stopped = tmp_path_factory.mktemp("whole"), tmp_path_factory.mktemp("stopped")
    with gpu():
        train(few, whole)
        with stop_at(0):
            train(few, stopped)
        train(few, stopped)
    assert len({(each / "member/weights.safetensors").read_bytes() for each in (whole, stopped)}) == 1
    with gradients.repeatable(torch.device("cuda")):
        assert torch.are_deterministic_algorithms_enabled()
    assert not torch.are_deterministic_algorithms_enabled()


def test_an_editor_with_a_pretrained_encoder_edits_as_on_a_cpu(gpu):
    mt, src, expected = (
        list(read_lines(SAVED / name)) for name in ("test.mt", "test.src", "encoder-fast.ape")
    )
    with gpu():
        results = PostEditor.load(SAVED / "encoder", mode="fast", device="cuda").edit(mt, src)
    assert share_alike([result.text for result in results], expected) > 0.9


@pytest.mark.parametrize("start", [trial.editor, trial.translator])
def test_a_trial_has_the_same_loss_on_each_device(gpu, few, tmp_path, start):
    settings = NeuralSettings(
        size=8, batch_size=4, translator=str(trial.write_translator(few, True, tmp_path))
    )
    with gpu():
        loss, speed = trial.measure(*start(few, settings, GPU), 0)
    assert speed > 0 and loss == pytest.approx(trial.measure(*start(few, settings, CPU), 0)[0], rel=1e-2)


def test_a_tensor_left_on_the_cpu_is_caught(gpu, few, tmp_path, monkeypatch):
    forgetful = SimpleNamespace(**vars(torch) | {"arange": lambda end, device: torch.arange(end)})
    monkeypatch.setattr(attention, "torch", forgetful)
    with gpu(), pytest.raises(RuntimeError, match="same device"):
        train(few, tmp_path)


def test_a_card_that_the_wheel_lacks_is_refused_or_passed_over_with_the_reason(caplog):
    with fake_card(V100):
        assert devices.select_device(Runtime("auto")).type == "cpu"
        with pytest.raises(UserError, match=r"--device cuda: .* no code for the Fake V100 \(sm_70\)"):
            devices.select_device(GPU)
    assert [each.levelno for each in caplog.records if "Fake V100" in each.message] == [logging.WARNING]


@pytest.mark.parametrize(("major", "minor", "bfloat16"), [(7, 5, False), (8, 9, True), (13, 0, True)])
def test_a_supported_card_is_named(major, minor, bfloat16):
    with fake_card(SimpleNamespace(**vars(H100) | {"major": major, "minor": minor})):
        assert devices.find_device("auto") == ("cuda", "cuda (Fake H100, 80 GiB)")
        assert gradients.has_bfloat16(torch.device("cuda")) == bfloat16
        with pytest.raises(UserError, match="last GPU here is cuda:0"):
            devices.find_device("cuda:1")
