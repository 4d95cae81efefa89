"""A phrase table and a language model in Moses's formats, read once and decoded under any weights."""

from dataclasses import replace
from operator import ne
from pathlib import Path
from typing import NamedTuple

import numpy as np

from apecore.lm.kneser_ney import MARKERS
from apecore.lm.ngrams import new_vocabulary
from apecore.lm.scoring import LanguageModel
from apecore.text.moses_escapes import unescape
from moses_wrappers.config import Config
from moses_wrappers.embedded.decoding.decoder import Decoder, beam_for
from moses_wrappers.embedded.decoding.language_model import read_arpa
from moses_wrappers.embedded.decoding.options import Entries, rank, read_entries
from moses_wrappers.files import DECODER, INI, LM, TABLE, read_tuning_set
from moses_wrappers.settings import PhraseSettings

MAX_NARROWINGS, NARROWING, MAX_SEARCH_ERRORS = 3, 2 / 3, 0.005


class Model(NamedTuple):
    words: list[str]
    lm: LanguageModel
    trie: np.ndarray
    entries: Entries

    @classmethod
    def read(cls, folder: Path) -> Model:
        vocabulary = new_vocabulary(MARKERS)
        lm = read_arpa(folder / LM, vocabulary)
        trie, entries = read_entries(folder / TABLE, vocabulary, lm)
        # No word holds a space, so a user's own `<s>` is never taken for the marker.
        words = [*(f" {marker}" for marker in MARKERS), *unescape(list(vocabulary)[len(MARKERS) :])]
        return cls(words, lm, trie, entries)

    def decoder(self, config: Config, settings: PhraseSettings) -> Decoder:
        return Decoder(
            self.words, rank(self.trie, self.entries, config)[0], self.lm, beam_for(config, settings)
        )

    def save(self, folder: Path, config: Config, settings: PhraseSettings, corpus: Path) -> None:
        """Write INI, and DECODER with the narrowest beam that hardly changes the tuning set's output."""
        config.write(folder / INI)
        decoder = self.decoder(Config.read(folder / INI), settings)
        sample, _ = read_tuning_set(corpus)
        expected = decoder.best(sample)
        for _ in range(MAX_NARROWINGS):
            narrower = replace(decoder, beam=decoder.beam._replace(width=decoder.beam.width * NARROWING))
            # Count one extra error, so that a small sample cannot justify a narrower beam.
            errors = 1 + sum(map(ne, narrower.best(sample), expected, strict=True))
            if errors > MAX_SEARCH_ERRORS * len(sample):
                break
            decoder = narrower
        decoder.save(folder / DECODER)
