"""The server of a project's own notes, in Claude Code's `.mcp.json`."""

import os
import re
from contextlib import suppress
from pathlib import Path

from fieldvault.assistants.editor import Json, read_section, read_settings, section
from fieldvault.assistants.programs import (
    NOTES_LAUNCHER,
    command_line,
    expanded,
    locate,
    notes_program,
    option_value,
)
from fieldvault.assistants.table import assistants
from fieldvault.core.errors import BadInput
from fieldvault.schemas.environment import variable

PROJECT_FILE = ".mcp.json"
_NODE_RUNNERS = ("npx", "node", "bunx", "pnpm", "pnpx", "yarn", "npm")
_PACKAGE = re.compile(rf"(?:^|[/\\]){NOTES_LAUNCHER}(?:$|[@/\\]|\.exe$)")
_KEY = "mcpServers"


class ProjectServer:
    """Serves the folder `notes`. It takes over the npm package's entry, whatever its name."""

    title = "notes server"

    def __init__(self, project: Path, notes: Path) -> None:
        self.assistant = assistants()["claude"]
        self.file, self.notes = project / PROJECT_FILE, notes

    def find(self, settings: Json) -> Json:
        servers = section(self.file, settings, _KEY).items()
        return {
            name: entry
            for name, entry in sorted(servers, key=lambda item: item[0] != NOTES_LAUNCHER)
            if isinstance(entry, dict)
            and (name == NOTES_LAUNCHER or any(map(_PACKAGE.search, command_line(entry))))
        }

    def served(self) -> Path | None:
        """The folder that the file's entry names now, if it exists."""
        entry: Json = next(iter(self.find(read_settings(self.file)).values()), {})
        folder = _notes_folder(entry, self.file.parent)
        return folder if folder and folder.is_dir() else None

    def put(self, settings: Json) -> None:
        if not self.find(settings):
            settings[_KEY] = section(self.file, settings, _KEY) | {NOTES_LAUNCHER: {}}
        entries = list(self.find(settings).values())
        for entry in filter(_needs_our_program, entries):
            words = command_line(entry)
            package = next((i for i, word in enumerate(words) if _PACKAGE.search(word)), len(words))
            entry.update(command=notes_program(), args=words[package + 1 :] or ["mcp"])
        if all(_notes_folder(entry, self.file.parent) != self.notes for entry in entries):
            self._point(entries[0])

    def remove(self, settings: Json) -> None:
        for name in self.find(settings):
            del settings[_KEY][name]

    def _point(self, entry: Json) -> None:
        project, folder = self.file.parent.resolve(), str(self.notes)
        if self.notes.anchor == project.anchor:  # no relative path leads to another drive
            folder = f"./{Path(os.path.relpath(folder, project)).as_posix()}"
        if "--vault" in command_line(entry)[:-1]:
            entry["args"][entry["args"].index("--vault") + 1] = folder
        else:
            entry["env"] = section(self.file, entry, "env") | {"VAULT_DIR": folder}


def has_notes_folder(project: Path) -> bool:
    return os.path.isdir(project / (variable("VAULT_DIR") or "vault"))


def has_server(project: Path) -> bool:
    """Whether Claude Code starts our server in `project`, on a folder that exists."""
    servers = assistants()["claude"].servers
    assert servers
    places = (
        (project / PROJECT_FILE, [_KEY]),
        (servers.file, ["projects", str(project), _KEY]),
        (servers.file, [_KEY]),
    )
    for file, keys in places:
        with suppress(BadInput, OSError):
            if any(_serves_notes(entry, project) for entry in read_section(file, *keys).values()):
                return True
    return False


def _serves_notes(entry: Json, project: Path) -> bool:
    words = command_line(entry)
    names = {os.path.basename(word).removesuffix(".exe").partition("@")[0] for word in words}
    if "mcp" not in words or names.isdisjoint((NOTES_LAUNCHER, "fieldvault", "vault")):
        return False
    if folder := _notes_folder(entry, project):
        return folder.is_dir()
    return NOTES_LAUNCHER not in names or has_notes_folder(project)


def _notes_folder(entry: Json, project: Path) -> Path | None:
    folder, variables = option_value(command_line(entry), "--vault"), entry.get("env")
    if folder is None and isinstance(variables, dict):
        folder = variables.get("VAULT_DIR")
    return (project / expanded(str(folder))).resolve() if folder else None


def _needs_our_program(entry: Json) -> bool:
    """Whether it starts the npm package, or nothing. A wrapper of the user's, like uvx, stays."""
    words = command_line(entry)
    if any(Path(word).stem in _NODE_RUNNERS for word in words[:3]):  # `cmd /c npx` on Windows
        return True
    return "url" not in entry and not (words and locate(words[0]))
