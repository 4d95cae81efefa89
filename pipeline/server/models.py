"""The models that are being served. They follow the disk, and outlast what goes wrong on it."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path
from threading import Lock

from starlette.exceptions import HTTPException

from apecore.editing.editor import Result
from apecore.errors import UserError, explain
from apecore.memory.memory import Learnt
from apecore.progress import log
from pipeline.model_directory import MODEL
from pipeline.model_folder import ModelFolder, Opener, Pair, command_for
from pipeline.post_editor import PostEditor
from pipeline.server.batching import Batcher
from pipeline.server.engine import Engine

SECONDS_BETWEEN_SCANS, SECONDS_BETWEEN_RETRIES = 1, 5
# Editing these loads the kernels and libraries that a model needs only on first use.
WARM_UP = ["Café’s <b>%s</b>: it's 1.5 (a-b), etc.", "See [the *list*](a.md) of {count} files."]


class LiveModel:
    """One model directory, opened again whenever training has replaced its model."""

    def __init__(self, path: Path, opener: Opener) -> None:
        self._path, self._opener = path, opener
        self._editor: PostEditor | None = None
        self._version: object = ()
        self.fault: str | None = None  # Why what is on the disk cannot be opened.
        self._retry_at = 0.0
        self._opening = Lock()
        self._with_source = Batcher[tuple[str, str], Result](
            lambda pairs: self.editor().edit(*zip(*pairs, strict=True))
        )
        self._without_source = Batcher[str, Result](lambda mt: self.editor().edit(mt))

    async def edit(self, mt: list[str], src: list[str] | None) -> list[Result]:
        if src is None:
            return await self._without_source(mt)
        return await self._with_source(list(zip(mt, src, strict=True)))

    async def learn(self, mt: list[str], pe: list[str], src: list[str] | None) -> Learnt:
        return await asyncio.to_thread(lambda: self.editor().learn(mt=mt, pe=pe, src=src))

    def editor(self) -> PostEditor:
        with self._opening:
            version = self._version_on_disk()
            # A copy that is under way mends itself with no further change to model.json.
            if version != self._version or (self.fault and time.monotonic() > self._retry_at):
                self._version = version
                self._open()
        if self._editor is None:
            raise HTTPException(503, self.fault)
        return self._editor

    def _version_on_disk(self) -> object:
        with suppress(OSError):
            status = (self._path / MODEL).stat()
            return status.st_ino, status.st_size, status.st_mtime_ns
        return None

    def _open(self) -> None:
        try:
            editor = ModelFolder(self._path, self._opener).load(self._path)
            editor.edit(WARM_UP, WARM_UP)
        except Exception as error:
            fault = explain(error) or f"{self._path} cannot be opened ({type(error).__name__})."
            if self._editor and fault != self.fault:
                log.warning("%s The earlier model stays in service.", fault)
            self.fault, self._retry_at = fault, time.monotonic() + SECONDS_BETWEEN_RETRIES
            return
        log.info("Opened %s%s.", self._path, " again" if self._editor else "")
        self._editor, self.fault = editor, None


class Models:
    """`command` is the engine, which has `seconds` for a request."""

    def __init__(self, path: Path, opener: Opener, command: str | None, seconds: float) -> None:
        self._opener, self._command, self._seconds = opener, command, seconds
        self._folder, self._scanned = ModelFolder(path), time.monotonic()
        self._live = {each: LiveModel(each, opener) for each in self._folder.pairs}
        self._engines: dict[str, Engine] = {}
        for model in self._live.values():
            with suppress(HTTPException):
                model.editor()
        if len(faults := self.faults()) == len(self._live):
            raise UserError(faults[0])
        for fault in faults:
            log.warning("%s", fault)

    def faults(self) -> list[str]:
        return [model.fault for model in self._live.values() if model.fault]

    def pairs(self) -> list[Pair]:
        return list(dict.fromkeys(self._scan().pairs.values()))

    def find(self, target: str | None, source: str | None) -> tuple[Pair, LiveModel]:
        folder = self._scan()
        path = folder.find(target, source)
        if path not in self._live:
            self._live[path] = LiveModel(path, self._opener)
        return folder.pairs[path], self._live[path]

    def serves(self, target: str, source: str) -> bool:
        with suppress(UserError):
            return bool(self.find(target, source))
        return False

    def engine(self, pair: Pair) -> Engine:
        if not self._command:
            raise UserError("This request has no MT, and the server was started without --mt-command.")
        if pair.target not in self._engines:
            self._engines[pair.target] = Engine(command_for(self._command, pair.target), self._seconds)
        return self._engines[pair.target]

    def _scan(self) -> ModelFolder:
        if time.monotonic() - self._scanned > SECONDS_BETWEEN_SCANS:
            self._scanned = time.monotonic()
            with suppress(UserError, OSError):
                folder = ModelFolder(self._folder.path)
                # A model that has gone is most likely being swapped for another.
                for path, pair in self._folder.pairs.items():
                    if pair not in folder.pairs.values():
                        folder.pairs.setdefault(path, pair)
                self._folder = folder
        return self._folder
