"""What the post-edits show of a term: the words that they replace with it, and its forms."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from apecore.editing.judge.lexicon import Lexicon
from apecore.editing.judge.wording import folded
from apecore.formats.glossary import GlossaryTerm
from apecore.glossary.finding import Mention
from apecore.glossary.forms import Forms, occurrences, root
from apecore.glossary.partners import DiceAligner, LexiconAligner
from apecore.glossary.passage import TOKEN, Passage, Phrase, Span, is_slight, key_of, overlap, phrase_of
from apecore.glossary.redrafting import changes
from apecore.storage.corpus import Triple

MAX_PRECEDENTS = 60  # The latest for each term.
MAX_ALIGNED = 4000
MAX_EXTRA_WORDS = 2  # That the engine's phrase for a term may have, beyond the term's own.
MIN_ANALOGIES, MIN_AGREEMENT = 5, 0.85


class Precedent(NamedTuple):
    """A post-edit wrote `form` after the word `previous`, for `source` and in the place of `replaced`."""

    source: Phrase
    replaced: Phrase
    previous: Phrase
    form: str


class Usage:
    def __init__(
        self,
        lexicon: Lexicon,
        taught: Sequence[Triple],
        seeded: Sequence[Triple],
        read: Callable[[str], tuple[Passage, list[Mention]]],
        forms: Forms,
    ) -> None:
        """The latest triples come first. The lexicon has seen those of the seed."""
        self._lexicon, self._taught, self._triples = lexicon, taught, [*taught, *seeded]
        self._read, self._forms, self.trained = read, forms, LexiconAligner(lexicon)
        self._precedents: dict[GlossaryTerm, list[Precedent]] = {}
        self._endings: dict[str, dict[str, Counter[tuple[str, str]]]] = {}

    @cached_property
    def taught(self) -> DiceAligner:
        language = self._forms.language
        triples = (
            (self._read(src or "")[0], Passage(mt or "", language), Passage(pe, language))
            for src, mt, pe in self._taught[:MAX_ALIGNED]
            if src
        )
        return DiceAligner(triples)

    @cached_property
    def _by_start(self) -> dict[str, list[Triple]]:
        """By the first letters of each word of the source."""
        index = defaultdict(list)
        for triple in self._triples:
            for start in {key[:3] for key in phrase_of(triple.src or "")}:
                index[start].append(triple)
        return index

    def precedents(self, term: GlossaryTerm) -> list[Precedent]:
        if term not in self._precedents:
            roots = list(map(root, phrase_of(term.source)))
            rarest = min((self._by_start.get(each[:3], []) for each in roots), key=len, default=[])
            start = root(phrase_of(term.translations[0])[0])
            likely = (each for each in rarest if start in folded.__wrapped__(each.pe))
            found = (precedent for each in likely for precedent in self._shown(term, each))
            self._precedents[term] = list(islice(found, MAX_PRECEDENTS))
        return self._precedents[term]

    def _shown(self, term: GlossaryTerm, triple: Triple) -> Iterator[Precedent]:
        source, mentions = self._read(triple.src or "")
        spellings = {source.keys[slice(*each.span)] for each in mentions if each.term == term}
        if len(spellings) != 1:
            return
        pe, phrase = Passage(triple.pe, self._forms.language), phrase_of(term.translations[0])
        for span in filter(pe.is_prose, occurrences(pe, phrase, self._forms.is_form)):
            replaced = _replaced(triple.mt or "", pe, span)
            is_short = len(replaced) <= max(len(phrase), len(min(spellings))) + MAX_EXTRA_WORDS
            yield Precedent(min(spellings), replaced if is_short else (), _previous(pe, span), pe[span])

    def form(self, term: GlossaryTerm, source: Phrase, text: Passage, span: Span) -> str:
        """The translation to write over `span`, for the term as the `source` has it."""
        base, old, previous = term.translations[0], text.keys[slice(*span)], _previous(text, span)
        if term.is_verbatim:
            return base
        if len(source) == len(old) == 1 and source == phrase_of(term.source):
            # "File names" may well be "nombres de archivos".
            likeliest = self._lexicon.likeliest_source(old[0])
            source = (likeliest,) if likeliest[:-1] == source[0] else source
        shown = [
            each
            for each in self.precedents(term)
            if each.source == source and each.form.lower() != " ".join(source)
        ]
        for fits in (
            lambda each: (each.replaced, each.previous) == (old, previous),
            lambda each: each.replaced == old,
            lambda each: each.previous == previous,
            lambda each: source != phrase_of(term.source),
        ):
            if votes := Counter(each.form.lower() for each in shown if fits(each)):
                return _spelt_like(base, votes.most_common(1)[0][0])
        for word, own in zip(source, phrase_of(term.source), strict=True):
            if word != own:
                return _spelt_like(base, self._inflected(base.lower(), word, own))
        return base

    def _inflected(self, text: str, word: str, base: str) -> str:
        """`text` translates the source's `base`; this is how the lexicon has it for that word's form."""
        usual = self.trained.usual(word)

        def listed(own: str) -> str:
            forms = (each for each in usual if each != word and self._forms.is_form(each, key_of(own)))
            found = next(forms, key_of(own))
            return own if found == key_of(own) else self._spelling(found, own)

        if (shown := TOKEN.sub(lambda match: listed(match[0]), text)) != text or not text.isalpha():
            return shown
        analogies = self._analogies(word[Prefix.similarity(word, base) :][-1:])
        for votes in (analogies.get(text[-size:], Counter()) for size in (2, 1)):
            for (old, new), count in votes.most_common(1):
                if count >= max(MIN_ANALOGIES, MIN_AGREEMENT * votes.total()) and text.endswith(old):
                    return text.removesuffix(old) + new
        return text

    def _spelling(self, word: str, base: str = "") -> str:
        """A lexicon without spellings has lost the accents, so those of the `base` are kept."""
        if self._lexicon.spellings:
            return self._lexicon.spellings.get(word, word)
        shared = Prefix.similarity(word, key_of(base))
        return base[:shared] + word[shared:]

    def _analogies(self, ending: str) -> dict[str, Counter[tuple[str, str]]]:
        """How translations change where a source word takes this ending, by their last letters."""
        if ending not in self._endings:
            table: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
            usual = self.trained.usual
            for word in self._lexicon.translations if ending else ():
                for base, form in zip(usual(word)[:1], usual(word + ending)[:1], strict=False):
                    if base not in (word, form) and self._forms.is_form(form, base):
                        base, form = self._spelling(base), self._spelling(form)
                        shared = Prefix.similarity(base, form)
                        for size in (1, 2):
                            table[base[-size:]][base[shared:], form[shared:]] += 1
            self._endings[ending] = table
        return self._endings[ending]


def _previous(text: Passage, span: Span) -> Phrase:
    return text.keys[max(span[0] - 1, 0) : span[0]]


def _replaced(mt: str, pe: Passage, span: Span) -> Phrase:
    """The MT's words, if the post-edit put `span` in their place, with no more than articles beside it."""
    start, end = pe.characters(span)
    for old, new, _ in changes(mt, pe.text):
        if overlap(new, (start, end)):
            beside = phrase_of(f"{pe.text[new[0] : start]} {pe.text[end : new[1]]}")
            words = list(phrase_of(mt[slice(*old)]))
            for edge in (0, -1):
                while len(words) > 1 and is_slight(words[edge]):
                    del words[edge]
            is_whole = new[0] <= start and end <= new[1] and all(map(is_slight, beside))
            is_gone = not any(occurrences(pe, tuple(words), str.__eq__))
            return tuple(words) if is_whole and is_gone and not all(map(is_slight, words)) else ()
    return ()


def _spelt_like(base: str, form: str) -> str:
    """A form in lower case, with the glossary's capitals."""
    words = iter(TOKEN.findall(base))

    def cased(word: str, own: str) -> str:
        shared = Prefix.similarity(word, own.lower())
        return own[:shared] + word[shared:]

    return TOKEN.sub(lambda match: cased(match[0], next(words, "")), form)
