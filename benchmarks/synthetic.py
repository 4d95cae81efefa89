"""`BuildSyntheticCorpus`: what it costs, and how like the real ones its MT and its sources are."""

import tempfile
from pathlib import Path

from apecore.metrics.scorer import Scorer
from apecore.metrics.ter import corpus_ter
from apecore.storage.corpus import Corpus as Triples
from apecore.text.tokens import Tokenizers
from benchmarks.corpora import CORPORA, Corpus, corpus_parser, parse
from benchmarks.timing import LUIGI, Cost, header, measure, row
from moses_wrappers.back_translation import back_translate


def build(corpus: Corpus, size: int, folder: Path) -> Cost:
    data = [word for split in ("train", "dev", "test") for word in (f"--{split}", corpus.folder / split)]
    wanted = ["--monolingual", corpus.pool, "--size", size, "--threads", 1, "--output", "synthetic"]
    return measure([*LUIGI, "BuildSyntheticCorpus", *corpus.languages, *map(str, data + wanted)], folder)


def quality(corpus: Corpus, work: Path) -> list[float]:
    """The real and the synthetic TER, then the scores of sources made for the untuned half of dev."""
    (words,), (made,), (model,) = (
        [manifest.parent for manifest in work.glob(f"{stage}/*/stage.json")]
        for stage in ("tokenise", "synthetic-triples", "synthetic-translator")
    )
    ters = [corpus_ter(each.mt, each.pe) for each in map(Triples.load, (words / "train", made / "synthetic"))]
    text = Tokenizers.of(corpus.source_lang, corpus.target_lang, corpus.tokenized)
    src, _, pe = (side[1::2] for side in corpus.sides("dev"))
    sources = back_translate(model, list(map(text.target.words, pe)), 1), map(text.source.words, src)
    scorer = Scorer(tokenized=True, metrics=("bleu", "chrf"))
    statistics = scorer.statistics(*(list(map(" ".join, side)) for side in sources))
    return [*ters, *scorer.scores(statistics).values()]


def main() -> None:
    parser = corpus_parser(__doc__, None)
    parser.add_argument("--size", type=int, default=10_000, help="how many triples to make")
    args = parse(parser)
    corpora = [args.corpus] if args.corpus else [CORPORA["it"], CORPORA["medical"]]
    if not corpora[0].pool:
        parser.error("give a folder as --corpus, with its --pool")
    with tempfile.TemporaryDirectory() as name:
        build(corpora[0], 1, Path(name))  # Compiles the kernels, if this is their first use.
    scores = "Real TER", "Synthetic TER", "Source BLEU", "Source chrF"
    header("Corpus", "Triples", "CPU seconds", "Peak MB", *scores)
    for corpus in corpora:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            cost = build(corpus, args.size, folder)
            made = len(Triples.load(folder / "synthetic"))
            spent = f"{cost.cpu_seconds:.1f}", round(cost.peak_megabytes)
            figures = (f"{figure:.2f}" for figure in quality(corpus, folder / "work"))
            row(corpus.folder.name, f"{made:,}", *spent, *figures)


if __name__ == "__main__":
    main()
