from random import Random

import pytest
import torch

from apecore.settings import Runtime
from apecore.storage.corpus import Corpus
from neural.member import EditMember
from neural.settings import MemberSettings
from neural.training.members import Data, train_member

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
