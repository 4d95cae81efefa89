"""Take post-edits out of a model's memory, with all that it drew from them."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from pipeline.commands.post_edits import add_post_edit_options, read_post_edits


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="the model directory")
    add_post_edit_options(parser)


def run(args: Namespace) -> None:
    from pipeline.teaching import check_languages, open_teacher

    teacher = open_teacher(args.model)
    check_languages(args.model, teacher.text, args.source_lang, args.target_lang)
    jobs = read_post_edits(args, teacher.text.source_lang, teacher.text.target_lang, need_mt=False)
    print(teacher.memory.forget([each for job in jobs for each in job]))
