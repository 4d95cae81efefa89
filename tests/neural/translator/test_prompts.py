import pytest
from transformers import AutoConfig, AutoTokenizer

from apecore.errors import UserError
from neural.translator.prompts import make_prompt


@pytest.fixture
def prompt(tiny_translator):
    def prompt(family, *languages):
        folder = tiny_translator(family)
        tokenizer = AutoTokenizer.from_pretrained(folder)
        made = make_prompt(tokenizer, AutoConfig.from_pretrained(folder), *languages)
        parts = made.before, made.between, made.after, made.start
        return "|".join("".join(tokenizer.convert_ids_to_tokens(part)) for part in parts)

    return prompt


@pytest.mark.parametrize(
    ("family", "source", "target", "expected"),
    [
        ("t5", "en", "de_AT", "▁translate▁English▁to▁German:|<extra_id_0>|</s>|<pad>"),
        ("marian", "en", "de", "|</s>|</s>|<pad>"),
        ("m2m100", "en", "pt_BR", "__en__|</s>__pt__|</s>|</s>__pt__"),
        ("nllb", "ar", "zh-TW", "arb_Arab|</s>zho_Hant|</s>|</s>zho_Hant"),
        ("nllb", None, "de_DE.UTF-8", "deu_Latn|</s>deu_Latn|</s>|</s>deu_Latn"),
        ("mbart", "en", "de", "|</s>en_XX|</s>de_DE|de_DE"),
        ("mbart50", "eng", "de", "en_XX|</s>de_DE|</s>|</s>de_DE"),
    ],
)
def test_each_family_is_told_the_languages_in_its_own_way(prompt, family, source, target, expected):
    assert prompt(family, source, target) == expected


def test_a_language_that_the_model_lacks_is_named(prompt):
    with pytest.raises(UserError, match="does not know the language 'cy'"):
        prompt("mbart", "en", "cy")
