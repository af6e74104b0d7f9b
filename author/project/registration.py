"""Our server's entry in a project's `.mcp.json`."""

import os
import re
from pathlib import Path

from fieldvault.assistants.editor import Json, read_settings, section, write_settings
from fieldvault.author.project.launcher import LAUNCHER, is_installed, program
from fieldvault.schemas.settings import absolute

_NODE_RUNNERS = ("npx", "node", "bunx", "pnpm", "pnpx", "yarn", "npm")
_PACKAGE = re.compile(rf"(?:^|[/\\]){LAUNCHER}(?:$|[@/\\]|\.exe$)")


class Registration:
    """Reads the file at once, so that one that does not parse stops `init` before it writes."""

    def __init__(self, project: Path) -> None:
        self.file = project / ".mcp.json"
        self._settings = read_settings(self.file)
        self._servers = section(self.file, self._settings, "mcpServers")
        self._ours: list[Json] = [
            entry
            for name, entry in sorted(self._servers.items(), key=lambda item: item[0] != LAUNCHER)
            if isinstance(entry, dict)
            and (name == LAUNCHER or any(map(_PACKAGE.search, _words(entry))))
        ]

    def vault(self) -> Path | None:
        """The folder that the server is given now, if it exists."""
        named = self._named_vault(self._ours[0]) if self._ours else None
        return named if named and named.is_dir() else None

    def register(self, root: Path) -> bool:
        """Start our program on `root`, keeping other servers and variables. False if it did."""
        if not self._ours:
            self._ours = [{}]
            self._servers[LAUNCHER] = self._ours[0]
        for entry in self._ours:
            if _needs_our_program(entry):
                words = _words(entry)
                package = next((i for i, word in enumerate(words) if _PACKAGE.search(word)), None)
                rest = [] if package is None else words[package + 1 :]
                entry.update(command=program(), args=rest or ["mcp"])
        if all(self._named_vault(entry) != root for entry in self._ours):
            self._point(self._ours[0], root)
        return write_settings(self.file, self._settings)

    def _named_vault(self, entry: Json) -> Path | None:
        words = _words(entry)
        folder = section(self.file, dict(entry), "env").get("VAULT_DIR")
        if "--vault" in words[:-1]:
            folder = words[words.index("--vault") + 1]
        return absolute(self.file.parent / os.path.expanduser(str(folder))) if folder else None

    def _point(self, entry: Json, root: Path) -> None:
        project = absolute(self.file.parent)
        on_one_drive = root.anchor == project.anchor
        folder = (
            f"./{Path(os.path.relpath(root, project)).as_posix()}" if on_one_drive else str(root)
        )
        if "--vault" in _words(entry)[:-1]:
            entry["args"][entry["args"].index("--vault") + 1] = folder
        else:
            section(self.file, entry, "env")["VAULT_DIR"] = folder


def _words(entry: Json) -> list[str]:
    arguments = entry.get("args")
    rest = arguments if isinstance(arguments, list) else []
    return [str(word) for word in [entry.get("command", ""), *rest]]


def _needs_our_program(entry: Json) -> bool:
    """It starts the npm package, or nothing. A wrapper that someone chose, like uvx, stays."""
    words = _words(entry)
    if any(Path(word).stem in _NODE_RUNNERS for word in words[:3]):  # `cmd /c npx` on Windows
        return True
    return "url" not in entry and not is_installed(os.path.expandvars(words[0]))
