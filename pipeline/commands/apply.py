"""Post-edit a file of MT with a trained model."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from pipeline.commands.model_options import add_model_options


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", help="the model directory")
    add("--mt", metavar="FILE", help="plain lines (- for standard input), or a table, TMX, XLIFF or PO file")
    add("--src", metavar="FILE", help="the source of plain MT, line for line")
    add("--output", metavar="FILE", type=Path, help="where to write the result (default: standard output)")
    add("--edits", metavar="FILE", type=Path, help="also write each edit, as JSON Lines")
    add("--columns", help="the columns of a table, such as src=English,mt=3")
    add("--encoding", metavar="NAME", help="of text files that have no BOM and declare none (UTF-8)")
    add("--all", action="store_true", help="also edit PO entries that are not fuzzy")
    add("--mt-command", metavar="COMMAND", help="make the MT from --src with this line-by-line engine")
    add("--mt-version", help="accepted as in PostEdit; this command caches nothing")
    add_model_options(parser)


def run(args: Namespace) -> None:
    from apecore.progress import log
    from apecore.storage.permissions import restrict, umask_for, withholding
    from pipeline.applying import Request, apply_model, describe
    from pipeline.model_directory import MODEL
    from pipeline.runtime import make_runtime

    request = Request(**{name: getattr(args, name) for name in Request.__struct_fields__})
    output = None if args.output == Path("-") else args.output
    request.check(output, args.edits)
    outputs = list(filter(None, (output, args.edits)))
    for path in outputs:
        path.parent.mkdir(parents=True, exist_ok=True)
    runtime = make_runtime(args.device, args.threads, args.moses_root)
    umask = umask_for([*request.files, Path(request.model, MODEL)], outputs)
    restrict(outputs, umask)
    with withholding(umask):
        log.info("%s", describe(apply_model(request, runtime, output, args.edits)))
