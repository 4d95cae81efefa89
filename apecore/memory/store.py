"""What a store of post-edits holds: its tables, and the queries on them."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from xxhash import xxh3_64_intdigest

from apecore.editing.composing import composed

APPLICATION_ID, VERSION = 0x41504D4D, 1
MAX_RIVALS = 32  # The latest post-edits of one source that are looked at.
SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
CREATE TABLE post_edits (
    id INTEGER PRIMARY KEY AUTOINCREMENT, src TEXT, mt TEXT NOT NULL, pe TEXT NOT NULL, context TEXT,
    checksum INTEGER
);
CREATE TABLE keys (key INTEGER, id INTEGER, PRIMARY KEY (key, id)) WITHOUT ROWID;
CREATE TABLE lessons (id INTEGER PRIMARY KEY, identity INTEGER, checksum INTEGER, lesson BLOB);
CREATE TABLE forgotten (digest INTEGER PRIMARY KEY);
CREATE TABLE state (version INTEGER, removals INTEGER);
INSERT INTO state VALUES (0, 0);
"""


def digest(*texts: str) -> int:
    return xxh3_64_intdigest("\1".join(texts).encode(errors="surrogatepass")) >> 1


class PostEdit(NamedTuple):
    src: str | None
    mt: str
    pe: str
    context: str | None = None  # The name that its file gives the segment.

    def composed(self) -> PostEdit:
        """With its source and MT in the form in which an `Editor` looks them up."""
        return self._replace(src=composed(self.src) if self.src else None, mt=composed(self.mt))

    @property
    def identity(self) -> int:
        """All that is kept of it once it is forgotten."""
        return digest(self.src or self.mt, self.pe)


class State(NamedTuple):
    """Each is a random number, drawn anew by any change, or by a removal."""

    version: int = 0
    removals: int = 0


class Transaction:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.execute = connection.execute

    def state(self) -> State:
        return State(*self.execute("SELECT version, removals FROM state").fetchone())

    def find(self, key: int, limit: int = MAX_RIVALS) -> list[tuple[int, PostEdit]]:
        """The latest first. A negative `limit` is none."""
        query = (
            "SELECT id, src, mt, pe, context, checksum FROM keys JOIN post_edits USING (id) "
            "WHERE key = ? ORDER BY keys.id DESC LIMIT ?"
        )
        return [(row[0], _intact(*row[1:])) for row in self.execute(query, (key, limit))]

    def get(self, number: int) -> PostEdit:
        query = "SELECT src, mt, pe, context, checksum FROM post_edits WHERE id = ?"
        return _intact(*self.execute(query, (number,)).fetchone())

    def latest(self, limit: int) -> list[PostEdit]:
        query = "SELECT src, mt, pe, context, checksum FROM post_edits ORDER BY id DESC LIMIT ?"
        return [_intact(*row) for row in self.execute(query, (limit,))]

    def lessons(self, after: int) -> Iterator[tuple[int, int, bytes]]:
        """The id, the post-edit's identity and the lesson, from the latest back."""
        query = "SELECT id, identity, checksum, lesson FROM lessons WHERE id > ? ORDER BY id DESC"
        for number, identity, checksum, lesson in self.execute(query, (after,)):
            if not isinstance(lesson, bytes) or checksum != xxh3_64_intdigest(lesson) >> 1:
                raise sqlite3.DatabaseError("a lesson has changed")
            yield number, identity, lesson

    def is_empty(self) -> bool:
        return not self.execute("SELECT 1 FROM post_edits LIMIT 1").fetchone()

    def is_forgotten(self, digest: int) -> bool:
        return bool(self.execute("SELECT 1 FROM forgotten WHERE digest = ?", (digest,)).fetchone())

    def forgotten(self) -> set[int]:
        return {digest for (digest,) in self.execute("SELECT digest FROM forgotten")}

    def add(self, post_edit: PostEdit, keys: Iterable[int], lesson: bytes | None) -> None:
        number = self.execute(
            "INSERT INTO post_edits VALUES (NULL, ?, ?, ?, ?, ?)", (*post_edit, _checksum(post_edit))
        ).lastrowid
        for key in keys:
            self.execute("INSERT INTO keys VALUES (?, ?)", (key, number))
        if lesson:
            self.execute(
                "INSERT INTO lessons VALUES (?, ?, ?, ?)",
                (number, post_edit.identity, xxh3_64_intdigest(lesson) >> 1, lesson),
            )

    def remove(self, number: int, keys: Iterable[int]) -> None:
        for table in ("post_edits", "lessons"):
            self.execute(f"DELETE FROM {table} WHERE id = ?", (number,))
        for key in keys:
            self.execute("DELETE FROM keys WHERE key = ? AND id = ?", (key, number))
        self.execute("UPDATE state SET removals = random()")

    def mark_forgotten(self, digest: int) -> None:
        self.execute("INSERT OR IGNORE INTO forgotten VALUES (?)", (digest,))
        self.execute("UPDATE state SET removals = random()")


def _checksum(fields: Iterable[object]) -> int:
    """SQLite checks the shape of its pages, but not what they hold."""
    return digest(*map(str, fields))


def _intact(*row: Any) -> PostEdit:
    if _checksum(row[:-1]) != row[-1]:
        raise sqlite3.DatabaseError("a post-edit has changed")
    return PostEdit(*row[:-1])
