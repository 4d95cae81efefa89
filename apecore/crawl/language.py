"""Language identification, by CLD2."""

from collections.abc import Callable

import pycld2

from apecore.progress import log

_CLD2_CODES = {"he": ["iw"], "jv": ["jw"], "nb": ["no"], "fil": ["tl"], "zh": ["zh", "zh-Hant"]}


def language_test(language: str) -> Callable[[str], bool]:
    """A function that tells whether a line is in `language`, a code without a region."""
    codes = _CLD2_CODES.get(language, [language])
    if not any(code in codes and name in pycld2.DETECTED_LANGUAGES for name, code in pycld2.LANGUAGES):
        log.warning("The language %r cannot be identified, so only the ranking keeps others out.", language)
        return lambda line: True
    return lambda line: any(_identify(line, hint) in codes for hint in codes)


def _identify(line: str, hint: str) -> str | None:
    """The hint settles close calls, such as Croatian or Bosnian, in favour of the user's language."""
    try:
        _, _, guesses = pycld2.detect(line, isPlainText=True, bestEffort=True, hintLanguage=hint)
    except pycld2.error:  # It refuses Unicode's noncharacters.
        return None
    return guesses[0][1]
