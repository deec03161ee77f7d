"""The API's reference, made from the routes themselves. It holds nothing private, so anyone may read it."""

from collections import defaultdict
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute

from ticketsmith.web.access import Needs, identify
from ticketsmith.web.pages import page
from ticketsmith.web.server import ThisServer

router = APIRouter(include_in_schema=False)


@router.get("/openapi.json")
def description(request: Request) -> JSONResponse:
    bearer = {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}}
    found = request.app.openapi()
    return JSONResponse(found | {"components": found["components"] | bearer, "security": [{"token": []}]})


@router.get("/docs")
def reference_page(server: ThisServer, request: Request) -> Response:
    request.state.user = identify(server, request)
    found, topics = request.app.openapi(), defaultdict(list)
    for route in request.app.state.routes:
        if route.tags and route.include_in_schema:
            (method,) = route.methods
            operation = found["paths"][route.path][method.lower()]
            topics[route.tags[0]].append(
                {"method": method, "path": route.path, "role": role_of(route)} | operation
            )
    return page(
        request, "reference.html", topics=topics, schemas=found["components"]["schemas"], type_of=_type
    )


def role_of(route: APIRoute) -> str:
    needs = (each.call for each in route.dependant.dependencies)
    return next((each.role for each in needs if isinstance(each, Needs)), "anyone")


def _type(schema: dict[str, Any]) -> str:
    if "$ref" in schema:
        return str(schema["$ref"]).rpartition("/")[2]
    if options := schema.get("anyOf"):
        return " or ".join(map(_type, options))
    if "enum" in schema:
        return " | ".join(schema["enum"])
    if "items" in schema:
        return f"list of {_type(schema['items'])}"
    return str(schema.get("format") or schema.get("type") or "JSON")
