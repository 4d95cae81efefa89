"""Say what learning would have saved on a history of post-edits.

From nothing, it post-edits each in order and then learns it. A job is a file, or a run of rows with one
value in the column `job`. Nothing is saved.
"""

from argparse import ArgumentParser, Namespace

from pipeline.commands.post_edits import add_lesson_options, read_with_mt


def add_arguments(parser: ArgumentParser) -> None:
    add_lesson_options(parser)
    parser.add_argument(
        "--by",
        choices=("segment", "job"),
        default="segment",
        help="learn after each segment (default), or each job",
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(args: Namespace) -> None:
    import msgspec

    from apecore.errors import UserError
    from apecore.evaluation.replay import replay
    from apecore.memory.memory import Memory
    from apecore.progress import track
    from pipeline.teaching import editor_of, new_text

    if not args.target_lang:
        raise UserError("replay needs --target-lang.")
    text = new_text(args.source_lang, args.target_lang, args.tokenized)
    batches = read_with_mt(args, args.source_lang, args.target_lang)
    if args.by == "segment":
        batches = [[each] for job in batches for each in job]
    elif len(batches) == 1:
        raise UserError(
            f"{args.train} is one job. Give several files, or name a column with --columns job=NAME."
        )
    memory = Memory()
    savings = replay(
        track(batches, "Replaying", len(batches), f"{args.by}s"), editor_of(memory, text), memory
    )
    print(msgspec.json.encode(savings).decode() if args.json else savings)
