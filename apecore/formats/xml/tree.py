"""Streaming XML as small trees that know their place in the file, so that edits can be spliced in.

Serialising a tree would respell quotes, entities and line ends; copying the bytes around an edit cannot.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from itertools import chain
from typing import NamedTuple
from xml.parsers import expat

import msgspec

from apecore.errors import UserError
from apecore.formats.streams import MAX_RECORD_BYTES, too_large
from apecore.formats.unit import Piece

MAX_DEPTH = 200
COMMENT = "#comment"
XML_LANG = "http://www.w3.org/XML/1998/namespace lang"
MARKUP = re.compile(r"""<!--.*?-->|<\?.*?\?>|<(?:[^'">]+|"[^"]*"|'[^']*')*+>""", re.DOTALL)
UTF_16_STARTS = {b"\xff\xfe": "utf-16-le", b"<\0": "utf-16-le", b"\xfe\xff": "utf-16-be", b"\0<": "utf-16-be"}


class Node(msgspec.Struct, gc=False, eq=False):
    """An element. `name` has no namespace; an attribute in one is keyed `"NAMESPACE name"`."""

    name: str
    attributes: dict[str, str]
    children: list[Node | str]
    # The offsets of its start tag and of its end tag.
    start: int
    end: int
    # With its namespace, as an attribute is keyed.
    full_name: str = ""

    def all(self, name: str) -> list[Node]:
        return [child for child in self.children if isinstance(child, Node) and child.name == name]

    def first(self, name: str) -> Node | None:
        for child in self.children:
            if isinstance(child, Node) and child.name == name:
                return child
        return None

    def below(self, name: str) -> Iterator[Node]:
        """The outermost descendants of that name."""
        for child in self.children:
            if isinstance(child, Node):
                yield from [child] if child.name == name else child.below(name)

    def text(self) -> str:
        return "".join([child if isinstance(child, str) else child.text() for child in self.children])


class Window(NamedTuple):
    """The bytes of a file from `offset` on."""

    data: bytes
    offset: int
    encoding: str

    def raw(self, start: int, end: int) -> bytes:
        return self.data[start - self.offset : end - self.offset]

    def markup(self, start: int, end: int) -> str:
        return self.raw(start, end).decode(self.encoding)

    def tag(self, start: int, limit: int) -> str:
        """The tag or comment at `start`, which ends before `limit`."""
        match = MARKUP.match(self.markup(start, limit))
        assert match
        return match[0]

    def encode(self, markup: str) -> bytes:
        return markup.encode(self.encoding, "xmlcharrefreplace")


# An element, and its ancestors from the root down.
Nested = tuple[Node, list[Node]]
# What stands for the bytes between these offsets.
Placed = tuple[int, int, Piece]


def splice(
    blocks: Iterable[bytes],
    label: object,
    root: str,
    names: Collection[str],
    read_unit: Callable[[Node, list[Node], Window], Iterable[Placed]],
) -> Iterator[Piece]:
    """Cut a file into the segments that `read_unit` finds in the elements called `names`, and the rest."""
    for window, units, done in _windows(blocks, label, root, names):
        position = window.offset
        for node, ancestors in units:
            for start, end, segment in read_unit(node, ancestors, window):
                yield window.raw(position, start)
                yield segment
                position = end
        yield window.raw(position, done)


def elements(blocks: Iterable[bytes], label: object, root: str, names: Collection[str]) -> Iterator[Node]:
    return (node for node, _ in nested(blocks, label, root, names))


def nested(blocks: Iterable[bytes], label: object, root: str, names: Collection[str]) -> Iterator[Nested]:
    return (unit for _, units, _ in _windows(blocks, label, root, names) for unit in units)


def _windows(
    blocks: Iterable[bytes], label: object, root: str, names: Collection[str]
) -> Iterator[tuple[Window, list[Nested], int]]:
    """Each stretch of the file, the units in it, and the offset at which the next stretch starts."""
    builder = _Builder(label, root, names)
    data, offset = b"", 0
    for block in chain(blocks, [b""]):
        data += block
        if offset == 0:
            builder.encoding = UTF_16_STARTS.get(data[:2], builder.encoding)
        units = builder.feed(block)
        done = builder.done if block else offset + len(data)
        yield Window(data, offset, builder.encoding), units, done
        data, offset = data[done - offset :], done
        if len(data) > MAX_RECORD_BYTES:
            raise too_large(label, builder.parser.CurrentLineNumber)


@cache
def _local_name(name: str) -> str:
    return name.rpartition(" ")[2]


class _Builder:
    """Builds trees for the wanted elements only, so that memory does not grow with the file."""

    def __init__(self, label: object, root: str, names: Collection[str]) -> None:
        self.label, self.root, self.names = label, root, names
        self.encoding = ""
        self.ancestors: list[Node] = []
        self.open: list[Node] = []
        self.units: list[Nested] = []
        # No unfinished unit starts before this offset.
        self.done = 0
        self.parser = parser = expat.ParserCreate(namespace_separator=" ")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self.start, self.end
        parser.CharacterDataHandler = self.text
        parser.CommentHandler = parser.ProcessingInstructionHandler = self.comment
        parser.XmlDeclHandler = self.declaration
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self.entity

    def feed(self, block: bytes) -> list[Nested]:
        try:
            self.parser.Parse(block, not block)
        except expat.ExpatError as error:
            raise self.error(f"malformed XML ({expat.ErrorString(error.code)}).") from error
        except (ValueError, LookupError) as error:
            raise self.error(f"the encoding {self.encoding} is not supported. Save it as UTF-8.") from error
        units, self.units = self.units, []
        return units

    def error(self, cause: str) -> UserError:
        return UserError(f"{self.label}, line {self.parser.CurrentLineNumber}: {cause}")

    def declaration(self, _version: str, encoding: str | None, _standalone: int) -> None:
        self.encoding = self.encoding or encoding or ""

    def entity(self, name: str, *_: object) -> None:
        raise self.error(f"custom XML entities, such as '{name}', are refused. Write out their text.")

    def start(self, name: str, attributes: dict[str, str]) -> None:
        offset = self.parser.CurrentByteIndex
        node = Node(_local_name(name), attributes, [], offset, offset, name)
        stack = self.open
        if stack:
            stack[-1].children.append(node)
        else:
            self.done = offset
            if not self.ancestors:
                self.encoding = self.encoding or "utf-8"
                if node.name not in self.root.split("|"):
                    raise self.error(f"expected a <{self.root}> document, but found <{node.name}>.")
            if node.name not in self.names:
                stack = self.ancestors
        stack.append(node)
        if len(stack) > MAX_DEPTH:
            raise self.error(f"elements are nested more than {MAX_DEPTH} deep.")

    def end(self, _name: str) -> None:
        if not self.open:
            self.ancestors.pop()
            return
        node = self.open.pop()
        node.end = self.parser.CurrentByteIndex
        if not self.open:
            self.done = node.end
            self.units.append((node, self.ancestors.copy()))

    def text(self, text: str) -> None:
        if self.open:
            self.open[-1].children.append(text)
        else:
            self.done = self.parser.CurrentByteIndex

    def comment(self, *_: str) -> None:
        if self.open:
            offset = self.parser.CurrentByteIndex
            self.open[-1].children.append(Node(COMMENT, {}, [], offset, offset))
