"""Where one of the user's rules holds in a text, and where its fix was made."""

import re
from collections.abc import Iterator

import regex

from apecore.glossary.passage import LETTER, Passage, overlap, phrase_of
from apecore.glossary.redrafting import Place, changes
from apecore.glossary.rulebook import ANY, OwnRule

MAX_PLACES = 200  # Of one rule in one segment, since each is checked on the whole of it.
# "A*" to "a*", and back, stand for any first letter.
_INITIALS = {"A*": r"\p{Lu}", "a*": r"\p{Ll}"}


class RulePattern:
    def __init__(self, rule: OwnRule) -> None:
        self.is_veto, self._rule = rule.veto, rule
        old, new = rule.old, rule.new
        self._is_open = any(
            all(edge(text, ANY) and text != ANY for text in (old, new))
            for edge in (str.startswith, str.endswith)
        )
        # Words in lower case stand for any case, unless case is what the rule changes.
        self._any_case = old.lower() != new.lower() and (rule.veto or old == old.lower())
        self._old, self._new = (_pattern(text, self._is_open, self._any_case) for text in (old, new))
        self._of_initial = {old, new} == set(_INITIALS)
        if self._of_initial:
            self._old, self._new = (regex.compile(rf"\b{_INITIALS[each]}({LETTER}*)") for each in (old, new))
        self._when = _pattern(rule.when, False, True)
        self.clue = "" if self._of_initial else max(re.split(r"[\s*]", old.lower()), key=len)

    def holds_for(self, src: str | None) -> bool:
        return not self._when or bool(self._when.search(src or ""))

    def places(self, text: Passage) -> list[tuple[Place, str]]:
        """Each that is still to be rewritten, and with what."""
        done, found = _spans(self._new, text.text), []
        for match in self._old.finditer(text.text) if self._old else ():
            (start, end), old = match.span(), match[0]
            if text.cuts_code(start, end) or any(
                a <= start and end <= b and (a, b) != (start, end) for a, b in done
            ):
                continue
            new = self._rule.new.replace(ANY, match[1], 1) if self._is_open else self._rule.new
            if self._of_initial:
                new = old[0].swapcase() + old[1:]
            elif self._any_case and old[:1].isupper():
                new = new.upper() if old.isupper() and len(old) > 1 else new[:1].upper() + new[1:]
            found += [((start, end), new)] * (new != old)
        return found

    def made(self, mt: str, text: str) -> Iterator[tuple[Place, Place]]:
        """Where the fix was made, alone or as part of a larger one: its place in the MT, and in the text."""
        olds, news = _spans(self._old, mt), _spans(self._new, text)
        if (self._old and not olds) or (self._new and not news):
            return
        found = changes(mt, text)
        old_places, new_places = [each.old for each in found], [each.new for each in found]
        olds = [each for each in olds if _is_changed(each, old_places)]
        news = [each for each in news if _is_changed(each, new_places)]
        if not self._new:
            yield from ((old, new) for old, new, _ in found if self._is_cut(mt, old, text, new))
        elif not self._old:
            yield from ((old, new) for old, new, _ in found if self._is_cut(text, new, mt, old))
        else:
            # Where words also moved, the two halves of the fix lie in neighbouring changes.
            is_swapped = len(_spans(self._old, text)) < len(_spans(self._old, mt))
            sides = [*zip(old_places, new_places, strict=True)]
            sides += [*zip(old_places, new_places[1:], strict=False)] * is_swapped
            sides += [*zip(old_places[1:], new_places, strict=False)] * is_swapped
            yield from sorted(self._pairs(mt, text, olds, news, sides), key=lambda pair: pair[1])

    def _is_cut(self, longer: str, place: Place, shorter: str, other: Place) -> bool:
        """Whether the one place is the other and the rule's words, which did not only move."""
        pattern = self._old or self._new
        assert pattern
        rest, count = pattern.subn("", longer[slice(*place)])
        is_moved = len(_spans(pattern, longer)) == len(_spans(pattern, shorter))
        return bool(count) and not is_moved and phrase_of(rest) == phrase_of(shorter[slice(*other)])

    def _pairs(
        self, mt: str, text: str, olds: list[Place], news: list[Place], sides: list[tuple[Place, Place]]
    ) -> Iterator[tuple[Place, Place]]:
        for old, new in sides:
            for before in [each for each in olds if _touches(each, old)]:
                near = (each for each in news if _touches(each, new))
                fits = (each for each in near if self._leads_to(mt[slice(*before)], text[slice(*each)]))
                if after := next(fits, None):
                    olds.remove(before)
                    news.remove(after)
                    yield before, after

    def _leads_to(self, old: str, new: str) -> bool:
        """With a `*`, the rest of the word stays."""
        if self._of_initial:
            return old != new and old.lower() == new.lower()
        rests = [pattern.fullmatch(each) for pattern, each in ((self._old, old), (self._new, new)) if pattern]
        return old != new and (not self._is_open or len({each and each[1].lower() for each in rests}) == 1)


def _is_changed(place: Place, changed: list[Place]) -> bool:
    return any(_touches(place, each) for each in changed)


def _touches(place: Place, change: Place) -> bool:
    """An insertion beside a phrase may be the fix, as in "base" to "base de datos"."""
    return overlap(place, change) or (change[0] == change[1] and place[0] - 1 <= change[0] <= place[1])


def _pattern(text: str, is_open: bool, any_case: bool) -> regex.Pattern[str] | None:
    """Whole words. Spaces between them stand for any, unless the fix may be of spacing."""
    if not text:
        return None
    parts = [regex.escape(part, literal_spaces=True) for part in (text.split(ANY, 1) if is_open else [text])]
    body = regex.sub(r"(?<=\w) (?=\w)", r"[^\\S\\n\\t]+", f"({LETTER}*)".join(parts))
    edge = f"(?!(?<={LETTER}){LETTER})(?!(?<={LETTER})_{LETTER})(?<!{LETTER}_)"
    return regex.compile(edge + body + edge, regex.IGNORECASE if any_case else 0)


def _spans(pattern: regex.Pattern[str] | None, text: str) -> list[Place]:
    return [match.span() for match in pattern.finditer(text)][:MAX_PLACES] if pattern else []
