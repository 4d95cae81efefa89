"""The PE→SRC and PE→MT models of Bérard et al. (2017), section 2.1, phrase-based where theirs are neural."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from itertools import chain, filterfalse
from pathlib import Path

from apecore.metrics.ter import corpus_ter
from apecore.storage.corpus import Corpus, Words
from apecore.storage.files import read_json, write_json
from apecore.synthetic.generation import MakeMt
from apecore.synthetic.unknown_words import StandIns
from moses_wrappers.config import TABLE_SCORES, Config
from moses_wrappers.embedded.decoding.decoder import Decoder
from moses_wrappers.embedded.decoding.model import Model
from moses_wrappers.embedded.engine import EmbeddedEngine
from moses_wrappers.embedded.training.scoring import SCORES
from moses_wrappers.files import DECODER, INI, TRAIN_E, TRAIN_F, TUNE_E, TUNE_F, write_pairs
from moses_wrappers.settings import PhraseSettings

# A translation has to reorder, and to drop and add words.
SETTINGS = PhraseSettings(distortion_limit=4, min_support=1, metric="bleu", beam_size=5, beam_width=0.5)
VOCABULARY = "vocabulary.json"  # The words that the model can translate, and those of its output side.
EDIT, KEPT = (TABLE_SCORES.start + list(SCORES).index(name) for name in ("is an edit", "words kept"))
MAX_BONUS, BISECTIONS, BONUS_SAMPLE = 3.0, 7, 500


def train_back_translation(
    out: Path, train: Sequence[list[Words]], tune: Sequence[list[Words]], rounds: int, threads: int
) -> dict[str, int]:
    """`train` and `tune` each hold the post-edits, and then the side to learn."""
    engine, (post_edits, outputs) = EmbeddedEngine(SETTINGS, threads), train
    with tempfile.TemporaryDirectory(dir=out) as name:
        corpus = Path(name)
        pairs = write_pairs(post_edits, outputs, corpus / TRAIN_F, corpus / TRAIN_E)
        write_pairs(tune[0], tune[1], corpus / TUNE_F, corpus / TUNE_E)
        engine.align(corpus, corpus)
        engine.symmetrise(corpus, corpus, corpus)
        engine.phrase_table(corpus, corpus, out)
        engine.language_model(corpus, out)
        engine.tune(corpus, out, rounds)
    # The table has an entry that copies each word, even one that was never aligned.
    written = set(chain.from_iterable(outputs))
    words = [word for word, _ in Counter(chain.from_iterable(post_edits)).most_common()]
    alone = Decoder.load(out / DECODER).best([[word] for word in words], threads)
    known = [word for word, output in zip(words, alone, strict=True) if written.issuperset(output)]
    write_json(out / VOCABULARY, (known, sorted(written)))
    return {"pairs": pairs}


def back_translate(model: Path, post_edits: Sequence[Words], threads: int) -> list[Words]:
    """Sources. One is empty if the model knows nothing of its post-edit."""
    stand_ins = StandIns(*read_json(model / VOCABULARY, tuple[Words, Words]))
    sources = Decoder.load(model / DECODER).best(list(map(stand_ins, post_edits)), threads)
    return [list(filterfalse(stand_ins.is_untranslated, words)) for words in sources]


def imitate_mt(model: Path, real: Corpus, threads: int) -> MakeMt:
    """Makes MT with a PE→MT model, and the bonus for edits that gives it the real TER.

    The likeliest MT of a post-edit is nearly the post-edit itself.
    """
    parts, config, real_ter = Model.read(model), Config.read(model / INI), corpus_ter(real.mt, real.pe)

    def translate(post_edits: list[Words], bonus: float) -> list[Words]:
        weights = list(config.weights)
        weights[EDIT] += bonus
        weights[KEPT] -= bonus / 2
        return parts.decoder(config._replace(weights=weights), SETTINGS).best(post_edits, threads)

    def make_mt(post_edits: list[Words]) -> list[Words]:
        sample, bonus = post_edits[:: len(post_edits) // BONUS_SAMPLE + 1], MAX_BONUS / 2
        for step in range(2, BISECTIONS + 2):
            too_few = corpus_ter(translate(sample, bonus), sample) < real_ter
            bonus += (MAX_BONUS if too_few else -MAX_BONUS) / 2**step
        return translate(post_edits, bonus)

    return make_mt
