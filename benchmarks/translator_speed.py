"""The translator's speed beside transformers' `Seq2SeqTrainer` and CTranslate2, in CPU seconds on one thread.

`python -m benchmarks.translator_speed [MODEL]` takes the `it/quick` of `benchmarks.quality`, or another
English to German model with a T5 translator. The peers need `pip install accelerate ctranslate2`.
Both trainers start from the same weights, in the same precision, and padding is not counted. APE_STEPS=0
leaves them out. Our modes are timed from text to text, with every member and guard. CTranslate2 is given the
same pieces, ready cut, in batches of the size that it is fastest with. It has no place for the translator's
mark on the MT, so its output is not scored.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import transformers

from apecore.metrics.ter import corpus_ter
from apecore.settings import Runtime
from apecore.storage.corpus import Corpus
from benchmarks import timing
from benchmarks.quality import FOLDER
from benchmarks.timing import DATA
from neural.settings import NeuralSettings
from neural.training import translator as training
from neural.training.gradients import has_bfloat16
from neural.training.members import Data, Row, fitting
from neural.training.trainer import Trainer, start_training
from neural.translator.int8 import has_int8
from neural.translator.member import FOLDER as PRETRAINED
from neural.translator.member import Translator
from pipeline import PostEditor

CORPUS, RUNTIME = DATA / "wmt-en-de-it", Runtime("cpu", 1)
STEPS, SEGMENTS = int(os.environ.get("APE_STEPS", 30)), int(os.environ.get("APE_SEGMENTS", 1000))
PEER_BATCHES, SEGMENTS_TO_CHOOSE, WARM_UP = (16, 32, 64), 192, 16


def per_second(count: int, work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return count / (time.process_time() - started)


def inputs(member: Translator, row: Row) -> list[int]:
    return member.collate([member.example(*row[:2])[0]])["inputs"][0].tolist()


def our_training(member: Translator, rows: list[Row]) -> float:
    schedule, _ = training.plan(member, NeuralSettings().for_translator(), rows, [])
    member.network.train().prepare_training(training.DROPOUT)
    first, *batches = islice(training.Examples(member, rows, [], schedule, 0).batches(1)(0), STEPS + 1)
    trainer = Trainer(member.network, schedule, 1, Path(), "", training.rates(member))
    trainer.step(first)
    pieces = sum(int(batch["present"].sum() + (batch["next"] >= 0).sum()) for batch in batches)
    return per_second(pieces, lambda: list(map(trainer.step, batches)))


def their_training(member: Translator, rows: list[Row], weights: Path, folder: str) -> float:
    class Clock(transformers.TrainerCallback):
        def on_step_end(self, *_: object, **__: object) -> None:
            ends.append(time.process_time())

    class Counting(transformers.Seq2SeqTrainer):
        def training_step(self, model, batch, *arguments):
            pieces.append(int(batch["attention_mask"].sum() + (batch["labels"] >= 0).sum()))
            return super().training_step(model, batch, *arguments)

    ends, pieces, size = [], [], training.BATCH_SIZE["cpu"]
    data = [
        {"input_ids": inputs(member, row), "labels": [*member.example(*row)[0][2], member.design.prompt.end]}
        for row in rows[: size * (STEPS + 1)]
    ]
    options = {"per_device_train_batch_size": size, "num_train_epochs": 1, "save_strategy": "no"}
    options |= {"use_cpu": True, "bf16": has_bfloat16(member.device), "disable_tqdm": True}
    trainer = Counting(
        transformers.AutoModelForSeq2SeqLM.from_pretrained(weights, dtype="float32"),
        transformers.Seq2SeqTrainingArguments(folder, **options),
        transformers.DataCollatorForSeq2Seq(member.tokenizer),
        data,
        callbacks=[Clock()],
    )
    trainer.remove_callback(transformers.PrinterCallback)
    trainer.train()
    return sum(pieces[1:]) / (ends[-1] - ends[0])


def our_decoding(member: Translator, rows: list[Row], model: Path) -> None:
    def edit() -> None:
        outputs[:] = (result.text.split() for result in editor.edit(mt, src))

    mt, src, _ = ([" ".join(words) for words in side] for side in zip(*rows, strict=True))
    before, pe, outputs, scores = [row[0] for row in rows], [row[2] for row in rows], [], {}
    precision = "int8, with keys and values in bfloat16" if has_int8(member.device) else "float32"
    report("The MT", "", "", f"{(start := corpus_ter(before, pe)):.2f}")
    for mode in ("best", "fast"):
        editor = PostEditor.load(model, mode=mode, threads=1, device="cpu")
        editor.edit(mt[:WARM_UP], src[:WARM_UP])
        speed, scores[mode] = per_second(len(mt), edit), corpus_ter(outputs, pe)
        share = f"{(start - scores[mode]) / (start - scores['best']):.0%}" if scores["best"] < start else ""
        report(f"`--mode {mode}`", precision, f"{speed:.1f} segments", f"{scores[mode]:.2f}", share)


def their_decoding(member: Translator, rows: list[Row], weights: Path, folder: str) -> None:
    import ctranslate2

    def speed(beam: int, count: int, batch: int) -> float:
        search = partial(peer.translate_batch, sources[:count], max_batch_size=batch, beam_size=beam)
        return per_second(len(sources[:count]), search)

    converter = ctranslate2.converters.TransformersConverter(str(weights))
    converter.convert(folder, quantization="int8", force=True)
    peer = ctranslate2.Translator(folder, compute_type="int8", intra_threads=1)
    sources = [member.tokenizer.convert_ids_to_tokens(inputs(member, row)) for row in rows]
    for beam in (4, 1):
        speed(beam, WARM_UP, WARM_UP)
        batch = max(PEER_BATCHES, key=partial(speed, beam, SEGMENTS_TO_CHOOSE))
        name = f"CTranslate2, a beam of {beam}, batches of {batch}"
        report(name, peer.compute_type, f"{speed(beam, len(rows), batch):.1f} segments")


def report(system: str, precision: str, speed: str, ter: str = "", share: str = "") -> None:
    timing.row(system, precision, speed, ter, share)


def main(model: Path) -> None:
    start_training(RUNTIME, 1)
    train, dev = (
        fitting(Data(Corpus.load(CORPUS / split), None, None), 120)[0] for split in ("train", "dev")
    )
    weights, dev = next(model.rglob(PRETRAINED)), dev[:SEGMENTS]
    member = Translator.load(weights.parent, RUNTIME)
    timing.header("System", "Precision", "In a CPU second", "Dev TER", "Share of the gain")
    our_decoding(member, dev, model)
    precision = "bfloat16" if has_bfloat16(member.device) else "float32"
    with tempfile.TemporaryDirectory() as folder:
        if find_spec("ctranslate2"):
            their_decoding(member, dev, weights, folder)
        if STEPS:
            report("Our training", precision, f"{our_training(member, train):,.0f} pieces")
        if STEPS and find_spec("accelerate"):
            speed = their_training(member, train, weights, folder)
            report("`Seq2SeqTrainer`", precision, f"{speed:,.0f} pieces")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else FOLDER / "it/quick")
