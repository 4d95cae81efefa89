"""Reading a request, within its limits, and writing a reply."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl

import msgspec
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from apecore.errors import UserError
from apecore.memory.vetting import MAX_CHARACTERS
from pipeline.server.access import Access

MAX_BYTES, MAX_SEGMENTS, MAX_FIELDS = 2 << 20, 5000, 20
MAX_SECONDS_TO_SEND, MAX_SECONDS_TO_DISCARD = 30, 2


def reply(value: Any, status: int = 200) -> Response:
    headers = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}
    return Response(msgspec.json.encode(value), status, headers, "application/json")


async def read[Body](request: Request, kind: type[Body], access: Access, forms: bool) -> Body:
    """The body of a request that has the key: JSON or, with `forms`, a form or the query as well."""
    data = await _receive(request)
    media_type = request.headers.get("content-type", "").lower()
    try:
        if not forms or "json" in media_type:
            fields = msgspec.json.decode(data, type=dict[str, Any])
        else:
            fields = _form(request.scope["query_string"])
            fields |= await _multipart(request, data) if "multipart" in media_type else _form(data)
        access.check_key(request.headers, fields.pop("api_key", None))
        return msgspec.convert(fields, kind)
    except (msgspec.DecodeError, ValueError, MultiPartException, RecursionError) as error:
        raise UserError(f"Invalid request: {str(error)[:200]}") from None


def check_sides(**sides: list[str] | None) -> None:
    sizes = {name: len(side) for name, side in sides.items() if side is not None}
    if max(sizes.values()) > MAX_SEGMENTS:
        raise HTTPException(413, f"A request may have up to {MAX_SEGMENTS:,} segments.")
    if any(len(segment) > MAX_CHARACTERS for side in sides.values() for segment in side or ()):
        raise HTTPException(413, f"A segment may have up to {MAX_CHARACTERS:,} characters.")
    if len(set(sizes.values())) > 1:
        counts = ", ".join(f"{name} has {size:,}" for name, size in sizes.items())
        raise UserError(f"Invalid request: the lists must have as many segments each, but {counts}.")


async def _receive(request: Request) -> bytes:
    data, chunks = bytearray(), request.stream()
    too_large = int(request.headers.get("content-length", 0)) > MAX_BYTES
    try:
        async with asyncio.timeout(MAX_SECONDS_TO_SEND):
            while not too_large and (chunk := await anext(chunks)):
                data += chunk
                too_large = len(data) > MAX_BYTES
    except TimeoutError, ClientDisconnect:
        raise HTTPException(408, f"A request must arrive whole in {MAX_SECONDS_TO_SEND} seconds.") from None
    if not too_large:
        return bytes(data)
    if "expect" not in request.headers:
        # A client that is cut off while it writes sees a broken pipe, and never the reason.
        with suppress(TimeoutError, ClientDisconnect):
            async with asyncio.timeout(MAX_SECONDS_TO_DISCARD):
                async for _ in chunks:
                    pass
    raise HTTPException(413, f"A request may have up to {MAX_BYTES:,} bytes.")


def _form(data: bytes) -> dict[str, Any]:
    # Starlette's reader would take raw UTF-8, which `curl -d` sends, for Latin-1.
    pairs = parse_qsl(data.decode(), True, errors="strict", max_num_fields=MAX_SEGMENTS + MAX_FIELDS)
    return _fields(pairs)


async def _multipart(request: Request, data: bytes) -> dict[str, Any]:
    async def stream() -> AsyncGenerator[bytes]:
        yield data

    limits = {"max_files": 0, "max_fields": MAX_FIELDS, "max_part_size": MAX_BYTES}
    return _fields((await MultiPartParser(request.headers, stream(), **limits).parse()).multi_items())


def _fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A repeated field is a list."""
    values: dict[str, list[Any]] = {}
    for name, value in pairs:
        values.setdefault(name, []).append(value)
    return {name: each if len(each) > 1 else each[0] for name, each in values.items()}
