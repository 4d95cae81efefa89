"""What protection saves and costs, with the phrase stage on raw software messages."""

import re
import tempfile
from collections import Counter
from pathlib import Path

from sacrebleu import corpus_bleu

from apecore.storage.lines import read_lines
from benchmarks.timing import DATA, LUIGI, POSTEDIT, measure

CORPUS = DATA / "apertium-en-es"
# Plain patterns that owe nothing to the product's own.
ITEM = re.compile(
    r"%(?:\d\$)?[-+#0-9.*]*(?:ll|[hlz])?[a-zA-Z]|%\d|\{\w*\}|\$\(\w+\)|</?[a-zA-Z][^<>]*>|&#?\w+;"
    r"|https?://\S*\w|\w+@\w+\.\w+|\d+(?:[.,]\d+)*|[&_~](?=[^\W_])"
)


def main() -> None:
    src, mt, pe = (list(read_lines(CORPUS / f"test.{side}")) for side in ("src", "mt", "pe"))
    data = [
        "--train",
        f"{CORPUS}/train",
        "--dev",
        f"{CORPUS}/dev",
        "--source-lang",
        "en",
        "--target-lang",
        "es",
    ]
    with_source = ["--src", f"{CORPUS}/test.src"]
    print("| Protection | BLEU | Segments with a broken item |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for label, protect, source in (
            ("on", "on", with_source),
            ("on, no source", "on", []),
            ("off", "off", []),
        ):
            options = ["--stages", "phrase", "--set", f"protect={protect}", "--output", "model"]
            measure([*LUIGI, "TrainChainedAPE", *data, *options], cwd=Path(folder))
            apply: list[str | Path] = [*POSTEDIT, "apply", "model", "--mt", CORPUS / "test.mt", *source]
            output = measure(apply, cwd=Path(folder)).output.split("\n")[:-1]
            broken = sum(map(is_broken, src, mt, output))
            print(f"| {label} | {corpus_bleu(output, [pe]).score:.2f} | {broken} |")


def is_broken(*src_mt_output: str) -> bool:
    """Whether an item of both MT and source is gone, or one has appeared that is in neither."""
    src, mt, output = (Counter(ITEM.findall(text)) for text in src_mt_output)
    return not mt & src <= output <= mt | src


if __name__ == "__main__":
    main()
