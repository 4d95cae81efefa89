"""Teaching the judge."""

from pathlib import Path
from typing import Any

import msgspec

from apecore.editing.judge.lexicon import LEXICON
from apecore.storage.corpus import Corpus
from apecore.text.tokens import Tokenizers
from tasks.cache.inputs import Output
from tasks.cache.stage import Stage
from tasks.data.preparing import Tokenise


class LearnLexicon(Stage):
    name = "lexicon"

    def inputs(self) -> dict[str, Any]:
        return {"train": Output(Tokenise(self.job), "train", Corpus.load), "text": self.job.tokenizers}

    @staticmethod
    def build(out: Path, train: Corpus, text: Tokenizers) -> None:
        from apecore.editing.judge.learning import learn_lexicon

        (out / LEXICON).write_bytes(msgspec.json.encode(learn_lexicon(train, text), order="deterministic"))
