"""Adding elements and attributes to XML, and leaving every other byte as it is."""

import re

from apecore.formats.xml.tree import Node, Window

ATTRIBUTE = re.compile(r"""\s+([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""")


class Splices:
    """Changes within an element. Those at one offset keep the order in which they were made."""

    def __init__(self, window: Window, parent: Node) -> None:
        self.window, self.parent = window, parent
        self._changes: list[tuple[int, int, str]] = []

    def opening(self, node: Node) -> str:
        return self.window.tag(node.start, node.end)

    def content(self, node: Node) -> str:
        return self.window.markup(node.start, node.end)[len(self.opening(node)) :]

    def after(self, node: Node) -> int:
        """The offset past its end tag."""
        if self.opening(node).endswith("/>"):
            return node.end
        close = self._encoded(">")
        return self.window.data.index(close, node.end - self.window.offset) + self.window.offset + len(close)

    def indent(self, node: Node) -> str:
        """The line break and spaces before it, if it starts a line."""
        width = len(self._encoded(" "))
        before = self.window.raw(max(self.parent.start, node.start - 100 * width), node.start)
        found = re.search(r"\r?\n[ \t]*\Z", before.decode(self.window.encoding, "ignore"))
        return found[0] if found else ""

    def replace(self, start: int, end: int, markup: str) -> None:
        self._changes.append((start, end, markup))

    def insert(self, offset: int, markup: str) -> None:
        self.replace(offset, offset, markup)

    def set_attributes(self, node: Node, **values: str | None) -> None:
        opening = self.opening(node)
        self.replace(node.start, node.start + len(self._encoded(opening)), with_attributes(opening, values))

    def result(self) -> bytes:
        """All of the element but its end tag."""
        parts, position = [], self.parent.start
        for start, end, markup in sorted(self._changes, key=lambda change: change[:2]):
            parts += [self.window.raw(position, start), self._encoded(markup)]
            position = end
        return b"".join([*parts, self.window.raw(position, self.parent.end)])

    def _encoded(self, markup: str) -> bytes:
        return self.window.encode(markup)


def with_attributes(opening: str, values: dict[str, str | None]) -> str:
    """A start tag with these values, which need no escaping. None takes an attribute away."""
    kept = ATTRIBUTE.sub(lambda match: "" if match[1] in values else match[0], opening)
    end = "/>" if kept.endswith("/>") else ">"
    added = [f' {name}="{value}"' for name, value in values.items() if value is not None]
    return "".join([kept.removesuffix(end).rstrip(), *added, end])


def name_of(opening: str) -> str:
    return re.split(r"[\s/>]", opening[1:], maxsplit=1)[0]


def prefix_of(opening: str) -> str:
    """With its colon."""
    return "".join(name_of(opening).rpartition(":")[:2])
