"""Where the assistants keep their settings, and how we are named there."""

import os
import shutil
import subprocess
import sys

import pytest

from fieldvault.assistants.hooks import guard_hooks, notes_hooks
from fieldvault.assistants.installer import apply, plan
from fieldvault.assistants.programs import quoted_program
from fieldvault.assistants.servers import McpServer
from fieldvault.assistants.table import assistants, guardable, mcp_clients
from fieldvault.schemas.settings import load_settings

FOLDERS = ["Program Files", "O'Brien", "José", "a$b`c (x86)", "a&b;c,d@e", "it’s “so”", "100%!"]


def test_every_part_is_planned_applied_once_and_removed(home):
    parts = [McpServer(row, load_settings()) for row in mcp_clients().values()]
    parts += [guard_hooks(row, None, fail_closed=False)[0] for row in guardable().values()]
    parts += [notes_hooks("user", home)]

    def actions(changes):
        return {change.action for change in changes}

    assert actions(plan(parts)) == {"added"}
    assert actions(apply(parts, remove=True)) == {"unchanged"}
    assert list(home.iterdir()) == []
    assert actions(apply(parts)) == {"added"}
    assert actions(apply(parts)) == {"unchanged"}
    assert actions(apply(parts, remove=True)) == {"removed"}
    assert not any("vault" in part.file.read_text() for part in parts)


@pytest.mark.skipif(os.name == "nt", reason="the program is a script")
@pytest.mark.parametrize("shell", [*filter(shutil.which, ["sh", "zsh", "pwsh"])])
def test_a_hook_starts_in_each_shell_whatever_its_folder_is_called(home, shell):
    programs = [home / folder / "vaultmcp" for folder in FOLDERS]
    for program in programs:
        program.parent.mkdir()
        program.write_text('#!/bin/sh\necho "$0 $1"\n')
        program.chmod(0o755)
    lines = "\n".join(f"{quoted_program(str(program))} hook" for program in programs)
    done = subprocess.run([shell, "-c", lines], capture_output=True, encoding="utf-8")
    assert done.stdout.splitlines() == [f"{program} hook" for program in programs]


def test_a_windows_path_never_begins_with_a_quote():
    assert quoted_program("C:/Program Files/v/vaultmcp.exe") == 'C:/"Program Files"/v/vaultmcp.exe'


@pytest.mark.parametrize(
    ("platform", "folder"),
    [("linux", "xdg"), ("darwin", "Library/Application Support"), ("win32", "roaming")],
)
def test_desktop_applications_are_where_electron_puts_them(home, monkeypatch, platform, folder):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "xdg"))
    monkeypatch.setenv("APPDATA", str(home / "roaming"))
    monkeypatch.setenv("LOCALAPPDATA", str(home / "local"))
    monkeypatch.setattr(sys, "platform", platform)
    assert assistants()["vscode"].servers.file == home / folder / "Code/User/mcp.json"
    assert assistants()["claude-desktop"].folder == home / folder / "Claude"
    (packaged := home / "local/Packages/Claude_abc/LocalCache/Roaming/Claude").mkdir(parents=True)
    assert (assistants()["claude-desktop"].folder == packaged) == (platform == "win32")
