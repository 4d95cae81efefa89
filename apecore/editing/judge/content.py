"""Whether an edit leaves a source word untranslated, or brings in a word that the source does not explain.

Where they are `strict`, a word is taken only in its usual meanings.
"""

from apecore.editing.judge.lexicon import Lexicon
from apecore.editing.judge.wording import Wording, has_kin, stem


def untranslated(
    lexicon: Lexicon, source: Wording, mt: Wording, new: Wording, gone: set[str], come: set[str], strict: bool
) -> set[str]:
    """The source words that the MT translated, and the edited text no longer does."""
    lost, newcomers = set[str](), [word for word in come - lexicon.free if word.isalpha()]
    for word in filter(str.isalpha, gone):
        origins = [
            each
            for each in lexicon.sources_of(word) & source.distinct
            if word in lexicon.translations_of(each)
        ]
        if word in source.distinct:
            origins.append(word)
        if not (origins or newcomers or word in lexicon.free):
            # It may be the engine's word for one that the triples never had.
            strange = source.distinct.difference(lexicon.translations if word in lexicon.sources else ())
            origins = [each for each in strange if each.isalpha() and not is_translated(lexicon, each, mt)]
        for origin in origins:
            if origin in lexicon.optional or has_kin(word, come):
                continue
            if _swaps_meaning(lexicon, word, origin, source, new, newcomers) or not (
                is_translated(lexicon, origin, new)
                or any(_may_replace(lexicon, each, origin, source, strict) for each in newcomers)
            ):
                lost.add(origin)
    return lost | _dropped_compounds(lexicon, gone & source.distinct, new, come)


def _dropped_compounds(lexicon: Lexicon, copied: set[str], new: Wording, come: set[str]) -> set[str]:
    """Hyphenated words that the engine left untranslated, and that an edit deletes outright."""
    compounds = [word for word in copied if "-" in word and word.replace("-", "").isalpha()]
    if not compounds or any(map(str.isalpha, "".join(come - lexicon.free))):
        return set()
    return {
        word
        for word in compounds
        if not all(is_translated(lexicon, part, new) for part in word.split("-") if len(part) > 3)
    }


def is_translated(lexicon: Lexicon, word: str, target: Wording) -> bool:
    partners = lexicon.translations_of(word)
    if word in target.distinct or not partners.isdisjoint(target.distinct):
        return True
    text = " ".join(target.words)
    if "-" in text and not partners.union([word]).isdisjoint(text.replace("-", " ").split()):
        return True
    return any(len(each) > 3 and stem(each) in text for each in (word, *partners))


def _swaps_meaning(
    lexicon: Lexicon, old: str, origin: str, source: Wording, new: Wording, newcomers: list[str]
) -> bool:
    """Whether the usual word for `close` gives way to the usual one for `open`, as a few slips can teach."""
    if lexicon.preferred.get(origin) != old:
        return False
    stand_ins = lexicon.translations_of(origin) & new.distinct
    meanings = {word: lexicon.likeliest_source(word) for word in stand_ins.intersection(newcomers)}
    return bool(stand_ins) and all(
        lexicon.preferred.get(meanings.get(word, "")) == word and meanings[word] not in source.distinct
        for word in stand_ins
    )


def _may_replace(lexicon: Lexicon, word: str, origin: str, source: Wording, strict: bool) -> bool:
    """A rare translation will do, unless the word is there as the usual one of something else."""
    meanings = lexicon.sources.get(word, "").split(" ", 2)[:2] if strict else lexicon.sources_of(word)
    return origin in meanings and lexicon.likeliest_source(word) not in source.distinct - {origin}


def unexplained(
    lexicon: Lexicon, source: Wording, mt: Wording, gone: set[str], come: set[str], strict: bool
) -> list[str]:
    strangers = [word for word in come - source.distinct - lexicon.free if word.isalpha()]
    if strict and strangers and not any(map(str.isalpha, gone - lexicon.free)):
        # They replace nothing, so each must be the usual translation of something.
        usual = mt.distinct.union(*map(lexicon.translations_of, source.distinct))
        strangers = [word for word in strangers if lexicon.likeliest_source(word) not in source.distinct]
        return [word for word in strangers if not (word in usual or has_kin(word, usual))]
    return [word for word in strangers if not _is_explained(lexicon, word, source, mt)]


def _is_explained(lexicon: Lexicon, word: str, source: Wording, mt: Wording) -> bool:
    origins = lexicon.sources_of(word) & source.distinct
    if lexicon.from_source and lexicon.likeliest_source(word) == word:
        # Translators mostly copy it from the source, so mere likeness to another word is no excuse.
        return any(word in lexicon.translations_of(each) for each in origins)
    return (
        bool(origins)
        or has_kin(word, mt.distinct | source.distinct)
        or any(has_kin(word, lexicon.translations_of(each)) for each in source.distinct)
        or _is_synonym(lexicon, word, source, mt)
    )


def _is_synonym(lexicon: Lexicon, word: str, source: Wording, mt: Wording) -> bool:
    """Whether it says what a word of the MT already said, which has no other ground in this source.

    A `lima` that the engine made of `lime` must not become `archivo`, as it would if made of `file`.
    """
    meaning = lexicon.likeliest_source(word)
    if not (meaning and any(lexicon.likeliest_source(each) == meaning for each in mt.distinct)):
        return False
    return all(len(each) < 4 or is_translated(lexicon, each, mt) for each in source.distinct)
