"""The MCP clients that we know: where each keeps its servers, and editing that file."""

import json
import os
import shutil
import stat
import tomllib
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs
import tomlkit
from tomlkit.exceptions import TOMLKitError

from fieldvault.assistants.editor import Json, read_settings, section, write_settings
from fieldvault.core.durable import durable_write
from fieldvault.core.errors import BadInput

SERVER_NAME = "fieldvault"


class Client(NamedTuple):
    title: str
    file: Path
    folder: Path  # which the client makes when it first runs
    program: str | None = None
    key: str = "mcpServers"
    states_transport: bool = False

    def is_found(self) -> bool:
        on_path = self.program is not None and shutil.which(self.program) is not None
        return on_path or os.path.isdir(self.folder) or os.path.exists(self.file)


def known_clients() -> dict[str, Client]:
    """Each with its settings for the user, which hold in every project."""
    home = Path.home()
    apps = platformdirs.user_config_path(roaming=True)
    claude = os.environ.get("CLAUDE_CONFIG_DIR")
    codex = Path(os.environ.get("CODEX_HOME") or home / ".codex")
    desktop, code = apps / "Claude", apps / "Code" / "User"
    cursor, gemini, windsurf = home / ".cursor", home / ".gemini", home / ".codeium" / "windsurf"
    return {
        "claude-code": Client(
            "Claude Code",
            Path(claude or home, ".claude.json"),
            Path(claude or home / ".claude"),
            "claude",
            states_transport=True,
        ),
        "claude-desktop": Client("Claude Desktop", desktop / "claude_desktop_config.json", desktop),
        "cursor": Client("Cursor", cursor / "mcp.json", cursor, "cursor"),
        "vscode": Client(
            "VS Code", code / "mcp.json", code, "code", "servers", states_transport=True
        ),
        "codex": Client("Codex", codex / "config.toml", codex, "codex", "mcp_servers"),
        "gemini": Client("Gemini CLI", gemini / "settings.json", gemini, "gemini"),
        "windsurf": Client("Windsurf", windsurf / "mcp_config.json", windsurf, "windsurf"),
    }


class JsonServers:
    """`entries` are a file's servers by name. Change one with `put`."""

    def __init__(self, client: Client) -> None:
        self._file = client.file
        self._settings = read_settings(client.file)
        self.entries = section(client.file, self._settings, client.key)

    def put(self, name: str, entry: Json | None) -> None:
        if entry is None:
            del self.entries[name]
        else:
            self.entries[name] = entry
        write_settings(self._file, self._settings)


class TomlServers:
    """The same for TOML, whose comments and layout stay."""

    def __init__(self, client: Client) -> None:
        self._file = Path(os.path.realpath(client.file))
        self._key = client.key
        data = self._file.read_bytes() if self._file.exists() else b""
        self._newline = "\r\n" if b"\r\n" in data else "\n"
        try:
            self._document = tomlkit.parse(data.decode("utf-8-sig").replace("\r\n", "\n"))
        except (TOMLKitError, UnicodeError) as error:
            raise BadInput(
                f"{client.file} was left as it is, because it is not TOML ({error}).",
                "Correct it, then try again.",
            ) from None
        self.entries = section(client.file, self._document.unwrap(), client.key)

    def put(self, name: str, entry: Json | None) -> None:
        meant = self._document.unwrap()
        servers = self._document.setdefault(self._key, tomlkit.table(is_super_table=True))
        if entry is None:
            del servers[name], self.entries[name]
        else:
            _merge(servers, {name: entry})
            self.entries[name] = entry
        text = self._document.as_string()
        # Among dotted keys, tomlkit puts a new table where it captures the keys that follow.
        if not _says(text, meant | {self._key: self.entries}, self._key):
            raise BadInput(
                f"{self._file} was left as it is, because the edit would change other settings.",
                f"Write its servers as [{self._key}.NAME] tables, then try again.",
            )
        mode = stat.S_IMODE(self._file.stat().st_mode) if self._file.exists() else 0o600
        with durable_write(self._file, mode) as partial:
            partial.write_text(text, "utf-8", newline=self._newline)


def _says(text: str, meant: Json, key: str) -> bool:
    try:
        return {key: {}} | tomllib.loads(text) == meant
    except tomllib.TOMLDecodeError:
        return False


def _merge(table: MutableMapping[str, Any], values: Json) -> None:
    """Key by key, since replacing a table would drop the comments in it."""
    for key, value in values.items():
        if isinstance(value, dict) and isinstance(table.get(key), MutableMapping):
            _merge(table[key], value)
        elif table.get(key) != value:
            table[key] = value


def servers_of(client: Client) -> JsonServers | TomlServers:
    """Raises BadInput for a file that could not be written back whole."""
    return TomlServers(client) if client.file.suffix == ".toml" else JsonServers(client)


def snippet(client: Client, entry: Json) -> str:
    """Our entry, for the user to paste into a file that we will not edit."""
    settings = {client.key: {SERVER_NAME: entry}}
    if client.file.suffix == ".toml":
        return tomlkit.dumps(settings)
    return json.dumps(settings, indent=2)


def command_line(entry: object) -> list[str]:
    """Empty for a server that is reached by its address."""
    if not isinstance(entry, dict) or not entry.get("command"):
        return []
    arguments = entry.get("args")
    return [*map(str, [entry["command"], *(arguments if isinstance(arguments, list) else [])])]
