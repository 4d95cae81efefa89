"""Which translator a run fine-tunes. This is settled before any work starts, without importing torch."""

from apecore.errors import UserError
from apecore.languages import base_language
from apecore.progress import log
from apecore.storage.files import read_json
from neural.downloads import INSTALL, has_extra, pin
from neural.settings import AUTO, NONE
from neural.translator.prompts import FAMILIES

T5_SMALL = "google-t5/t5-small@df1b051c49625cf57a3d0d8d3863ed4d13564fe4"
T5_TARGETS = ("de", "fr", "ro")  # It was taught to translate English into these.


def candidates(source_lang: str | None, target_lang: str) -> list[str]:
    """Best first. All have licences that allow commercial use."""
    source, target = source_lang and base_language(source_lang), base_language(target_lang)
    if source == "en" and target in T5_TARGETS:
        return [T5_SMALL]
    opus = [f"Helsinki-NLP/opus-mt-{source}-{target}"] if source else []
    return [*opus, T5_SMALL] if target == "en" else opus


def choose(wanted: str, source_lang: str | None, target_lang: str) -> str:
    """The pinned name for the setting `neural.translator`. Only AUTO may come to NONE, and then says why."""
    if wanted == NONE:
        return NONE
    if wanted != AUTO:
        if not has_extra():
            raise UserError(f"neural.translator needs an extra. {INSTALL}")
        return _usable(wanted)
    problems = []
    for name in candidates(source_lang, target_lang) if has_extra() else ():
        try:
            pinned = _usable(name)
        except UserError as error:
            problems.append(str(error))
        else:
            log.info("The translator is %s.%s", pinned, "".join(f" {problem}" for problem in problems))
            return pinned
    why = " ".join(problems) or "One is chosen by language pair, so give --source-lang."
    why = why if has_extra() else f"It needs an extra. {INSTALL}"
    log.warning("No translator, so this trains the editors alone, which fix less. %s", why)
    return NONE


def _usable(name: str) -> str:
    pinned, path = pin(name)
    if not path.is_file():
        raise UserError(f"The folder {name} holds no pretrained model: it has no {path.name}.")
    config = read_json(path, dict)
    if config.get("model_type") not in FAMILIES:
        raise UserError(
            f"'{name}' is a model of the type '{config.get('model_type')}'. "
            f"A translator is an encoder-decoder of one of these: {', '.join(FAMILIES)}."
        )
    if not config.get("share_encoder_decoder_embeddings", True):
        raise UserError(f"'{name}' has a vocabulary for each language, so its encoder cannot read the MT.")
    return pinned
