"""The special pieces with which each family of models is told what to translate."""

import re
from typing import Any

import msgspec

from apecore.errors import UserError
from apecore.languages import base_language

FAMILIES = ("t5", "mt5", "marian", "m2m_100", "mbart")  # NLLB is of M2M100's.
# Of M2M100 (__de__), multilingual Marian (>>deu<<), mBART (de_DE) and NLLB (deu_Latn).
TAG = re.compile(r"__([a-z]{2,3})__|>>([a-z]{2,3}(?:_\w+)?)<<|([a-z]{2})_[A-Z]{2}|([a-z]{3}_[A-Z][a-z]{3})")
MAX_LANGUAGE_DISTANCE = 9  # By langcodes' measure, another region but not another language or script.


class Prompt(msgspec.Struct):
    """The encoder reads `before SOURCE between MT after`, and the decoder `start POST-EDIT`, then `end`."""

    before: list[int]
    between: list[int]
    after: list[int]
    start: list[int]
    end: int


def make_prompt(tokenizer: Any, config: Any, source_lang: str | None, target_lang: str) -> Prompt:
    vocabulary, end = tokenizer.get_vocab(), tokenizer.eos_token_id
    if config.model_type in ("t5", "mt5"):
        origin = f" {_name(source_lang)}" if source_lang else ""
        task = tokenizer.encode(f"translate{origin} to {_name(target_lang)}:", add_special_tokens=False)
        return Prompt(
            task, [vocabulary.get("<extra_id_0>", end)], [end], [config.decoder_start_token_id], end
        )

    vocabulary |= getattr(tokenizer, "lang_token_to_id", {})
    tags = {
        found[found.lastindex or 0]: id for tag, id in vocabulary.items() if (found := TAG.fullmatch(tag))
    }
    if config.model_type == "marian":
        before = [_tag(tags, target_lang)] if tags else []
        return Prompt(before, [end], [end], [config.decoder_start_token_id], end)
    source, target = _tag(tags, source_lang or target_lang), _tag(tags, target_lang)
    if type(tokenizer).__name__ == "MBartTokenizer":  # The first mBART puts a tag after its text.
        return Prompt([], [end, source], [end, target], [target], end)
    return Prompt([source], [end, target], [end], [end, target], end)


def _name(language: str) -> str:
    """The English name, from the IANA registry, which has "Modern Greek (1453-)" for Greek."""
    from langcodes.registry_parser import parse_registry

    code = base_language(language)
    for entry in parse_registry():
        if entry["Type"] == "language" and entry["Subtag"] == code:
            return entry["Description"][0].partition(" (")[0].removeprefix("Modern ")
    return language


def _tag(tags: dict[str, int], language: str) -> int:
    from langcodes import closest_supported_match, tag_is_valid

    wanted = language if tag_is_valid(language) else base_language(language)
    for code in filter(tag_is_valid, (wanted, base_language(language))):
        if match := closest_supported_match(code, sorted(filter(tag_is_valid, tags)), MAX_LANGUAGE_DISTANCE):
            return tags[match]
    raise UserError(f"The translator does not know the language '{language}'. Set another neural.translator.")
