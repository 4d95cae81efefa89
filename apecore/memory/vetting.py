"""Which post-edits the memory will not learn, and why."""

import re
import sys
from collections import Counter

from rapidfuzz.distance import Indel

from apecore.data.filters import fault
from apecore.data.settings import FilterSettings
from apecore.memory.store import PostEdit
from apecore.storage.corpus import Triple
from apecore.text.placeholders import UNNUMBERED_PRINTF, find_placeholders

EMPTY, UNRELATED, BROKEN = "empty", "unrelated to the source", "with broken placeholders"
ANY_LENGTH = FilterSettings(max_words=sys.maxsize, max_characters=sys.maxsize)
MAX_CHARACTERS = 20_000  # Comparing a post-edit with its MT takes time that grows faster than its length.
TOO_LONG = f"longer than {MAX_CHARACTERS:,} characters"
MIN_LIKENESS = 0.5  # In characters. Few unrelated sentences of one language reach it.
_FILLED_IN = ("argument", "numbered", "placeholder", "template")
_PRINTF = re.compile(UNNUMBERED_PRINTF)
_FREE = re.compile(r"(?<=[%*])\d+\$|(?<=\w)\([^()]*\)|\s")  # A position, a Fluent term's arguments, a space.
_TAG_NAME = re.compile(r"</?([\w:.-]*)")
_PERCENTAGE = re.compile(r"(?<=\d)%(?=-)")  # As in the Hungarian "20%-os".
_SURROGATE = re.compile("[\ud800-\udfff]")
_LONE_TAG = "<>"


def reason_to_refuse(post_edit: PostEdit) -> str | None:
    triple = Triple(post_edit.src or None, post_edit.mt, post_edit.pe)
    if any(_SURROGATE.search(text) for text in post_edit if text):
        return "not valid Unicode"
    if any(len(text) > MAX_CHARACTERS for text in triple if text):
        return TOO_LONG
    reason = fault(triple, ANY_LENGTH)
    if reason == EMPTY:
        return EMPTY
    source = triple.src or triple.mt or ""
    # With no dictionary, the MT stands in for the source. Where it is too poor to, placeholders may vouch.
    if reason and not (
        reason == "unrelated"
        and (
            triple.mt == triple.src
            or Indel.normalized_similarity(triple.mt or "", triple.pe) >= MIN_LIKENESS
            or _code(source)
        )
    ):
        return UNRELATED
    return None if keeps_placeholders(source, triple.pe) else BROKEN


def keeps_placeholders(source: str, text: str) -> bool:
    wanted, found = _code(source), _code(text)
    return wanted <= found and (found - wanted).keys() <= {_LONE_TAG}


def _code(text: str) -> Counter[str]:
    """What a program reads, less what a translator may change: its order, and how often a name is used."""
    code = Counter[str]()
    for kind, each in find_placeholders(_PERCENTAGE.sub("", text) if "%-" in text else text):
        if kind == "tag":
            name = _TAG_NAME.findall(each)[0]
            # A tag that is never closed may be a word to translate, as in "--output <file>".
            code[f"</{name}>" if each[1] == "/" else f"<{name}>" if f"</{name}>" in text else _LONE_TAG] += 1
        elif kind in _FILLED_IN and each != "%%":
            plain = _FREE.sub("", each)
            if argument := _PRINTF.match(plain):
                code[argument[0]] += 1
            else:
                code[plain] = 1
    return code
