"""Operations as MCP tools: their declarations, and their results, for any transport."""

import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

from fieldvault.core import startup
from fieldvault.core.errors import NotFound
from fieldvault.schemas.fields import object_schema
from fieldvault.schemas.tools.tool import Tool
from fieldvault.serve.failures import USER_ERRORS, explain
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.tools.operation import Operation, as_sent

Json = dict[str, Any]


class Profile(NamedTuple):
    """All that tells one launcher's server from another's."""

    name: str
    version: str
    instructions: str | None
    operations: Sequence[Operation]
    # Whether the client of this name gets structured content beside the text.
    is_structured: Callable[[str], bool] = lambda _: True
    describe_error: Callable[[Tool, Exception], str] = lambda _, error: explain(error)
    prepare: Callable[[Tool], None] | None = None  # before each call; it may wait, and raise


def declaration(tool: Tool, *, structured: bool = True) -> Json:
    """Return a tool as `tools/list` gives it."""
    output = {"outputSchema": {"type": "object", "required": [*tool.result_keys]}}
    return {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": object_schema(tool.arguments),
        **(output if structured and not tool.returns_list else {}),
        "annotations": {
            "readOnlyHint": tool.profile == "read",
            "destructiveHint": tool.profile != "read" and not tool.only_adds,
            "openWorldHint": tool.calls_out,
        },
    }


class Server:
    """Runs calls in threads, so that no build holds up a handshake or a ping.

    Reads take turns on one Vault and writes on another, so searches go on while a write builds.
    """

    def __init__(self, profile: Profile, vault: Vault) -> None:
        self.profile = profile
        self._operations = {operation.tool.name: operation for operation in profile.operations}
        self._reads = ThreadPoolExecutor(1), vault
        self._writes = ThreadPoolExecutor(1), Vault(vault.settings)
        startup.freeze()  # or a collection that walks every module would stall a search

    def tools(self, client: str) -> list[Json]:
        structured = self.profile.is_structured(client)
        return [declaration(op.tool, structured=structured) for op in self._operations.values()]

    def call(self, name: str, arguments: Mapping[str, Any], client: str) -> Future[Json]:
        """Start a call. Cancelling its result drops it, unless it has begun."""
        result: Future[Json] = Future()
        if (operation := self._operations.get(name)) is None:
            known = f"This server has: {', '.join(self._operations)}."
            unknown = NotFound(f"Unknown tool `{name[:100]}`.", known)
            result.set_result(self._failure(Tool(name, ""), unknown))
            return result
        thread, vault = self._reads if operation.tool.profile == "read" else self._writes

        def finish(failure: Exception | None = None) -> None:
            if result.set_running_or_notify_cancel():
                try:
                    if failure:
                        raise failure
                    result.set_result(self._success(operation(vault, arguments), client))
                except Exception as error:
                    result.set_result(self._failure(operation.tool, error))

        def start(prepare: Callable[[Tool], None]) -> None:
            try:
                prepare(operation.tool)
                thread.submit(finish)
            except Exception as error:
                finish(error)

        if self.profile.prepare:
            # A daemon, for a wait for a build must not keep the process alive when stdin closes.
            threading.Thread(target=start, args=[self.profile.prepare], daemon=True).start()
        else:
            thread.submit(finish)
        return result

    def close(self) -> None:
        """Drop the reads that wait, and finish every write that was asked for."""
        self._reads[0].shutdown(wait=False, cancel_futures=True)
        self._writes[0].shutdown()

    def _success(self, answer: Any, client: str) -> Json:
        is_structured = isinstance(answer, dict) and self.profile.is_structured(client)
        return _text(as_sent(answer)) | ({"structuredContent": answer} if is_structured else {})

    def _failure(self, tool: Tool, error: Exception) -> Json:
        if not isinstance(error, USER_ERRORS):
            logging.getLogger(__name__).exception("%s failed", tool.name)
        return _text(self.profile.describe_error(tool, error)) | {"isError": True}


def _text(text: str) -> Json:
    return {"content": [{"type": "text", "text": text}], "isError": False}
