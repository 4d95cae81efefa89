"""The user's own rules, and the fixes that each of a model's stages makes most, for people to read."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from apecore.editing.kinds import BEST, Fix
from apecore.glossary.rulebook import OwnRule, read_rules
from pipeline.kinds import find_kind
from pipeline.model_directory import RULES, Model, load_model
from pipeline.runtime import make_runtime
from pipeline.teaching import Teacher

MAX_EXAMPLE = 100  # In characters.
Listed = dict[str, list[Fix]]  # By stage.


def list_rules(directory: Path, limit: int) -> tuple[list[OwnRule], Listed]:
    def load(model: Model) -> Listed:
        memory, listed = Teacher(directory, model).memory, {}
        for name, mode in [
            *((step.stage, step.mode) for step in model.modes[BEST].steps),
            (memory.stage, None),
        ]:
            if (kind := find_kind(name)).fixes:
                folder, runtime = directory / model.weights / name, make_runtime("cpu", None, None)
                listed[name] = kind.fixes(kind.load(folder, runtime, mode) if mode else memory, limit)
        return listed

    listed = load_model(directory, load)
    return read_rules(directory / RULES), listed


def lines(own: list[OwnRule], listed: Listed) -> Iterator[str]:
    if own:
        yield "Your own"
        yield from (f"  {'never ' if rule.veto else 'always'}  {rule}" for rule in own)
        yield ""
    for stage, fixes in listed.items():
        yield f"{stage}: " + ("how often translators made each fix" if fixes else "no fixes yet")
        if fixes:
            yield "    made   kept  other  fix"
        for fix in fixes:
            note = "  (vetoed)" if _is_vetoed(fix, own) else "" if fix.in_use else "  (not in use)"
            yield f"  {fix.made:6} {fix.kept:6} {fix.other:6}  {fix.old!r} → {fix.new!r}{note}"
            for before, after in fix.examples[:2]:
                yield f"{'':28}{_around(before, fix.old)!r} → {_around(after, fix.new)!r}"
        yield ""


def json_lines(own: list[OwnRule], listed: Listed) -> Iterator[str]:
    rows = [{"stage": "user", **msgspec.structs.asdict(rule)} for rule in own]
    for stage, fixes in listed.items():
        rows += [{"stage": stage, **fix._asdict(), "vetoed": _is_vetoed(fix, own)} for fix in fixes]
    return (msgspec.json.encode(row).decode() for row in rows)


def _is_vetoed(fix: Fix, own: list[OwnRule]) -> bool:
    return any(
        rule.veto
        and not rule.when
        and (rule.old.lower(), rule.new.lower()) == (fix.old.lower(), fix.new.lower())
        for rule in own
    )


def _around(text: str, words: str) -> str:
    start = max(text.find(words.strip("*")) - MAX_EXAMPLE // 2, 0) * (len(text) > MAX_EXAMPLE)
    return "…" * bool(start) + text[start : start + MAX_EXAMPLE] + "…" * (len(text) > start + MAX_EXAMPLE)
