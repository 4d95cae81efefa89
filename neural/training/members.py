"""Training one editor on triples, with fresh noise in each epoch."""

from functools import partial
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import asdict

from apecore.data.noise import Noise
from apecore.errors import UserError
from apecore.settings import Runtime
from apecore.storage.corpus import Corpus, Words
from apecore.storage.files import write_json
from apecore.text.edits import find_edits
from neural.corrector import Decoding, NeuralCorrector
from neural.member import Design, EditMember
from neural.networks.batch import Example
from neural.networks.vocabulary import frequent_words
from neural.settings import MemberSettings, SavedSettings
from neural.training.batches import Batches
from neural.training.checkpoint import Point
from neural.training.schedule import Schedule
from neural.training.trainer import Trainer, start_training
from neural.training.tuning import tune_keep_bias, tuning_sample
from neural.translator.member import Translator

MAX_OUTPUTS = 8000
MAX_TRIPLES_FOR_NOISE = 200_000
CHECKPOINT_SAMPLES = 16

Row = tuple[Words, Words, Words]  # MT, source and post-edit.


class Data(NamedTuple):
    real: Corpus
    synthetic: Corpus | None
    tune: Corpus


def train_member(
    data: Data, settings: MemberSettings, number: int, seed: int, runtime: Runtime, out: Path
) -> dict[str, Any]:
    """Write a member to `out/member`, and its learning curve beside it. Resumes from what `out` holds."""
    real, synthetic = fitting(data, settings.max_words)
    rows = real + synthetic
    reads_source = data.real.src is not None and settings.architecture in ("editor", "chained")
    mirrored = number % 2 == 0
    seed = abs(seed) * 1000 + number
    start_training(runtime, seed)
    member = EditMember(_design(rows, settings, seed, mirrored, reads_source), runtime)
    epoch = epoch_rows(len(real), len(rows), settings.real_share)
    schedule = Schedule.plan(settings, [len(rows[row][2]) for row in epoch], member.device)
    batches = Batches(NoisedExamples(member, rows, real), member.collate, epoch, schedule, seed)
    trainer = Trainer(member.network, schedule, seed, out, f"member {number}")
    curve = trainer.train(batches, partial(_dev_ter, member, tuning_sample(data.tune)))
    return {"triples": len(rows), **finish(member, trainer, curve, out)}


def finish(
    member: EditMember | Translator, trainer: Trainer, curve: list[Point], out: Path
) -> dict[str, Any]:
    member.save(out / "member")
    write_json(out / "curve.json", curve)
    trainer.checkpoint.remove()
    scores = [point.ter for point in curve if point.ter is not None]
    return {"steps": curve[-1].step} | ({"ter": min(scores)} if scores else {})


def _dev_ter(member: EditMember, tune: Corpus) -> float:
    """By the kind of decoder that will be used, since they rank checkpoints differently."""
    if member.settings.search == "beam":
        return tune_keep_bias(member, Decoding(1, 1), tune)[1]
    return NeuralCorrector([member], Decoding(1, CHECKPOINT_SAMPLES)).ter(tune)


def learn_noise(rows: list[Row]) -> Noise:
    teaching = rows[:: -(-len(rows) // MAX_TRIPLES_FOR_NOISE) or 1]
    return Noise.learn([mt for mt, _, _ in teaching], [pe for _, _, pe in teaching])


class NoisedExamples:
    def __init__(self, member: EditMember, rows: list[Row], real_rows: list[Row]) -> None:
        self.member, self.rows, self.settings = member, rows, member.settings
        self.noise = learn_noise(real_rows if self.settings.noise else [])

    def __call__(self, index: int, rng: Random, done: float) -> Example:
        mt, src, pe = self.rows[index]
        # The last tenth of training sees more real MT, which is what the network will meet.
        if rng.random() < self.settings.noise * (1 if done < 0.9 else 0.5):
            mt = self.noise.corrupt(pe, rng, self.settings.noise_rate)
        return self.member.example(mt, src, pe)


def fitting(data: Data, max_words: int) -> tuple[list[Row], list[Row]]:
    """The real and the synthetic triples that are short enough."""

    def short(corpus: Corpus) -> list[Row]:
        rows = zip(corpus.mt, corpus.src or [[] for _ in corpus.mt], corpus.pe, strict=True)
        return [row for row in rows if max(map(len, row)) <= max_words]

    if not (real := short(data.real)):
        raise UserError(f"Every training triple is longer than neural.max_words ({max_words}).")
    return real, short(data.synthetic) if data.synthetic else []


def epoch_rows(real: int, total: int, real_share: float) -> np.ndarray:
    """The rows of an epoch, with the real ones repeated as in the paper's table 3."""
    copies = max(1, round((total - real) / real * real_share / (1 - real_share)))
    return np.concatenate([np.tile(np.arange(real), copies), np.arange(real, total)])


def _design(
    rows: list[Row], settings: MemberSettings, seed: int, mirrored: bool, reads_source: bool
) -> Design:
    # Most of a post-edit repeats its MT, which must not count as a second sighting.
    inserted = [[word for edit in find_edits(mt, pe) for word in edit.words] for mt, _, pe in rows]
    seen = (mt + new for (mt, _, _), new in zip(rows, inserted, strict=True))
    target = frequent_words(seen, settings.vocabulary)
    source = frequent_words((src for _, src, _ in rows), settings.vocabulary) if reads_source else []
    outputs = frequent_words(inserted, min(settings.vocabulary, MAX_OUTPUTS))
    words = list(dict.fromkeys(target + source))
    return Design(
        SavedSettings(**asdict(settings)), seed, mirrored, reads_source, words, len(target), outputs
    )
