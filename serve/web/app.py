"""The routes. Those under /ui change with the page; those under /api do not."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from fieldvault.core.errors import BadInput, NoSnapshot, NotFound, VaultError
from fieldvault.schemas.settings import Settings
from fieldvault.serve.failures import USER_ERRORS, explain
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.web import notes_api, overviews, reading, searching
from fieldvault.serve.web.server import protected

_STATIC = Path(__file__).parent / "static"
_PAGES = ("/", "/search", "/note/{id:path}", "/graph", "/lint", "/snapshots")
_STATUSES = {NoSnapshot: 503, NotFound: 404, BadInput: 400, VaultError: 409}

View = Callable[[Vault, Mapping[str, str]], Any]  # JSON data, or a file to send


class Builder(NamedTuple):
    """The pipeline, which this package does not import."""

    reindex: Callable[[], dict[str, Any]] | None = None
    problem: Callable[[], Exception | None] = lambda: None  # why the latest edits are not shown


class _Lane:
    """A Vault, and the requests that wait for their turn at it."""

    def __init__(self, settings: Settings) -> None:
        self._vault = Vault(settings)
        self._turn = asyncio.Lock()

    def __call__(self, view: View) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            async with self._turn:
                if await request.is_disconnected():  # the next keystroke has replaced it
                    return Response(status_code=204)
                given = {**request.query_params, **request.path_params}
                return await run_in_threadpool(self._respond, view, given)

        return endpoint

    def _respond(self, view: View, given: Mapping[str, str]) -> Response:
        answer = view(self._vault, given)
        return FileResponse(answer) if isinstance(answer, Path) else JSONResponse(answer)


def make_app(settings: Settings, builder: Builder) -> ASGIApp:
    # Whatever reads every note has a lane of its own, so that typing never waits for it.
    quick, slow = _Lane(settings), _Lane(settings)

    def state(_: Request) -> Response:
        problem = builder.problem()
        return JSONResponse(
            {
                "snapshot": settings.store.current(),
                "canReindex": builder.reindex is not None,
                "problem": problem and explain(problem),
            }
        )

    def reindex(_: Request) -> Response:
        if builder.reindex is None:
            raise HTTPException(403, "This server is read-only. Start it with --allow-write.")
        return JSONResponse(builder.reindex())

    routes = [
        *(Route(page, lambda _: FileResponse(_STATIC / "index.html")) for page in _PAGES),
        Mount("/static", StaticFiles(directory=_STATIC)),
        Route("/ui/state", state),
        Route("/ui/search", quick(searching.search_page)),
        Route("/ui/note", quick(reading.note_page)),
        Route("/ui/image", quick(reading.note_image)),
        Route("/ui/library", slow(overviews.library)),
        Route("/ui/lint", slow(overviews.findings)),
        Route("/ui/snapshots", slow(overviews.snapshots)),
        Route("/ui/changes", slow(overviews.changes)),
        Route("/api/notes", slow(notes_api.notes)),
        Route("/api/notes/{id:path}", quick(notes_api.note)),
        Route("/api/search", slow(notes_api.search)),
        Route("/api/graph", slow(notes_api.graph)),
        Route("/api/tags", slow(notes_api.tags)),
        Route("/api/reindex", reindex, methods=["POST"]),
    ]
    handlers = dict.fromkeys([*USER_ERRORS, HTTPException], _failure)
    return protected(Starlette(routes=routes, exception_handlers=handlers))


def _failure(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 500)
    return JSONResponse({"error": explain(error)}, status)
