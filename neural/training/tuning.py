"""Choosing, on dev, how readily beam search keeps a word, and how much say the translator has."""

from fractions import Fraction
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from apecore.metrics.ter import corpus_ter
from apecore.settings import Runtime
from apecore.storage.corpus import Corpus
from apecore.storage.files import write_json
from apecore.text.edits import apply_edits
from neural.corrector import (
    DECODING,
    Decoding,
    NeuralCorrector,
    load_member,
    member_folder,
    pooled_edits,
    within_limits,
)
from neural.sampler import Sampler
from neural.settings import NONE, NeuralSettings

MAX_SEGMENTS = 1000
BIAS_STEP = 0.5
MAX_BIAS = 8.0
TRANSLATOR_ODDS = (1, 2, 4, 16)  # Its votes, for each of all the editors'.
FAST_WIDTHS = 4, 8  # The first editor's and the translator's, where fast mode needs both.
FAST_SHARE = 0.75  # Of the best mode's gain.


def tuning_sample(tune: Corpus, size: int = MAX_SEGMENTS) -> Corpus:
    """At most `size` segments, since each setting that is tried decodes them all."""
    every = slice(None, None, max(1, -(-len(tune) // size)))
    return Corpus(tune.src and tune.src[every], tune.mt[every], tune.pe[every])


def tune_keep_bias(member: Sampler, decoding: Decoding, tune: Corpus) -> tuple[Decoding, float]:
    """Walk from no bias for as long as TER falls. Returns the decoding, and its TER."""

    @cache
    def ter(keep_bias: float) -> float:
        return NeuralCorrector([member], replace(decoding, keep_bias=keep_bias)).ter(tune)

    best = 0.0
    for step in (BIAS_STEP, -BIAS_STEP):
        while abs(best + step) <= MAX_BIAS and ter(best + step) < ter(best):
            best += step
        if best:
            break
    return replace(decoding, keep_bias=best), ter(best)


def tune_votes(members: list[Sampler], settings: NeuralSettings, tune: Corpus) -> tuple[Decoding, float]:
    """For the editors and, last, the translator. On good MT, timid editors are worth more votes."""
    widths = [settings.width] * settings.members + [settings.translator_width]
    src = tune.src or [[] for _ in tune.mt]
    drawn = [
        within_limits(each, each.samples, tune.mt, src, n) for each, n in zip(members, widths, strict=True)
    ]

    def votes(odds: int) -> list[int]:
        ratio = Fraction(odds * sum(widths[:-1]), widths[-1])
        return [ratio.denominator] * settings.members + [ratio.numerator]

    @cache
    def ter(odds: int) -> float:
        proposed = (edits for edits, _ in pooled_edits(tune.mt, drawn, votes(odds)))
        return corpus_ter(list(map(apply_edits, tune.mt, proposed, strict=True)), tune.pe)

    odds = min(TRANSLATOR_ODDS, key=ter)
    draws = tuple(zip(widths, votes(odds), strict=True))
    return Decoding(len(members), settings.width, draws=draws), ter(odds)


def tune_fast(editor: NeuralCorrector, best: Decoding, best_ter: float, tune: Corpus) -> Decoding:
    """The editor alone if it keeps enough of the gain. If not, the translator joins it, at the same odds."""
    before = corpus_ter(tune.mt, tune.pe)
    if before - editor.ter(tune) >= FAST_SHARE * (before - best_ter):
        return editor.decoding
    *editors, translator = (width * votes for width, votes in best.draws)
    ratio = Fraction(translator * FAST_WIDTHS[0], sum(editors) * FAST_WIDTHS[1])
    draws = tuple(zip(FAST_WIDTHS, (ratio.denominator, ratio.numerator), strict=True))
    return replace(best, draws=draws, narrow=True)


def tune_modes(
    model_dir: Path, settings: NeuralSettings, tune: Corpus, runtime: Runtime
) -> dict[str, Decoding]:
    """Write each mode's decoding beside the members in `model_dir`."""
    modes = {"best": Decoding(settings.members, settings.width), "fast": Decoding(1, settings.fast_width)}
    # Samples need no bias: the threshold on their confidence does the same, with less chance in it.
    if settings.search == "beam":
        member = load_member(member_folder(model_dir, 1), runtime)
        for mode, decoding in modes.items():
            modes[mode], _ = tune_keep_bias(member, decoding, tuning_sample(tune))
    if settings.translator != NONE:
        members = [load_member(member_folder(model_dir, n + 1), runtime) for n in range(settings.members + 1)]
        editor, sample = NeuralCorrector(members[:1], modes["fast"]), tuning_sample(tune)
        modes["best"], ter = tune_votes(members, settings, sample)
        modes["fast"] = tune_fast(editor, modes["best"], ter, sample)
    write_json(model_dir / DECODING, modes)
    return modes
