"""From selected lines to triples: an MT side for every line, TER matching, and a source for those kept."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import luigi

from apecore.errors import UserError
from apecore.storage.corpus import Corpus, Words, read_words, write_words
from apecore.storage.lines import read_lines, write_lines
from tasks.cache.stage import Stage
from tasks.data.preparing import HeldOut, Tokenise
from tasks.job import Job
from tasks.synthetic.crawl import Select, held_out_keys, write_parts

# A part is these files, line for line: the selected text as it was read, and the words of two sides.
SIDES = ("txt", "mt", "pe")


def _real(job: Job, side: str) -> list[Words]:
    return list(read_words(Tokenise(job).directory / f"train.{side}"))


class TrainTranslator(Stage):
    """A small sequence-to-sequence model from the post-edits to `side`, which is `src` or `mt`."""

    name = "synthetic-translator"
    side: str = luigi.Parameter()  # type: ignore[assignment]
    resumable = uses_cores = uses_gpu = True

    def requires(self) -> Sequence[Stage]:
        return [Tokenise(self.job)]

    def reads(self, upstream: Stage, output: str) -> bool:
        return output in ("train.pe", f"train.{self.side}")

    def settings(self) -> dict[str, Any]:
        return {"epochs": self.job.recipe.synthetic.epochs, "seed": self.job.seed}

    def build(self, out: Path) -> dict[str, Any]:
        from neural.back_translation import train_translator

        source, target = _real(self.job, "pe"), _real(self.job, self.side)
        return train_translator(source, target, runtime=self.job.runtime, out=out, **self.settings())

    def translate(self, post_edits: list[Words]) -> list[Words]:
        from neural.back_translation import Translator

        return Translator.load(self.directory, self.job.runtime).translate(post_edits)


class MakeCandidates(Stage):
    """One part of the selected lines with an MT side, `candidates.*`, and their TER `statistics.npy`."""

    name = "synthetic-mt"
    part: int = luigi.IntParameter()  # type: ignore[assignment]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.translates = self.uses_cores = self.uses_gpu = self.job.recipe.synthetic.mt == "translate"

    def requires(self) -> Sequence[Stage]:
        translator = [TrainTranslator(self.job, "mt")] if self.translates else []
        return [Select(self.job), Tokenise(self.job), HeldOut(self.job), *translator]

    def reads(self, upstream: Stage, output: str) -> bool:
        if isinstance(upstream, Tokenise):
            return output in ("train.mt", "train.pe")
        return not isinstance(upstream, Select) or output == f"{self.part}.txt"

    def settings(self) -> dict[str, Any]:
        job = self.job
        return {
            "mt": job.recipe.synthetic.mt,
            "max_words": job.recipe.filters.max_words,
            "target_lang": job.target_lang,
            "tokenized": job.tokenized,
            "seed": job.seed,
        }

    def build(self, out: Path) -> dict[str, Any]:
        import numpy as np

        from apecore.metrics.ter import ter_statistics
        from apecore.synthetic.generation import make_candidates, undo_edits
        from apecore.synthetic.style import Style

        job = self.job
        real = Corpus(None, _real(job, "mt"), _real(job, "pe"))
        lines, mt, pe = make_candidates(
            list(read_lines(Select(job).parts()[self.part])),
            Style(job.target_lang, job.tokenized, real.pe),
            TrainTranslator(job, "mt").translate if self.translates else undo_edits(real, job.seed),
            job.recipe.filters.max_words,
            held_out_keys(job),
        )
        write_lines(out / "candidates.txt", lines)
        Corpus(None, mt, pe).save(out / "candidates")
        np.save(out / "statistics.npy", ter_statistics(mt, pe))
        return {"candidates": len(lines)}


class MatchErrors(Stage):
    """The candidates that TER matching picks, in parts `0.*`, `1.*` and so on."""

    name = "synthetic-match"

    def requires(self) -> Sequence[Stage]:
        return [Select(self.job), Tokenise(self.job)]

    def requires_later(self) -> Sequence[Stage]:
        return [MakeCandidates(self.job, part) for part in range(len(Select(self.job).parts()))]

    def reads(self, upstream: Stage, output: str) -> bool:
        return isinstance(upstream, MakeCandidates) or output in ("train.mt", "train.pe")

    def settings(self) -> dict[str, Any]:
        settings = self.job.recipe.synthetic
        # The spare ones stand in for any whose generated source proves unusable.
        size = settings.size + settings.size // 50 + 20
        return {"size": size, "subset": settings.candidates, "seed": self.job.seed}

    def parts(self) -> range:
        return range(len(self.manifest.outputs) // len(SIDES))

    def build(self, out: Path) -> dict[str, Any]:
        import numpy as np

        from apecore.metrics.ter import ter_statistics
        from apecore.synthetic.matching import error_profile, match

        folders = [stage.directory for stage in self.requires_later()]
        candidates = np.concatenate([np.load(folder / "statistics.npy") for folder in folders])
        if not len(candidates):
            raise UserError(
                f"No line selected from {self.job.monolingual} (--monolingual) makes a triple: "
                "all are longer than filters.max_words or hold <unk>."
            )
        real = ter_statistics(_real(self.job, "mt"), _real(self.job, "pe"))
        picks = match(real, candidates, **self.settings()).tolist()
        for side in SIDES:
            picked = dict.fromkeys(picks, "")  # It keeps the order of picking.
            lines = chain.from_iterable(read_lines(folder / f"candidates.{side}") for folder in folders)
            picked.update((row, line) for row, line in enumerate(lines) if row in picked)
            write_parts(out, side, list(picked.values()))
        return {
            "candidates": len(candidates),
            "profiles": {"Real": error_profile(real), "Candidates": error_profile(candidates)},
        }


class MakeSource(Stage):
    """`src`: the source side of one part of the matched triples."""

    name = "synthetic-source"
    part: int = luigi.IntParameter()  # type: ignore[assignment]
    uses_cores = uses_gpu = True

    def requires(self) -> Sequence[Stage]:
        return [MatchErrors(self.job), TrainTranslator(self.job, "src")]

    def reads(self, upstream: Stage, output: str) -> bool:
        return isinstance(upstream, TrainTranslator) or output == f"{self.part}.pe"

    def build(self, out: Path) -> dict[str, Any]:
        post_edits = list(read_words(MatchErrors(self.job).directory / f"{self.part}.pe"))
        write_words(out / "src", TrainTranslator(self.job, "src").translate(post_edits))
        return {"segments": len(post_edits)}
