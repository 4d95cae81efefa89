"""Teach a model new post-edits, with no retraining.

With --source-lang and --target-lang, a model that does not exist is made.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from pipeline.commands.post_edits import add_lesson_options, read_with_mt


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="the model directory")
    add_lesson_options(parser)


def run(args: Namespace) -> None:
    from apecore.errors import UserError
    from apecore.formats import resolve
    from apecore.storage.permissions import restrict, umask_for, withholding
    from pipeline.model_directory import MODEL, open_model, own_files
    from pipeline.teaching import check_languages, create_model, open_teacher

    if (args.model / MODEL).exists():
        text = open_model(args.model).text
        check_languages(args.model, text, args.source_lang, args.target_lang)
        jobs = read_with_mt(args, text.source_lang, text.target_lang)
    elif args.target_lang:
        jobs = read_with_mt(args, args.source_lang, args.target_lang)
    else:
        raise UserError(f"{args.model} is not a model. To start one, add --source-lang and --target-lang.")
    umask = umask_for(resolve(args.train), [args.model])
    if not (args.model / MODEL).exists():
        with withholding(umask):
            create_model(args.model, args.source_lang, args.target_lang, args.tokenized)
    restrict(own_files(args.model), umask)  # The memory takes the permissions of the weights.
    print(open_teacher(args.model).learn([each for job in jobs for each in job]))
