"""Post-edit files of MT with a trained model, or each with the model of its language."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from pipeline.commands.model_options import add_model_options


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", nargs="?", help="the model directory, or a folder of them")
    add(
        "--mt",
        metavar="FILE",
        nargs="+",
        action="extend",
        default=[],
        help="lines (- for standard input), a table, TMX, XLIFF or PO; or a folder, glob or list",
    )
    add("--src", metavar="FILE", help="the source of plain MT, line for line")
    add("--output", metavar="PATH", type=Path, help="the result, or a folder for several (standard output)")
    add("--edits", metavar="FILE", type=Path, help="also write each edit, as JSON Lines")
    add("--violations", metavar="FILE", type=Path, help="write where the glossary is broken, as JSON Lines")
    add("--annotate", action="store_true", help="keep the MT, and a note of what changed, in the file")
    add("--columns", help="the columns of a table, such as src=English,mt=3")
    add("--encoding", metavar="NAME", help="of text files that have no BOM and declare none (UTF-8)")
    add("--all", action="store_true", help="also edit PO entries that are not fuzzy")
    add("--mt-command", metavar="COMMAND", help="a line-by-line engine, for --src or untranslated segments")
    add("--mt-version", help="accepted as in PostEdit; this command caches nothing")
    add_model_options(parser)


def run(args: Namespace) -> None:
    from apecore.errors import UserError
    from apecore.progress import log
    from apecore.storage.permissions import restrict, umask_for, withholding
    from pipeline.apply_summary import check_counts, describe
    from pipeline.applying import Request, apply_models
    from pipeline.planning import make_plan
    from pipeline.runtime import make_runtime
    from pipeline.violations import check_violations_file, write_violations

    if args.model is None and len(args.mt) < 2:
        raise UserError("Name the model, as in: postedit apply model --mt new.mt")
    args.model = args.mt.pop() if args.model is None else args.model  # --mt takes all that follows it.
    args.mt = tuple(args.mt)
    request = Request(**{name: getattr(args, name) for name in Request.__struct_fields__})
    output = None if args.output == Path("-") else args.output
    plan = make_plan(request, output, args.edits)
    written = [*(plan.outputs(output) if output else ()), *filter(None, [args.edits])]
    if args.violations:
        check_violations_file(args.violations, plan, request.files, written)
        written.append(args.violations)
    runtime = make_runtime(args.device, args.threads, args.moses_root)
    if output:
        plan.prepare(output)
    if args.edits:
        args.edits.parent.mkdir(parents=True, exist_ok=True)
    umask = umask_for([*request.files, *plan.sources], filter(None, (output, args.edits, args.violations)))
    restrict(written, umask)
    with withholding(umask):
        counts = apply_models(request, plan, runtime, output, args.edits)
        if args.violations:
            write_violations(args.violations, plan, counts)
    log.info("%s", "\n".join(describe(plan, counts)))
    check_counts(plan, counts)
