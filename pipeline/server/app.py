"""The ASGI application: what every request goes through, and how it fails."""

import traceback
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from apecore.errors import UserError, explain
from apecore.progress import log
from pipeline.server import libretranslate, routes
from pipeline.server.access import Access
from pipeline.server.bodies import read, reply
from pipeline.server.models import Models
from pipeline.server.openapi import Failure, describe
from pipeline.server.routes import Operation

MAX_REQUESTS = 256  # At work or waiting, which bounds the memory that they hold.


def make_app(models: Models, access: Access) -> Starlette:
    operations = [*routes.OPERATIONS, *libretranslate.OPERATIONS]
    description, requests = describe(operations), 0

    async def openapi(_: Models) -> dict[str, Any]:
        return description

    async def post(request: Request, operation: Operation, body: type) -> Any:
        nonlocal requests
        if requests >= MAX_REQUESTS:
            raise HTTPException(429, f"The server is busy with {MAX_REQUESTS} requests. Try again later.")
        requests += 1
        try:
            return await operation.answer(models, await read(request, body, access, operation.forms))
        finally:
            requests -= 1

    def route(operation: Operation) -> Route:
        async def endpoint(request: Request) -> Response:
            try:
                access.refuse_pages(request.headers)
                body = operation.body
                return reply(await (post(request, operation, body) if body else operation.answer(models)))
            except Exception as error:
                return await _failure(request, error)

        return Route(operation.path, endpoint, methods=["POST" if operation.body else "GET"])

    everything = [*operations, Operation("/openapi.json", openapi)]
    app = Starlette(routes=list(map(route, everything)), exception_handlers={HTTPException: _failure})
    app.router.redirect_slashes = False  # A redirect would repeat a Host that nothing has checked.
    return app


async def _failure(request: Request, error: Exception) -> Response:
    """Only our own messages are logged: any other may quote a segment."""
    if isinstance(error, UserError):
        return reply(Failure(str(error)), 400)
    if isinstance(error, HTTPException):
        if error.status_code >= 500:
            log.warning("%s: %s", request.url.path, error.detail)
        return reply(Failure(error.detail), error.status_code)
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("%s: %s at\n%s", request.url.path, type(error).__name__, frames)
    return reply(Failure(explain(error) or "The server failed. Its log says where."), 500)
