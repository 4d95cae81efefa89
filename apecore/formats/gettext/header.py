"""What a catalogue's header says: its languages, its encoding and its plural forms."""

import gettext
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from apecore.errors import UserError
from apecore.formats.streams import codec
from apecore.formats.unit import Request

PLACEHOLDER_START = re.compile(r"[%{$~]")


class Header(NamedTuple):
    charset: str | None
    # The keyword of the plural form for 1, and whether that serves no other number.
    singular: str
    is_only_for_one: bool
    source_lang: str | None
    target_lang: str

    def source(self, keyword: str, msgid: str, plural: str | None) -> str:
        """Russian's first form also serves 21, so it needs the `%d` that "One file" lacks."""
        if plural is None:
            return msgid
        is_complete = len(PLACEHOLDER_START.findall(msgid)) >= len(PLACEHOLDER_START.findall(plural))
        return msgid if keyword == self.singular and (self.is_only_for_one or is_complete) else plural


def read_header(text: str, path: Path, request: Request) -> Header:
    lines = (line.partition(":") for line in text.split("\n"))
    fields = {name.strip().lower(): value.strip() for name, _, value in lines}
    # Qt writes X-Language, which may name the script that Language leaves out.
    language, qt_language = fields.get("language", ""), fields.get("x-language", "")
    target = qt_language if not language or qt_language.startswith(language) else language
    source = fields.get("x-source-language")
    request.check_languages(path, source, target)
    charset = fields.get("content-type", "").partition("charset=")[2]
    try:
        encoding = None if charset in ("", "CHARSET") else codec(charset)
    except UserError as error:
        raise UserError(f"{path}: its header names an unknown charset, {charset}.") from error
    rule = re.search(r"plural\s*=([^;]*)", fields.get("plural-forms", ""))
    with suppress(ValueError, ArithmeticError):
        forms = list(map(gettext.c2py(rule[1] if rule else ""), range(200)))
        return Header(encoding, f"msgstr[{forms[1]}]", forms.count(forms[1]) == 1, source, target)
    return Header(encoding, "msgstr[0]", False, source, target)
