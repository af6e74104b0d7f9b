import io
import json
import os
import subprocess
import sys

import pytest

from tests.serve.library import fence
from tests.transcripts import install

RC = b"alias l=ls  # caf\xe9\r\n"


@pytest.fixture(autouse=True)
def newcomer(home, tmp_path, monkeypatch):
    """A home with notes in two places, a history, Claude Code and zsh."""
    files = {
        "Documents/Brain/.obsidian/app.json": "{}",
        "Documents/Brain/tides.md": fence("rsync -a tides/ backup/"),
        "elsewhere/deep/kiln/firing.md": "# Firing\n",
        ".config/obsidian/obsidian.json": json.dumps(
            {"vaults": {"a": {"path": str(home / "elsewhere/deep/kiln")}, "b": {"path": "/gone"}}}
        ),
        "notes/photo.png": "",
        "code/project/README.md": "# Not notes\n",
        ".zsh_history": ": 1700000000:0;dig mx example.org\n",
        ".claude/settings.json": '{"model": "mine"}',
    }
    for path, text in files.items():
        (home / path).parent.mkdir(parents=True, exist_ok=True)
        (home / path).write_text(text)
    (home / "dotfiles").write_bytes(RC)
    (home / ".zshrc").symlink_to(home / "dotfiles")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SHELL", "/bin/zsh")
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable))
    monkeypatch.setenv("VAULTMCP_KEY", "a made-up phrase")
    for name in ("CODEX_HOME", "GROK_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)


def everything(home):
    return {file: file.read_bytes() for file in home.rglob("*") if file.is_file()}


def states(outcome):
    return [(step["area"], step["state"]) for step in json.loads(outcome.out)]


@pytest.mark.parametrize(
    ("flags", "typed", "status"), [("--dry-run", "", 0), ("", "n\n", 0), ("", "", 1)]
)
def test_it_shows_its_steps_and_changes_nothing_unasked(
    vault, home, monkeypatch, flags, typed, status
):
    before = everything(home)
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    outcome = vault("setup", *flags.split())
    assert outcome.status == status
    assert [line.split()[-1] for line in outcome.out.splitlines() if line.startswith("+")] == [
        "~/Documents/Brain",
        "~/elsewhere/deep/kiln",
        "~/.zsh_history",
        "~/.claude.json",
        "~/.claude/settings.json",
        "~/.zshrc",
    ]
    assert "Nothing was changed" in outcome.err
    assert everything(home) == before


def test_it_goes_from_nothing_to_done_once_and_can_be_taken_out(vault, home):
    assert {state for _, state in states(vault("setup", "--yes", "--json"))} == {"done"}
    done = everything(home)
    assert {state for _, state in states(vault("setup", "--yes", "--json"))} == {"in place"}
    assert everything(home) == done
    assert "rsync -a tides/" in vault("find", "rsync").out
    assert "dig mx" in vault("find", "dig").out
    assert "fieldvault" in json.loads((home / ".claude.json").read_text())["mcpServers"]
    assert "PreToolUse" in json.loads((home / ".claude/settings.json").read_text())["hooks"]
    line = (home / ".zshrc").read_bytes().removeprefix(RC).decode()
    assert subprocess.check_output(["/bin/sh", "-c", line.replace("eval", "echo")]).count(
        b"bindkey"
    )

    assert vault("setup", "--remove", "--yes").status == 0
    assert (home / ".zshrc").is_symlink()
    assert (home / ".zshrc").read_bytes() == RC
    assert json.loads((home / ".claude/settings.json").read_text()) == {"model": "mine"}
    assert "fieldvault" not in (home / ".claude.json").read_text()
    assert "rsync -a tides/" in vault("find", "rsync").out
    assert "nothing to change" in vault("setup", "--remove").err


def test_steps_can_be_chosen_and_a_named_folder_stands_for_those_found(vault, home, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("c\ny\nn\nn\nn\nn\n"))
    assert [state for _, state in states(vault("setup", home / "code", "--json"))] == [
        "done",
        *["declined"] * 4,
    ]
    assert [note["title"] for note in json.loads(vault("list", "--json").out)] == ["Not notes"]
    assert (home / ".zshrc").read_bytes() == RC


def test_a_file_that_cannot_be_edited_is_named_and_the_rest_is_done(vault, home):
    (home / ".claude/settings.json").write_text("{broken")
    own = b'eval "$(vault shell-init zsh --key alt-v)"\n'
    (home / ".zshrc").write_bytes(own)
    outcome = vault("setup", "--yes", "--json")
    assert outcome.status == 1
    assert states(outcome)[-3:] == [
        ("Claude Code", "done"),
        ("Claude Code", "failed"),
        ("zsh", "in place"),
    ]
    assert (home / ".claude/settings.json").read_text() == "{broken"
    assert (home / ".zshrc").read_bytes() == own


def test_it_offers_the_conversations_that_it_finds(vault, home):
    install(home, "claude")
    assert ("Conversations", "done") in states(vault("--json", "setup", "--yes"))
    (listed,) = json.loads(vault("--json", "conversations", "list").out)
    assert listed["project"] == "/home/me/shop"
    assert ("Conversations", "in place") in states(vault("--json", "setup", "--yes"))
    assert str(home / ".claude" / "projects") in vault("status").out
