"""Which format a file has, going by its name."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from apecore.errors import UserError
from apecore.formats.unit import Piece, Request

SIDES = ("src", "mt", "pe")
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
# Each of these modules has a function `pieces(path, request)`.
MODULES = {
    ".csv": "tables.delimited",
    ".tsv": "tables.delimited",
    ".xlsx": "tables.xlsx",
    ".jsonl": "tables.jsonl",
    ".ndjson": "tables.jsonl",
    ".tmx": "xml.tmx",
    ".xlf": "xml.xliff",
    ".xliff": "xml.xliff",
    ".sdlxliff": "xml.xliff",
    ".mqxliff": "xml.xliff",
    ".po": "gettext.po",
}
RESOURCES = """.strings .stringsdict .xcstrings .plist .yml .yaml .toml .properties .ini .cfg .conf .lang
.ftl .resx .resw .resjson .rc .arb .json5 .jsonc .dtd .php .js .wxl .srt .vtt .ass .docx .pptx .odt .idml"""
RESOURCE_ADVICE = "Export its strings as XLIFF, PO or a table, with your localisation tool."
# Editing one of these as plain lines would damage its keys or markup.
ADVICE = {
    **dict.fromkeys(RESOURCES.split(), RESOURCE_ADVICE),
    **dict.fromkeys((".xls", ".xlsm", ".xlsb", ".ods"), "Save it as .xlsx or .csv."),
    **dict.fromkeys((".zip", ".mqxlz", ".sdlppx", ".sdlrpx"), "Unzip it, and name the files inside."),
    **dict.fromkeys((".mxliff", ".txlf", ".ts"), "Export it as standard XLIFF."),
    ".xml": "If it is XLIFF or TMX, name it .xlf or .tmx.",
    ".pot": "A template has no translations; name the .po file.",
    ".json": "If it has one JSON object a line, name it .jsonl.",
    ".tbx": "A termbase has no segments.",
    ".mo": "Turn it into a .po file with msgunfmt.",
}


def uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix in COMPRESSIONS else path


def suffix(path: Path) -> str:
    return uncompressed(path).suffix.lower()


def is_plain(path: Path) -> bool:
    """Whether the file has one segment a line."""
    if suffix(path) in ADVICE:
        raise UserError(f"{path}: {suffix(path)} files are not supported. {ADVICE[suffix(path)]}")
    return suffix(path) not in MODULES


def check_regular(path: Path) -> None:
    if path.exists() and not path.is_file() and not path.is_dir():
        raise UserError(
            f"{path} is a pipe or a device, and only plain lines can be read from one. Save it first."
        )


def read_pieces(path: Path, request: Request) -> Iterator[Piece]:
    check_regular(path)
    return import_module(f"apecore.formats.{MODULES[suffix(path)]}").pieces(path, request)
