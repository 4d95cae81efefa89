"""Reading a shard, a WET file or plain text, in blocks of whole lines."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

from xopen import xopen

from apecore.crawl.language import label_rules_out
from apecore.crawl.sentences import split_sentences

BLOCK = 1 << 18  # Bytes. Small enough to stay in the processor's cache, and longer than any paragraph.
FOREIGN_PAGE = "on a page in another language"


def read_shard(path: Path, language: str, skipped: Counter[str]) -> Iterator[str]:
    """Blocks with one segment a line. Bytes that are not UTF-8 come as lone surrogates.

    `skipped` counts the lines of the pages that the crawl labels as being in other languages.
    """
    if path.suffix == ".gz" and not path.stat().st_size:
        raise ValueError("it has no bytes")
    with xopen(path, "rb", threads=0) as file:
        first = file.readline(BLOCK).removeprefix(b"\xef\xbb\xbf")
        if first.rstrip() in (b"WARC/1.0", b"WARC/1.1"):
            blocks = whole_lines(_pages(file, language, skipped))
            yield from (split_sentences(block, language) for block in blocks)
        else:
            yield from whole_lines(chain([first], chunks(file)))


def chunks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, BLOCK), b"")


def whole_lines(pieces: Iterable[bytes]) -> Iterator[str]:
    """Regroup bytes into text that ends in a line feed. No piece may be longer than a block."""
    rest = b""
    for piece in pieces:
        lines, newline, rest = (rest + piece).rpartition(b"\n")
        rest = rest[: BLOCK + 1]
        if newline:
            yield _decode(lines + newline)
    if rest:
        yield _decode(rest + b"\n")


def _decode(lines: bytes) -> str:
    if (first_end := lines.index(b"\n")) > BLOCK:
        # It may have lost its middle, so no sentence must be cut from it. It will be counted as too long.
        lines = b"-" * BLOCK + lines[first_end:]
    return (lines.replace(b"\r\n", b"\n") if b"\r" in lines else lines).decode("utf-8", "surrogateescape")


def _pages(file: IO[bytes], language: str, skipped: Counter[str]) -> Iterator[bytes]:
    """The text of each page, in pieces, from a WET file whose first line has been read."""
    while True:
        headers = {}
        while line := file.readline(BLOCK).strip():
            name, _, value = line.lower().partition(b":")
            headers[name] = value.strip()
        if not headers.get(b"content-length", b"").isdigit():
            raise ValueError("a record has no Content-Length")
        if headers.get(b"warc-type") == b"response":
            raise ValueError("it holds HTTP responses; use the crawl's WET files, not its WARC files")
        is_page = headers.get(b"warc-type") == b"conversion"
        label = headers.get(b"warc-identified-content-language", b"").decode("latin-1")
        left = int(headers[b"content-length"])
        while left:
            piece = file.read(min(left, BLOCK))
            if not piece:
                raise ValueError("it ends in the middle of a record")
            left -= len(piece)
            piece += b"" if left or piece.endswith(b"\n") else b"\n"
            if is_page and label_rules_out(label, language):
                skipped[FOREIGN_PAGE] += piece.count(b"\n")
            elif is_page:
                yield piece
        while (line := file.readline(BLOCK)).isspace():
            pass
        if not line:
            return
        if not line.startswith(b"WARC/"):
            raise ValueError("a record is longer than its Content-Length")
