"""The steps of `postedit check-gpu`. Training is by the real Luigi command, in processes of its own."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import torch
from msgspec.structs import replace

from apecore.data.example import SIZES, write_example
from apecore.errors import UserError
from apecore.metrics.ter import corpus_ter
from apecore.progress import log
from apecore.settings import Runtime
from apecore.storage.corpus import Corpus
from apecore.storage.files import folder_digests
from apecore.storage.lines import read_lines
from neural.devices import find_device
from neural.downloads import has_extra
from neural.settings import NONE
from neural.training import trial
from neural.training.gradients import has_bfloat16
from neural.translator.choice import choose
from pipeline.post_editor import PostEditor
from pipeline.recipes import load_recipe

LANGUAGES = "en", "de"
# The editor has its size in the recipe `editors`. With no gate, the networks ship however little they learn.
SETTINGS = "gate=off,neural.members=1,neural.epochs=8,neural.translator_epochs=3"
TINY = ",neural.size=32,neural.epochs=4,neural.learning_rate=0.02,neural.evaluations=1,neural.width=4"
TINY += ",neural.translator_width=2"
TINY_SIZES = {"train": 400, "dev": 40, "test": 40}
MEMBER_STAGES = ("neural-member", "neural-translator")
UNDER_WAY = re.compile(r"(.+): [\d,]+ steps, about")  # The trainer's estimate, some steps into its run.
SECONDS_TIMED, TINY_SECONDS_TIMED = 5, 0.1
# Devices round differently, which now and then turns a sample. A CPU may run the translator in int8.
MAX_TER_GAP, MAX_LOSS_GAP = 0.1, 0.02
LOG_LINES = 30


class GpuCheck:
    def __init__(self, runtime: Runtime, translator: str | None, folder: Path) -> None:
        device, words = find_device(runtime.device)
        self.runtime, self.folder, self.tiny = replace(runtime, device=device), folder, device == "cpu"
        self.runtimes = [replace(runtime, device=name) for name in dict.fromkeys([device, "cpu"])]
        self.problems: list[str] = []  # Wrong results, after which the other steps can still run.
        self.seconds = TINY_SECONDS_TIMED if self.tiny else SECONDS_TIMED
        precision = "bfloat16" if has_bfloat16(torch.device(device)) else "float32"
        _say("Device", f"{words}, PyTorch {torch.__version__}, training in {precision}")

        write_example(folder, TINY_SIZES if self.tiny else SIZES)
        self.triples = Corpus.load(folder / "train")
        if not translator and has_extra():
            translator = str(trial.write_translator(self.triples, self.tiny, folder / "untrained"))
        self.settings = SETTINGS + TINY * self.tiny
        self.settings += f",neural.translator={choose(translator or NONE, *LANGUAGES)}"
        self.neural = load_recipe("editors", self.settings).neural
        self.networks = ["editor"] + ["translator"] * (self.neural.translator != NONE)

    def run(self) -> None:
        self.train()
        for mode in ("fast", "best"):
            self.apply(mode)
        for network in self.networks:
            self.time_training(network)
        if self.problems:
            raise UserError(" ".join(self.problems))
        print("All checks passed.")

    def train(self) -> None:
        """Stop each network once and finish; then train them again, undisturbed."""
        stopped: set[str] = set()
        lines = [line for _ in self.networks for line in self._luigi(2, stopped)]
        log.info("Resuming, and finishing the model.")
        lines += self._luigi(1)
        if sum("Resuming from step" in line for line in lines) < len(self.networks):
            raise _failure("Training did not resume from a checkpoint after SIGTERM", lines)
        _say("Training", f"the {' and the '.join(self.networks)} resumed after SIGTERM")

        folders = [path for name in MEMBER_STAGES for path in self.folder.glob(f"work/{name}/*/member")]
        resumed = list(map(folder_digests, folders))
        for folder in folders:
            shutil.rmtree(folder.parent)
        log.info("Training again, undisturbed.")
        self._luigi(2)
        pairs = zip(folders, resumed, strict=True)
        if changed := [folder.parts[-3] for folder, digests in pairs if folder_digests(folder) != digests]:
            self.problems.append(f"Resuming changed the weights of {' and '.join(changed)}.")
        _say("Training", f"an undisturbed run gave {'other' if changed else 'the same'} weights")

    def apply(self, mode: str) -> None:
        mt, src, pe = (list(read_lines(self.folder / f"test.{side}")) for side in ("mt", "src", "pe"))
        outputs, speeds = [], []
        for runtime in self.runtimes:
            editor = PostEditor.load(
                self.folder / "model", mode=mode, device=runtime.device, threads=runtime.threads
            )
            editor.edit(mt[:8], src[:8])  # Kernels are loaded on first use.
            started = time.perf_counter()
            outputs.append([result.text for result in editor.edit(mt, src)])
            speeds.append(len(mt) / (time.perf_counter() - started))
        before, after, on_cpu = (_ter(text, pe) for text in (mt, outputs[0], outputs[-1]))
        same = sum(map(str.__eq__, outputs[0], outputs[-1], strict=True))
        step = f"Applying, {mode}"
        _say(step, f"TER {before:.1f} to {after:.1f}, and {on_cpu:.1f} on the CPU; {same} of {len(mt)} alike")
        _say(step, self._speeds(speeds, "segments"))
        if abs(after - on_cpu) > MAX_TER_GAP * before:
            self.problems.append(f"In {mode} mode, {self.runtime.device} and the CPU make different edits.")
        if mode == "fast" and after >= before:  # The best mode also heeds an untrained translator.
            self.problems.append(f"The editor that was trained on {self.runtime.device} fixes nothing.")

    def time_training(self, network: str) -> None:
        start = trial.editor if network == "editor" else trial.translator
        losses, speeds = zip(
            *(trial.measure(*start(self.triples, self.neural, each), self.seconds) for each in self.runtimes),
            strict=True,
        )
        step = f"The {network}"
        _say(step, f"first loss {losses[0]:.4f}, and {losses[-1]:.4f} on the CPU")
        _say(step, f"trains on {self._speeds(list(speeds), 'triples')}")
        if not abs(losses[0] - losses[-1]) <= MAX_LOSS_GAP * losses[-1]:
            self.problems.append(f"{self.runtime.device} and the CPU disagree on the loss of the {network}.")

    def _speeds(self, speeds: list[float], unit: str) -> str:
        places = (
            f"the CPU (--threads {each.threads})" if each.device == "cpu" else each.device
            for each in self.runtimes
        )
        return ", ".join(
            f"{speed:,.0f} {unit}/s on {place}" for speed, place in zip(speeds, places, strict=True)
        )

    def _luigi(self, workers: int, stopped: set[str] | None = None) -> list[str]:
        """Its log. With `stopped`, the first other network to get under way is stopped, and added to them."""
        options = {name: self.folder / name for name in ("train", "dev", "test")} | {
            "work-dir": self.folder / "work",
            "output": self.folder / "model",
            "source-lang": LANGUAGES[0],
            "target-lang": LANGUAGES[1],
            "stages": "neural",
            "recipe": "editors",
            "set": self.settings,
            "device": self.runtime.device,
            "threads": 1 if self.tiny else self.runtime.threads,
            "workers": workers,
        }
        command = [
            sys.executable,
            "-m",
            "luigi",
            "--module",
            "pipeline",
            "TrainChainedAPE",
            "--local-scheduler",
        ]
        command += [f"--{name}={value}" for name, value in options.items()]
        lines, signalled = [], False
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace", process_group=0
        ) as luigi:
            try:
                for line in luigi.stdout or ():
                    lines.append(line.rstrip())
                    found = UNDER_WAY.match(line)
                    if found and stopped is not None and found[1] not in stopped and not signalled:
                        log.info("Stopping %s with SIGTERM.", found[1])
                        os.killpg(luigi.pid, signal.SIGTERM)  # To the whole group, as a job scheduler does.
                        stopped.add(found[1])
                        signalled = True
            except BaseException:
                with suppress(ProcessLookupError):
                    os.killpg(luigi.pid, signal.SIGKILL)
                raise
        if luigi.returncode != signalled * (128 + signal.SIGTERM):
            raise _failure(f"Training ended with exit code {luigi.returncode}", lines)
        return lines


def _ter(lines: list[str], references: list[str]) -> float:
    return corpus_ter([line.split() for line in lines], [line.split() for line in references])


def _say(step: str, finding: str) -> None:
    print(f"{step + ':':<16} {finding}", flush=True)


def _failure(problem: str, lines: list[str]) -> UserError:
    return UserError("\n".join([f"{problem}. Its log ends:", *lines[-LOG_LINES:]]))
