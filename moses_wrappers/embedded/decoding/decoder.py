"""The embedded decoder: built from a model in Moses's formats, and saved as arrays that load at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, pairwise, repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from apecore.errors import UserError
from apecore.lm.columns import strings
from apecore.lm.kneser_ney import UNKNOWN
from apecore.lm.ngrams import Text
from apecore.lm.scoring import LanguageModel
from apecore.storage.corpus import Words
from apecore.storage.files import read_json, write_json
from moses_wrappers.config import DISTORTION, LANGUAGE_MODEL, Config
from moses_wrappers.embedded.decoding.options import Options
from moses_wrappers.embedded.decoding.paths import CANDIDATE, PATH, STEP, Found, decode
from moses_wrappers.embedded.decoding.search import Beam, Lattice
from moses_wrappers.embedded.decoding.validation import first_fault
from moses_wrappers.embedded.parallel import in_parallel
from moses_wrappers.settings import PhraseSettings

SEGMENTS_AT_ONCE = 500


class Translation(NamedTuple):
    words: Words
    margins: Sequence[float]  # For each input word, the score that copying it would lose. May be empty.


def beam_for(config: Config, settings: PhraseSettings) -> Beam:
    weights = config.weights
    width = settings.beam_width * sum(map(abs, weights)) or 1.0
    return Beam(
        weights[LANGUAGE_MODEL], weights[DISTORTION], config.distortion_limit, settings.beam_size, width
    )


@dataclass
class Decoder:
    """A phrase-based stack decoder (Koehn, 2004). Each call has its own lattice, so threads may share one."""

    words: list[str]  # Not escaped. The first three stand for the language model's markers.
    table: Options
    lm: LanguageModel
    beam: Beam

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.words, count()))

    @cached_property
    def _spellings(self) -> np.ndarray:
        return strings(self.words)

    def encode(self, segments: Sequence[Words]) -> Text:
        numbers = map(self._numbers.get, chain.from_iterable(segments), repeat(UNKNOWN))
        return Text.of(np.fromiter(numbers, np.int32), list(map(len, segments)))

    def find_paths(self, text: Text, nbest: int) -> Found:
        longest, size = int(text.lengths.max(initial=0)), len(text.words)
        lattice = Lattice.allocate(longest, self.beam, self.table.e.shape[1])
        found = Found(np.empty(len(text.offsets) * nbest, PATH), np.empty(size * nbest, STEP), np.zeros(size))
        work = np.empty(nbest, CANDIDATE), np.empty(longest, np.int64)
        paths, steps = decode(self.table, self.lm, self.beam, text, lattice, *work, found)
        return Found(found.paths[:paths], found.steps[:steps], found.margins)

    def outputs(self, paths: np.ndarray, steps: np.ndarray) -> Text:
        """The words of each path. An unknown word is given as `~position` in the input."""
        phrases = self.table.e[steps["option"]]
        present = phrases >= 0
        words = np.where(phrases == UNKNOWN, ~steps["start"][:, None], phrases)[present]
        ends = np.concatenate(([0], present.sum(axis=1).cumsum()))
        return Text(words, ends[np.concatenate(([0], paths["steps"].cumsum()))])

    def best(self, segments: Sequence[Words], threads: int = 1) -> list[Words]:
        translations = self.translate(segments, threads)
        return [new.words if new else old for old, new in zip(segments, translations, strict=True)]

    def translate(self, segments: Sequence[Words], threads: int = 1) -> list[Translation | None]:
        """None stands for a segment that stays as it is."""
        batches = (segments[i : i + SEGMENTS_AT_ONCE] for i in range(0, len(segments), SEGMENTS_AT_ONCE))
        return list(chain.from_iterable(in_parallel(self._translate_batch, batches, threads)))

    def _translate_batch(self, segments: Sequence[Words]) -> list[Translation | None]:
        text = self.encode(segments)
        paths, steps, margins = self.find_paths(text, 1)
        changed = paths["changed"] > 0
        outputs = self._spelt(segments, paths[changed], steps[np.repeat(changed, paths["steps"])])
        costs, starts = margins.tolist(), text.offsets.tolist()
        results: list[Translation | None] = [None] * len(segments)
        for index, words in zip(paths["segment"][changed].tolist(), outputs, strict=True):
            results[index] = Translation(words, costs[starts[index] : starts[index + 1]])
        return results

    def nbest(self, segments: Sequence[Words], size: int) -> list[list[Words]]:
        """For each segment, the best output and then, by score, those that leave it in one place."""
        paths, steps, _ = self.find_paths(self.encode(segments), size)
        lists: list[list[Words]] = [[] for _ in segments]
        outputs, owners = self._spelt(segments, paths, steps), paths["segment"].tolist()
        for path in np.argsort(paths["loss"], kind="stable").tolist():
            lists[owners[path]].append(outputs[path])
        return lists

    def _spelt(self, segments: Sequence[Words], paths: np.ndarray, steps: np.ndarray) -> list[Words]:
        numbers, offsets = self.outputs(paths, steps)
        words = self._spellings[np.maximum(numbers, 0)]
        words[numbers < 0] = strings(chain.from_iterable(segments))[~numbers[numbers < 0]]
        output = words.tolist()
        return [output[start:end] for start, end in pairwise(offsets.tolist())]

    def save(self, folder: Path) -> None:
        folder.mkdir()
        write_json(folder / "decoder.json", (self.beam, self.words))
        for name, array in (self.table._asdict() | self.lm._asdict()).items():
            np.save(folder / f"{name}.npy", array, allow_pickle=False)

    @classmethod
    def load(cls, folder: Path) -> Decoder:
        def array(name: str) -> np.ndarray:
            # Read, not mapped: a mapped file that is overwritten changes the results, or kills the process.
            with (folder / f"{name}.npy").open("rb") as file:
                return np.lib.format.read_array(file, allow_pickle=False)

        try:
            beam, words = read_json(folder / "decoder.json", tuple[Beam, list[str]])
            table, lm = (
                Options(*map(array, Options._fields)),
                LanguageModel(*map(array, LanguageModel._fields)),
            )
        except (OSError, ValueError, EOFError) as error:
            raise UserError(f"{folder} is damaged: {error}") from error
        if fault := first_fault(len(words), table, lm, beam):
            raise UserError(f"{folder} is damaged: {fault}. Copy the model again, or train again.")
        return cls(words, table, lm, beam)
