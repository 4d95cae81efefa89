"""Language identification: of a line by py3langid's model, and of a page by the crawl's own label."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from apecore.kernels import kernel
from apecore.languages import base_language
from apecore.progress import log

# The model takes much standard Chinese and Arabic for these.
VARIETIES = {"zh": ("wuu", "yue"), "ar": ("ary", "arz")}
# What CLD2, which labels Common Crawl's pages, can detect. It labels any other language as a neighbour.
LABELLED = frozenset(
    """aa ab af ak am ar as ay az ba be bg bi bn bo br bs ca ceb chr co crs cs cy da de dv dz el en eo es et
    eu fa fi fj fo fr fy ga gd gl gn gu gv ha haw he hi hmn hr ht hu hy ia id ie ig ik is it iu ja jv ka kha
    kk kl km kn ko ks ku ky la lb lg lif ln lo lt lv mfe mg mi mk ml mn mr ms mt my na nb ne nl nn nr nso ny
    oc om or pa pl ps pt qu rm rn ro ru rw sa sco sd sg si sk sl sm sn so sq sr ss st su sv sw syr ta te tg
    th ti tk tl tlh tn to tr ts tt ug uk ur uz ve vi vo war wo xh yi yo za zh zu""".split()  # noqa: SIM905
)


class Model(NamedTuple):
    """Naive Bayes over n-grams of bytes, which an automaton finds (Lui & Baldwin 2012)."""

    weights: np.ndarray  # (features, languages)
    priors: np.ndarray
    moves: np.ndarray  # (rows, 256): the state after each byte.
    rows: np.ndarray  # Each state's row of `moves`.
    features: np.ndarray  # The feature that each state has found, or -1.


def language_test(language: str) -> Callable[[str], bool]:
    """A function that tells whether `language`, a code without a region, is a line's likeliest."""
    languages, model = _model()
    wanted = [code == language or code in VARIETIES.get(language, ()) for code in languages]
    if not any(wanted):
        log.warning("The language %r cannot be identified line by line, so others may get in.", language)
        return lambda line: True
    counts = np.zeros(len(model.weights), np.int32)

    def is_in_language(line: str) -> bool:
        text = normalize("NFC", line.lower() if line.isupper() else line).encode()
        return wanted[_scores(text, counts, *model).argmax()]

    return is_in_language


@lru_cache(4096)
def label_rules_out(label: str, language: str) -> bool:
    """Whether a page lacks `language`, going by its `WARC-Identified-Content-Language`, such as `spa,eng`."""
    return bool(label) and language in LABELLED and language not in map(base_language, label.split(","))


@cache
def _model() -> tuple[list[str], Model]:
    from py3langid.langid import MODEL_DIR, MODEL_FILE
    from py3langid.modelio import load_model

    weights, priors, codes, moves, rows, features = load_model(MODEL_DIR / MODEL_FILE)
    automaton = np.asarray(moves).reshape(-1, 256), np.asarray(rows), np.array(features, np.int32)
    return list(map(base_language, codes)), Model(weights.astype(np.float32), priors, *automaton)


@kernel
def _scores(
    text: bytes,
    counts: np.ndarray,
    weights: np.ndarray,
    priors: np.ndarray,
    moves: np.ndarray,
    rows: np.ndarray,
    features: np.ndarray,
) -> np.ndarray:
    """As py3langid's own loop, which is in Python. `counts` is scratch space, all zero before and after."""
    found, state = np.empty(len(text), np.int32), 0
    for position in range(len(text)):
        state = moves[rows[state], text[position]]
        found[position] = features[state]
        if features[state] >= 0:
            counts[features[state]] += 1
    scores = priors.copy()
    for feature in found:
        if feature >= 0 and counts[feature]:
            times, counts[feature] = np.float32(np.log1p(counts[feature])), 0
            for language in range(len(scores)):
                scores[language] += times * weights[feature, language]
    return scores
