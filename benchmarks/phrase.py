"""The phrase stage beside real Moses on the same data, and its training on ever more triples.

Large inputs are made by recombining real segments. Moses has no judge and no protection, so neither have we
in the row to set beside it. It does not tokenise either, so it runs only on a tokenised corpus.
"""

import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

from apecore.metrics.ter import corpus_ter
from apecore.storage.corpus import Words
from apecore.storage.lines import write_lines
from apecore.text.edits import differences
from benchmarks import phrase_peer
from benchmarks.corpora import Corpus, corpus_parser, parse
from benchmarks.timing import POSTEDIT, Cost, header, measure, row
from tasks.cache.manifest import Manifest

SETTINGS = {"Embedded engine": "gate=off,protect=off,judge=off", "With protection and the judge": "gate=off"}


def _cut(mt: Words, pe: Words, rng: random.Random) -> tuple[int, int]:
    """A place in the MT that no edit spans, and the same place in the post-edit."""
    place, shift = rng.randint(len(mt) // 3, 2 * len(mt) // 3), 0
    for start, end, _, new_end in differences(mt, pe):
        if start < place:
            place, shift = max(place, end), new_end - end
    return place, place + shift


def recombined(corpus: Corpus, split: str, count: int) -> Iterator[tuple[str, str]]:
    """Pairs of MT and post-edit with distinct MT: the head of one real pair, and the tail of another."""
    rng, seen = random.Random(1), set[int]()
    pairs = [(mt.split(), pe.split()) for _, mt, pe in zip(*corpus.sides(split), strict=True)]
    if 2 * count > len(set(map(str, pairs))) ** 2:
        raise SystemExit(f"{corpus.folder / split} has too few segments to make {count:,}. Lower --size.")
    while len(seen) < count:
        head, tail = rng.sample(pairs, 2)
        cuts = zip(head, _cut(*head, rng), tail, _cut(*tail, rng), strict=True)
        mt, pe = (" ".join(first[:end] + second[start:]) for first, end, second, start in cuts)
        if hash(mt) not in seen:
            seen.add(hash(mt))
            yield mt, pe


def ter(output: str, pe: list[str]) -> str:
    lines = output.split("\n")[:-1]
    return f"{corpus_ter([*map(str.split, lines)], [*map(str.split, pe)]):.2f}"


def beside_moses(folder: Path, corpus: Corpus, size: int) -> None:
    mt, pe = zip(*recombined(corpus, "test", size), strict=True)
    write_lines(new := folder / "new.mt", mt)

    def report(name: str, training: Cost, test: Cost, applying: Cost) -> None:
        scores = ter(test.output, corpus.sides("test")[2]), ter(applying.output, list(pe))
        row(name, f"{training.cpu_seconds:.1f}", f"{size / applying.cpu_seconds:,.0f}", *scores)

    header("System", "Training, CPU seconds", "Segments per CPU second", "Test TER", f"TER of the {size:,}")
    corpus.train(folder / "compile-the-kernels" / "model", "--stages", "phrase")
    for name, settings in SETTINGS.items():
        model = folder / name / "model"
        training = corpus.train(model, "--stages", "phrase", "--set", settings)
        apply = [*POSTEDIT, "apply", model, "--threads", "1", "--mt"]
        report(name, training, measure([*apply, corpus.folder / "test.mt"]), measure([*apply, new]))
    if phrase_peer.ROOT and corpus.tokenized:
        training = phrase_peer.train(corpus.folder, peer := folder / "peer")
        costs = [phrase_peer.decode(path, peer) for path in (corpus.folder / "test.mt", new)]
        report("Moses, decoding with moses2", training, *costs)


def scale(folder: Path, corpus: Corpus, size: int) -> None:
    header("Triples", "Phrase pairs", "Training, CPU seconds", "Peak MB")
    for count in (size // 2, 5 * size):
        for side, lines in zip(
            ("mt", "pe"), zip(*recombined(corpus, "train", count), strict=True), strict=True
        ):
            write_lines(folder / f"big.{side}", lines)
        cost = corpus.train(folder / str(count) / "model", "--stages", "phrase", train=folder / "big")
        tables = filter(None, map(Manifest.read, folder.glob(f"{count}/work/phrase-table/*/")))
        pairs = max(table.counts["phrase pairs"] for table in tables)
        row(f"{count:,}", f"{pairs:,}", f"{cost.cpu_seconds:.0f}", f"{cost.peak_megabytes:,.0f}")


def main() -> None:
    parser = corpus_parser(__doc__, "it")
    parser.add_argument("--size", type=int, default=200_000, help="segments to edit")
    parser.add_argument("--scale", action="store_true", help="also train on half and five times that many")
    args = parse(parser)
    with tempfile.TemporaryDirectory() as folder:
        beside_moses(Path(folder), args.corpus, args.size)
        if args.scale:
            scale(Path(folder), args.corpus, args.size)


if __name__ == "__main__":
    main()
