"""What the adapters and the policy say to each other."""

import os
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from fieldvault.guard.redact.json_strings import dumps
from fieldvault.guard.shell.rewrite import Rewriter

Json = dict[str, Any]

Stage = Literal[
    "prompt",  # the user's prompt is about to be sent
    "before",  # a tool is about to run
    "after",  # it has run, and its result can be replaced
    "shown",  # it has run, and the model gets its result whatever we say
    "sending",  # results are about to go to the model, and only the whole turn can be stopped
    "read",  # a file is about to be shown, and can only be refused
]
ToolKind = Literal["shell", "powershell", "write", "mcp", "other"]
NATIVE_SHELL: ToolKind = "powershell" if os.name == "nt" else "shell"


class Event(NamedTuple):
    """What an assistant is about to do or has done, in the same terms for all of them."""

    stage: Stage
    tool: str
    kind: ToolKind
    arguments: Json
    content: Any = None  # the prompt, the result or the file's text
    cwd: str = ""
    files: tuple[str, ...] = ()  # that the tool reads or writes, or that the prompt attaches
    truncated: bool = False  # the assistant cut the arguments short, so they cannot be sent back
    payload: Mapping[str, Any] = {}  # as it came, for the adapter's own use


class Outcome(NamedTuple):
    """The guard's answer to an event. It never holds a real value, for assistants log it."""

    refusal: str = ""
    arguments: Json | None = None  # in place of the tool's own
    result: Any = None  # in place of the tool's own
    note: str = ""  # for the model
    warning: str = ""  # for the user
    look_ups: tuple[str, ...] = ()  # the aliases that the command is about to ask for


class Adapter(NamedTuple):
    """One assistant's side of a hook call: how to read its event, and how to word a reply."""

    read: Callable[[Json], Event | None]
    reply: Callable[[Event, Outcome], Json]
    rewrite: Callable[[Event, Rewriter], str]  # a command with its secrets looked up
    edits_input: bool = True  # it lets us change a command without also approving it
    silence: str = ""  # what it wants to read when there is nothing to say


def tool_event(
    stage: Stage,
    tool: Any,
    arguments: Any,
    kinds: Mapping[str, ToolKind],
    content: Any,
    cwd: Any,
) -> Event:
    tool = str(tool or "")
    arguments = arguments if isinstance(arguments, dict) else {}
    is_mcp = tool.startswith(("mcp_", "MCP:")) or "__" in tool
    paths = (arguments.get(key) for key in ("file_path", "notebook_path", "target_file", "path"))
    files = tuple(path for path in paths if isinstance(path, str) and path)
    kind = kinds.get(tool, "mcp" if is_mcp else "other")
    return Event(stage, tool, kind, arguments, content, str(cwd or ""), files)


def present(**members: Any) -> Json:
    return {name: value for name, value in members.items() if value not in (None, "", {})}


def specific(event_name: str, **members: Any) -> Json:
    """Build `hookSpecificOutput`, or nothing if it would say nothing."""
    said = present(**members)
    return said and {"hookEventName": event_name, **said}


def as_text(result: Any) -> str:
    """Turn a result into a message, for assistants that take a replacement only as one."""
    return result if isinstance(result, str) else dumps(result, ensure_ascii=False)
