"""Short lists of the words and affixes that negate, in the common languages."""

import re
from functools import cache
from typing import NamedTuple

# The negators, as patterns; those that only echo another, where there is one; and the negative prefixes.
_LISTS = {
    "en": (
        r"not no never cannot without nor non none nothing nobody nowhere "
        r"t(?<=n['’]t) t(?<=n\s['’]t) t(?<=n\s’\st) t(?<=n\s&apos;t)",  # The end of "don't", however cut.
        "neither",
        "un in im il ir non dis",
    ),
    "es": ("no nunca sin ni tampoco jamás", "ningún ningun[oa]s? nada nadie", "in im ir des"),
    "pt": ("não nunca sem nem jamais", "nenhum nenhuma nada ninguém", "in im ir des"),
    "ca": ("no mai sense ni tampoc", "cap res ningú", "in im ir des"),
    "gl": ("non nunca sen nin", "ningún ningunha nada ninguén", "in im ir des"),
    "it": ("non mai senza né", r"no nessun\w? niente nulla", "in im il ir dis"),
    "fr": ("pas non jamais sans ni aucune?s? rien", r"ne n(?=\s?['’&])", "in im il ir des"),
    "ro": ("nu fără nici n(?=-)", "niciun nicio nimic niciodată", "ne in im dez"),
    "de": (r"nicht kein\w* nie niemals ohne nichts niemand\w* weder", "nein", "un in nicht de"),
    "nl": ("niet geen nooit zonder niets niemand noch", "nee", "on in"),
    "sv": ("inte ej ingen inget inga aldrig utan icke", "nej", "o"),
    "da": ("ikke ingen intet aldrig uden", "nej", "u"),
    "nb": ("ikke ingen intet aldri uten", "nei", "u"),
    "fi": ("ei en et emme ette eivät älä älkää ilman eikä ettei", "", "epa"),
    "et": ("ei pole ära ärge ilma mitte ega", "", "eba mitte"),
    "hu": ("nem ne nincs nincsen nincsenek nélkül nélküli", "sem se soha semmi", ""),
    "pl": ("nie bez ani", "nigdy nic żaden żadn\\w+", "nie"),
    "cs": ("ne není nejsou nelze bez ani", "nikdy nic žádn\\w+", "ne"),
    "sk": ("nie bez ani", "nikdy nič žiadn\\w+", "ne"),
    "ru": ("не нет без нельзя ни", "никогда ничего", "не бес без"),
    "uk": ("не немає без ні", "ніколи нічого", "не без"),
    "el": ("δεν μην μη χωρίς ούτε όχι", "ποτέ", ""),
    "tr": (r"değil\w* yok\w* olmadan", "asla hiçbir", ""),
    "cy": ("ddim dim ni nid heb peidiwch peidio nad", "byth", "an di"),
    "id": ("tidak bukan jangan tanpa belum tak", "", ""),
    "vi": ("không chưa đừng chẳng", "", ""),
    "ar": ("لا لم لن ليس غير بدون", "", ""),
    "zh": ("不 没 沒 未 无 無 非 勿", "", ""),
    "ja": ("ません ない なかっ なく なし ず 不 未 無 非", "", ""),
    "ko": ("않 없 못 아니 아닙 마세요 마십시오", "", ""),
}
_INSIDE_WORDS = ("zh", "ja", "ko")


class Negators(NamedTuple):
    strong: re.Pattern[str]
    echoes: re.Pattern[str]
    prefixes: tuple[str, ...]
    listed: bool
    inside_words: bool

    def count(self, text: str) -> int:
        text = text.replace(" ", "") if self.inside_words else text.lower()
        return len(self.strong.findall(text)) or int(bool(self.echoes.search(text)))

    def roots(self, word: str) -> list[str]:
        """What a folded word would be the opposite of, if it starts with a negative prefix."""
        if not word.startswith(self.prefixes):
            return []
        return [
            word[len(each) :] for each in self.prefixes if word.startswith(each) and word[len(each) + 2 :]
        ]


@cache
def negators(language: str | None) -> Negators:
    *lists, prefixes = _LISTS.get(language or "", ("", "", ""))
    edge = "" if language in _INSIDE_WORDS else r"\b"
    strong, echoes = (re.compile(f"{edge}(?:{words.replace(' ', '|') or '(?!)'}){edge}") for words in lists)
    return Negators(strong, echoes, tuple(prefixes.split()), language in _LISTS, not edge)
