"""Apostrophes, which are syntax in Java's and ICU's messages, and are escaped in Android's strings."""

import re
from collections import Counter

from msgspec.structs import replace

from apecore.editing.rewrite import Edit, splice

_LONE = r"(?<!['\\])(?:'')*+'"  # The last of an odd number.
_BARE = re.compile(_LONE)
_BARE_QUOTE = re.compile(r'(?<!\\)"')
_DOUBLED = re.compile(r"(?<=\w)''(?=\w)|''\{")
_INNER = re.compile(r"(?<=\w)'(?=\w)")
_CURLY = re.compile(r"\w’\w")
_NUMBERED = re.compile(r"\{\d++[,}]")
_BEFORE_BRACE = re.compile(r"(?<!')(?:'')*+'(\{[^{}]*+|\})")
_SIGN_OF_ICU = re.compile(r"\{\s*+[\w.-]++\s*+,\s*+(?:plural|select|selectordinal|choice|number|date|time)\b")
_ICU_LITERAL = re.compile(r"''|('[{}#|](?:[^']|'')*+'?)")


def follow_convention(text: str, edits: list[Edit], source: str) -> list[Edit]:
    """The edits, with each new apostrophe written as the segment writes its own."""
    if not any("'" in edit.new for edit in edits):
        return edits
    if written := _escaped_form(text, source):
        pattern = re.compile(r"(?<!['\\])'(?!')")
    else:
        kept = splice(text, [replace(edit, new="a") for edit in edits])
        if "'" in kept or not _CURLY.search(kept):
            return edits
        written, pattern = "’", _INNER

    def rewritten(edit: Edit) -> Edit:
        before, after = text[edit.start - 1 : edit.start] or " ", text[edit.end : edit.end + 1]
        places = {match.start() - 1 for match in pattern.finditer(before + edit.new + after)}
        return replace(edit, new="".join(written if at in places else c for at, c in enumerate(edit.new)))

    return [edit for edit in map(rewritten, edits) if edit.new != edit.old]


def keeps_quoting(old: str, new: str, source: str) -> bool:
    """Whether no quote has lost its escape, and no new apostrophe could swallow an argument."""
    if '\\"' in old and len(_BARE_QUOTE.findall(new)) > len(_BARE_QUOTE.findall(old)):
        return False
    if "'" not in new and "'" not in old:
        return True
    if _escaped_form(old, source) and len(_BARE.findall(new)) > len(_BARE.findall(old)):
        return False
    if "{" not in new:
        return True
    # A text that Java would already misread is not meant for Java.
    if _quotes_java_argument(new) and not (_quotes_java_argument(old) or _quotes_java_argument(source)):
        return False
    if _SIGN_OF_ICU.search(old) and _literals(new) not in (_literals(old), _literals(source or old)):
        return False
    before, after, goal = (Counter(_BEFORE_BRACE.findall(text)) for text in (old, new, source))
    return after <= before | goal


def _escaped_form(text: str, source: str) -> str | None:
    for sample in (text, source):
        if "\\'" in sample:
            return "\\'"
        if "''" in sample and _DOUBLED.search(sample):
            return "''"
    return None


def _quotes_java_argument(text: str) -> bool:
    """In `java.text.MessageFormat`, any lone apostrophe starts a literal."""
    first = _BARE.search(text)
    return bool(first and _NUMBERED.search(text, first.end()))


def _literals(text: str) -> list[str]:
    return list(filter(None, _ICU_LITERAL.findall(text)))
