"""Operations as MCP tools. They run in threads, so no build holds up a handshake or a ping."""

import asyncio
import json
import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import anyio
import mcp_types as types
from mcp.server.lowlevel import Server

from fieldvault.core import startup
from fieldvault.core.errors import NotFound
from fieldvault.schemas.fields import object_schema
from fieldvault.schemas.tools.tool import Tool
from fieldvault.serve.failures import USER_ERRORS, explain
from fieldvault.serve.mcp.stdio import run_on_stdio
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.tools.operation import Operation

_log = logging.getLogger(__name__)
_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class Profile(NamedTuple):
    """All that tells one launcher's server from another's."""

    name: str
    version: str
    instructions: str | None
    operations: Sequence[Operation]
    text_only: bool = False  # no structured content
    describe_error: Callable[[Tool, Exception], str] = lambda _, error: explain(error)
    prepare: Callable[[Tool], None] | None = None  # before each call; it may wait, and raise


class _Lane:
    """Calls that run one at a time, on a Vault that no other thread touches."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._thread = ThreadPoolExecutor(1)

    async def call(self, operation: Operation, arguments: Mapping[str, Any]) -> Any:
        # A write that was asked for is finished, even if the client leaves.
        with anyio.CancelScope(shield=operation.tool.profile != "read"):
            answer = self._thread.submit(lambda: operation(self._vault, arguments))
            return await asyncio.wrap_future(answer)


async def _prepared(prepare: Callable[[Tool], None], tool: Tool) -> None:
    """In a daemon thread: a wait for a build must not keep the process alive when stdin closes."""
    ready: Future[None] = Future()
    ready.set_running_or_notify_cancel()

    def wait() -> None:
        try:
            prepare(tool)
            ready.set_result(None)
        except Exception as error:
            ready.set_exception(error)

    threading.Thread(target=wait, daemon=True).start()
    await asyncio.wrap_future(ready)


def declaration(tool: Tool) -> types.Tool:
    reads = tool.profile == "read"
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=object_schema(tool.arguments),
        annotations=types.ToolAnnotations(
            read_only_hint=reads, destructive_hint=not reads, open_world_hint=False
        ),
    )


def make_server(profile: Profile, vault: Vault) -> Server[Any]:
    operations = {operation.tool.name: operation for operation in profile.operations}
    listed = types.ListToolsResult(tools=[declaration(op.tool) for op in operations.values()])
    # Searches go on, from the last snapshot, while a write builds the next.
    reads, writes = _Lane(vault), _Lane(Vault(vault.settings))

    async def list_tools(_: object, __: object) -> types.ListToolsResult:
        return listed

    async def call_tool(_: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        operation = operations.get(call.name)
        try:
            if operation is None:
                known = ", ".join(operations)
                raise NotFound(f"Unknown tool `{call.name[:100]}`.", f"This server has: {known}.")
            if profile.prepare:
                await _prepared(profile.prepare, operation.tool)
            lane = reads if operation.tool.profile == "read" else writes
            result = await lane.call(operation, call.arguments or {})
        except Exception as error:
            if not isinstance(error, USER_ERRORS):
                _log.exception("%s failed", call.name)
            tool = operation.tool if operation else Tool(call.name, "")
            return _answer(profile.describe_error(tool, error), is_error=True)
        if profile.text_only or not isinstance(result, dict):
            return _answer(_compact(result))
        return _answer(_compact(result), structured_content=result)

    server: Server[Any] = Server(
        profile.name,
        version=profile.version,
        instructions=profile.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    # What was imported lives as long as the process; collections that walk it stall a search.
    startup.freeze()
    return server


def _answer(text: str, is_error: bool = False, **more: Any) -> types.CallToolResult:
    content = types.TextContent(type="text", text=text)
    return types.CallToolResult(content=[content], is_error=is_error, **more)


def serve_stdio(profile: Profile, vault: Vault) -> None:
    run_on_stdio(make_server(profile, vault))
