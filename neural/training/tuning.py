"""Choosing, on dev, how readily beam search keeps a word."""

from functools import cache
from pathlib import Path

from msgspec.structs import replace

from apecore.settings import Runtime
from apecore.storage.corpus import Corpus
from apecore.storage.files import write_json
from neural.corrector import DECODING, Decoding, NeuralCorrector, load_member, member_folder
from neural.sampler import Sampler
from neural.settings import NeuralSettings

MAX_SEGMENTS = 1000
BIAS_STEP = 0.5
MAX_BIAS = 8.0


def tuning_sample(tune: Corpus) -> Corpus:
    """At most MAX_SEGMENTS, since each setting that is tried decodes them all."""
    every = slice(None, None, max(1, -(-len(tune) // MAX_SEGMENTS)))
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
    write_json(model_dir / DECODING, modes)
    return modes
