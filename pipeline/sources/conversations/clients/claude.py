"""Claude Code: `user` and `assistant` rows hold the conversation, and the others repeat it."""

import re
from collections.abc import Iterator
from pathlib import PureWindowsPath

from fieldvault.guard.hooks.exit_trap import FAILED
from fieldvault.pipeline.sources.conversations.clients.events import (
    Event,
    Folder,
    Result,
    Row,
    Title,
    Turn,
    Unknown,
    between,
    integer,
    string,
    text_of,
    time_of,
    without,
)

_BOOKKEEPING = {
    *("attachment", "system", "progress", "queue-operation", "last-prompt", "permission-mode"),
    *("api-request", "api-request-blob", "api-request-route", "api-request-shape", "atis-latch"),
    *("call-started", "cost-state", "tools-used", "file-history-snapshot", "agent-name", "mode"),
}
_NOT_SAID = ("isMeta", "isCompactSummary", "isApiErrorMessage")
_INJECTED = (
    *("system-reminder", "task-notification", "user-prompt-submit-hook", "command-message"),
    *("local-command-stdout", "local-command-stderr", "local-command-caveat"),
    *("ide_selection", "ide_opened_file", "ide_diagnostics"),
)
_TYPED = "typed"  # the call of a command that the user ran with `!`


def recognises(row: Row) -> bool:
    return row.get("type") in ("user", "assistant") and "message" in row


def events(row: Row) -> Iterator[Event]:
    match row:
        case {"type": "user" | "assistant", "message": {"content": str() | list() as content}}:
            if not any(map(row.get, _NOT_SAID)):
                yield from _message(row, content)
        case {"attachment": {"type": "queued_command", "prompt": prompt}}:  # typed during a turn
            yield from _from_user(row, text_of(prompt))
        case {"summary": str(title)} | {"customTitle": str(title)} | {"aiTitle": str(title)}:
            yield Title(title)
        case {"type": str(kind)} if kind in _BOOKKEEPING:
            pass
        case _:
            raise Unknown


def _key(row: Row, part: object = "") -> str:
    return f"{row['uuid']} {row.get('timestamp')} {part}" if row.get("uuid") else ""


def _message(row: Row, content: object) -> Iterator[Event]:
    if cwd := string(row.get("cwd")):
        yield Folder(cwd)
    if row["type"] == "assistant":
        yield Turn(_key(row), time_of(row), "assistant", text_of(content))
    else:
        yield from _from_user(row, text_of(content))
    for block in content if isinstance(content, list) else ():
        match block:
            case {"name": "Bash" | "PowerShell", "id": str(call), "input": {"command": str(text)}}:
                label = string(block["input"].get("description"))
                yield Turn(_key(row, call), time_of(row), "command", text, "", call, label)
            case {"type": "tool_result", "tool_use_id": str(call)}:
                details = row.get("toolUseResult")
                yield _result(call, block, details if isinstance(details, dict) else {})


def _from_user(row: Row, text: str) -> Iterator[Event]:
    """Yield what a `user` row says. The client writes much else in the user's name."""
    if text.startswith("<task-notification>"):
        if status := re.search(r"exit code (\d{1,9})", between(text, "summary")):
            yield Result(between(text, "tool-use-id"), int(status[1]))
        return
    text = without(text, *_INJECTED).strip()
    if text.startswith("<bash-input>"):
        command = between(text, "bash-input")
        yield Turn(_key(row), time_of(row), "command", command, call=_TYPED, by_user=True)
    elif text.startswith("<bash-stdout>"):
        output = f"{between(text, 'bash-stdout')}\n{between(text, 'bash-stderr')}"
        yield Result(_TYPED, None, output)
    elif text.startswith("<command-name>"):
        if asked := between(text, "command-args").strip():
            yield Turn(_key(row), time_of(row), "user", f"{between(text, 'command-name')} {asked}")
    elif not text.startswith("[Request interrupted by user"):
        # A subagent is prompted by the assistant.
        is_subagent = row.get("isSidechain") and row["type"] == "user"
        yield Turn(_key(row), time_of(row), "assistant" if is_subagent else "user", text)


def _result(call: str, block: Row, details: Row) -> Result:
    output = without(text_of(block.get("content")), "system-reminder")
    if block.get("is_error"):
        # With no status it was denied, or could not be started.
        status = re.match(r"Exit code (-?\d{1,9})\b", output)
        return (
            Result(call, int(status[1]), output[status.end() :])
            if status
            else Result(call, None, output)
        )
    if trapped := FAILED.search(output, max(len(output) - 100, 0)):  # by our guard
        return Result(call, integer(int(trapped[1])), output[: trapped.start()])
    if details.get("backgroundTaskId") or output.startswith("Command running in background"):
        return Result(call, None)
    if saved := PureWindowsPath(string(details.get("persistedOutputPath"))).name:
        return Result(call, 0, string(details.get("stdout")), rest_in=f"tool-results/{saved}")
    output = output.removeprefix("(Bash completed with no output)")
    if details.get("interrupted"):
        return Result(call, None, output)
    # It excuses status 1 from `grep`, `diff` and `test`, and says why.
    return Result(call, 1 if details.get("returnCodeInterpretation") else 0, output)
