"""The options of every command that opens a model to edit with."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pipeline.model_folder import Opener, Pair


def add_model_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--mode", default="best", help="best (default) or fast")
    add("--min-confidence", metavar="P", type=float, default=0.0, help="make only edits this sure (0 to 1)")
    add("--protected-terms", metavar="FILE", help="terms that no edit may touch: lines, a table or TBX")
    add("--glossary", metavar="FILE", help="required and forbidden translations: CSV, TSV, xlsx or TBX")
    add("--device", default="auto", help="auto (default), cpu, cuda or cuda:N")
    add("--threads", metavar="N", type=int, help="default: all cores")
    add("--moses-root", metavar="FOLDER", help="your Moses, for a model that decodes with it")


def opener(args: Namespace) -> Opener:
    from apecore.formats.terms import read_terms
    from pipeline.post_editor import PostEditor

    names = ("mode", "min_confidence", "glossary", "device", "threads", "moses_root")

    def open_model(path: Path, pair: Pair) -> PostEditor:
        terms = read_terms(args.protected_terms, *pair)
        return PostEditor.load(path, protected_terms=terms, **{name: getattr(args, name) for name in names})

    return open_model
