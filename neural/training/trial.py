"""A short trial of each kind of member on a device: its first loss, and how fast it trains."""

import time
from itertools import chain
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from msgspec.structs import replace

from apecore.settings import Runtime
from apecore.storage.corpus import Corpus
from neural.hugging_face import save_pretrained
from neural.member import EditMember
from neural.networks.batch import to_device
from neural.settings import NeuralSettings
from neural.training.batches import Batches
from neural.training.members import Data, NoisedExamples, _design, fitting
from neural.training.schedule import Schedule
from neural.training.trainer import Trainer, start_training
from neural.training.translator import DROPOUT, new_translator, plan, rates
from neural.training.translator_batches import Examples

SEED = 1
WARM_UP_STEPS, COMPARED_TRIPLES = 3, 16
EPOCHS = 1000  # More than any device gets through.
TINY_T5 = {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 2, "num_heads": 4}


def write_translator(corpus: Corpus, tiny: bool, folder: Path) -> Path:
    """A T5 with random weights, of t5-small's shape unless it is `tiny`, whose pieces are whole words."""
    from transformers import AutoModelForSeq2SeqLM, T5Config, T5Tokenizer

    words = sorted(set(chain(*corpus.mt, *corpus.pe, *corpus.src or [])))
    pieces = ["<pad>", "</s>", "<unk>", "▁", *sorted(set("".join(words))), *("▁" + word for word in words)]
    tokenizer = T5Tokenizer([(piece, -1.0) for piece in pieces], extra_ids=1)
    shape: dict[str, Any] = TINY_T5 | {"vocab_size": len(tokenizer)} if tiny else {}
    shape["decoder_start_token_id"] = tokenizer.pad_token_id
    torch.manual_seed(SEED)
    model = AutoModelForSeq2SeqLM.from_config(T5Config(**shape))
    save_pretrained(tokenizer, model, folder)
    return folder


def editor(corpus: Corpus, settings: NeuralSettings, runtime: Runtime) -> tuple[Trainer, Batches]:
    rows, _ = fitting(Data(corpus, None, corpus), settings.max_words)
    start_training(runtime, SEED)
    member = EditMember(_design(rows, settings.for_editor(), SEED, False, True), runtime)
    steps = len(rows) // settings.batch_size
    schedule = Schedule(settings, settings.batch_size, steps, EPOCHS * steps, member.device)
    batches = Batches(
        NoisedExamples(member, rows, rows), member.collate, np.arange(len(rows)), schedule, SEED
    )
    return Trainer(member.network, schedule, SEED, Path(), "editor"), batches


def translator(corpus: Corpus, settings: NeuralSettings, runtime: Runtime) -> tuple[Trainer, Batches]:
    rows, _ = fitting(Data(corpus, None, corpus), settings.max_words)
    start_training(runtime, SEED)
    endless = replace(settings.for_translator(), budget=EPOCHS, epochs=EPOCHS)
    member = new_translator(endless, rows, True, ("en", "de"), SEED, runtime)
    schedule, _ = plan(member, endless, rows, [])
    member.network.prepare_training(DROPOUT)
    batches = Examples(member, rows, [], schedule, 0).batches(SEED)
    return Trainer(member.network, schedule, SEED, Path(), "translator", rates(member)), batches


def measure(trainer: Trainer, batches: Batches, seconds: float) -> tuple[float, float]:
    """The loss on the same triples for any device, in float32; and the triples trained on in a second."""
    first = batches.collate([batches.example(index, Random(index), 0) for index in range(COMPARED_TRIPLES)])
    with torch.no_grad():
        loss = trainer.network.eval().loss(to_device(first, trainer.schedule.device)).item()  # type: ignore[operator]
    trainer.network.train()
    stream = batches(0)
    for _ in range(WARM_UP_STEPS):
        trainer.step(next(stream))
    started, steps = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - started) < seconds or not steps:
        trainer.step(next(stream))  # It reads the loss, and so waits for the device.
        steps += 1
    return loss, steps * trainer.schedule.batch_size / elapsed
