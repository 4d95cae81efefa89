"""What tokenising and editing cost, apart from any model, and how many real post-edits protection refuses."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from sacremoses import MosesTokenizer

from apecore.editing.corrector import Segment
from apecore.editing.editor import Editor
from apecore.editing.guards import protecting
from apecore.editing.protection import Protection
from apecore.storage.lines import read_lines
from apecore.text.edits import WordEdit, find_edits
from apecore.text.spacing import Spacing
from apecore.text.tokens import Tokenizer, Tokenizers
from benchmarks.timing import DATA

CORPORA = {"wmt-en-de-it": "de", "wmt-de-en-medical": "en", "mlqe-en-de": "de", "apertium-en-es": "es"}
RAW = "apertium-en-es"
BATCH = 1000


@dataclass
class Replay:
    """A corrector that proposes edits found beforehand."""

    edits: list[list[WordEdit]]
    needs_source = False
    max_words = 10_000

    def propose(self, segments: Sequence[Segment]) -> list[list[WordEdit]]:
        return self.edits


def main() -> None:
    _tokenising()
    print(
        "\n| Corpus | µs a segment | Dev post-edits partly refused | Without the source |\n|---|---|---|---|"
    )
    for corpus, language in CORPORA.items():
        tokenizer = Tokenizer(language, tokenized=corpus != RAW)
        spacing = Spacing.learn(_read(corpus, "train.pe"), tokenizer)
        editor = Editor(Replay([]), Tokenizers(tokenizer, tokenizer), spacing, [protecting(Protection())])
        refused = " | ".join(f"{share:.1%}" for share in _refused(editor, corpus))
        print(f"| {corpus} | {_microseconds(editor, corpus):.1f} | {refused} |")


def _tokenising() -> None:
    lines = _read(RAW, "train.src")
    ours, moses = Tokenizer("en", tokenized=False), MosesTokenizer("en")
    print("| Tokeniser | Lines per CPU second |\n|---|---|")
    for name, split in (
        ("ours, empty cache", ours.words),
        ("sacremoses", partial(moses.tokenize, escape=False)),
    ):
        print(f"| {name} | {len(lines) / _seconds(sum, map(len, map(split, lines))):,.0f} |")


def _microseconds(editor: Editor, corpus: str) -> float:
    """With every second segment of the training set edited into its post-edit."""
    src, mt, pe = (_read(corpus, f"train.{side}") for side in ("src", "mt", "pe"))
    edits = [own if index % 2 else [] for index, own in enumerate(_real_edits(editor, mt, pe))]
    seconds = 0.0
    for start in range(0, len(mt), BATCH):
        batch = slice(start, start + BATCH)
        editor.corrector = Replay(
            [own for own, text in zip(edits[batch], mt[batch], strict=True) if text.strip()]
        )
        seconds += _seconds(editor.edit, mt[batch], src[batch])
    return seconds / len(mt) * 1e6


def _refused(editor: Editor, corpus: str) -> list[float]:
    src, mt, pe = (_read(corpus, f"dev.{side}") for side in ("src", "mt", "pe"))
    editor.corrector = Replay(_real_edits(editor, mt, pe))
    free = replace(editor, guards=()).edit(mt, src)
    return [
        sum(a.text != b.text for a, b in zip(editor.edit(mt, source), free, strict=True)) / len(mt)
        for source in (src, None)
    ]


def _real_edits(editor: Editor, mt: list[str], pe: list[str]) -> list[list[WordEdit]]:
    words = editor.tokenizers.target.words
    return list(map(find_edits, map(words, mt), map(words, pe)))


def _read(corpus: str, name: str) -> list[str]:
    return list(read_lines(DATA / corpus / name))


def _seconds(function: Callable[..., object], *arguments: object) -> float:
    started = time.process_time()
    function(*arguments)
    return time.process_time() - started


if __name__ == "__main__":
    main()
