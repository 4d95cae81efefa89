"""The user's MT engine, for clients that send only the source."""

import asyncio
from collections import OrderedDict

from starlette.exceptions import HTTPException

from apecore.data.mt_command import TIMEOUT_VARIABLE, EngineError, translate
from pipeline.server.batching import Batcher

WORKERS = 2  # So that one run that hangs does not hold up every request.
MAX_REMEMBERED, MAX_REMEMBERED_CHARACTERS = 10_000, 2000


class Engine:
    def __init__(self, command: str, seconds: float) -> None:
        self._seconds = seconds
        self._batcher = Batcher[str, str](lambda src: translate(command, src, max_seconds=seconds), WORKERS)
        self._served: OrderedDict[str, str] = OrderedDict()

    async def translate(self, src: list[str]) -> list[str]:
        try:
            async with asyncio.timeout(self._seconds):
                mt = await self._batcher(src)
        except TimeoutError:
            raise HTTPException(
                504,
                f"The MT engine timed out after {self._seconds:g} seconds. "
                f"If it needs longer, start the server with {TIMEOUT_VARIABLE} set to a number of seconds.",
            ) from None
        except EngineError as error:
            # Not its whole message: what the engine said may hold a segment, or the user's key to a service.
            raise HTTPException(502, f"The MT engine {error.cause}") from None
        for source, target in zip(src, mt, strict=True):
            if len(source) + len(target) <= MAX_REMEMBERED_CHARACTERS:
                self._served[source] = target
                self._served.move_to_end(source)
        while len(self._served) > MAX_REMEMBERED:
            self._served.popitem(last=False)
        return mt

    async def recall(self, src: list[str]) -> list[str]:
        """The MT that was last served, where it is still known: an engine need not repeat itself."""
        known = {source: self._served[source] for source in src if source in self._served}
        unknown = [source for source in src if source not in known]
        known.update(zip(unknown, await self.translate(unknown), strict=True))
        return [known[source] for source in src]
