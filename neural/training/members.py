"""Training one member on triples, with fresh noise in each epoch."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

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
from neural.settings import MemberSettings
from neural.training.batches import Batches
from neural.training.encoder_cache import EncoderCache
from neural.training.schedule import Schedule
from neural.training.trainer import Trainer, start_training
from neural.training.tuning import tune_keep_bias, tuning_sample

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
    real = list(_fitting(data.real, settings.max_words))
    if not real:
        raise UserError(f"Every training triple is longer than neural.max_words ({settings.max_words}).")
    rows = real + (list(_fitting(data.synthetic, settings.max_words)) if data.synthetic else [])
    reads_source = data.real.src is not None and settings.architecture in ("editor", "chained")
    mirrored = number % 2 == 0 and not settings.encoder
    seed = abs(seed) * 1000 + number
    start_training(runtime, seed)
    member = EditMember(_design(rows, settings, seed, mirrored, reads_source), runtime, settings.encoder)
    device = member.device

    # A CPU cannot afford to fine-tune a pretrained encoder, nor even to run it in every epoch.
    frozen = settings.encoder and device.type == "cpu"
    epoch = epoch_rows(len(real), len(rows), settings.real_share)
    schedule = Schedule.plan(_shortened(settings), [len(rows[row][2]) for row in epoch], device)
    batches = Batches(NoisedExamples(member, rows, real), member.collate, epoch, schedule, seed)
    cache = EncoderCache(member.network, batches, out / "encoded") if frozen else None  # type: ignore[arg-type]
    trainer = Trainer(member.network, schedule, seed, out, f"member {number}")
    curve = trainer.train(cache or batches, partial(_dev_ter, member, tuning_sample(data.tune)))

    member.save(out / "member")
    write_json(out / "curve.json", curve)
    trainer.checkpoint.remove()
    if cache:
        cache.remove()
    best = min(point.ter for point in curve if point.ter is not None)
    return {"triples": len(rows), "steps": curve[-1].step, "ter": best}


def _dev_ter(member: EditMember, tune: Corpus) -> float:
    """By the kind of decoder that will be used, since they rank checkpoints differently."""
    if member.settings.search == "beam":
        return tune_keep_bias(member, Decoding(1, 1), tune)[1]
    return NeuralCorrector([member], Decoding(1, CHECKPOINT_SAMPLES)).ter(tune)


def _shortened(settings: MemberSettings) -> MemberSettings:
    """A member with a pretrained encoder has less to learn, and pays far more for each step."""
    if not settings.encoder:
        return settings
    epochs = min(settings.epochs, settings.encoder_epochs)
    return replace(settings, epochs=epochs, budget=settings.budget * (epochs / settings.epochs))


class NoisedExamples:
    def __init__(self, member: EditMember, rows: list[Row], real_rows: list[Row]) -> None:
        self.member, self.rows, self.settings = member, rows, member.settings
        teaching = real_rows[:: -(-len(real_rows) // MAX_TRIPLES_FOR_NOISE)] if self.settings.noise else []
        self.noise = Noise.learn([mt for mt, _, _ in teaching], [pe for _, _, pe in teaching])

    def __call__(self, index: int, rng: Random, done: float) -> Example:
        mt, src, pe = self.rows[index]
        # The last tenth of training sees more real MT, which is what the network will meet.
        if rng.random() < self.settings.noise * (1 if done < 0.9 else 0.5):
            mt = self.noise.corrupt(pe, rng, self.settings.noise_rate)
        return self.member.example(mt, src, pe)


def _fitting(corpus: Corpus, max_words: int) -> Iterator[Row]:
    rows = zip(corpus.mt, corpus.src or [[] for _ in corpus.mt], corpus.pe, strict=True)
    return (row for row in rows if max(map(len, row)) <= max_words)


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
    return Design(settings, seed, mirrored, reads_source, words, len(target), outputs)
