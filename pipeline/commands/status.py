"""List the stages in a work directory."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--work-dir", type=Path, default=Path("work"), help="default: work")


def run(args: Namespace) -> None:
    from tasks.cache.work_dir import entries

    stages = sorted(
        entries(args.work_dir), key=lambda stage: stage.manifest.finished if stage.manifest else "~"
    )
    rows = [("stage", "state", "finished (UTC)", "seconds", "MB", "directory")]
    sizes = [stage.size / 1e6 for stage in stages]
    for stage, size in zip(stages, sizes, strict=True):
        directory, manifest = stage
        label = manifest.label if manifest else directory.parent.name
        when = (manifest.finished[:16].replace("T", " "), f"{manifest.seconds:.1f}") if manifest else ("", "")
        rows.append((label, stage.state, *when, f"{size:.1f}", str(directory)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows if stages else []:
        print("  ".join(map("{:{}{}}".format, row, "<<<>><", widths, strict=True)).rstrip())
    print(f"{len(stages):,} stages, {sum(sizes):,.1f} MB in {args.work_dir}")
