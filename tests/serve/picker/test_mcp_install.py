import json
import sys
import tomllib

import pytest
from mcp import StdioServerParameters, stdio_client

from tests.mcp_client import connected

pytestmark = pytest.mark.usefixtures("bare_path", "workspace")
APPS = "Library/Application Support" if sys.platform == "darwin" else ".config"
FILES = {
    "claude-code": (".claude.json", "mcpServers"),
    "claude-desktop": (f"{APPS}/Claude/claude_desktop_config.json", "mcpServers"),
    "cursor": (".cursor/mcp.json", "mcpServers"),
    "vscode": (f"{APPS}/Code/User/mcp.json", "servers"),
    "codex": (".codex/config.toml", "mcp_servers"),
    "gemini": (".gemini/settings.json", "mcpServers"),
    "windsurf": (".codeium/windsurf/mcp_config.json", "mcpServers"),
}


def saved(home, client, text):
    file = home / FILES[client][0]
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())
    return file


def read(file):
    return (tomllib if file.suffix == ".toml" else json).loads(file.read_text("utf-8-sig"))


def actions(vault, *arguments, status=0):
    printed = vault("mcp", "install", "--json", *arguments, status=status).out
    return {record["client"]: record["action"] for record in json.loads(printed)}


@pytest.mark.parametrize("client", FILES)
def test_install_merges_repeats_harmlessly_and_is_undone(vault, home, workspace, client):
    key = FILES[client][1]
    before = json.dumps({"theme": "é", key: {"other": {"command": "x"}}}, indent=2)
    if client == "codex":
        before = 'theme = "é"\n\n[mcp_servers.other]\ncommand = "x"\n'
    file = saved(home, client, before)
    original = read(file)

    assert actions(vault, "--dry-run") == {client: "added"}
    assert file.read_text() == before
    assert actions(vault) == {client: "added"}
    entry = read(file)[key]["fieldvault"]
    assert entry["args"] == ["--store", str(workspace.store), "mcp"]
    assert ("type" in entry) == (client in ("claude-code", "vscode"))
    written = file.stat().st_ino
    assert actions(vault) == {client: "unchanged"}
    assert file.stat().st_ino == written
    assert actions(vault, "--remove") == {client: "removed"}
    assert read(file) == original


def test_a_client_starts_the_entry_with_none_of_our_variables(vault, home, workspace):
    workspace.write("tide.md", "# Tide tables\n\nHigh water at noon.\n")
    workspace.build()
    vault("mcp", "install", "--client", "cursor", "--tools", "find")
    entry = read(home / ".cursor/mcp.json")["mcpServers"]["fieldvault"]
    server = StdioServerParameters(**entry, env={"PATH": "/nowhere"}, cwd=home)
    with connected(stdio_client(server, errlog=sys.__stderr__)) as client:
        assert list(client.tools()) == ["vault_find"]
        assert client.answer("vault_find", query="water")["results"][0]["path"] == "tide.md"


def test_a_notes_folder_and_a_settings_file_are_carried(vault, home, workspace, monkeypatch):
    (home / "mine.toml").touch()
    monkeypatch.setenv("VAULT_CONFIG", str(home / "mine.toml"))
    vault("--vault", workspace.notes, "mcp", "install", "--client", "codex")
    entry = read(home / ".codex/config.toml")["mcp_servers"]["fieldvault"]
    assert entry["args"][2:] == ["--vault", str(workspace.notes), "mcp"]
    assert entry["env"] == {"VAULT_CONFIG": str(home / "mine.toml")}


def test_an_update_keeps_the_users_comments_options_and_line_ends(vault, home):
    before = (
        '# mine\r\n[mcp_servers.fieldvault]\r\ncommand = "/moved/vault"\r\n'
        'args = ["mcp", "--allow-write"]\r\nstartup_timeout_sec = 30  # slow disk\r\n'
    )
    file = saved(home, "codex", before)
    assert actions(vault) == {"codex": "updated"}
    assert read(file)["mcp_servers"]["fieldvault"]["args"][-2:] == ["mcp", "--allow-write"]
    assert file.read_bytes().startswith(b"# mine\r\n")
    assert file.read_bytes().endswith(b"startup_timeout_sec = 30  # slow disk\r\n")


@pytest.mark.parametrize(
    "before",
    [
        "",
        '\ufeffmodel = "m"',
        'mcp_servers = { other = { command = "x" } }\nmodel = "m"\n',
        '[mcp_servers]\nother = { command = "x" }\n[tui]\na = 1\n',
        '[mcp_servers.a]\ncommand = "x"\n[tui]\na = 1\n[mcp_servers.b]\ncommand = "y"\n',
    ],
)
def test_toml_in_any_layout_keeps_its_meaning(vault, home, before):
    file = saved(home, "codex", before)
    expected = {"mcp_servers": {}} | read(file)
    vault("mcp", "install")
    after = read(file)
    assert after["mcp_servers"].pop("fieldvault")["args"][-1] == "mcp"
    assert after == expected
    vault("mcp", "install", "--remove")
    assert {"mcp_servers": {}} | read(file) == expected


@pytest.mark.parametrize(
    ("client", "text", "cause"),
    [
        ("vscode", '{\n// mine\n"servers": {}}', "not plain JSON"),
        ("gemini", '{"mcpServers": []}', "not an object"),
        ("gemini", '{"mcpServers": {"fieldvault": {"url": "x"}}}', "starts no program"),
        ("codex", "[mcp_servers", "not TOML"),
        ("codex", 'mcp_servers.other.command = "x"\nmodel = "m"\n', "change other settings"),
    ],
)
def test_a_file_that_cannot_be_kept_whole_is_refused_alone(vault, home, client, text, cause):
    file = saved(home, client, text)
    (home / ".cursor").mkdir()
    assert cause in vault("mcp", "install", status=1).err
    assert file.read_text() == text
    assert "fieldvault" in read(home / ".cursor/mcp.json")["mcpServers"]


def test_mistakes_and_removing_nothing_make_no_file(vault, home):
    assert "--client" in vault("mcp", "install", status=1).err
    assert "nope" in vault("mcp", "install", "--client", "cursor", "--tools", "nope", status=1).err
    assert "after `install`" in vault("mcp", "--allow-write", "install", status=2).err
    assert actions(vault, "--client", "codex", "--remove") == {"codex": "unchanged"}
    assert list(home.iterdir()) == []
