"""Gemini CLI: a message is written again whenever it changes, and its last version holds."""

import re
from collections.abc import Iterator

from fieldvault.pipeline.sources.conversations.clients.events import (
    Event,
    Result,
    Row,
    Title,
    Turn,
    Unknown,
    string,
    text_of,
    time_of,
    without,
)

_ATTACHED = "--- Content from referenced files ---"  # what `@file` adds to a prompt
_FOOTER = r"(?:\n(?:Error|Exit Code|Signal|Background PIDs|Process Group PGID): .*){1,5}\Z"
_FOOTER_CHARACTERS = 2000


def recognises(row: Row) -> bool:
    return "projectHash" in row or (row.get("type") in ("user", "gemini") and "content" in row)


def events(row: Row) -> Iterator[Event]:
    match row:
        case {"type": "user"}:
            text = without(text_of(row.get("content")), "session_context", "hook_context")
            if not text.lstrip().startswith("<state_snapshot>"):  # its summary, after compression
                yield Turn(
                    string(row.get("id")), time_of(row), "user", text.partition(_ATTACHED)[0]
                )
        case {"type": "gemini"}:
            name = string(row.get("id"))
            yield Turn(name, time_of(row), "assistant", text_of(row.get("content")))
            for call in _objects(row.get("toolCalls")):
                yield from _command(call, name, time_of(row))
        case {"$set": dict(session)} | ({"projectHash": _} as session):
            # Older releases wrote the whole session as one object.
            for message in _objects(session.get("messages")):
                yield from events(message) if recognises(message) else ()
            if title := string(session.get("summary")):
                yield Title(title)
        case {"type": "info" | "warning" | "error"} | {"$rewindTo": _}:
            pass
        case _:
            raise Unknown


def _objects(value: object) -> list[Row]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _command(call: Row, message: str, time: int) -> Iterator[Event]:
    match call:
        case {"name": "run_shell_command", "args": {"command": str(command)} as given}:
            name = f"{message} {call.get('id')}"
            cwd = string(given.get("dir_path") or given.get("directory"))
            yield Turn(name, time, "command", command, cwd, name, string(given.get("description")))
            match call.get("result"):
                case [{"functionResponse": {"response": {"output": str(reply)}}}, *_]:
                    yield _result(name, reply)
                case [{"functionResponse": {"response": {"error": str(reason)}}}, *_]:
                    did_run = "\nExit Code: " in reason
                    yield _result(name, reason) if did_run else Result(name, None, reason)


def _result(call: str, reply: str) -> Result:
    """The reply is `Output:` and the output, then a line for each thing worth reporting."""
    reply = reply.strip().removesuffix("</untrusted_context>").rstrip()
    start = re.search(r"(?m)^Output: ", reply)
    if not start:  # in the background, or cancelled
        return Result(call, None)
    footer = re.search(_FOOTER, reply[-_FOOTER_CHARACTERS:])
    ending = footer[0] if footer else ""
    stated = dict(line.split(": ", 1) for line in ending.split("\n")[1:])
    output = reply[start.end() :].removesuffix(ending)
    # A line that starts so may be the output's own, and is worth finding either way.
    errors = re.findall(r"\nError: (?!\(none\)).*", ending)
    output = "".join(["" if output == "(empty)" else output, *errors])
    for label, base in (("Exit Code", 0), ("Signal", 128)):
        if re.fullmatch(r"-?[1-9]\d{0,8}", stated.get(label, "")):
            return Result(call, base + int(stated[label]), output)
    was_stopped = re.search(r"(?i)command was (automatically )?cancelled", reply[: start.start()])
    return Result(call, None if was_stopped else 0, output)
