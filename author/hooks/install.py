"""Our entries in Claude Code's settings."""

import os
import re
import shlex
from pathlib import Path
from typing import NamedTuple

from fieldvault.assistants.editor import (
    Json,
    hook_commands,
    read_settings,
    replace_hooks,
    write_settings,
)
from fieldvault.author.project.launcher import is_installed, program


class Wiring(NamedTuple):
    event: str
    matcher: str | None
    old_script: str  # of the npm package


WIRING = {
    "reminder": Wiring("PreToolUse", "Grep|Glob", "vault-first-reminder.mjs"),
    "subagent": Wiring("PreToolUse", "Agent|Task", "vault-first-subagent.mjs"),
    "report": Wiring("SessionEnd", None, "vault-gap-report.mjs"),
}
SCOPES = ("project", "local", "user")
_TIMEOUT_SECONDS = 10
_OUR_COMMAND = re.compile(
    r"""(?:claude-code-vault(?:\.exe)?["']?|vault(?:\.exe)?["']? notes) """
    rf"hook ({'|'.join(WIRING)})\b"
)


class InstalledHook(NamedTuple):
    file: Path
    name: str
    command: str
    outdated: bool  # it runs the npm package's script, or a program that is gone


def settings_path(scope: str, project: Path) -> Path:
    if scope == "user":
        folder = os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude"
        return Path(folder, "settings.json")
    return project / ".claude" / ("settings.local.json" if scope == "local" else "settings.json")


def install(file: Path, names: list[str]) -> bool:
    """Leave exactly the hooks in `names`, in place of earlier ones. False if they were there."""
    entries: dict[str, list[Json]] = {}
    for name in names:
        event, matcher, _ = WIRING[name]
        command = shlex.join([program(), "hook", name])
        handler = {"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS}
        group: Json = {"matcher": matcher} if matcher else {}
        entries.setdefault(event, []).append(group | {"hooks": [handler]})
    settings = read_settings(file)
    replace_hooks(file, settings, lambda command: _hook_name(command) is not None, entries)
    return write_settings(file, settings)


def installed_hooks(project: Path) -> list[InstalledHook]:
    """In every scope. Raises BadInput for a settings file that does not parse."""
    return [
        InstalledHook(file, name, command, _is_outdated(command))
        for file in dict.fromkeys(settings_path(scope, project) for scope in SCOPES)
        for _, command in hook_commands(file, read_settings(file))
        if (name := _hook_name(command))
    ]


def _hook_name(command: str) -> str | None:
    if ours := _OUR_COMMAND.search(command):
        return ours[1]
    return next((name for name, wiring in WIRING.items() if wiring.old_script in command), None)


def _is_outdated(command: str) -> bool:
    if not _OUR_COMMAND.search(command):
        return True
    try:
        return not is_installed(os.path.expanduser(os.path.expandvars(shlex.split(command)[0])))
    except ValueError:  # an unclosed quote
        return True
