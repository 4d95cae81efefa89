"""Getting placeholders and inline tags through an engine that knows nothing of them."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from apecore.text.markup import markup_readers
from apecore.text.placeholders import DOUBTFUL, UNNUMBERED_PRINTF, Placeholder, find_placeholders

Translate = Callable[[Sequence[str]], list[str]]

# A translation may rightly change these.
_PROSE = DOUBTFUL | {"number", "mnemonic", "shortcut", "count", "joint"}
_IN_ORDER = re.compile(rf"{UNNUMBERED_PRINTF}|\{{(?:[:!].*)?\}}")
_TAG = re.compile(r"<(/?)([^\s/>]*)")
_MASK = re.compile(r"\{\s*(\d+)\s*\}")
_LETTER = re.compile(r"[^\W\d_]")


def translate_with_placeholders(translate: Translate, sources: Sequence[str]) -> list[str]:
    """The MT of each source, or "" if its placeholders did not survive.

    The engine first gets the text as it is, since a model has learnt from the MT of such text. What it
    damages goes to it again, with `{0}`, `{1}` and so on in their place.
    """
    masked = {source: _mask(source) for source in sources}
    done = {source: source for source, (text, _) in masked.items() if not _LETTER.search(text)}
    first = [source for source in masked if source not in done]
    for source, mt in zip(first, translate(first) if first else (), strict=True):
        if _survived(source, mt):
            done[source] = mt
    second = [source for source in first if source not in done and masked[source][0] != source]
    texts = [masked[source][0] for source in second]
    for source, mt in zip(second, translate(texts) if second else (), strict=True):
        if _survived(source, mt := _unmask(mt, masked[source][1])):
            done[source] = mt
    return [done.get(source, "") for source in sources]


def _code(text: str, source: str) -> list[Placeholder]:
    found = [each for each in find_placeholders(text) if each[0] not in _PROSE]
    for read in markup_readers(source, source, source):
        found += [each for each in read(text) if each[0] == "code" and each[1]]
    return found


def _mask(source: str) -> tuple[str, list[str]]:
    """The text for the engine, and what each mask stands for."""
    hidden: list[str] = []

    def hide(match: re.Match[str]) -> str:
        hidden.append(match[0])
        return f"{{{len(hidden) - 1}}}"

    texts = sorted({text for _, text in _code(source, source)}, key=lambda text: (-len(text), text))
    patterns = [
        # Neither the "-v" of "x-v" nor that of "-verbose".
        r"(?<![A-Za-z0-9])" * bool(re.match(r"[-\w]", text))
        + re.escape(text)
        + r"(?![A-Za-z0-9])" * (text[-1].isalnum() and text[0] not in "%\\")
        for text in texts
    ]
    return (re.sub("|".join(patterns), hide, source) if patterns else source), hidden


def _unmask(mt: str, hidden: list[str]) -> str:
    numbers = _MASK.findall(mt)
    if sorted(numbers) != sorted(map(str, range(len(hidden)))):
        return ""
    # Two "%s" that changed places look the same once they are back.
    arguments = [int(number) for number in numbers if _IN_ORDER.match(hidden[int(number)])]
    return _MASK.sub(lambda match: hidden[int(match[1])], mt) if arguments == sorted(arguments) else ""


def _survived(source: str, mt: str) -> bool:
    wanted, found = _code(source, source), _code(mt, source)
    lines = [sum(bool(line.strip()) for line in text.splitlines()) for text in (source, mt)]
    return lines[0] <= lines[1] and Counter(wanted) == Counter(found) and _order(wanted) == _order(found)


def _order(placeholders: list[Placeholder]) -> tuple[list[str], list[str]]:
    """What may not move: arguments without a name, the syntax of a message, and tags that are no pair."""
    fixed, unpaired = [], list[str]()
    for kind, text in placeholders:
        if kind in ("choice", "brace") or text.startswith("{%") or (text != "%%" and _IN_ORDER.match(text)):
            fixed.append(text)
        elif kind == "tag" and not text.endswith("/>") and (tag := _TAG.match(text)):
            if not tag[1]:
                unpaired.append(tag[2])
            elif unpaired[-1:] == [tag[2]]:
                unpaired.pop()
            else:
                unpaired.append(f"/{tag[2]}")
    return fixed, unpaired
