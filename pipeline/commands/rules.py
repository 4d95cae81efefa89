"""List the fixes that a model makes most; veto one, or add your own.

OLD and NEW are words, as they are listed. A * stands for the rest of a word, as in '*ing'.
"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path

from apecore.errors import UserError

CHANGES = {
    "veto": "let no stage make this fix",
    "add": "always make this fix",
    "remove": "take back a veto, or a fix that was added",
}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, help="the model directory")
    for name, meaning in CHANGES.items():
        add(f"--{name}", nargs=2, metavar=("OLD", "NEW"), action="append", default=[], help=meaning)
    add("--when", metavar="WORDS", default="", help="only in segments whose source has these words")
    add("--top", metavar="N", type=int, default=20, help="how many fixes to list for each stage (20)")
    add("--json", action="store_true", help="list them as JSON Lines")


def run(args: Namespace) -> None:
    from pipeline import rule_list

    if any(getattr(args, name) for name in CHANGES):
        _change(args)
    elif args.when:
        raise UserError("--when goes with --veto, --add or --remove.")
    elif args.top < 1:
        raise UserError(f"--top takes a number from 1 up, not {args.top}.")
    else:
        listed = rule_list.list_rules(args.model, args.top)
        _show((rule_list.json_lines if args.json else rule_list.lines)(*listed))


def _show(lines: Iterable[str]) -> None:
    """In UTF-8 whatever the locale, as all our output is."""
    sys.stdout.buffer.writelines(f"{line}\n".encode(errors="replace") for line in lines)


def _change(args: Namespace) -> None:
    from apecore.glossary.rulebook import OwnRule, change_rules, with_rule, without_rule
    from apecore.storage.files import check_output
    from pipeline.model_directory import MODEL, RULES, open_model

    open_model(args.model)
    check_output(args.model / RULES, [])
    asked = [
        (name, OwnRule(old, new, name != "add", args.when).checked())
        for name in reversed(CHANGES)
        for old, new in getattr(args, name)
    ]

    def change(rules: list[OwnRule]) -> list[OwnRule]:
        for name, rule in asked:
            rules = (without_rule if name == "remove" else with_rule)(rules, rule)
        return rules

    change_rules(args.model / RULES, change, args.model / MODEL)
    done = {"veto": "Vetoed", "add": "Added", "remove": "Took back"}
    _show(f"{done[name]} {rule}." for name, rule in asked)
