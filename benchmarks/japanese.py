"""English to Japanese, end to end, on this system's message catalogues.

There is no English to Japanese engine to hand, so the MT is simulated: the real translation with some words
swapped for wrong ones. This shows that segmenting and spacing work, not what a real engine would gain.
"""

import gettext
import random
import re
import tempfile
from pathlib import Path

from sacrebleu import corpus_chrf

from apecore.storage.lines import write_lines
from apecore.text.placeholders import UNSPACED
from benchmarks.protection import is_broken
from benchmarks.timing import LUIGI, POSTEDIT, measure

CATALOGUES = Path("/usr/share/locale/ja/LC_MESSAGES")
MISTAKES = {
    "ファイル": "やすり",
    "できません": "不可能です",
    "無効な": "病弱な",
    "を指定": "指定",
    "表示": "展示",
}
SPACE_INSIDE = re.compile(f"(?<=[{UNSPACED}]) (?=[{UNSPACED}])")
SPLITS = {"test": slice(1000), "dev": slice(1000, 2000), "train": slice(2000, 12_000)}


def main() -> None:
    pairs = _messages()
    if len(pairs) < 5000:
        print(f"Skipped: {CATALOGUES} has too few messages.")
        return
    triples = [
        (src, re.sub("|".join(MISTAKES), lambda wrong: MISTAKES[wrong[0]], pe), pe) for src, pe in pairs
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for split, part in SPLITS.items():
            for side, column in zip(("src", "mt", "pe"), zip(*triples[part], strict=True), strict=True):
                write_lines(folder / f"{split}.{side}", column)
        options = "--train train --dev dev --source-lang en --target-lang ja --stages phrase --output model"
        measure([*LUIGI, "TrainChainedAPE", *options.split()], cwd=folder)
        applied = measure([*POSTEDIT, "apply", "model", "--mt", "test.mt", "--src", "test.src"], cwd=folder)
    src, mt, pe = zip(*triples[SPLITS["test"]], strict=True)
    print("| Of 1,000 | chrF | Equal to the translation | With an invented space | With a broken item |")
    print("|---|---|---|---|---|")
    for label, lines in (("Simulated MT", mt), ("Phrase stage", applied.output.split("\n")[:-1])):
        exact = sum(map(str.__eq__, lines, pe))
        spaces = [[len(SPACE_INSIDE.findall(line)) for line in side] for side in (lines, mt)]
        invented, broken = sum(map(int.__gt__, *spaces)), sum(map(is_broken, src, mt, lines))
        print(f"| {label} | {corpus_chrf(lines, [pe]).score:.1f} | {exact} | {invented} | {broken} |")


def _messages() -> list[tuple[str, str]]:
    messages: dict[str, str] = {}
    for path in sorted(set(CATALOGUES.glob("*.mo")) - set(CATALOGUES.glob("iso_*"))):
        with path.open("rb") as file:
            messages |= vars(gettext.GNUTranslations(file))["_catalog"]
    pairs = [(src, pe) for src, pe in messages.items() if isinstance(src, str) and (src + pe).isprintable()]
    random.Random(1).shuffle(pairs)
    return pairs


if __name__ == "__main__":
    main()
