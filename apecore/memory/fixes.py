"""The memory's rules, as `postedit rules` takes them from any corrector."""

from apecore.editing.kinds import Fix
from apecore.memory.listing import Rule
from apecore.memory.memory import Memory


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
    if rule.kind == "spacing":  # `new` is the space before `old`.
        return " " * (new != " " and f" {old}" in rule.examples[0].mt) + old, new * new.isspace() + old
    return old, new
