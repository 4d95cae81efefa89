"""The options of the commands that read post-edits."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from itertools import groupby
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from apecore.memory.store import PostEdit


def add_post_edit_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--train",
        required=True,
        metavar="DATA",
        help="a prefix of .src, .mt and .pe, a file, a folder, a glob or a comma list",
    )
    add("--columns", help="the columns of a table, such as src=English,mt=Raw,pe=3")
    add("--encoding", metavar="NAME", help="of text files that have no BOM and declare none (UTF-8)")
    add("--source-lang", metavar="CODE", help="such as en")
    add("--target-lang", metavar="CODE", help="such as de or pt_BR")


def read_post_edits(
    args: Namespace,
    source_lang: str | None,
    target_lang: str | None,
    need_mt: bool,
    may_be_empty: bool = False,
) -> list[list[PostEdit]]:
    """Job by job. All are read at once, so that a fault in a file is found before any is used."""
    from apecore.errors import UserError
    from apecore.formats.reading import read_with_ids
    from apecore.memory.exact import context_of
    from apecore.memory.store import PostEdit
    from apecore.progress import log, tally

    skipped = Counter[str]()
    triples = read_with_ids(
        args.train,
        source_lang,
        target_lang,
        columns=args.columns,
        encoding=args.encoding,
        need_mt=need_mt,
        skipped=skipped,
    )
    jobs = [
        [PostEdit(src, mt or "", pe, context_of(name)) for (src, mt, pe), name, _ in job]
        for _, job in groupby(triples, lambda named: named[2])
    ]
    if not jobs and not may_be_empty:
        raise UserError(f"{args.train} has no post-edits{f', only {tally(skipped)}' if skipped else ''}.")
    if skipped:
        log.info("%s: skipped %s", args.train, tally(skipped))
    return jobs


def add_lesson_options(parser: ArgumentParser) -> None:
    add_post_edit_options(parser)
    add = parser.add_argument
    add(
        "--mt-command",
        metavar="COMMAND",
        help="make the MT that the data lacks with this line-by-line engine",
    )
    add("--tokenized", action="store_true", help="a new model's text is already tokenised")


def read_with_mt(
    args: Namespace, source_lang: str | None, target_lang: str | None, may_be_empty: bool = False
) -> list[list[PostEdit]]:
    jobs = read_post_edits(args, source_lang, target_lang, not args.mt_command, may_be_empty)
    if args.mt_command and (
        sources := [each.src for job in jobs for each in job if each.src and not each.mt]
    ):
        from apecore.data.mt_command import translate

        made = dict(zip(sources, translate(args.mt_command, sources), strict=True))
        return [
            [each if each.mt else each._replace(mt=made.get(each.src or "", "")) for each in job]
            for job in jobs
        ]
    return jobs
