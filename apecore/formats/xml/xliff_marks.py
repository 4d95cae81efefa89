"""What XLIFF and its dialects say about a target: who made it, and who has seen it."""

import re

from apecore.formats.unit import CONFIRMED, EXACT_MATCH, LOCKED, Unit
from apecore.formats.xml.tree import Node

MEMOQ = "MQXliff "
# The origin of the suggestions that `--annotate` adds, and the start of an id that it gives to a segment.
OUR_ORIGIN, OUR_ID = "chained-ape", "ape-"
CONFIRMED_STATES = {
    *("final", "signed-off", "reviewed"),
    *("Translated", "ApprovedTranslation", "ApprovedSignOff"),  # Trados
    *("ManuallyConfirmed", "Reviewer1Confirmed", "Reviewer2Confirmed", "Proofread"),  # memoQ
}
TRADOS_MEMORY_ORIGINS = {"tm", "document-match", "auto-propagated", "auto-aligned"}
MT_QUALIFIERS = {"mt-suggestion", "leveraged-mt"}
EXACT_QUALIFIERS = {"exact-match", "id-match"}
MEMORY_QUALIFIERS = {
    "fuzzy-match",
    "leveraged-tm",
    "tm-suggestion",
    "leveraged-inherited",
    "leveraged-repository",
    "leveraged-glossary",
    *EXACT_QUALIFIERS,
}
MT_ORIGIN = re.compile(
    r"(?<![a-z])[ns]?mt(?![a-z])|machine.?trans"
    r"|deepl|google|microsoft.?translat|amazon.?translat|apertium|modernmt|systran|language.?weaver",
    re.IGNORECASE,
)
MEMORY_ORIGIN = re.compile(r"(?<![a-z])(?:tmx?|sdltm)(?![a-z])|memory", re.IGNORECASE)


def untranslatable(elements: list[Node]) -> bool:
    """The innermost `translate` attribute decides."""
    for node in reversed(elements):
        if "translate" in node.attributes:
            return node.attributes["translate"] == "no"
    return False


def read_state(segment: Unit, unit: Node, holder: Node | None) -> None:
    """Mark `segment`. `holder` is its <segment> in XLIFF 2, or its <sdl:seg>."""
    get = unit.attributes.get
    own = holder.attributes if holder else {}
    if holder and holder.name == "seg":
        confirmed = own.get("conf") in CONFIRMED_STATES
        segment.unreviewed = not confirmed
        segment.from_memory = own.get("origin") in TRADOS_MEMORY_ORIGINS
        exact = segment.from_memory and _full(own.get("percent"))
    elif status := get(MEMOQ + "status"):
        confirmed = status in CONFIRMED_STATES
        segment.unreviewed = not confirmed
        pretranslated = status.lower() == "pretranslated" and get(MEMOQ + "percent", "0") != "0"
        segment.from_memory = pretranslated or status == "AssembledFromFragments"
        exact = pretranslated and _full(get(MEMOQ + "percent"))
    else:
        target = (holder or unit.first("target") or unit).attributes
        state, qualifier = target.get("state", ""), target.get("state-qualifier", "")
        confirmed = state in CONFIRMED_STATES or get("approved") == "yes"
        # "translated" says nothing of who translated: such a target is both edited and learnt from.
        doubted = get("approved") == "no" or (qualifier in MT_QUALIFIERS and not confirmed)
        segment.unreviewed = state.startswith(("needs-", "new", "initial")) or (doubted and not state)
        segment.from_memory = qualifier in MEMORY_QUALIFIERS
        exact = qualifier in EXACT_QUALIFIERS
    if own.get("locked") == "true" or get(MEMOQ + "locked", "false") != "false":
        segment.settled = LOCKED
    elif confirmed or exact:
        segment.settled = CONFIRMED if confirmed else EXACT_MATCH
    elif own.get("origin") == "source" and segment.target == segment.src:
        segment.settled = "copy of the source"


def suggestions(unit: Node) -> list[Node]:
    """The elements that may hold other translations of the unit's segments."""
    if unit.name == "unit":
        return list(unit.below("match"))
    memoq = ("insertedmatch", "historical-unit") if MEMOQ + "status" in unit.attributes else ()
    return unit.all("alt-trans") + [node for name in memoq for node in unit.below(name)]


def is_ours(suggestion: Node) -> bool:
    return OUR_ORIGIN in suggestion.attributes.get("origin", "")


def is_mt(suggestion: Node) -> bool:
    get = suggestion.attributes.get
    if suggestion.name == "historical-unit":
        return get(MEMOQ + "status") == "MachineTranslated"
    if suggestion.name == "insertedmatch":
        return get("matchtype") == "1"
    if "type" in suggestion.attributes:
        return get("type") == "mt"
    target = suggestion.first("target") or suggestion
    if qualifier := target.attributes.get("state-qualifier"):
        return qualifier in MT_QUALIFIERS
    origin = " ".join(get(name, "") for name in ("origin", "match-quality", "tool", "tool-id", "extype"))
    return bool(MT_ORIGIN.search(origin)) and not MEMORY_ORIGIN.search(origin)


def is_exact(suggestion: Node) -> bool:
    get = suggestion.attributes.get
    return _full(get("match-quality") or get("similarity") or get("matchQuality")) and not is_mt(suggestion)


def _full(percent: str | None) -> bool:
    """Tools mark a match in context as 101% or 102%."""
    return bool(re.fullmatch(r"10\d(\.\d*)?%?", percent or ""))
