"""What can be kept of an edit that protection refuses: its change to the words beside the placeholder."""

from collections.abc import Sequence

from apecore.storage.corpus import Words
from apecore.text.edits import WordEdit
from apecore.text.placeholders import find_placeholders
from apecore.text.tokens import surface


def spare_placeholder(words: Words, edit: WordEdit) -> WordEdit | None:
    """The edit with its one protected placeholder left as it was, if it is clear where that belongs."""
    old, new = words[edit.start : edit.end], list(edit.words)
    match _placeholders(old), _placeholders(new):
        # The words after a mangled option may be the rest of it.
        case [(_, "option" | "dashed")], [_]:
            return None
        case [(index, kind)], [(place, new_kind)] if kind == new_kind:
            new[place] = old[index]
        case [(index, _)], [] if len(old) == len(new):
            new[index] = old[index]
        # Not for a number, which the other side may have spelt out.
        case [(index, kind)], [] if kind != "number" and index in (0, len(old) - 1) and len(old) > 1:
            new.insert(len(new) if index else 0, old[index])
        case [], [(place, kind)] if kind != "number" and len(new) > max(1, len(old)):
            del new[place]
        case _:
            return None
    return edit._replace(words=tuple(new), gaps=())


def _placeholders(words: Sequence[str]) -> list[tuple[int, str]]:
    found = (
        (index, kind) for index, word in enumerate(words) for kind, _ in find_placeholders(surface(word))
    )
    return [(index, kind) for index, kind in found if kind != "mnemonic"]
