"""Where one of the user's rules holds in a text, and where its fix was made."""

import re
from collections.abc import Iterator

import regex

from apecore.glossary.passage import LETTER, Passage, overlap
from apecore.glossary.redrafting import Place, changes
from apecore.glossary.rulebook import ANY, OwnRule

MAX_PLACES = 200  # Of one rule in one segment, since each is checked on the whole of it.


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
        self._when = _pattern(rule.when, False, True)
        self.clue = max(re.split(r"[\s*]", old.lower()), key=len)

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
            if self._any_case and old[:1].isupper():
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
        if not (self._old and self._new):
            for old, new, _ in found:
                own, its, other, other_text = (olds, old, new, text) if self._old else (news, new, old, mt)
                pattern = self._old or self._new
                is_there = any(overlap(each, its) for each in own)
                if is_there and not other_text[slice(*other)].strip() and not _is_moved(pattern, mt, text):
                    yield old, new
            return
        for old, new, _ in found:
            left = [each for each in olds if _touches(each, old)]
            right = [each for each in news if _touches(each, new)]
            for pair in zip(left, right, strict=False):
                olds.remove(pair[0])
                news.remove(pair[1])
                if mt[slice(*pair[0])] != text[slice(*pair[1])]:
                    yield pair


def _is_moved(pattern: "regex.Pattern[str] | None", mt: str, text: str) -> bool:
    return len(_spans(pattern, mt)) == len(_spans(pattern, text))


def _is_changed(place: Place, changed: list[Place]) -> bool:
    return any(_touches(place, each) for each in changed)


def _touches(place: Place, change: Place) -> bool:
    """An insertion beside a phrase may be the fix, as in "base" to "base de datos"."""
    return overlap(place, change) or (change[0] == change[1] and place[0] - 1 <= change[0] <= place[1])


def _pattern(text: str, is_open: bool, any_case: bool) -> "regex.Pattern[str] | None":
    """Whole words. Spaces between them stand for any, unless the fix may be of spacing."""
    if not text:
        return None
    parts = [regex.escape(part, literal_spaces=True) for part in (text.split(ANY, 1) if is_open else [text])]
    body = regex.sub(r"(?<=\w) (?=\w)", r"[^\\S\\n\\t]+", f"({LETTER}*)".join(parts))
    edge = f"(?!(?<={LETTER}){LETTER})(?!(?<={LETTER})_{LETTER})(?<!{LETTER}_)"
    return regex.compile(edge + body + edge, regex.IGNORECASE if any_case else 0)


def _spans(pattern: "regex.Pattern[str] | None", text: str) -> list[Place]:
    return [match.span() for match in pattern.finditer(text)][:MAX_PLACES] if pattern else []
