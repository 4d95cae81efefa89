"""The OpenAPI description, made from the routes' own types."""

from typing import Any

import msgspec

from apecore.version import installed_version
from pipeline.server.routes import Operation

JSON, FORMS = "application/json", ("application/x-www-form-urlencoded", "multipart/form-data")


class Failure(msgspec.Struct):
    error: str


def describe(operations: list[Operation]) -> dict[str, Any]:
    replies = [operation.answer.__annotations__["return"] for operation in operations]
    kinds = [Failure, *replies, *(operation.body for operation in operations if operation.body)]
    references, components = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")

    def content(kind: type, *media_types: str) -> dict[str, Any]:
        return {"content": {each: {"schema": references[kinds.index(kind)]} for each in (JSON, *media_types)}}

    paths = {}
    for operation, reply in zip(operations, replies, strict=True):
        entry: dict[str, Any] = {
            "operationId": operation.answer.__name__,
            "summary": operation.answer.__doc__,
            "responses": {
                "200": {"description": "Done.", **content(reply)},
                "default": {"description": "What went wrong.", **content(Failure)},
            },
        }
        if operation.body:
            entry["requestBody"] = {"required": True, **content(operation.body, *FORMS * operation.forms)}
            entry["security"] = [{}, {"key": []}]
        paths[operation.path] = {"post" if operation.body else "get": entry}
    return {
        "openapi": "3.1.0",
        "info": {"title": "chained-ape", "version": installed_version("chained-ape") or "0"},
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }
