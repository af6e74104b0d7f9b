"""Codex: completed items hold the conversation. Older releases wrote plain events and calls."""

import json
import re
import shlex
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from fieldvault.pipeline.sources.conversations.clients.events import (
    Event,
    Folder,
    Result,
    Row,
    Turn,
    Unknown,
    integer,
    string,
    text_of,
    time_of,
)

_TYPES = (
    *("session_meta", "turn_context", "event_msg", "response_item"),
    *("compacted", "world_state", "token_usage_record"),
)
_SHELL_TOOLS = ("exec_command", "shell", "shell_command")


def recognises(row: Row) -> bool:
    return row.get("type") in _TYPES and "payload" in row


def events(row: Row) -> Iterator[Event]:
    if not recognises(row):
        raise Unknown
    time = time_of(row)
    match row["payload"]:
        case {"cwd": str(cwd)} if row["type"] in ("session_meta", "turn_context"):
            yield Folder(cwd)
        case {"type": "item_completed", "item": dict(item)}:
            yield from _item(item, time)
        case {"type": "user_message" | "agent_message" as kind, "message": str(text)}:
            yield Turn("", time, "user" if kind == "user_message" else "assistant", text)
        case {"type": "function_call", "name": name, "call_id": str(call)} if name in _SHELL_TOOLS:
            given = json.loads(string(row["payload"].get("arguments")))
            match given:
                case {"cmd": command} | {"command": command}:
                    cwd = string(given.get("workdir"))
                    yield Turn(call, time, "command", _command_line(command), cwd, call)
        case {"type": "function_call_output", "call_id": str(call), "output": output}:
            yield _result(call, text_of(output))


def _item(item: Row, time: int) -> Iterator[Event]:
    name = string(item.get("id"))
    match item.get("type"):
        case "UserMessage" | "AgentMessage" as kind:
            key, text = name and f"{name} {time} {kind}", text_of(item.get("content"))
            yield Turn(key, time, "user" if kind == "UserMessage" else "assistant", text)
        case "CommandExecution":
            command, cwd = _command_line(item.get("command")), _path(string(item.get("cwd")))
            by_user = item.get("source") == "user_shell"
            yield Turn(name, time, "command", command, cwd, name, by_user=by_user)
            output, took = string(item.get("aggregated_output")), item.get("duration")
            yield Result(name, integer(item.get("exit_code")), output, _milliseconds(took))


def _command_line(command: object) -> str:
    """Return what one would type: the script alone, where a shell was only started to run it."""
    match command:
        case [str(shell), *_, "-c" | "-lc" | "-Command", str(script)] if re.search(
            r"(?i)(sh|powershell)(\.exe)?$", shell
        ):
            return script
        case list():
            return shlex.join(map(str, command))
    return string(command)


def _path(url: str) -> str:
    if not url.startswith("file:"):
        return url
    return re.sub(r"^/(?=[A-Za-z]:)", "", unquote(urlsplit(url).path))


def _milliseconds(duration: object) -> int | None:
    match duration:
        case {"secs": int(seconds), "nanos": int(nanoseconds)}:
            return integer(seconds * 1000 + nanoseconds // 1_000_000)
    return None


def _result(call: str, reply: str) -> Result:
    """Read the reply that the model was given, which is all that older releases keep."""
    if reply.startswith('{"output":'):
        match json.loads(reply):
            case {"output": str(output), "metadata": {"exit_code": status}}:
                return Result(call, integer(status), output)
    header, found, output = reply.partition("\nOutput:\n")
    status = re.search(r"(?m)^(?:Process exited with code|Exit code:) (-?\d{1,9})$", header)
    return Result(call, status and int(status[1]), output if found else reply)
