"""Our entries in the assistants' settings."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from fieldvault.assistants.editor import (
    hook_commands,
    launcher_command,
    read_settings,
    replace_hooks,
    write_settings,
)
from fieldvault.core.errors import BadInput
from fieldvault.guard.hooks.adapters import ADAPTERS
from fieldvault.guard.hooks.protocol import Adapter

# VaultMCP left its path unquoted, so this cannot be read as shell words.
_GUARD = re.compile(
    r"""(?:\A|[\s/\\'"])(?:vaultmcp[\w.-]*['"]?|(?:field)?vault(?:\.exe)?['"]? secret) hook\b"""
)

State = Literal[
    "ours",
    "stale",  # ours, but the program has moved
    "old",  # VaultMCP's, or only some of ours
    "unreadable",
]


class Registration(NamedTuple):
    assistant: str  # as `install --assistant` takes it
    path: Path
    state: State


class Change(NamedTuple):
    path: Path
    hooks: int  # how many were added or removed; none if the file was right already


def _is_guard(command: str) -> bool:
    return bool(_GUARD.search(command))


def install(adapters: Sequence[Adapter], root: Path, fail_closed: bool) -> list[Change]:
    """Every file is read before any is written, so one that is refused stops them all."""
    command = launcher_command("vaultmcp", "hook")
    planned = []
    for adapter in adapters:
        path = root / adapter.settings_files[0]
        settings = read_settings(path)
        for key, value in adapter.required_settings.items():
            settings.setdefault(key, value)
        entries = adapter.entries(command, fail_closed)
        replace_hooks(path, settings, _is_guard, entries)
        planned.append((path, settings, len(entries)))
    # Entries left in a second file would answer too, and the last answer wins.
    spare = [root / name for adapter in adapters for name in adapter.settings_files[1:]]
    _remove(spare)
    return [Change(path, count * write_settings(path, new)) for path, new, count in planned]


def uninstall(adapters: Sequence[Adapter], root: Path) -> list[Change]:
    return _remove([root / name for adapter in adapters for name in adapter.settings_files])


def _remove(paths: list[Path]) -> list[Change]:
    changes = []
    for path, settings in [(path, read_settings(path)) for path in paths]:
        if count := sum(_is_guard(command) for _, command in hook_commands(path, settings)):
            replace_hooks(path, settings, _is_guard, {})
            write_settings(path, settings)
            changes.append(Change(path, count))
    return changes


def registrations(project: Path | None = None) -> list[Registration]:
    """Each settings file that names a secrets guard: the project's first, then the user's."""
    return [
        Registration(adapter.name, root / name, state)
        for root in dict.fromkeys([project or Path.cwd(), Path.home()])
        for adapter in ADAPTERS.values()
        for name in adapter.settings_files
        if (state := _state(adapter, root / name))
    ]


def _state(adapter: Adapter, path: Path) -> State | None:
    try:
        found = {pair for pair in hook_commands(path, read_settings(path)) if _is_guard(pair[1])}
    except (BadInput, OSError):
        return "unreadable"
    if not found:
        return None
    entries = adapter.entries(launcher_command("vaultmcp", "hook"), False)
    if found == set(hook_commands(path, {"hooks": entries})):
        return "ours"
    return "stale" if {event for event, _ in found} == entries.keys() else "old"
