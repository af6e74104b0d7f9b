import json
import os
import stat
import subprocess
from pathlib import Path

import pytest

from fieldvault.assistants.editor import read_settings, write_settings
from fieldvault.assistants.hooks import installed_guards
from fieldvault.assistants.programs import launcher_command
from fieldvault.guard.store.folder import Folder
from tests.guard.secrets.support import after, token, vaultmcp

OTHER = {"type": "command", "command": "lint --skip vaultmcp"}
OLD = {"type": "command", "command": "/Program Files/go/bin/vaultmcp hook"}


@pytest.fixture
def file(project):
    (project / ".claude").mkdir()
    return project / ".claude" / "settings.json"


def states():
    return {(found.assistant.name, found.state) for found in installed_guards(Path.cwd())}


def test_install_merges_replaces_the_old_program_and_is_undone_by_uninstall(file):
    own = {"z": "é", "permissions": {"deny": ["Bash(rm:*)"]}}
    file.write_text(json.dumps({**own, "hooks": {"PreToolUse": [{"hooks": [OTHER, OLD]}]}}))
    file.with_name("settings.local.json").write_text(
        json.dumps({"hooks": {"PostToolUse": [{"hooks": [OLD]}]}})
    )
    assert states() == {("claude", "old")}
    assert vaultmcp("install").out.startswith(f"  registered 6 hook(s) in {file}\n")
    assert states() == {("claude", "ours")}
    installed = file.read_bytes()
    assert "hooks already registered" in vaultmcp("install").out
    assert file.read_bytes() == installed
    vaultmcp("uninstall")
    expected = {**own, "hooks": {"PreToolUse": [{"hooks": [OTHER]}]}}
    assert list(json.loads(file.read_bytes()).items()) == list(expected.items())


def test_install_makes_a_vault_so_that_the_registered_command_works_at_once(file, passphrase):
    vaultmcp("install")
    assert Folder.current().is_initialized()
    command = json.loads(file.read_text())["hooks"]["PostToolUse"][0]["hooks"][0]["command"]
    event = json.dumps(after("Bash", token())).encode()
    done = subprocess.run(command, shell=True, input=event, capture_output=True, env=os.environ)
    assert b"[vault:GITHUB_TOKEN]" in done.stdout


def test_a_moved_program_is_noticed_and_repaired(file):
    vaultmcp("install")
    file.write_text(file.read_text().replace("/vaultmcp hook", "/gone/vaultmcp hook"))
    assert states() == {("claude", "stale")}
    vaultmcp("install")
    assert states() == {("claude", "ours")}


def test_each_assistant_gets_its_own_file_and_shape(home, workspace):
    workspace.configure("[secrets]\nfail_closed = true\n")
    vaultmcp("install", "-g", "--assistant", "all")
    assert states() == {(name, "ours") for name in ("claude", "cursor", "codex", "gemini", "grok")}
    command = launcher_command("vaultmcp", "hook", "cursor")
    cursor = read_settings(home / ".cursor/hooks.json")
    assert cursor["version"] == 1
    assert cursor["hooks"]["preToolUse"] == [
        {"command": command, "timeout": 60, "failClosed": True}
    ]
    gemini = read_settings(home / ".gemini/settings.json")["hooks"]
    assert gemini["BeforeTool"][0]["hooks"][0]["timeout"] == 60_000
    vaultmcp("uninstall", "--global")
    assert states() == set()


@pytest.mark.parametrize(
    "text",
    ['{"a": 1,}', '// note\n{"a": 1}', "[]", '{"a": 1, "a": 2}', '{"hooks": {"BeforeTool": 1}}'],
)
def test_settings_that_cannot_be_kept_whole_are_refused_and_nothing_is_written(project, text):
    (project / ".gemini").mkdir()
    (file := project / ".gemini/settings.json").write_text(text)
    assert "was left as it is" in vaultmcp("install", "-a", "all", status=1).err
    assert file.read_text() == text
    assert [folder.name for folder in project.iterdir()] == [".gemini"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_are_read_however_an_editor_saved_them(file, encoding):
    file.write_text('{"é": 1}', encoding)
    assert read_settings(file) == {"é": 1}


@pytest.mark.skipif(os.name == "nt", reason="needs links and modes")
def test_a_linked_settings_file_keeps_its_link_mode_indent_and_line_ends(file, home):
    (real := home / "dotfiles.json").write_bytes(b'{\r\n\t"a": "\\ud800"\r\n}')
    real.chmod(0o644)
    file.symlink_to(real)
    write_settings(file, read_settings(file) | {"b": 2})
    assert real.read_bytes() == b'{\r\n\t"a": "\\ud800",\r\n\t"b": 2\r\n}\r\n'
    assert (file.is_symlink(), stat.S_IMODE(real.stat().st_mode)) == (True, 0o644)


def test_a_release_binary_of_the_old_program_is_replaced(file):
    old = {"type": "command", "command": "/opt/vaultmcp-linux-amd64 hook"}
    file.write_text(json.dumps({"hooks": {"PreToolUse": [{"hooks": [old]}]}}))
    vaultmcp("install")
    assert "amd64" not in file.read_text()


def test_new_settings_get_the_modes_that_vaultmcp_gave_them(home):
    vaultmcp("install", "--global")
    made = (home / ".claude", home / ".claude/settings.json")
    assert [path.stat().st_mode & 0o777 for path in made] == [0o750, 0o600]


def test_the_hooks_of_an_earlier_release_work_and_are_brought_up_to_date(file, real_vault):
    handler = {"type": "command", "command": launcher_command("vaultmcp", "hook"), "timeout": 60}
    events = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "UserPromptSubmit")
    file.write_text(json.dumps({"hooks": {event: [{"hooks": [handler]}] for event in events}}))
    assert states() == {("claude", "earlier")}
    event = json.dumps(after("Bash", token())).encode()
    done = subprocess.run(handler["command"], shell=True, input=event, capture_output=True)
    assert b"[vault:GITHUB_TOKEN]" in done.stdout
    vaultmcp("install")
    assert states() == {("claude", "ours")}


@pytest.mark.parametrize(
    ("name", "variable", "written"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("grok", "GROK_HOME", "hooks/fieldvault.json"),
    ],
)
def test_a_moved_settings_folder_is_followed(home, monkeypatch, name, variable, written):
    vaultmcp("install", "--global", "--assistant", name)
    monkeypatch.setenv(variable, str(home / "moved"))
    assert states() == set()
    vaultmcp("install", "--global", "--assistant", name)
    assert f"vaultmcp hook {name}" in (home / "moved" / written).read_text()
    assert states() == {(name, "ours")}
