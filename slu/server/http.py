"""The HTTP interface and its OpenAPI description."""

import asyncio
from importlib import metadata
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from slu.errors import DataError
from slu.frames.frame import Result
from slu.model import MAX_N_BEST, Model
from slu.server.watching import Watched
from slu.speech.utterances import Utterance, answer, answer_all

MAX_BODY = 2**20  # bytes
_INLINE = 1024  # bytes, up to which a request is answered without the cost of a thread


class Query(Utterance):
    """One utterance, or a batch in `sentences` for which `context` and `lists` are the defaults."""

    sentences: list[str | Utterance] | None = None
    min_confidence: Annotated[float, Meta(ge=0, le=1)] | None = None
    n_best: Annotated[int, Meta(ge=1, le=MAX_N_BEST)] = 1


class BatchReply(Struct):
    results: list[Result]


class Problem(Struct):
    error: str


class Health(Struct):
    status: str
    loads: int  # of the model file
    problem: str | None  # why the file as it is now was not taken up


_QUERY = msgspec.json.Decoder(Query)


def _json(body: Any, status: int = 200) -> Response:
    headers = {"connection": "close"} if status == 413 else None
    return Response(msgspec.json.encode(body), status, headers, "application/json")


def _reply(model: Model, body: bytes, usual: float) -> Response:
    try:
        query = _QUERY.decode(body)
        threshold = usual if query.min_confidence is None else query.min_confidence
        if query.sentences is None:
            return _json(answer(model, query, {}, threshold, query.n_best))
        view = model.with_lists(query.lists) if query.lists else model
        return _json(
            BatchReply(
                answer_all(view, query.sentences, query.context or {}, threshold, query.n_best)
            )
        )
    except (msgspec.DecodeError, UnicodeError, RecursionError, DataError) as error:
        return _json(Problem(str(error)), 400)


def description() -> dict[str, Any]:
    kinds = (Query, Result, BatchReply, Problem, Health)
    (query, result, batch, problem, health), schemas = msgspec.json.schema_components(
        kinds, ref_template="#/components/schemas/{name}"
    )

    def content(text: str, schema: Any) -> dict[str, Any]:
        return {"description": text, "content": {"application/json": {"schema": schema}}}

    responses = {
        "200": content("A result, or one for each of `sentences`.", {"oneOf": [result, batch]}),
        "400": content("The request cannot be read.", problem),
        "413": content(f"The body has over {MAX_BODY} bytes.", problem),
    }
    body = content("What to read.", query) | {"required": True}
    return {
        "openapi": "3.1.0",
        "info": {"title": "wfst-slu", "version": metadata.version("wfst-slu")},
        "paths": {
            "/parse": {
                "post": {"operationId": "parse", "requestBody": body, "responses": responses}
            },
            "/health": {
                "get": {
                    "operationId": "health",
                    "responses": {"200": content("It serves.", health)},
                }
            },
        },
        "components": {"schemas": schemas},
    }


def application(watched: Watched, threshold: float, is_local: bool) -> Starlette:
    """With `is_local`, a web page cannot use the server through its visitor's browser."""
    too_large = Problem(f"the body has over {MAX_BODY:,} bytes")

    def is_foreign(request: Request) -> bool:
        origin = request.headers.get("origin")
        host = origin and origin.partition("://")[2].rsplit(":", 1)[0]
        return is_local and origin is not None and host not in ("localhost", "127.0.0.1", "[::1]")

    async def parse(request: Request) -> Response:
        if is_foreign(request):
            return _json(Problem("requests from web pages on other hosts are refused"), 403)
        if int(request.headers.get("content-length", 0)) > MAX_BODY:
            return _json(too_large, 413)
        body = b""
        try:
            async for chunk in request.stream():
                if len(body := body + chunk) > MAX_BODY:
                    return _json(too_large, 413)
        except ClientDisconnect:
            return _json(Problem("the body was cut short"), 400)
        if len(body) <= _INLINE:
            return _reply(watched.model, body, threshold)
        return await asyncio.to_thread(_reply, watched.model, body, threshold)

    async def health(_: Request) -> Response:
        problem = watched.problem and watched.problem.replace(str(watched.path), watched.path.name)
        return _json(Health("ok", watched.loads, problem))

    async def openapi(_: Request) -> Response:
        return _json(description())

    return Starlette(
        routes=[
            Route("/parse", parse, methods=["POST"]),
            Route("/health", health),
            Route("/openapi.json", openapi),
        ]
    )
