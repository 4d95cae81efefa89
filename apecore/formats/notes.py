"""What `--annotate` tells a reviewer."""

import re
from collections.abc import Sequence
from typing import Protocol
from zlib import crc32

UNCHANGED = "Unchanged"
MAX_CHANGES, MAX_CHARACTERS = 8, 60


class Change(Protocol):
    @property
    def old(self) -> str: ...
    @property
    def new(self) -> str: ...


def describe_changes(changes: Sequence[Change]) -> str:
    """One line that starts with a letter, so that a spreadsheet takes it for text."""
    parts = []
    for change in changes[:MAX_CHANGES]:
        old, new = _quoted(change.old), _quoted(change.new)
        if change.old and change.new:
            parts.append(f"changed {old} to {new}")
        else:
            parts.append(f"added {new}" if change.new else f"removed {old}")
    if len(changes) > MAX_CHANGES:
        parts.append(f"and {len(changes) - MAX_CHANGES} more")
    note = ", ".join(parts) or "changed"
    return note[0].upper() + note[1:]


def describe_violations(violations: Sequence[object]) -> str:
    return "".join(f". Glossary: {' '.join(str(each).split())}" for each in violations[:MAX_CHANGES])


def _quoted(text: str) -> str:
    text = re.sub("[\0-\x1f\x85\u2028\u2029]", " ", text.strip(" ") or text)
    return f"'{text[:MAX_CHARACTERS]}{'...' * (len(text) > MAX_CHARACTERS)}'"


def fingerprint(text: str) -> str:
    """Tells whether a mark still belongs to the text beside it."""
    return f"{crc32(' '.join(text.split()).encode(errors='replace')) >> 8:06x}"
