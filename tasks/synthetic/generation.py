"""From selected lines to triples: an MT side for every line, TER matching, and a source for those kept."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import luigi

from apecore.errors import UserError
from apecore.settings import Runtime
from apecore.storage.corpus import Corpus, Words, write_words
from apecore.storage.lines import read_lines, write_lines
from apecore.text.tokens import Tokenizers
from tasks.cache.inputs import Given
from tasks.cache.stage import Stage
from tasks.data.preparing import HeldOut, Parts, Tokenise
from tasks.synthetic.crawl import Select, held_out_keys, write_parts

# A part is these files, line for line: the selected text as it was read, and the words of two sides.
SIDES = ("txt", "mt", "pe")


class TrainBackTranslation(Stage):
    """A phrase-based model from the post-edits to `side`, which is `src` or `mt`."""

    name = "synthetic-translator"
    uses_cores = True
    side: str = luigi.Parameter()  # type: ignore[assignment]

    def inputs(self) -> dict[str, Any]:
        real, sides = Tokenise(self.job), ("pe", self.side)
        pairs = {split: [real.words(f"{split}.{side}") for side in sides] for split in ("train", "tune")}
        return pairs | {"rounds": self.job.recipe.synthetic.epochs, "runtime": self.runtime}

    @staticmethod
    def build(out: Path, runtime: Runtime, **arguments: Any) -> dict[str, int]:
        from moses_wrappers.back_translation import train_back_translation

        return train_back_translation(out, threads=runtime.threads, **arguments)


class MakeCandidates(Stage):
    """One part of the selected lines with an MT side, `candidates.*`, and their TER `statistics.npy`."""

    name = "synthetic-mt"
    part: int = luigi.IntParameter()  # type: ignore[assignment]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.translates = self.uses_cores = self.job.recipe.synthetic.mt == "translate"

    def inputs(self) -> dict[str, Any]:
        job = self.job
        return {
            "selected": Select(job).path(f"{self.part}.txt"),
            "real": {side: Tokenise(job).words(f"train.{side}") for side in ("mt", "pe")},
            "held_out": HeldOut(job).parts(),
            "model": TrainBackTranslation(job, "mt").path() if self.translates else None,
            "text": job.tokenizers,
            "max_words": job.recipe.filters.max_words,
            "seed": job.seed,
            "runtime": self.runtime,
        }

    @staticmethod
    def build(
        out: Path,
        selected: Path,
        real: dict[str, list[Words]],
        held_out: Parts,
        model: Path | None,
        text: Tokenizers,
        max_words: int,
        seed: int,
        runtime: Runtime,
    ) -> dict[str, Any]:
        import numpy as np

        from apecore.metrics.ter import ter_statistics
        from apecore.synthetic.generation import make_candidates, undo_edits
        from apecore.synthetic.style import Style
        from moses_wrappers.back_translation import imitate_mt

        triples = Corpus(None, **real)
        lines, mt, pe = make_candidates(
            list(read_lines(selected)),
            Style(text.target.language, text.target.tokenized, real["pe"]),
            imitate_mt(model, triples, runtime.threads) if model else undo_edits(triples, seed),
            max_words,
            held_out_keys(held_out, text.target.language),
        )
        write_lines(out / "candidates.txt", lines)
        Corpus(None, mt, pe).save(out / "candidates")
        np.save(out / "statistics.npy", ter_statistics(mt, pe))
        return {"candidates": len(lines)}


class MatchErrors(Stage):
    """The candidates that TER matching picks, in parts `0.*`, `1.*` and so on."""

    name = "synthetic-match"

    def waits_for(self) -> Sequence[Stage]:
        return [Select(self.job), Tokenise(self.job)]

    def inputs(self) -> dict[str, Any]:
        job, settings = self.job, self.job.recipe.synthetic
        return {
            "folders": [MakeCandidates(job, part).path() for part in range(len(Select(job).parts()))],
            "real": [Tokenise(job).words("train.mt"), Tokenise(job).words("train.pe")],
            "origin": Given(job.monolingual),
            # The spare ones stand in for any whose generated source proves unusable.
            "size": settings.size + settings.size // 50 + 20,
            "subset": settings.candidates,
            "seed": job.seed,
        }

    def parts(self) -> range:
        return range(len(self.manifest.outputs) // len(SIDES))

    @staticmethod
    def build(
        out: Path, folders: list[Path], real: list[list[Words]], origin: str, **options: int
    ) -> dict[str, Any]:
        import numpy as np

        from apecore.metrics.ter import ter_statistics
        from apecore.synthetic.matching import error_profile, match

        candidates = np.concatenate([np.load(folder / "statistics.npy") for folder in folders])
        if not len(candidates):
            raise UserError(
                f"No line selected from {origin} (--monolingual) makes a triple: "
                "all are longer than filters.max_words or hold <unk>."
            )
        errors = ter_statistics(*real)
        picks = match(errors, candidates, **options).tolist()
        for side in SIDES:
            picked = dict.fromkeys(picks, "")  # It keeps the order of picking.
            lines = chain.from_iterable(read_lines(folder / f"candidates.{side}") for folder in folders)
            picked.update((row, line) for row, line in enumerate(lines) if row in picked)
            write_parts(out, side, list(picked.values()))
        profiles = {"Real": error_profile(errors), "Candidates": error_profile(candidates)}
        return {"candidates": len(candidates), "profiles": profiles}


class MakeSource(Stage):
    """`src`: the source side of one part of the matched triples."""

    name = "synthetic-source"
    uses_cores = True
    part: int = luigi.IntParameter()  # type: ignore[assignment]

    def inputs(self) -> dict[str, Any]:
        post_edits, model = (
            MatchErrors(self.job).words(f"{self.part}.pe"),
            TrainBackTranslation(self.job, "src"),
        )
        return {"post_edits": post_edits, "model": model.path(), "runtime": self.runtime}

    @staticmethod
    def build(out: Path, post_edits: list[Words], model: Path, runtime: Runtime) -> None:
        from moses_wrappers.back_translation import back_translate

        write_words(out / "src", back_translate(model, post_edits, runtime.threads))
