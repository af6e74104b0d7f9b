"""Listening, on loopback alone."""

import errno
import socket

import uvicorn
from starlette.types import ASGIApp

from fieldvault.core.errors import VaultError

_HOST = "127.0.0.1"


def listen(port: int) -> socket.socket:
    try:
        bound = socket.create_server((_HOST, port))
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        raise VaultError(f"Port {port} is in use.", "Choose another with --port.") from None
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return bound


def address_of(bound: socket.socket) -> str:
    return f"http://{_HOST}:{bound.getsockname()[1]}"


def make_server(app: ASGIApp) -> uvicorn.Server:
    """There is no access log, which would hold every query."""
    return uvicorn.Server(
        uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=1,
        )
    )
