"""Edits of spacing alone, learnt from the first 70% of each Mozilla stream and applied to the rest."""

import json

from rapidfuzz.distance import Levenshtein

from apecore.editing.editor import Editor
from apecore.editing.guards import protecting
from apecore.editing.protection import Protection
from apecore.editing.respacing import Respaced, Respacing
from apecore.editing.system import System
from apecore.metrics.ter import corpus_ter
from apecore.storage.lines import read_lines
from apecore.text.spacing import Spacing
from apecore.text.tokens import Tokenizers
from benchmarks.timing import DATA


def main() -> None:
    print("| Language | Segments | Closer | Further | Exactly right | TER |\n|---|--:|--:|--:|--:|--:|")
    for path in sorted((DATA / "streams").glob("mozilla-*")):
        language = path.stem.removeprefix("mozilla-en-")
        triples = [(row["src"], row["mt"], row["pe"]) for row in map(json.loads, read_lines(path))]
        cut, tokenizers = len(triples) * 7 // 10, Tokenizers.of("en", language, tokenized=False)
        corrector = Respaced(System([], Spacing()), Respacing.learn(triples[:cut], tokenizers.target))
        src, mt, pe = zip(*triples[cut:], strict=True)
        output = [
            each.text
            for each in Editor(corrector, tokenizers, Spacing(), [protecting(Protection())]).edit(mt, src)
        ]
        before, after = (list(map(Levenshtein.distance, texts, pe, strict=True)) for texts in (mt, output))
        closer, further = (
            sum(map(int.__lt__, after, before, strict=True)),
            sum(map(int.__gt__, after, before, strict=True)),
        )
        old, new = (corpus_ter([*map(str.split, texts)], [*map(str.split, pe)]) for texts in (mt, output))
        exact = f"{before.count(0)} to {after.count(0)}"
        print(f"| {language} | {len(pe)} | {closer} | {further} | {exact} | {old:.2f} to {new:.2f} |")


if __name__ == "__main__":
    main()
