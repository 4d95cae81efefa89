"""Recurrent MT→PE models in OpenNMT-py and JoeyNMT, with the size, data and batches of our default editor."""

import json
import shlex
import shutil
import sys
from collections import Counter
from pathlib import Path

from apecore.storage.corpus import read_words
from apecore.storage.lines import write_lines
from neural.settings import NeuralSettings

OURS = NeuralSettings()
LONGEST_OUTPUT = 40  # Keeps a half-trained model's loops from slowing its batches.

Command = list[str | Path]


def opennmt(corpus: Path, folder: Path, steps: int, device: str) -> tuple[Command, Command]:
    """The command that trains, and the one that decodes `input.mt` to `output.pe`. JSON is also YAML."""
    config = {
        "data": {"corpus_1": {"path_src": str(corpus / "train.mt"), "path_tgt": str(corpus / "train.pe")}},
        **{
            f"{side}_vocab": str(_vocabulary(corpus, folder, suffix))
            for side, suffix in (("src", "mt"), ("tgt", "pe"))
        },
        **{"encoder_type": "brnn", "layers": 1, "hidden_size": OURS.size, "word_vec_size": OURS.size},
        **{
            "batch_size": OURS.batch_size,
            "bucket_size": 12_000,
            "num_workers": 0,
            "optim": "adam",
            "learning_rate": 0.004,
        },
        **{"train_steps": steps, "save_checkpoint_steps": steps, "save_model": "opennmt", "seed": 1},
        **({"gpu_ranks": [0]} if device == "cuda" else {}),
    }
    (folder / "opennmt.yaml").write_text(json.dumps(config))
    options = f"-src input.mt -output output.pe -beam_size 1 -batch_size 128 -max_length {LONGEST_OUTPUT}"
    options += f" -model opennmt_step_{steps}.pt -gpu {0 if device == 'cuda' else -1}"
    return [sys.executable, "-m", "onmt.bin.train", "-config", "opennmt.yaml"], [
        sys.executable,
        "-m",
        "onmt.bin.translate",
        *options.split(),
    ]


def joeynmt(corpus: Path, folder: Path, steps: int, device: str) -> tuple[Command, Command]:
    for side in ("mt", "pe"):
        shutil.copyfile(corpus / f"train.{side}", folder / f"train.{side}")
        (folder / f"dev.{side}").write_text("Sie\n")
    sides = {
        key: {"lang": side, "level": "word", "voc_min_freq": 2}
        for key, side in (("src", "mt"), ("trg", "pe"))
    }
    lstm = {
        "type": "recurrent",
        "rnn_type": "lstm",
        "num_layers": 1,
        "embeddings": {"embedding_dim": OURS.size},
    }
    config = {
        **{"name": "peer", "model_dir": "joeynmt", "use_cuda": device == "cuda"},
        "data": {"train": "train", "dev": "dev", "dataset_type": "plain", **sides},
        "model": {
            "encoder": {**lstm, "hidden_size": OURS.size // 2},
            "decoder": {**lstm, "hidden_size": OURS.size, "attention": "luong"},
        },
        "training": {
            **{
                "batch_size": OURS.batch_size,
                "updates": steps,
                "epochs": 1000,
                "learning_rate": 0.004,
                "overwrite": True,
            },
            **{
                "validation_freq": steps,
                "logging_freq": steps,
                "print_valid_sents": [],
                "scheduling": "exponential",
            },
            "decrease_factor": 0.99,
        },
        "testing": {
            "beam_size": 1,
            "batch_size": 128,
            "max_output_length": LONGEST_OUTPUT,
            "eval_metrics": ["bleu"],
        },
    }
    (folder / "joeynmt.yaml").write_text(json.dumps(config))
    # Its --output-path option raises an error, so it prints.
    decode = f"{shlex.quote(sys.executable)} -m joeynmt translate joeynmt.yaml >output.pe"
    return [sys.executable, "-m", "joeynmt", "train", "joeynmt.yaml", "--skip-test"], ["sh", "-c", decode]


def _vocabulary(corpus: Path, folder: Path, side: str) -> Path:
    """The words seen twice, like ours."""
    counts = Counter(word for words in read_words(corpus / f"train.{side}") for word in words)
    write_lines(
        folder / f"vocabulary.{side}",
        (f"{word}\t{count}" for word, count in counts.most_common() if count > 1),
    )
    return folder / f"vocabulary.{side}"
