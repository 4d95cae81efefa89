"""The user's own rules and vetoes, in a file that many may read and change at once."""

import os
import unicodedata
from collections.abc import Callable
from pathlib import Path

import msgspec

from apecore.errors import UserError
from apecore.storage.files import atomic_path, json_bytes, read_json

ANY = "*"  # The rest of a word, as in "*ing" and "a*".
MAX_PHRASE = 300  # In characters.


class OwnRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """`old` is to become `new`, or with `veto` never is. With `when`, only where the source has that."""

    old: str
    new: str
    veto: bool = False
    when: str = ""

    def __str__(self) -> str:
        return f"'{self.old}' → '{self.new}'" + (f" where the source has '{self.when}'" if self.when else "")

    def checked(self) -> OwnRule:
        old, new, when = (unicodedata.normalize("NFC", text) for text in (self.old, self.new, self.when))
        if old == new:
            raise UserError(f"{self} changes nothing.")
        if not (old.strip() or self.veto):
            raise UserError(f"A rule needs words to replace. To add '{new}', give it with its neighbour.")
        if max(map(len, (old, new, when))) > MAX_PHRASE:
            raise UserError(f"A rule's words may have {MAX_PHRASE} characters at most.")
        if any(unicodedata.category(each) in ("Cc", "Cs") for each in old + new + when):
            raise UserError("A rule cannot hold tabs, line breaks, or bytes that are no text.")
        return OwnRule(old, new, self.veto, " ".join(when.split()))


def read_rules(path: Path) -> list[OwnRule]:
    try:
        return read_json(path, list[OwnRule])
    except FileNotFoundError:
        return []


def change_rules(path: Path, change: Callable[[list[OwnRule]], list[OwnRule]], peer: Path) -> None:
    """It is on the disk when this returns, and no more readable than the file `peer`."""
    with atomic_path(path) as temporary:  # Which makes other writers wait.
        rules, status = change(read_rules(path)), peer.stat()
        same_group = temporary.stat().st_gid == status.st_gid or status.st_mode & 0o004
        temporary.chmod(status.st_mode & (0o666 if same_group else 0o606) | 0o600)
        with temporary.open("wb") as file:
            file.write(json_bytes(rules))
            file.flush()
            os.fsync(file.fileno())


def with_rule(rules: list[OwnRule], rule: OwnRule) -> list[OwnRule]:
    """It takes the place of any that says otherwise of the same words."""

    def clashes(other: OwnRule) -> bool:
        same_place = (other.old, other.when) == (rule.old, rule.when)
        return same_place and (other.new == rule.new or not (other.veto or rule.veto))

    return [*(each for each in rules if not clashes(each)), rule]


def without_rule(rules: list[OwnRule], rule: OwnRule) -> list[OwnRule]:
    kept = [
        each
        for each in rules
        if (each.old, each.new) != (rule.old, rule.new) or rule.when not in ("", each.when)
    ]
    if len(kept) == len(rules):
        raise UserError(f"The model has no rule or veto {rule}.")
    return kept
