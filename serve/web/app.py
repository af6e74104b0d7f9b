"""The routes. Those under /ui change with the page; those under /api do not."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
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
from fieldvault.serve.failures import USER_ERRORS, explain, for_store
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.web import (
    commands,
    conversations,
    notes_api,
    overviews,
    pictures,
    reading,
    searching,
    snapshots,
    timeline,
)
from fieldvault.serve.web.server import PICTURE_HEADERS, protected
from fieldvault.serve.web.state import Monitor, Troubles

_STATIC = Path(__file__).parent / "static"
_PAGES = (
    *("/", "/search", "/note/{id:path}", "/timeline", "/conversations", "/conversation"),
    *("/graph", "/lint", "/snapshots", "/comparison"),
)
_FIRST_STEPS = {
    "notes": "Run `vault index ~/notes` on a folder of notes.",
    "history": "Run `vault history index` to add your shell’s history, with secrets masked.",
    "conversations": "Run `vault conversations index` to add what you said to your assistants.",
}
_STATUSES = {NoSnapshot: 503, NotFound: 404, BadInput: 400, VaultError: 409}

View = Callable[[Vault, Mapping[str, str]], Any]  # JSON data, or a picture to send


class Builder(NamedTuple):
    """What the page needs of the pipeline. It is passed in, since `serve` may not import that."""

    reindex: Callable[[], dict[str, Any]] | None = None
    troubles: Troubles = list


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
        if isinstance(answer, Path):
            return FileResponse(answer, headers=PICTURE_HEADERS)
        return JSONResponse(answer)


def make_app(settings: Settings, builder: Builder, command: str = "web") -> ASGIApp:
    """Return the application. If it stops, the page says to restart it with `vault COMMAND`."""
    # Whatever reads every note has a lane of its own, so that typing never waits for it.
    quick, slow = _Lane(settings), _Lane(settings)
    monitor = Monitor(settings, builder.troubles)
    constants = {
        "canReindex": builder.reindex is not None,
        "advice": {
            "restart": for_store(settings, f"Start it again with `vault {command}`."),
            "first": {name: for_store(settings, text) for name, text in _FIRST_STEPS.items()},
        },
    }

    def state(_: Request) -> Response:
        return JSONResponse(constants | monitor.state())

    def reindex(_: Request) -> Response:
        if builder.reindex is None:
            raise HTTPException(403, "This server is read-only. Start it with --allow-write.")
        return JSONResponse(builder.reindex())

    routes = [
        *(Route(page, lambda _: FileResponse(_STATIC / "index.html")) for page in _PAGES),
        Mount("/static", StaticFiles(directory=_STATIC)),
        Route("/ui/state", state),
        Route("/ui/search", quick(searching.search_page)),
        Route("/ui/command", quick(commands.explained)),
        Route("/ui/timeline", slow(timeline.timeline_page)),
        Route("/ui/conversations", quick(conversations.listing)),
        Route("/ui/conversation", quick(conversations.conversation_page)),
        Route("/ui/note", quick(reading.note_page)),
        Route("/ui/image", quick(pictures.picture_file)),
        Route("/ui/library", slow(overviews.library)),
        Route("/ui/lint", slow(overviews.findings)),
        Route("/ui/snapshots", slow(snapshots.listing)),
        Route("/ui/changes", slow(snapshots.changes)),
        Route("/ui/comparison", slow(snapshots.comparison)),
        Route("/api/notes", slow(notes_api.notes)),
        Route("/api/notes/{id:path}", quick(notes_api.note)),
        Route("/api/search", slow(notes_api.search)),
        Route("/api/graph", slow(notes_api.graph)),
        Route("/api/tags", slow(notes_api.tags)),
        Route("/api/reindex", reindex, methods=["POST"]),
    ]
    handlers = dict.fromkeys([*USER_ERRORS, HTTPException], partial(_failure, settings))
    return protected(Starlette(routes=routes, exception_handlers=handlers))


def _failure(settings: Settings, _: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 500)
    return JSONResponse({"error": for_store(settings, explain(error))}, status)
