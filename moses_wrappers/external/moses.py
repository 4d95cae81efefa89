"""The stages of training and decoding, through the user's own Moses, lmplz and fast_align."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np

from apecore.errors import UserError
from apecore.lm.ngrams import new_vocabulary
from apecore.settings import Runtime
from apecore.storage.corpus import Words, read_words
from apecore.storage.lines import read_aligned, read_lines, write_lines
from apecore.text.moses_escapes import escape, unescape
from moses_wrappers.blocking import Blocker
from moses_wrappers.config import Config
from moses_wrappers.embedded.decoding.model import Model
from moses_wrappers.embedded.decoding.table import read_table_parts
from moses_wrappers.external.tools import Workbench, workbench
from moses_wrappers.files import ALIGNED, FORWARD, INI, LM, REVERSE, TABLE, TRAIN_E, TRAIN_F, TUNE_E, TUNE_F
from moses_wrappers.settings import PhraseSettings

DEFAULT_WEIGHTS = (-1, 0.2, 0.3, 0.5, 0.2, 0.2, 0.2, 0.2)  # Those of train-model.perl.
SCORERS = {"ter": "TER", "bleu": "BLEU", "both": "TER,BLEU --scconfig weights:0.5+0.5"}
HEURISTIC = "grow-diag-final-and"


@dataclass
class MosesEngine:
    settings: PhraseSettings
    runtime: Runtime
    logs: Path | None = None

    def align(self, corpus: Path, out: Path) -> None:
        with self._workbench() as bench:
            pairs = read_aligned([corpus / TRAIN_F, corpus / TRAIN_E])
            write_lines(bench.folder / "pairs", map(" ||| ".join, pairs))
            for name, flags in ((FORWARD, []), (REVERSE, ["-r"])):
                links = bench.run("fast_align", ["-i", "pairs", "-d", "-o", "-v", *flags], name, piped=True)
                _keep_in_step(links, corpus / TRAIN_F, out)

    def symmetrise(self, corpus: Path, alignments: Path, out: Path) -> None:
        with self._workbench() as bench:
            bench.symlink(corpus, TRAIN_F, TRAIN_E)
            bench.symlink(alignments, FORWARD, REVERSE)
            arguments = [FORWARD, REVERSE, TRAIN_F, TRAIN_E, "aligned", HEURISTIC, bench.tools["symal"]]
            _keep_in_step(bench.run("symmetrize-fast-align.perl", arguments, ALIGNED), corpus / TRAIN_F, out)

    def phrase_table(self, corpus: Path, aligned: Path, out: Path) -> dict[str, int]:
        with self._workbench() as bench:
            bench.symlink(corpus, TRAIN_F, TRAIN_E)
            bench.symlink(aligned, ALIGNED)
            arguments = (
                "--root-dir . --model-dir . --corpus train --f f --e e --first-step 4 --last-step 6 "
                f"--alignment {HEURISTIC} --max-phrase-length {self.settings.max_length}"
            )
            table = bench.run("train-model.perl", arguments.split(), TABLE)
            vocabulary = new_vocabulary()
            parts = [(part.f, part.e, part.counts) for part in read_table_parts(table, vocabulary)]
            blocker = Blocker.learn(list(vocabulary), corpus / TRAIN_E, self.settings.min_support)
            allowed = ~np.concatenate([blocker.blocks(*part) for part in parts])
            write_lines(out / TABLE, compress(read_lines(table), allowed))
        return {"phrase pairs": int(allowed.sum()), "blocked": int((~allowed).sum())}

    def language_model(self, corpus: Path, out: Path) -> None:
        with self._workbench() as bench:
            bench.symlink(corpus, TRAIN_E)
            order, memory = self.settings.lm_order, self.settings.lmplz_memory
            arguments = ["-o", order, "-S", memory, "-T", bench.folder, "--discount_fallback"]
            write_lines(out / LM, read_lines(bench.run("lmplz", arguments, "lm.arpa", TRAIN_E, piped=True)))

    def tune(self, corpus: Path, model: Path) -> None:
        with self._workbench() as bench:
            bench.symlink(corpus, TUNE_F, TUNE_E)
            bench.symlink(model, TABLE, LM)
            Config(DEFAULT_WEIGHTS, self.settings.distortion_limit).write(bench.folder / INI, bench.folder)
            arguments = [
                *(bench.folder / TUNE_F, bench.folder / TUNE_E, bench.tools["moses"], bench.folder / INI),
                *("--mertdir", bench.tools["mert"].parent, "--working-dir", bench.folder / "tuned"),
                *("--predictable-seeds", "--mertargs", f"--sctype {SCORERS[self.settings.metric]}"),
                *("--decoder-flags", self._decoder_flags()),
            ]
            config = Config.read(bench.run("mert-moses.pl", arguments, f"tuned/{INI}"))
        Model.read(model).save(model, config, self.settings, corpus)

    def translate(self, model: Path, segments: Sequence[Words]) -> list[Words]:
        if not any(segments):
            return list(segments)
        with self._workbench() as bench:
            bench.symlink(model, TABLE, LM, INI)
            write_lines(bench.folder / "input", map(escape, segments))
            arguments = ["-f", INI, "-v", 0, *self._decoder_flags().split()]
            outputs = list(
                map(unescape, read_words(bench.run("moses", arguments, "output", "input", piped=True)))
            )
        if len(outputs) != len(segments):
            raise UserError(f"moses returned {len(outputs):,} lines for {len(segments):,}.")
        return outputs

    def _decoder_flags(self) -> str:
        threads, pops = self.runtime.threads, self.settings.beam_size
        return f"-threads {threads} -search-algorithm 1 -cube-pruning-pop-limit {pops}"

    def _workbench(self) -> AbstractContextManager[Workbench]:
        return workbench(self.runtime.moses_root, self.settings.scratch, self.logs)


def _keep_in_step(links: Path, side: Path, out: Path) -> None:
    """`extract` takes too short an alignment without complaint, so its lines are counted here."""
    write_lines(out / links.name, (line for line, _ in read_aligned([links, side])))
