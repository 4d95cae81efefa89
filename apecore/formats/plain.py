"""Plain text, one segment a line, and the files that only look like it."""

import re
from pathlib import Path

from apecore.errors import UserError
from apecore.formats.streams import UserText
from apecore.formats.suffixes import RESOURCE_ADVICE, SIDES, suffix
from apecore.formats.tables.headings import HEADER_ROWS, is_header
from apecore.formats.unit import Request

# How the first lines give a format away, its name, and what to do. No pattern fits a segment with tags.
LOOKALIKES = [
    (
        r"\A\s*<(?:\?xml\s+version|!DOCTYPE\s+\w+(?:>\s*(?:$|<)|\s+(?:PUBLIC|SYSTEM|\[)))"
        r"|^[ \t]*<(?:(?:xliff|tmx|martif|tbx)\s+[\w:]+=|resources>\s*(?:$|<string))",
        "XML",
        "If it is XLIFF, TMX or TBX, give it as a file named .xlf, .tmx or .tbx.",
    ),
    (r'^msgid ".*"\s*\n\s*(?:"|msgstr|msgid_plural)', "a PO catalogue", "Give it as a file named .po."),
    (r'\A\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:', "JSON", "If it has one object a line, give it as a .jsonl file."),
    (r'^"[^"\n]*" *= *".*";\s*$', "a .strings file", RESOURCE_ADVICE),
]


class PlainText(UserText):
    """Editing another format as lines would change its keys and sources too, so that is refused."""

    def __init__(self, path: Path, request: Request) -> None:
        super().__init__(path, request.encoding)
        self.request = request

    def check_start(self, raw: bytes) -> None:
        super().check_start(raw)
        lines = raw.decode(self.encoding, "replace").removeprefix(self.bom).split("\n")[:HEADER_ROWS]
        if suffix(self.path)[1:] not in SIDES and (found := _lookalike(lines, self.request)):
            name = "Standard input" if self.path == Path("-") else self.path
            raise UserError(
                f"{name} looks like {found[0]}, not like one segment a line. {found[1]} "
                "If it is plain text after all, name it .mt, .src or .pe."
            )


def _lookalike(lines: list[str], request: Request) -> tuple[str, str] | None:
    for pattern, name, advice in LOOKALIKES:
        if re.search(pattern, "\n".join(lines), re.MULTILINE):
            return name, advice
    for index, line in enumerate(lines):
        # Under a title, a header is one only if a row follows.
        if "\t" in line and is_header(line.split("\t"), request):
            if index == 0 or "\t" in "".join(lines[index + 1 : index + 3]):
                return "a table with a tab-separated header", "Give it as a file named .tsv."
        elif index == 0 and len(cells := re.split(r"[,;](?! )", line)) > 1 and is_header(cells, request):
            return "a table with a header", "Give it as a file named .csv."
    return None
