import logging

import pytest
import torch

from apecore.errors import UserError
from apecore.storage.files import read_json
from neural.networks.network import EditNetwork
from neural.settings import MemberSettings, TrainingSettings
from neural.training import gradients
from neural.training import members as training
from neural.training.schedule import Schedule

CPU, GPU = torch.device("cpu"), torch.device("cuda")


def weights(folder):
    return (folder / "member/weights.safetensors").read_bytes()


@pytest.mark.parametrize("optimizer", ["adamw", "sgd"])
def test_a_stopped_run_resumes_to_the_same_weights(train, tmp_path_factory, stop_at, caplog, optimizer):
    whole, stopped = tmp_path_factory.mktemp("whole"), tmp_path_factory.mktemp("stopped")
    settings = {"epochs": 1, "evaluations": 2, "noise": 0.5, "dropout": 0.3, "optimizer": optimizer}
    train(whole, **settings)
    with stop_at(36):
        train(stopped, **settings)
    with caplog.at_level(logging.INFO, "chained-ape"):
        train(stopped, **settings)
    assert "Resuming from step 37" in caplog.text
    assert weights(stopped) == weights(whole)
    assert sorted(path.name for path in stopped.iterdir()) == ["curve.json", "member"]


def test_a_damaged_checkpoint_starts_again(train, tmp_path_factory):
    clean, damaged = tmp_path_factory.mktemp("clean"), tmp_path_factory.mktemp("damaged")
    (damaged / "checkpoint.safetensors").write_bytes(b"\x10\0\0\0\0\0\0\0{")
    train(clean, budget=0.0003), train(damaged, budget=0.0003)
    assert weights(damaged) == weights(clean)


def test_training_stops_early_and_keeps_its_best_checkpoint(train, tmp_path, monkeypatch):
    scores, seen = iter([5, 3, 4, 6, 1]), []

    def dev_ter(member, _):
        seen.append(member.network.kinds.weight.detach().half())
        return next(scores)

    monkeypatch.setattr(training, "_dev_ter", dev_ter)
    member = train(tmp_path, epochs=1, evaluations=10, patience=2)
    assert len(seen) == 4
    assert torch.equal(member.network.kinds.weight.half(), seen[1])


def test_a_loss_that_is_not_a_number_stops_the_run(train, tmp_path, monkeypatch):
    loss = EditNetwork.loss
    monkeypatch.setattr(EditNetwork, "loss", lambda self, batch: loss(self, batch) * float("nan"))
    with pytest.raises(UserError, match=r"loss became nan.*neural.learning_rate"):
        train(tmp_path)
    assert not list(tmp_path.iterdir())


def test_running_out_of_memory_leads_to_smaller_batches(train, tmp_path, monkeypatch):
    loss, sizes = EditNetwork.loss, []

    def loss_in_little_memory(self, batch):
        sizes.append(len(batch["mt"]))
        if sizes[-1] > 2:
            raise torch.OutOfMemoryError
        return loss(self, batch)

    monkeypatch.setattr(EditNetwork, "loss", loss_in_little_memory)
    train(tmp_path, budget=0.0001)
    assert sizes[:3] == [8, 4, 2]
    assert set(sizes[3:]) == {2}


def test_a_processor_without_bfloat16_trains_in_float32(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": True})
    with gradients.mixed_precision(CPU):
        assert (torch.ones(2, 2) @ torch.ones(2, 2)).dtype == torch.float32


@pytest.mark.parametrize("architecture", ["editor", "chained"])
def test_a_network_trains_in_bfloat16(train, tmp_path, monkeypatch, architecture):
    monkeypatch.setattr(gradients, "has_bfloat16", lambda _: True)
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # PyTorch's own kernels run anywhere.
    train(tmp_path, budget=0.001, size=8, architecture=architecture)
    losses = [point["loss"] for point in read_json(tmp_path / "curve.json")]
    assert losses[-1] < 0.9 * losses[0]


def test_steps_adapt_to_the_corpus_and_the_device():
    settings = TrainingSettings(epochs=100, budget=20, batch_size=128)
    small, large = (Schedule.plan(settings, [19] * triples, CPU) for triples in (500, 1_000_000))
    assert (small.batch_size, small.steps) == (8, 6250)
    assert (large.batch_size, large.steps) == (128, 7812)
    assert Schedule.plan(settings, [19] * 1_000_000, GPU).steps == 31250


def test_the_papers_sgd_decays_every_half_epoch():
    settings = TrainingSettings(optimizer="sgd", learning_rate=1, decay=0.5, decay_epochs=0.5, batch_size=32)
    schedule = Schedule.plan(settings, [10] * 3200, CPU)
    assert [schedule.learning_rate(step) for step in (0, 49, 50, 100)] == [1, 1, 0.5, 0.25]


@pytest.mark.parametrize(("real", "copies"), [(12_000, 20), (23_000, 10)])
def test_real_triples_are_oversampled_as_in_the_paper(real, copies):
    epoch = training.epoch_rows(real, real + 500_000, MemberSettings().real_share)
    assert ((epoch == 0).sum(), (epoch == real).sum()) == (copies, 1)
