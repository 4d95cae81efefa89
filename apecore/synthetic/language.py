"""Language identification, by CLD2."""

from collections.abc import Callable

import pycld2

from apecore.progress import log

_CLD2_CODES = {"he": "iw", "jv": "jw", "nb": "no", "fil": "tl"}


def language_test(language: str) -> Callable[[str], bool]:
    """A function that tells whether a line is in `language`, a code without a region."""
    code = _CLD2_CODES.get(language, language)
    if not any(code == known and name in pycld2.DETECTED_LANGUAGES for name, known in pycld2.LANGUAGES):
        log.warning("The language %r cannot be identified, so only the ranking keeps others out.", language)
        return lambda line: True

    def is_in_language(line: str) -> bool:
        try:
            # The hint settles close calls, such as Croatian or Bosnian, in favour of the user's language.
            _, _, guesses = pycld2.detect(line, isPlainText=True, bestEffort=True, hintLanguage=code)
        except pycld2.error:  # It refuses Unicode's noncharacters.
            return False
        return guesses[0][1].removesuffix("-Hant") == code

    return is_in_language
