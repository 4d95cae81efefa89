"""Making articles agree with a term of another gender, in the languages where endings tell gender."""

import re
from typing import NamedTuple


class Genders(NamedTuple):
    masculine: str  # Patterns of nouns. One that fits neither, or is `doubtful`, changes nothing.
    feminine: str
    doubtful: str
    pairs: str  # Masculine and feminine of the words that stand before a noun.


LANGUAGES = {
    "es": Genders(
        "o|or|ore|aje",
        "a|[cs]ión|[cs]ione|[dt]ad|[dt]ade|tud",
        r"ma|ista|^(?:día|mapa|planeta|mano|foto|moto|radio|labor|flor|h?á\w+|h?a[^aeiou]+u?a|aula)",
        "el/la,los/las,un/una,unos/unas,del/de la,al/a la,este/esta,estos/estas,ese/esa,esos/esas,"
        "ningún/ninguna,algún/alguna,algunos/algunas,otro/otra,otros/otras,todos/todas,varios/varias,"
        "muchos/muchas,nuevo/nueva,nuevos/nuevas,mismo/misma,primer/primera,último/última",
    ),
    "pt": Genders(
        "(?<!ã)o|or|ore",
        "a|ção|çõe|dade|agem|agen",
        "ma|ista|^(?:dia|mapa|planeta|foto|moto|tribo|cor|dor|flor|coração)",
        "o/a,os/as,um/uma,do/da,dos/das,no/na,nos/nas,ao/à,aos/às,pelo/pela,pelos/pelas,num/numa,este/esta,"
        "estes/estas,esse/essa,deste/desta,neste/nesta,seu/sua,seus/suas,nenhum/nenhuma,outro/outra,"
        "todos/todas,novo/nova,novos/novas,mesmo/mesma",
    ),
}


def agreeing(before: str, noun: str, language: str) -> tuple[int, str]:
    """How many of the last characters `before` the noun must change, and to what."""
    genders, noun = LANGUAGES.get(language), noun.lower()
    if not genders or re.search(f"(?:{genders.doubtful})s?$", noun):
        return 0, ""
    is_masculine, is_feminine = (re.search(f"(?:{ending})s?$", noun) for ending in genders[:2])
    pairs = [pair.split("/") for pair in genders.pairs.split(",")]
    swaps = dict(pairs if is_feminine else (pair[::-1] for pair in pairs))
    if language == "pt" and is_masculine:
        del swaps["a"]  # It is also a preposition.
    words = "|".join(sorted(swaps, key=len, reverse=True))
    found = re.search(rf"(?i)(?<![\w&_-])(?:(?:{words}) )+$", before[-60:])
    if not (found and (is_masculine or is_feminine)):
        return 0, ""

    def swapped(match: re.Match[str]) -> str:
        new = swaps[match[0].lower()]
        return new.upper() if match[0][1:].isupper() else new.capitalize() if match[0][0].isupper() else new

    return len(found[0]), re.sub(rf"(?i)\b(?:{words})\b", swapped, found[0])
