"""Teach a model new post-edits, with no retraining.

With --source-lang and --target-lang, a model that does not exist is made.
"""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import Any

from pipeline.commands.post_edits import add_lesson_options, read_with_mt


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="the model directory, or a folder of them")
    add_lesson_options(parser)


def run(args: Namespace) -> None:
    from apecore.errors import UserError
    from apecore.formats import resolve
    from pipeline.commands.learn_files import are_several, learn_files, models_of
    from pipeline.model_directory import MODEL, open_model
    from pipeline.teaching import check_languages

    languages = args.source_lang, args.target_lang
    if (args.model / MODEL).exists():
        text = open_model(args.model).text
        check_languages(args.model, text, *languages)
        languages = text.source_lang, text.target_lang
    elif not args.target_lang and not models_of(args):
        raise UserError(f"{args.model} is not a model. To start one, add --source-lang and --target-lang.")
    if are_several(args):
        learn_files(args, partial(teach, args))
    else:
        print(teach(args, args.model, read_with_mt(args, *languages), resolve(args.train)))


def teach(args: Namespace, model: Path, jobs: list[list[Any]], files: list[Path]) -> object:
    from apecore.storage.permissions import restrict, umask_for, withholding
    from pipeline.model_directory import MODEL, own_files
    from pipeline.teaching import create_model, open_teacher

    umask = umask_for(files, [model])
    if not (model / MODEL).exists():
        with withholding(umask):
            create_model(model, args.source_lang, args.target_lang, args.tokenized)
    restrict(own_files(model), umask)  # The memory takes the permissions of the weights.
    return open_teacher(model).learn([each for job in jobs for each in job])
