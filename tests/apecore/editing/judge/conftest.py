from itertools import product

import pytest

from apecore.editing.corrector import make_segments
from apecore.editing.judge.judge import Judge
from apecore.editing.judge.learning import learn_lexicon
from apecore.storage.corpus import Corpus
from apecore.text.tokens import Tokenizers

TEXT = Tokenizers.of("en", "es", False)
# Generated: the source, the engine's word and the post-editor's.
NOUNS = [
    ("file", "lima", "archivo"),
    ("table", "mesa", "tabla"),
    ("client", "cliente", "cliente"),
    ("binary", "binario", "binario"),
    ("cluster", "grupo", "clúster"),
    ("method", "método", "método"),
    ("server", "servidor", "servidor"),
    ("record", "récord", "registro"),
]
FRAMES = [
    ("invalid {0}", "{0} nulo", "{0} no válido"),
    ("invalid {0} for {1}", "{0} nulo para {1}", "{0} no válido para {1}"),
    ("valid {0} of {1}", "{0} válido de {1}", "{0} válido de {1}"),
    ("the {0} was found in {1}", "el {0} fue encontrado en {1}", "se encontró el {0} en {1}"),
    ("the {0} was not found", "el {0} no fue encontrado", "no se encontró el {0}"),
    ("{0} and {1} are compatible", "{0} y {1} son compatibles", "{0} y {1} son compatibles"),
    ("write FILE of {0}", "escribir FILE de {0}", "escribir ARCHIVO de {0}"),
]


@pytest.fixture(scope="session")
def lexicon():
    rows = [
        [frame[side].format(first[side], second[side]) for side in range(3)]
        for frame, first, second in product(FRAMES, NOUNS, NOUNS)
        if first != second
    ]
    tokenizers = TEXT.source, TEXT.target, TEXT.target
    sides = ([tokenizer.words(row[side]) for row in rows] for side, tokenizer in enumerate(tokenizers))
    return learn_lexicon(Corpus(*sides), TEXT)


@pytest.fixture
def faults(lexicon):
    """`faults(src, mt, new)`, by a judge of English to Spanish unless another is given."""

    def run(src, mt, new, judge=None, text=TEXT):
        [segment] = make_segments(text, [mt], [src])
        return (judge or Judge(lexicon, "en", "es")).faults(segment, text.target.words(new))

    return run
