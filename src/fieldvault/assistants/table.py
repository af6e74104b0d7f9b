"""One row for each assistant: its folder, its settings, its hooks and its transcripts."""

import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from fieldvault.schemas.environment import variable

HOOK_SECONDS = 60


class Hooks(NamedTuple):
    """How an assistant's settings wire the guard in. guard/hooks/adapters/NAME.py answers."""

    files: tuple[str, ...] = ("hooks.json",)  # in its folder, or a project's; we write the first
    tool_events: tuple[str, ...] = ("PreToolUse", "PostToolUse")
    prompt_event: str = "UserPromptSubmit"
    handler: Mapping[str, Any] = {"timeout": HOOK_SECONDS}  # beside the command
    fail_closed: Mapping[str, Any] = {}  # added to the handler, so that its crash blocks the call
    is_grouped: bool = True  # handlers sit in groups with a matcher, as Claude Code's do
    required: Mapping[str, Any] = {}  # settings without which it ignores the file
    other_events: Mapping[str, str] = {}  # each with its argument for `vaultmcp hook`
    off_switch: tuple[str, str, bool] | None = None  # a file, a dotted key, and the value
    approval: str = ""  # what the user must do before it runs a new hook
    unprotected: str = ""  # what reaches its model all the same


class Servers(NamedTuple):
    """Where an assistant lists its MCP servers."""

    file: Path
    key: str = "mcpServers"
    states_transport: bool = False


class Assistant(NamedTuple):
    name: str  # as `secret install --assistant` takes it
    title: str
    folder: Path  # the user's own, which the assistant makes when it first runs
    program: str | None = None
    servers: Servers | None = None
    hooks: Hooks | None = None
    transcripts: tuple[str, ...] = ()  # glob patterns, under `folder`
    records: tuple[str, ...] = ()  # likewise, for its other copies of prompts, results and files
    alias: str | None = None  # as `mcp install --client` takes it, if that differs

    def is_found(self) -> bool:
        """Whether it seems to be installed on this machine."""
        on_path = self.program is not None and shutil.which(self.program) is not None
        has_file = self.servers is not None and os.path.exists(self.servers.file)
        return on_path or has_file or os.path.isdir(self.folder)

    def settings_folder(self, project: Path | None) -> Path:
        """Its folder in a project or, with None, the user's own."""
        return project / f".{self.name}" if project else self.folder

    def hook_files(self, project: Path | None) -> list[Path]:
        folder = self.settings_folder(project)
        return [folder / name for name in self.hooks.files] if self.hooks else []

    def session_records(self) -> list[Path]:
        """The files and folders in which it keeps anything of a session, and so maybe a secret."""
        patterns = [pattern.partition("/")[0] for pattern in self.transcripts] + [*self.records]
        return [path for pattern in patterns for path in sorted(self.folder.glob(pattern))]


def assistants() -> dict[str, Assistant]:
    """Every assistant by name, with its folder where this process's variables put it."""
    home = Path.home()
    claude = _moved("CLAUDE_CONFIG_DIR", home / ".claude")
    codex = _moved("CODEX_HOME", home / ".codex")
    gemini = _moved("GEMINI_CLI_HOME", home) / ".gemini"
    desktop, code = _claude_desktop(), application_data() / "Code" / "User"
    cursor, windsurf = home / ".cursor", home / ".codeium" / "windsurf"
    rows = (
        Assistant(
            "claude",
            "Claude Code",
            claude,
            "claude",
            Servers(_moved("CLAUDE_CONFIG_DIR", home) / ".claude.json", states_transport=True),
            Hooks(
                ("settings.json", "settings.local.json"),
                ("PreToolUse", "PostToolUse", "PostToolUseFailure"),
                fail_closed={"onFailure": "block"},
                other_events={"PostToolBatch": "claude", "SessionStart": "claude-session"},
                off_switch=("settings*.json", "disableAllHooks", True),
                unprotected="its notice that a file which it edited has changed on disk",
            ),
            ("projects/**/*.jsonl",),
            ("history.jsonl", "file-history", "paste-cache"),
            alias="claude-code",
        ),
        Assistant(
            "claude-desktop",
            "Claude Desktop",
            desktop,
            servers=Servers(desktop / "claude_desktop_config.json"),
        ),
        Assistant(
            "cursor",
            "Cursor",
            cursor,
            "cursor",
            Servers(cursor / "mcp.json"),
            Hooks(
                tool_events=("preToolUse", "postToolUse", "afterFileEdit", "beforeReadFile"),
                prompt_event="beforeSubmitPrompt",
                handler={"timeout": HOOK_SECONDS, "failClosed": False},
                fail_closed={"failClosed": True},
                is_grouped=False,
                required={"version": 1},
                unprotected="search results, MCP errors, and the output of commands outside `run`",
            ),
        ),
        Assistant("vscode", "VS Code", code, "code", Servers(code / "mcp.json", "servers", True)),
        Assistant(
            "codex",
            "Codex",
            codex,
            "codex",
            Servers(codex / "config.toml", "mcp_servers"),
            Hooks(
                off_switch=("config.toml", "features.hooks", False),
                approval="Codex skips a new or changed hook until you trust it in /hooks.",
                unprotected="MCP errors, and the output of a command that is still running",
            ),
            ("sessions/**/rollout-*.jsonl", "archived_sessions/**/rollout-*.jsonl"),
            ("history.jsonl", "*.sqlite", "*.sqlite-wal"),
        ),
        Assistant(
            "gemini",
            "Gemini CLI",
            gemini,
            "gemini",
            Servers(gemini / "settings.json"),
            Hooks(
                ("settings.json",),
                ("BeforeTool", "AfterTool"),
                "BeforeAgent",
                handler={"timeout": 1000 * HOOK_SECONDS},
                off_switch=("settings.json", "hooksConfig.enabled", False),
                approval="Gemini CLI runs a project's hooks only in a folder that you trust.",
            ),
            ("tmp/*/chats/**/*.json*",),
        ),
        Assistant(
            "windsurf", "Windsurf", windsurf, "windsurf", Servers(windsurf / "mcp_config.json")
        ),
        Assistant(
            "grok",
            "Grok Build",
            _moved("GROK_HOME", home / ".grok"),
            "grok",
            hooks=Hooks(
                ("hooks/fieldvault.json",),
                approval="Grok Build skips a project's hooks until you run /hooks-trust.",
                unprotected="prompts and results, which its hooks can only observe",
            ),
        ),
    )
    return {row.name: row for row in rows}


def mcp_clients() -> dict[str, Assistant]:
    """Those that can start our server, by the name that `--client` takes."""
    return {row.alias or name: row for name, row in assistants().items() if row.servers}


def guardable() -> dict[str, Assistant]:
    """Those that can run the secrets guard."""
    return {name: row for name, row in assistants().items() if row.hooks}


def _moved(name: str, default: Path) -> Path:
    return Path(variable(name) or default).absolute()


def _claude_desktop() -> Path:
    """Windows gives the packaged (MSIX) build a private copy of the usual folder."""
    packages = _moved("LOCALAPPDATA", Path.home() / "AppData" / "Local") / "Packages"
    copies = packages.glob("Claude_*/LocalCache/Roaming/Claude") if sys.platform == "win32" else ()
    return min(copies, default=application_data() / "Claude")


def application_data() -> Path:
    """Where Electron keeps an application's settings. On macOS it ignores XDG_CONFIG_HOME."""
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support"
    if sys.platform == "win32":
        return _moved("APPDATA", Path.home() / "AppData" / "Roaming")
    return _moved("XDG_CONFIG_HOME", Path.home() / ".config")
