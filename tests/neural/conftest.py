import os
import signal
from contextlib import contextmanager
from random import Random

import pytest
import torch

from apecore.settings import Runtime
from apecore.storage.corpus import Corpus
from neural.member import EditMember
from neural.settings import MemberSettings, TranslatorSettings
from neural.training.members import Data, fitting, train_member
from neural.training.trainer import Trainer
from neural.training.translator import new_translator, train_translator
from neural.translator.member import Translator

FILLER = [f"w{index}" for index in range(12)]


def toy_corpus(size, seed):
    """`bad` is replaced and `extra` deleted. `it` becomes `he` or `she`, which only the source tells."""
    rng, rows = Random(seed), []
    for _ in range(size):
        pronoun = rng.choice(["he", "she"])
        mt = rng.sample([*FILLER, "bad", "extra", "it"], rng.randint(3, 7))
        pe = [{"bad": "good", "it": pronoun}.get(word, word) for word in mt if word != "extra"]
        rows.append(([f"{pronoun}-src", "and", "so"], mt, pe))
    return Corpus(*map(list, zip(*rows, strict=True)))


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def runtime(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    return Runtime(device=request.param, threads=1)


@pytest.fixture(scope="session")
def toy():
    return Data(toy_corpus(400, 1), None, toy_corpus(60, 2))


@pytest.fixture(scope="session")
def train(toy, runtime):
    def train(folder, data=toy, number=1, **changes):
        small = {
            "size": 32,
            "epochs": 6,
            "dropout": 0.05,
            "word_dropout": 0,
            "noise": 0,
            "learning_rate": 0.02,
        }
        settings = MemberSettings(**small | {"evaluations": 1} | changes)
        train_member(data, settings, number, 1, runtime, folder)
        return EditMember.load(folder / "member", runtime)

    return train


@pytest.fixture(scope="session")
def trained(train, tmp_path_factory):
    """A member of each architecture, trained when first asked for."""
    members = {}

    def trained(architecture):
        if architecture not in members:
            members[architecture] = train(tmp_path_factory.mktemp(architecture), architecture=architecture)
        return members[architecture]

    return trained


@pytest.fixture(scope="session")
def untrained(tiny_translator, toy, runtime):
    def untrained(family):
        settings = TranslatorSettings(str(tiny_translator(family)), 1, 1, 0.01, 120)
        return new_translator(settings, fitting(toy, 120)[0], True, ("en", "de"), 1, runtime)

    return untrained


@pytest.fixture(scope="session")
def fine_tune(tiny_translator, toy, runtime):
    def fine_tune(folder, data=toy, epochs=1):
        settings = TranslatorSettings(str(tiny_translator("marian")), 1, epochs, 0.03, 120)
        return train_translator(data, settings, ("en", "de"), 1, runtime, folder)

    return fine_tune


@pytest.fixture(scope="session")
def translator(fine_tune, toy, runtime, tmp_path_factory):
    folder = tmp_path_factory.mktemp("translator")
    fine_tune(folder, toy._replace(real=toy_corpus(5000, 3)), epochs=2)
    return Translator.load(folder / "member", runtime)


@pytest.fixture
def stop_at(monkeypatch):
    """In `with stop_at(step)`, training gets SIGTERM during that step, and must end for it."""

    @contextmanager
    def stop_at(last, step=Trainer.step):
        def step_until_stopped(self, batch):
            if self.checkpoint.progress.steps == last:
                os.kill(os.getpid(), signal.SIGTERM)
            step(self, batch)

        monkeypatch.setattr(Trainer, "step", step_until_stopped)
        previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with pytest.raises(KeyboardInterrupt):
                yield
        finally:
            signal.signal(signal.SIGTERM, previous)

    return stop_at
