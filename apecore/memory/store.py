"""The SQLite file that holds post-edits.

It uses the rollback journal, and no connection outlives a transaction. So it is one file at rest, which can
be copied, read from a read-only volume, and used after a fork.
"""

import os
import sqlite3
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from xxhash import xxh3_64_intdigest

from apecore.editing.composing import composed
from apecore.errors import UserError
from apecore.storage.files import TEMPORARY
from apecore.storage.locks import locked

APPLICATION_ID, VERSION = 0x41504D4D, 1
WAIT_SECONDS = 20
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
# One thread at a time, and none during a fork: the child would inherit a lock that nobody releases.
LOCK = threading.RLock()
os.register_at_fork(before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=LOCK.release)


def digest(*texts: str) -> int:
    return xxh3_64_intdigest("\1".join(texts).encode(errors="surrogatepass")) >> 1


class PostEdit(NamedTuple):
    src: str | None
    mt: str
    pe: str
    context: str | None = None  # The name that its file gives the segment.

    def composed(self) -> "PostEdit":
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


class Store:
    """A file that others may be changing. The first write makes it, no more readable than `peers()`."""

    def __init__(self, path: Path, peers: Callable[[], list[Path]] = list) -> None:
        self.path, self._peers = path.absolute(), peers

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        with LOCK, self._explained(), closing(self._connect()) as connection:
            connection.execute("BEGIN")
            yield self._checked(connection)

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        """All is on disk when the block ends, or none of it is."""
        with LOCK, self._explained():
            self._prepare()
            with closing(self._connect()) as connection:
                connection.executescript(
                    "PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON; PRAGMA cache_size = -65536;"
                    "BEGIN IMMEDIATE"
                )
                yield self._checked(connection)
                if connection.total_changes:
                    connection.execute(_NEW_VERSION)
                connection.execute("COMMIT")

    def _connect(self) -> sqlite3.Connection:
        if not self.path.exists():
            return _blank()
        return sqlite3.connect(f"{self.path.as_uri()}?mode=rw", WAIT_SECONDS, isolation_level=None, uri=True)

    def _prepare(self) -> None:
        allowed, group = _access(self._peers())
        if self.path.exists():
            with suppress(PermissionError):  # Only its owner can follow the weights.
                if (mode := self.path.stat().st_mode & 0o777) & ~allowed:
                    self.path.chmod(mode & allowed)
            return
        # Made whole and then named, so that an empty file is always a damaged one.
        with locked(self.path.with_name(f"{TEMPORARY}{self.path.name}.lock"), self.path.name):
            if not self.path.exists():
                handle, name = tempfile.mkstemp(prefix=TEMPORARY, dir=self.path.parent)
                with os.fdopen(handle, "wb") as file, closing(_blank()) as blank:
                    file.write(blank.serialize())
                    file.flush()
                    with suppress(PermissionError):
                        os.fchown(handle, -1, group)
                    same_group = os.fstat(handle).st_gid == group
                    os.fchmod(handle, allowed if same_group else allowed & 0o707)
                    os.fsync(handle)
                Path(name).replace(self.path)

    def _checked(self, connection: sqlite3.Connection) -> Transaction:
        header = [connection.execute(f"PRAGMA {name}").fetchone()[0] for name in _HEADER]
        if header[0] != APPLICATION_ID:
            raise sqlite3.DatabaseError("it is not a memory of post-edits")
        if header[1] != VERSION:
            raise UserError(f"{self.path} was written by a later release. Install that one.")
        return Transaction(connection)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                why = f"is locked: another program has held it for {WAIT_SECONDS} seconds. Try again later"
            elif code in _UNUSABLE:
                why = f"cannot be used: {error}. Check its permissions, and the space on its disk"
            else:
                why = f"is damaged: {error}. Put back a copy, or move it away to start an empty one"
            raise UserError(f"The memory {self.path} {why}.") from error
        except OSError as error:
            raise UserError(f"The memory {self.path} cannot be used: {error.strerror}.") from error


class Sealed(Store):
    """A store that never changes. It is held open, and so outlives the retraining that removes its file."""

    def __init__(self, path: Path | None) -> None:
        super().__init__(path or Path())
        with LOCK, self._explained():
            options: dict[str, Any] = {"uri": True, "check_same_thread": False}
            connection = sqlite3.connect(f"{self.path.as_uri()}?immutable=1", **options) if path else _blank()
            self._transaction = self._checked(connection)

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        with LOCK, self._explained():
            yield self._transaction


class Scratch(Sealed):
    """An empty store that is never saved."""

    def __init__(self) -> None:
        super().__init__(None)

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        with self.reading() as transaction:
            yield transaction
            transaction.execute(_NEW_VERSION)


@contextmanager
def sealing(path: Path) -> Iterator[Transaction]:
    """Write a `Sealed` store, or add to one that is not in use: the same bytes for the same post-edits."""
    schema = "" if path.exists() else SCHEMA
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(f"PRAGMA journal_mode = OFF; PRAGMA cache_size = -262144; {schema}")
        yield Transaction(connection)
        connection.execute("UPDATE state SET version = 1")
        connection.commit()


_NEW_VERSION = "UPDATE state SET version = random(), removals = iif(removals, removals, random())"
_HEADER = ("application_id", "user_version")
_UNUSABLE = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


def _access(paths: list[Path]) -> tuple[int, int]:
    """The permissions that all of `paths` grant, and their group."""
    mode, group = 0o666, -1
    for path in paths:
        with suppress(FileNotFoundError):
            status = path.stat()
            mode, group = mode & status.st_mode, status.st_gid
    return (mode | 0o600 if group >= 0 else 0o600), group


def _blank() -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    connection.executescript(SCHEMA)
    return connection
