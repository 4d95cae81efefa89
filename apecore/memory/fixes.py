"""The memory's rules, as `postedit rules` takes them from any corrector."""

import re

from apecore.editing.kinds import Fix
from apecore.memory.listing import Rule
from apecore.memory.memory import Memory
from apecore.memory.store import PostEdit


def list_fixes(memory: Memory, limit: int) -> list[Fix]:
    return [
        Fix(
            *_texts(rule),
            rule.fixed,
            rule.kept,
            rule.changed,
            rule.in_use,
            [each[1:3] for each in rule.examples],
        )
        for rule in memory.rules(limit)
    ]


def _texts(rule: Rule) -> tuple[str, str]:
    old, new = rule.old, rule.new
    if rule.kind == "ending":
        return "*" + old[1:], "*" + new[1:]
    if rule.kind == "case":
        return old[:-1] + "*", new[:-1] + "*"
    return _beside(old, new, rule.examples[0]) if rule.kind == "spacing" else (old, new)


def _beside(old: str, new: str, example: PostEdit) -> tuple[str, str]:
    """Two gaps, with the sign that stands beside them in the example, or else with both its words."""
    for left, gap, right in re.findall(r"(\w++|\S)(?=(\s*+)(\w++|\S))", example.mt):
        if gap == old and left + new + right in example.pe:
            left, right = ("", right) if not right.isalnum() else (left, right * left.isalnum())
            return left + old + right, left + new + right
    return old, new
