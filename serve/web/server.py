"""A loopback server that lets neither other sites nor the notes turn the page on its reader."""

import errno
import re
import socket

import uvicorn
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fieldvault.core.errors import VaultError

MAX_ADDRESS_BYTES = 16_384
MAX_BODY_BYTES = 4_096  # no route reads one

# Any port, since a tunnel may change it. Any other name is a site that resolves to this machine.
_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d{1,5})?", re.IGNORECASE)
_POLICY = (
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "connect", "worker")),
    *(f"{directive} 'none'" for directive in ("base-uri", "form-action", "frame-ancestors")),
    "require-trusted-types-for 'script'",
    "trusted-types layout-worker",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Cache-Control": "no-store",  # or notes would outlive their deletion in a browser's cache
}
# An SVG that is opened by itself is a document. It keeps its styles, and can do nothing else.
PICTURE_HEADERS = {
    "Content-Security-Policy": (
        "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:"
    )
}


def protected(app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = _refusal(scope)
        answer = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else app
        await answer(scope, receive, send_with_headers)

    return guarded


def _refusal(scope: Scope) -> tuple[int, str] | None:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    if not _LOOPBACK.fullmatch(host):
        return 403, "This server answers only as localhost or 127.0.0.1."
    is_foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    is_visit = scope["method"] == "GET" and headers.get("sec-fetch-dest") == "document"
    if headers.get("origin", f"http://{host}") != f"http://{host}" or (is_foreign and not is_visit):
        return 403, "Requests from other sites are refused."
    if len(scope["raw_path"]) + len(scope["query_string"]) > MAX_ADDRESS_BYTES:
        return 414, f"The address is longer than {MAX_ADDRESS_BYTES:,} bytes."
    if "transfer-encoding" in headers:
        return 411, "A request with a body must state its length."
    if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
        return 413, f"The body is larger than {MAX_BODY_BYTES:,} bytes."
    return None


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
    """Return a server with no access log, since that would hold every query."""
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
