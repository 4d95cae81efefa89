"""Language codes, as users and their tools write them."""

import re

# Three-letter codes that MT engines and CAT tools use where a two-letter one exists, and retired codes.
_PAIRS = """
ara:ar bul:bg cat:ca ces:cs chi:zh cmn:zh cze:cs dan:da deu:de dut:nl ell:el eng:en est:et eus:eu fas:fa
fin:fi fra:fr fre:fr ger:de gle:ga glg:gl gre:el heb:he hin:hi hrv:hr hun:hu in:id ind:id isl:is ita:it iw:he
jpn:ja kor:ko lav:lv lit:lt nld:nl no:nb nob:nb nor:nb pol:pl por:pt ron:ro rum:ro rus:ru slk:sk slv:sl spa:es
srp:sr swe:sv tha:th tur:tr ukr:uk vie:vi zho:zh
"""
_ALIASES = dict(pair.split(":") for pair in _PAIRS.split())


def base_language(code: str) -> str:
    """The language without its region, script or encoding: `pt_BR`, `PT-br` and `por` all give `pt`."""
    base = re.split(r"[-_.@]", code.strip().lower())[0]
    return _ALIASES.get(base, base)
