"""Delete the cached stages in a work directory, and nothing else."""

from argparse import Namespace

from pipeline.commands.status import add_arguments

__all__ = ["add_arguments", "run"]


def run(args: Namespace) -> None:
    from tasks.cache.work_dir import clean

    count, size = clean(args.work_dir)
    print(f"Deleted {count:,} stages, {size / 1e6:,.1f} MB, from {args.work_dir}.")
