"""Edits to an assistant's JSON settings, which belong to the user and not to us.

Read a file with `read_settings`, change the dictionary, and give it to `write_settings`.
"""

import json
import os
import shlex
import sys
import sysconfig
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from fieldvault.core.durable import durable_write
from fieldvault.core.errors import BadInput
from fieldvault.core.shared_files import rewriting

Json = dict[str, Any]


def read_settings(path: Path) -> Json:
    """A missing or blank file is empty. One that cannot be kept whole is refused."""
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return {}
    try:
        text = data.decode(json.detect_encoding(data))
        settings = json.loads(text, object_pairs_hook=_once_each) if text.strip() else {}
    except (ValueError, RecursionError) as error:
        raise _refusal(path, f"it is not plain JSON ({error})") from None
    if not isinstance(settings, dict):
        raise _refusal(path, "it is not a JSON object")
    return settings


def _once_each(pairs: list[tuple[str, Any]]) -> Json:
    members: Json = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key {key!r} appears twice")
        members[key] = value
    return members


def _refusal(path: Path, cause: str) -> BadInput:
    return BadInput(f"{path} was left as it is, because {cause}.", "Correct it, then try again.")


def write_settings(path: Path, settings: Json) -> bool:
    """Keeps the order of keys, the indent, the line ends, the mode and any link.

    Returns False, and touches nothing, if the file already says the same.
    """
    if settings == read_settings(path):
        return False
    target = Path(os.path.realpath(path))
    before = target.read_bytes() if target.exists() else b""
    second_line = before.partition(b"\n")[2]
    indent = second_line[: len(second_line) - len(second_line.lstrip(b" \t"))].decode() or "  "
    text = json.dumps(settings, indent=indent, ensure_ascii=False) + "\n"
    target.parent.mkdir(mode=0o750, parents=True, exist_ok=True)
    with (rewriting if target.exists() else durable_write)(target) as partial:
        # The only characters that UTF-8 cannot hold are lone surrogates, which JSON escapes so.
        newline = "\r\n" if b"\r\n" in before else "\n"
        partial.write_text(text, "utf-8", errors="backslashreplace", newline=newline)
    return True


def section(path: Path, settings: Json, key: str) -> Json:
    """The object under `key`, such as `mcpServers`, made if it is missing."""
    if settings.get(key) is None:
        settings[key] = {}
    members = settings[key]
    if not isinstance(members, dict):
        raise _refusal(path, f"its `{key}` is not an object")
    return members


def hook_commands(path: Path, settings: Json) -> Iterator[tuple[str, str]]:
    """Every event and command, whether handlers sit in groups (Claude Code) or not (Cursor)."""
    for event, entries in section(path, dict(settings), "hooks").items():
        for entry in entries if isinstance(entries, list) else []:
            for handler in _handlers(entry) or [entry]:
                if command := _command(handler):
                    yield event, command


def replace_hooks(
    path: Path,
    settings: Json,
    is_replaced: Callable[[str], bool],
    entries: Mapping[str, list[Json]],
) -> None:
    """Take out each handler whose command `is_replaced`, and add `entries`, by event.

    New entries take the place of the first old one, so a second install changes nothing. With no
    entries, this uninstalls.
    """
    had_hooks = bool(settings.get("hooks"))
    if not (had_hooks or entries):
        return
    hooks = section(path, settings, "hooks")
    for event in {**hooks, **entries}:
        old = hooks.get(event) or []
        if not isinstance(old, list):
            if event in entries:
                raise _refusal(path, f"its `hooks.{event}` is not a list")
            continue  # Gemini CLI keeps switches beside the events
        pending = list(entries.get(event, []))
        new = []
        for entry in old:
            rest = _without(entry, is_replaced)
            new += rest
            if rest != [entry]:
                new, pending = new + pending, []
        if new + pending:
            hooks[event] = new + pending
        elif old:
            del hooks[event]
    if not hooks:
        del settings["hooks"]


def _without(entry: Any, is_replaced: Callable[[str], bool]) -> list[Any]:
    if handlers := _handlers(entry):
        kept = [handler for handler in handlers if not is_replaced(_command(handler))]
        return [{**entry, "hooks": kept}] if kept else []
    return [] if is_replaced(_command(entry)) else [entry]


def _handlers(entry: Any) -> list[Any]:
    handlers = entry.get("hooks") if isinstance(entry, dict) else None
    return handlers if isinstance(handlers, list) else []


def _command(handler: Any) -> str:
    if not isinstance(handler, dict) or not isinstance(handler.get("command"), str):
        return ""
    arguments = handler.get("args")
    if isinstance(arguments, list):  # such a handler runs without a shell
        return shlex.join([handler["command"], *map(str, arguments)])
    return str(handler["command"])


def launcher_path(name: str) -> str:
    """One of our programs, by its absolute path: an assistant seldom has the user's PATH."""
    file = f"{name}.exe" if os.name == "nt" else name
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    folders = [
        os.path.dirname(sys.executable),
        *(sysconfig.get_path("scripts", s) for s in schemes),
    ]
    for folder in folders:
        if (path := Path(folder, file)).is_file():
            return path.absolute().as_posix()
    raise BadInput(f"The program `{name}` is not installed beside {sys.executable}.")


def launcher_command(name: str, *arguments: str) -> str:
    """The same, as a line for a shell."""
    return shlex.join([launcher_path(name), *arguments])
