"""Fine-tuning a pretrained translator on triples, for as long as dev gains and the budget lasts."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from msgspec.structs import replace

from apecore.errors import UserError
from apecore.settings import Runtime
from apecore.storage.files import read_json, write_json
from neural.corrector import Decoding, NeuralCorrector
from neural.downloads import download
from neural.hugging_face import load_pretrained
from neural.settings import TrainingSettings, TranslatorSettings
from neural.training.gradients import has_bfloat16
from neural.training.members import Data, Row, finish, fitting
from neural.training.schedule import Schedule
from neural.training.trainer import Trainer, start_training
from neural.training.translator_batches import Examples
from neural.training.tuning import tuning_sample
from neural.translator.member import Design, Translator
from neural.translator.pieces import Loans, Pieces
from neural.translator.prompts import make_prompt

BATCH_SIZE = {"cpu": 16, "cuda": 32}
BFLOAT16_BUDGET_FACTOR, GPU_BUDGET_FACTOR = 3, 40
BUDGET_FACTOR = "budget-factor.json"
WARM_UP_STEPS = 30
DROPOUT = 0.1
MIN_WEIGHT_SIZE = 0.02
# An evaluation costs about as much as training on 300 triples.
MIN_TRIPLES_BETWEEN_EVALUATIONS, MAX_EVALUATIONS, PATIENCE = 1000, 8, 2
CHECKPOINT_SEGMENTS, CHECKPOINT_SAMPLES = 500, 8
TRIPLES_TO_MEASURE = 2000


def train_translator(
    data: Data,
    settings: TranslatorSettings,
    languages: tuple[str | None, str],
    seed: int,
    runtime: Runtime,
    out: Path,
) -> dict[str, Any]:
    """Write a member to `out/member`, and its learning curve beside it. Resumes from what `out` holds."""
    real, synthetic = fitting(data, settings.max_words)
    start_training(runtime, seed)
    member = new_translator(settings, real + synthetic, data.real.src is not None, languages, seed, runtime)
    real, synthetic = ([row for row in rows if member.example(*row)] for rows in (real, synthetic))
    if not real:
        raise UserError(f"The translator {settings.name} cannot read any of the training triples.")
    if not (out / BUDGET_FACTOR).exists():  # A run keeps its length when another machine resumes it.
        write_json(out / BUDGET_FACTOR, budget_factor(member.device))
    budget = settings.budget * read_json(out / BUDGET_FACTOR, int)
    schedule, synthetic_share = plan(member, replace(settings, budget=budget), real, synthetic)
    examples = Examples(member, real, synthetic, schedule, synthetic_share)
    member.network.prepare_training(DROPOUT if examples.repeats else 0)
    batches = examples.batches(seed)
    trainer = Trainer(member.network, schedule, seed, out, "translator", rates(member), "translator_rate")
    corrector = NeuralCorrector([member], Decoding(1, CHECKPOINT_SAMPLES))
    tune = tuning_sample(data.tune, CHECKPOINT_SEGMENTS)
    curve = trainer.train(
        batches, (lambda: corrector.ter(tune)) if schedule.settings.evaluations > 1 else None
    )
    return {"triples": len(real) + len(synthetic), **finish(member, trainer, curve, out)}


def new_translator(
    settings: TranslatorSettings,
    rows: list[Row],
    reads_source: bool,
    languages: tuple[str | None, str],
    seed: int,
    runtime: Runtime,
) -> Translator:
    tokenizer, pretrained = load_pretrained(download(settings.name), "AutoModelForSeq2SeqLM")
    prompt = make_prompt(tokenizer, pretrained.config, *languages)
    mt, src, pe = zip(*rows, strict=True)
    loans = Pieces(tokenizer, Loans()).borrow(src, mt + pe, prompt.before)
    pieces = Pieces(tokenizer, loans)
    words = {word for words in mt + pe for word in words}
    written = {part for word in words for part in pieces.parts(word, True) if isinstance(part, int)}
    outputs = sorted({*written, prompt.end})
    design = Design(settings.name, seed, settings.max_words, reads_source, prompt, loans, outputs)
    return Translator(design, tokenizer, pretrained, runtime)


def budget_factor(device: torch.device) -> int:
    if device.type == "cuda":
        return GPU_BUDGET_FACTOR
    return BFLOAT16_BUDGET_FACTOR if has_bfloat16(device) else 1


def plan(
    member: Translator, settings: TranslatorSettings, real: list[Row], synthetic: list[Row]
) -> tuple[Schedule, float]:
    """The schedule, and the share of it that comes first and is on synthetic triples, which add steps."""
    device, size = member.device, min(BATCH_SIZE[member.device.type], len(real))
    measured = filter(None, (member.example(*row) for row in real[:: -(-len(real) // TRIPLES_TO_MEASURE)]))
    length = np.mean([sum(map(len, example)) + 1 for example, _ in measured])
    affordable = int(1e6 * settings.budget / length)
    triples, extra = min(affordable, settings.epochs * len(real)), min(affordable, len(synthetic))
    evaluations = min(triples // max(len(real), MIN_TRIPLES_BETWEEN_EVALUATIONS), MAX_EVALUATIONS) or 1
    training = TrainingSettings(
        learning_rate=settings.rate,
        weight_decay=0,
        evaluations=evaluations,
        patience=0 if extra else PATIENCE,
    )
    steps = (triples + extra) // size or 1
    schedule = Schedule(training, size, len(real) / size, steps, device, min(WARM_UP_STEPS / steps, 0.1))
    return schedule, extra / (triples + extra or 1)


@torch.no_grad()
def rates(member: Translator) -> dict[str, float]:
    """As in Adafactor, a tensor moves in proportion to its size, since T5's differ a hundredfold."""
    weights = member.network.named_parameters()
    sizes = {name: max(weight.square().mean().sqrt().item(), MIN_WEIGHT_SIZE) for name, weight in weights}
    return sizes | {"mark": 1.0}
