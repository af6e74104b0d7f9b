"""Streamable HTTP: on loopback, or anywhere behind a bearer token."""

import asyncio
import hmac
import socket
from collections.abc import Sequence
from ipaddress import ip_address
from typing import Any, NamedTuple

import mcp_types as types
import uvicorn
from mcp.server import lowlevel
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from fieldvault.core.errors import BadInput
from fieldvault.core.terminal import notify
from fieldvault.serve.mcp.server import Profile, Server
from fieldvault.serve.snapshot.reader import Vault

DEFAULT_PORT = 8765
TOKEN_VARIABLE = "VAULT_MCP_TOKEN"
MAX_REQUEST_BYTES = 4 * 1024 * 1024
_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")
_EVERY_INTERFACE = ("0.0.0.0", "::")


class Listener(NamedTuple):
    host: str
    port: int  # 0 takes any that is free
    token: str  # "" for none
    other_names: Sequence[str] = ()  # by which clients reach it, as through a proxy

    @property
    def url_host(self) -> str:
        return f"[{self.host}]" if ":" in self.host else self.host

    def check(self) -> None:
        if not self.token and (self.other_names or not _is_loopback(self.host)):
            raise BadInput(
                "Without a token the server is for this machine alone.",
                hint=f"Set {TOKEN_VARIABLE} to a long random value, or listen on 127.0.0.1.",
            )

    def security(self) -> TransportSecuritySettings:
        names = [*_LOOPBACK_NAMES, self.url_host, *self.other_names]
        hosts = [f"{name}{port}" for name in names for port in ("", ":*")]
        return TransportSecuritySettings(
            allowed_hosts=hosts,
            allowed_origins=[
                f"{scheme}://{host}" for scheme in ("http", "https") for host in hosts
            ],
            # A server on every interface cannot know its own names; there the token alone guards.
            validate_host=self.host not in _EVERY_INTERFACE or bool(self.other_names),
        )


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _behind_token(app: ASGIApp, token: str) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
            matches = hmac.compare_digest(given.strip().encode("latin-1"), token.encode())
            if scheme.lower() != "bearer" or not matches:
                challenge = {"WWW-Authenticate": "Bearer"}
                refusal = PlainTextResponse("The bearer token is missing or wrong.", 401, challenge)
                return await refusal(scope, receive, send)
        return await app(scope, receive, send)

    return guarded


def _adapted(server: Server) -> lowlevel.Server[Any]:
    """Return the SDK's server round ours. With no sessions, a client's name is not known."""

    async def list_tools(_: object, __: object) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate({"tools": server.tools("")})

    async def call_tool(_: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        result = server.call(call.name, call.arguments or {}, "")
        return types.CallToolResult.model_validate(await asyncio.wrap_future(result))

    return lowlevel.Server(
        server.profile.name,
        version=server.profile.version,
        instructions=server.profile.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def serve_http(profile: Profile, vault: Vault, listener: Listener) -> None:
    listener.check()
    app: ASGIApp = _adapted(Server(profile, vault)).streamable_http_app(
        # Cursors hold all the state there is, so there are no sessions to keep or to exhaust.
        stateless_http=True,
        json_response=True,
        max_request_body_size=MAX_REQUEST_BYTES,
        transport_security=listener.security(),
    )
    if listener.token:
        app = _behind_token(app, listener.token)
    family = socket.AF_INET6 if ":" in listener.host else socket.AF_INET
    with socket.create_server((listener.host, listener.port), family=family) as bound:
        bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        notify(f"Serving MCP at http://{listener.url_host}:{bound.getsockname()[1]}/mcp")
        uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none")).run([bound])
