import logging
from itertools import islice

import pytest
import torch
from msgspec.structs import replace

from apecore.metrics.ter import corpus_ter
from apecore.storage.corpus import Corpus
from neural.corrector import Decoding, NeuralCorrector
from neural.networks.batch import to_device
from neural.settings import NeuralSettings
from neural.training import translator as training
from neural.training.members import fitting
from neural.training.translator_batches import Examples
from tests.tiny_translators import FAMILIES

SETTINGS = NeuralSettings().for_translator()


def weights(folder):
    return [path.read_bytes() for path in sorted((folder / "member").rglob("*.safetensors"))]


def test_it_learns_fixes_that_need_the_source(translator, toy):
    assert NeuralCorrector([translator], Decoding(1, 8)).ter(toy.tune) < 0.5 * corpus_ter(
        toy.tune.mt, toy.tune.pe
    )
    drawn = translator.samples(
        [["w1", "it", "w2"]] * 2, [[f"{who}-src", "and", "so"] for who in ("he", "she")], 8
    )
    assert [max(samples, key=samples.count)[1] for samples in drawn] == ["he", "she"]


@pytest.mark.parametrize("family", FAMILIES)
def test_the_gradient_reaches_the_mark_and_the_upper_layers_alone(family, untrained, toy):
    member = untrained(family)
    network, rows = member.network.train(), fitting(toy, 20)[0][:4]
    network.prepare_training(0.1)
    batch = to_device(member.collate([member.example(*row)[0] for row in rows]), member.device)
    network.loss(batch).backward()
    assert network.loss(batch) != network.loss(batch)
    lower, upper = (
        [
            weight.grad is not None
            for name, weight in network.pretrained.get_encoder().named_parameters()
            if name.split(".")[1] == layer
        ]
        for layer in "01"
    )
    assert network.mark.grad.any() and all(upper) and not any(lower)
    assert network.pretrained.lm_head.weight.grad is None


def test_a_stopped_run_resumes_to_the_same_weights(
    fine_tune, toy, stop_at, tmp_path_factory, caplog, monkeypatch
):
    whole, stopped = tmp_path_factory.mktemp("whole"), tmp_path_factory.mktemp("stopped")
    few = toy._replace(real=Corpus(toy.real.src[:64], toy.real.mt[:64], toy.real.pe[:64]), synthetic=toy.tune)
    fine_tune(whole, few, epochs=4)
    with stop_at(9):
        fine_tune(stopped, few, epochs=4)
    monkeypatch.setattr(training, "budget_factor", lambda _: 1e-9)  # As if on a far slower machine.
    with caplog.at_level(logging.INFO, "chained-ape"):
        fine_tune(stopped, few, epochs=4)
    assert "Resuming from step 10" in caplog.text
    assert weights(stopped) == weights(whole)


def test_dev_ends_training_early(fine_tune, tmp_path, monkeypatch):
    scores = iter([3, 4, 5, 1])
    monkeypatch.setattr(training, "MIN_TRIPLES_BETWEEN_EVALUATIONS", 1)
    monkeypatch.setattr(NeuralCorrector, "ter", lambda *_: next(scores))
    assert fine_tune(tmp_path, epochs=8) == {"triples": 400, "steps": 75, "ter": 3}


def test_the_plan_is_counted_in_work(untrained):
    def plan(copies, synthetic=0):
        schedule, share = training.plan(
            member, replace(SETTINGS, epochs=10, budget=1), row * copies, row * synthetic
        )
        return schedule.steps * schedule.batch_size, schedule.settings.evaluations, share

    member, row = untrained("marian"), [(["bad"] * 33,) * 3]
    member.device = torch.device("cpu")
    assert plan(480) == (4800, 4, 0)
    assert plan(500_000) == (10_000, 1, 0)
    assert plan(480, synthetic=4800) == (9600, 4, 0.5)


def test_synthetic_triples_come_first_and_add_steps(untrained):
    member, real, synthetic = (
        untrained("marian"),
        [(["bad"], [], ["good"])] * 256,
        [(["it"], [], ["he"])] * 384,
    )
    schedule, share = training.plan(member, replace(SETTINGS, epochs=2), real, synthetic)
    batches = islice(Examples(member, real, synthetic, schedule, share).batches(1)(0), schedule.steps)
    [made] = member.example(*synthetic[0])[0][2]
    counts = [int((batch["next"] == made).sum()) for batch in batches]
    assert len(counts) * schedule.batch_size == 2 * 256 + 384
    assert sum(counts) == pytest.approx(384, abs=30) and not any(counts[-len(counts) // 3 :])
