"""The SQLite file that holds post-edits.

It uses the rollback journal, and no connection outlives a transaction. So it is one file at rest, which can
be copied, read from a read-only volume, and used after a fork.
"""

import os
import sqlite3
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from apecore.errors import UserError
from apecore.memory.store import APPLICATION_ID, SCHEMA, VERSION, Transaction
from apecore.storage.files import TEMPORARY
from apecore.storage.locks import locked

WAIT_SECONDS = 20
# One thread at a time, and none during a fork: the child would inherit a lock that nobody releases.
LOCK = threading.RLock()
os.register_at_fork(before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=LOCK.release)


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
        return sqlite3.connect(
            f"{self.path.as_uri()}?mode=rw", timeout=WAIT_SECONDS, isolation_level=None, uri=True
        )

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
