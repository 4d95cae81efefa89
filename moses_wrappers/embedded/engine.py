"""The stages of training, in this process."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from apecore.lm.kneser_ney import write_arpa
from apecore.lm.ngrams import Text, new_vocabulary
from apecore.storage.corpus import Words, read_words
from moses_wrappers.blocking import Blocker
from moses_wrappers.config import Config
from moses_wrappers.embedded.decoding.model import Model
from moses_wrappers.embedded.fields import read_text
from moses_wrappers.embedded.training import hmm, links, scoring, tuning
from moses_wrappers.embedded.training.extraction import Phrases, extract_pairs
from moses_wrappers.files import ALIGNED, FORWARD, INI, LM, REVERSE, TABLE, TRAIN_E, TRAIN_F, read_tuning_set
from moses_wrappers.settings import PhraseSettings

DEFAULT_WEIGHTS = (-0.2, 0.05, 0.3, 0.1, *scoring.SCORES.values())


@dataclass
class EmbeddedEngine:
    settings: PhraseSettings
    threads: int = 1

    def align(self, corpus: Path, out: Path) -> None:
        f, e, words = _read_corpus(corpus)
        origins = hmm.align(f, e, words, self.threads)
        for name, target, origin in zip((FORWARD, REVERSE), (e, f), origins, strict=True):
            own, linked = np.repeat(target.lengths, target.lengths) - target.room(), origin >= 0
            codes = origin * links.WIDTH + own if name == FORWARD else own * links.WIDTH + origin
            offsets = np.concatenate(([0], linked.cumsum()))[target.offsets]
            links.write_links(out / name, Text(codes[linked], offsets))

    def symmetrise(self, corpus: Path, alignments: Path, out: Path) -> None:
        directions = (links.read_links(alignments / name) for name in (FORWARD, REVERSE))
        links.write_links(out / ALIGNED, links.grow_diag_final_and(*directions))

    def phrase_table(self, corpus: Path, aligned: Path, out: Path) -> dict[str, int]:
        f, e, words = _read_corpus(corpus)
        phrases = Phrases(Text.join((f, e)), self.settings.max_length)
        pairs = extract_pairs(phrases, links.read_links(aligned / ALIGNED))
        blocker = Blocker.learn(words, corpus / TRAIN_E, self.settings.min_support)
        return scoring.write_table(out / TABLE, phrases, pairs, len(f.words), words, blocker, self.threads)

    def language_model(self, corpus: Path, out: Path) -> None:
        write_arpa(read_words(corpus / TRAIN_E), self.settings.lm_order, out / LM)

    def tune(self, corpus: Path, model: Path, rounds: int = tuning.ROUNDS) -> None:
        parts, (inputs, references) = Model.read(model), read_tuning_set(corpus)
        untuned = Config(DEFAULT_WEIGHTS, self.settings.distortion_limit)
        tuned = tuning.tune(parts, untuned, inputs, references, self.settings, rounds)
        parts.save(model, tuned, self.settings, corpus)

    def translate(self, model: Path, segments: Sequence[Words]) -> list[Words]:
        return Model.read(model).decoder(Config.read(model / INI), self.settings).best(segments, self.threads)


def _read_corpus(corpus: Path) -> tuple[Text, Text, list[str]]:
    vocabulary = new_vocabulary()
    f, e = (read_text(corpus / name, vocabulary.__getitem__) for name in (TRAIN_F, TRAIN_E))
    return f, e, list(vocabulary)
