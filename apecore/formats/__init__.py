"""Users' own files: line-aligned text, tables, TMX, XLIFF and PO."""

from apecore.formats.editing import post_edit_file
from apecore.formats.pairing import read_scored
from apecore.formats.reading import read_corpus
from apecore.formats.specs import absolute, resolve
from apecore.formats.suffixes import is_plain

__all__ = ["absolute", "is_plain", "post_edit_file", "read_corpus", "read_scored", "resolve"]
