"""The `postedit` command."""

import argparse
import os
import signal
import sys
from importlib import import_module

from apecore.errors import UserError, explain
from apecore.progress import show_log
from pipeline.process import Stopped, own_process

COMMANDS = (
    *("apply", "learn", "forget", "rules", "replay", "serve"),
    *("score", "compare", "status", "clean", "check-gpu"),
)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="postedit",
        description="Apply and score automatic post-editing.",
        epilog="To train a model: luigi --module pipeline TrainChainedAPE --help",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f"pipeline.commands.{name.replace('-', '_')}")
        summary = (module.__doc__ or "").partition("\n")[0]
        command = commands.add_parser(name, help=summary, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    args = parser.parse_args()
    own_process()
    show_log()
    try:
        if sys.stdout is None and not getattr(args, "output", None):
            raise UserError("Standard output is closed, so the result has nowhere to go.")
        args.run(args)
        print(end="", flush=True)
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)  # The reader has all that it wants. A normal exit would flush again.
    except Stopped as stopped:
        print(stopped, file=sys.stderr)
        sys.exit(stopped.exit_code)
    except Exception as error:
        if not explain(error):
            raise
        print(f"Error: {explain(error)}", file=sys.stderr, flush=True)
        os._exit(1)  # If standard output is what failed, a normal exit would complain again, after the cause.
