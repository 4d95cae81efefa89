"""The corpora, where each is published, and how to give a benchmark another. This module prints the list."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import NamedTuple

from apecore.formats import read_corpus
from benchmarks.timing import DATA, LUIGI, Cost, header, measure, row

FOLDER = Path(os.environ.get("APE_BENCHMARK_DIR", "output/benchmarks")).resolve()
QUALITY_ESTIMATION = "as republished in github.com/TharinduDR/TransQuest"
MLQE = "MLQE-PE (Fomicheva et al.), github.com/sheffieldnlp/mlqe-pe"
SOURCES = {
    "wmt-en-de-it": "WMT16 and 17 APE training data, as republished in github.com/antoniogois/keystrokes_ape",
    "wmt-de-en-medical": f"WMT18 quality estimation (Specia et al.), {QUALITY_ESTIMATION}",
    "wmt19-en-de-nmt": f"WMT19 APE, whose dev set is the test set here, {QUALITY_ESTIMATION}",
    "mlqe-en-de": MLQE,
    "mlqe-et-en": MLQE,
    "apertium-en-es": "The Spanish message catalogues of Debian's packages; MT by `apertium -u eng-spa`",
    "postgres-en-es": "PostgreSQL's Spanish message catalogues; MT by `apertium -u eng-spa`",
    "streams": "The history of github.com/mozilla-l10n's repositories (MPL-2.0); Rei Miyata's MTPEdocs",
    "pool-de": "Debian's German documentation packages, and Universal Dependencies treebanks",
    "pool-en": "The same in English, and MedQuAD (Ben Abacha and Demner-Fushman)",
}


class Corpus(NamedTuple):
    """A folder of `{train,dev,test}.{src,mt,pe}`. `pool` is a folder of gzipped text in its language."""

    folder: Path
    source_lang: str
    target_lang: str
    tokenized: bool = False
    pool: Path | None = None

    @property
    def languages(self) -> list[str]:
        languages = ["--source-lang", self.source_lang, "--target-lang", self.target_lang]
        return languages + ["--tokenized"] * self.tokenized

    def sides(self, split: str) -> tuple[list[str], ...]:
        """The source, the MT and the post-edits."""
        triples = read_corpus(str(self.folder / split), self.source_lang, self.target_lang)
        return tuple([text or "" for text in side] for side in zip(*triples, strict=True))

    def training(self, *options: str | Path, train: Path | None = None) -> list[str | Path]:
        """The command that trains on it, or on `train` in place of its training set."""
        splits = ["--train", train or self.folder / "train"]
        splits += ["--dev", self.folder / "dev", "--test", self.folder / "test"]
        return [*LUIGI, "TrainChainedAPE", *splits, *self.languages, *options]

    def train(self, model: Path, *options: str | Path, train: Path | None = None) -> Cost:
        return measure(self.training(*_places(model), *options, train=train))


CORPORA = {
    "it": Corpus(DATA / "wmt-en-de-it", "en", "de", True, DATA / "pool-de"),
    "nmt": Corpus(DATA / "wmt19-en-de-nmt", "en", "de", True, DATA / "pool-de"),
    "medical": Corpus(DATA / "wmt-de-en-medical", "de", "en", True, DATA / "pool-en"),
    "mlqe-de": Corpus(DATA / "mlqe-en-de", "en", "de", True, DATA / "pool-de"),
    "mlqe-et": Corpus(DATA / "mlqe-et-en", "et", "en", True, DATA / "pool-en"),
    "apertium": Corpus(DATA / "apertium-en-es", "en", "es"),
}
POSTGRES = DATA / "postgres-en-es"  # `train.jsonl`, `job.jsonl` from other programs, and `glossary.csv`.


def train_on_postgres(model: Path, *options: str) -> Cost:
    data = ["--train", POSTGRES / "train.jsonl", *CORPORA["apertium"].languages]
    return measure([*LUIGI, "TrainChainedAPE", *data, *_places(model), *options])


def _places(model: Path) -> list[str | Path]:
    """One thread. Models in one folder share their stages."""
    return ["--threads", "1", "--output", model, "--work-dir", model.with_name("work")]


def corpus_parser(description: str | None, default: str | None) -> ArgumentParser:
    parser = ArgumentParser(description=description)
    add = parser.add_argument
    names = ", ".join(CORPORA)
    add("--corpus", default=default, help=f"a folder of {{train,dev,test}}.{{src,mt,pe}}, or one of: {names}")
    add("--source-lang", help="of the folder")
    add("--target-lang", help="of the folder")
    add("--tokenized", action="store_true", help="the folder's text is tokenised already")
    add("--pool", type=Path, help="a folder of gzipped text in the target language, for synthetic triples")
    return parser


def parse(parser: ArgumentParser) -> Namespace:
    """The arguments, with `corpus` as a `Corpus`."""
    args = parser.parse_args()
    if args.corpus in CORPORA and not (args.source_lang or args.target_lang):
        args.corpus = CORPORA[args.corpus]
    elif args.corpus:
        if not (args.source_lang and args.target_lang):
            parser.error("a folder needs --source-lang and --target-lang")
        folder, pool = Path(args.corpus).resolve(), args.pool and args.pool.resolve()
        args.corpus = Corpus(folder, args.source_lang, args.target_lang, args.tokenized, pool)
    if args.corpus and not args.corpus.folder.is_dir():
        parser.error(f"{args.corpus.folder} is not a folder. Give --corpus, or set APE_DATA")
    return args


if __name__ == "__main__":
    header("Folder in `APE_DATA`", "Public source")
    for name, source in SOURCES.items():
        row(f"`{name}`", source)
