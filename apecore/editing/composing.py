"""Text with decomposed accents (NFD) is edited as if it were composed (NFC), and keeps its own form."""

import unicodedata
from functools import partial
from itertools import accumulate

from msgspec.structs import replace

from apecore.editing.rewrite import Edit

composed = partial(unicodedata.normalize, "NFC")


def in_own_form(text: str, edits: list[Edit]) -> list[Edit]:
    """Edits of `composed(text)`, as edits of `text`."""
    import regex

    clusters = regex.findall(r"\r|\X", text)
    inner, outer = (
        list(accumulate(map(len, side), initial=0)) for side in (map(composed, clusters), clusters)
    )
    places, form = dict(zip(inner, outer, strict=True)), "NFD" if outer[-1] > inner[-1] else "NFC"
    if any(edit.start not in places or edit.end not in places for edit in edits):
        return []  # One would cut a character in two.
    spans = [(places[edit.start], places[edit.end]) for edit in edits]
    return [
        replace(edit, start=start, end=end, old=text[start:end], new=unicodedata.normalize(form, edit.new))  # type: ignore[arg-type]
        for edit, (start, end) in zip(edits, spans, strict=True)
    ]
