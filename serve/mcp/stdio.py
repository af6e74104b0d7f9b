"""MCP on stdin and stdout: one JSON-RPC message a line.

A server of tools needs five methods. The SDK takes about a second to import, which is as long as
Codex waits for a server, and costs a call more than a search does. Tests use its client.
"""

import json
import os
import signal
import threading
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, BinaryIO

from fieldvault.serve.mcp.server import Json, Profile, Server
from fieldvault.serve.snapshot.reader import Vault

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSIONS = ("2026-07-28",)  # each request states its version and its client
_META = "io.modelcontextprotocol/"
_NOT_JSON, _NOT_A_REQUEST, _NO_METHOD, _BAD_PARAMS = -32700, -32600, -32601, -32602
_BAD_VERSION = -32022
_GRACE_SECONDS = 3


def serve_stdio(profile: Profile, vault: Vault) -> None:
    """Serve until stdin closes, then give the open requests a moment to be answered."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's own would wait for a build's thread
    with open(os.dup(0), "rb") as requests, open(os.devnull) as nothing:
        connection = _Connection(Server(profile, vault), open(os.dup(1), "wb"))  # noqa: SIM115
        # No library or child process may read from the client or write to it.
        os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        for line in filter(bytes.strip, requests):
            connection.receive(line)
    connection.close()


class _Connection:
    def __init__(self, server: Server, replies: BinaryIO) -> None:
        self._server = server
        self._replies = replies
        self._sending = threading.Condition()  # notified when a call has been answered
        self._client = ""
        self._calls: dict[str | int, Future[Json]] = {}

    def receive(self, line: bytes) -> None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return self._refuse(None, _NOT_JSON, "The line is not JSON.")
        match message:
            case {"id": str() | int() as id_, "method": str() as method}:
                self._answer(id_, method, _object(message, "params"))
            case {
                "method": "notifications/cancelled",
                "params": {"requestId": str() | int() as id_},
            }:
                if call := self._calls.get(id_):
                    call.cancel()
            case {"method": str()} | {"result": _} | {"error": _}:
                pass  # other notifications, and replies, ask nothing of us
            case _:
                self._refuse(None, _NOT_A_REQUEST, "The message is not a JSON-RPC request.")
        return None

    def close(self) -> None:
        with self._sending:
            self._sending.wait_for(lambda: not self._calls, _GRACE_SECONDS)
        self._server.close()
        with self._sending, suppress(OSError):
            self._replies.close()

    def _answer(self, id_: str | int, method: str, params: Json) -> None:
        profile, meta = self._server.profile, _object(params, "_meta")
        us = {"name": profile.name, "version": profile.version}
        about: Json = {"capabilities": {"tools": {"listChanged": False}}}
        about |= {"instructions": profile.instructions} if profile.instructions else {}
        if client := _object(params, "clientInfo") or _object(meta, f"{_META}clientInfo"):
            self._client = str(client.get("name"))
        version = meta.get(f"{_META}protocolVersion")
        stamp = {"resultType": "complete", "_meta": {f"{_META}serverInfo": us}} if version else {}
        uncached = {"cacheScope": "private", "ttlMs": 0} if version else {}

        def reply(result: Json) -> None:
            self._send(id_, {"result": result | stamp})

        def reply_to_call(call: Future[Json]) -> None:
            if not call.cancelled():
                reply(call.result())
            with self._sending:
                self._calls.pop(id_, None)
                self._sending.notify()

        match method, params.get("name"), params.get("arguments") or {}:
            case "initialize", _, _:
                asked = params.get("protocolVersion")
                agreed = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
                reply(about | {"protocolVersion": agreed, "serverInfo": us})
            case _ if version and version not in STATELESS_VERSIONS:
                data = {"supported": STATELESS_VERSIONS, "requested": version}
                self._refuse(id_, _BAD_VERSION, "Unsupported protocol version", data=data)
            case "server/discover", _, _ if version:
                reply(about | uncached | {"supportedVersions": STATELESS_VERSIONS})
            case "ping", _, _:
                reply({})
            case "tools/list", _, _:
                reply(uncached | {"tools": self._server.tools(self._client)})
            case "tools/call", str() as name, dict() as arguments:
                call = self._calls[id_] = self._server.call(name, arguments, self._client)
                call.add_done_callback(reply_to_call)
            case "tools/call", _, _:
                self._refuse(id_, _BAD_PARAMS, "A call has a `name` and an object of `arguments`.")
            case _:
                self._refuse(id_, _NO_METHOD, "Method not found", data=method)

    def _refuse(self, id_: str | int | None, code: int, message: str, **more: Any) -> None:
        self._send(id_, {"error": {"code": code, "message": message, **more}})

    def _send(self, id_: str | int | None, body: Json) -> None:
        line = json.dumps({"jsonrpc": "2.0", "id": id_, **body}, separators=(",", ":"))
        with self._sending, suppress(OSError, ValueError):  # the client has left, or we have
            self._replies.write(f"{line}\n".encode())
            self._replies.flush()


def _object(parent: Json, key: str) -> Json:
    value = parent.get(key)
    return value if isinstance(value, dict) else {}
