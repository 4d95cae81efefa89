"""Language codes and names, as users and their tools write them. langcodes is imported only where needed."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

CODE = re.compile(r"[A-Za-z]{2,3}(?:[-_.@][\w.@-]+)?")
LANGUAGE = "{lang}"  # In a path or a command, stands for the target language.
_ALIASES = {"in": "id", "iw": "he", "no": "nb", "fil": "tl"}
# Scripts as gettext and older Windows name them.
_SCRIPTS = {"latin": "Latn", "cyrillic": "Cyrl", "devanagari": "Deva", "chs": "Hans", "cht": "Hant"}
# Everyday names that the IANA registry lacks.
_NAMES = {
    "greek": "el",
    "slovene": "sl",
    "farsi": "fa",
    "mandarin": "zh",
    "filipino": "fil",
    "cantonese": "yue",
}
_QUALIFIERS = {
    **{"simplified": "Hans", "traditional": "Hant", "taiwan": "TW", "prc": "CN", "latin america": "419"},
    **{"us": "US", "usa": "US", "american": "US", "uk": "GB", "british": "GB", "canadian": "CA"},
    **{"brazilian": "BR", "european": "150", "mexican": "MX", "swiss": "CH", "korea": "KR"},
}


def base_language(code: str) -> str:
    """The language without its region, script or encoding: `pt_BR`, `PT-br` and `por` all give `pt`."""
    base = re.split(r"[-_.@]", code.strip().lower())[0]
    if len(base) == 3 and base.isascii() and base.isalpha():
        from langcodes import Language

        base = Language.get(base).prefer_macrolanguage().language or base
    return _ALIASES.get(base, base)


@lru_cache(1024)
def same_language(one: str, other: str) -> bool:
    """Regions may differ, but not scripts: `de-AT` passes for `de`, and `zh-TW` does not for `zh`."""
    if same_code(one, other):
        return True
    return base_language(one) == base_language(other) and _script(one) == _script(other)


@lru_cache(1024)
def same_code(one: str, other: str) -> bool:
    return one.lower().replace("_", "-") == other.lower().replace("_", "-")


def closest_language(codes: Sequence[str], language: str) -> int | None:
    """The place of `language` among `codes`; pt-BR is preferred for pt_BR, but pt-PT will do."""
    fitting = [
        (not same_code(code, language), index)
        for index, code in enumerate(codes)
        if same_language(code, language)
    ]
    return min(fitting)[1] if fitting else None


@lru_cache(1024)
def declared_language(text: str) -> str | None:
    """The code for what a file gives as its language, unless that names none, as `C` does."""
    text = text.strip()
    return (
        text if CODE.fullmatch(text) and base_language(text) not in ("und", "mul") else named_language(text)
    )


def language_of_heading(text: str) -> str | None:
    """The code for `de_DE`, `German` or `Deutsch (de)`, but none for `pos` or `German notes`."""
    inner = re.search(r"[(\[]([^()\[\]]+)[)\]]$", text := text.strip())
    for code in (text, inner[1] if inner else ""):
        parts = re.fullmatch(
            r"[a-z]{2,3}([-_@]([a-z]{2}|\d{3}|latn|cyrl|hans|hant|arab|latin))*", code.lower()
        )
        if code != text and (named := named_language(text)):
            return named
        if parts and base_language(code) in _registry()[0].values():
            return code
    return None


def named_language(text: str) -> str | None:
    """The code for an English name, such as `German`, `Portuguese (Brazil)` or `Traditional Chinese`."""
    words = re.findall(r"\w+", text[:100].casefold())
    names, qualifiers = _registry()
    for cut in range(len(words), 0, -1):
        head, tail = " ".join(words[:cut]), " ".join(words[cut:])
        for name, qualifier in ((head, tail), (tail, head)):
            if name in names and (not qualifier or qualifier in qualifiers):
                return f"{names[name]}-{qualifiers[qualifier]}" if qualifier else names[name]
    return None


def _script(code: str) -> str | None:
    """The one that the code names or else, going by CLDR, the likeliest for its language and region."""
    from langcodes import Language

    _, *parts = re.split(r"[-_@]", re.sub(r"\.[^@]*", "", code.strip().lower()))
    for part in parts:
        if part in _SCRIPTS or (len(part) == 4 and part.isalpha() and part != "euro"):
            return _SCRIPTS.get(part, part.title())
    region = next((part.upper() for part in parts if len(part) == 2), None)
    return Language.make(base_language(code), territory=region).maximize().script


@cache
def _registry() -> tuple[dict[str, str], dict[str, str]]:
    """The codes of the widely written languages, and of regions and scripts, by English name."""
    from langcodes.language_lists import CLDR_LANGUAGES
    from langcodes.registry_parser import parse_registry

    names, qualifiers = dict(_NAMES), dict(_QUALIFIERS)
    for entry in parse_registry():
        code = entry.get("Subtag", "")
        is_written = entry["Type"] == "language" and (len(code) == 2 or code in CLDR_LANGUAGES)
        if "Deprecated" not in entry and (is_written or entry["Type"] in ("region", "script")):
            for description in entry["Description"]:
                name = " ".join(re.findall(r"\w+", description.partition("(")[0].casefold()))
                if is_written or "variant)" not in description:
                    (names if is_written else qualifiers).setdefault(name, code)
    return names, qualifiers
