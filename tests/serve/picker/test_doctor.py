import json
import re
import shlex
import shutil
import socket
import sys
from pathlib import Path

import pytest

from fieldvault.core.durable import write_json
from fieldvault.pipeline.sources.history import forgetting
from fieldvault.schemas.legacy import imported_databases

pytestmark = pytest.mark.usefixtures("bare_path")


@pytest.fixture
def built(workspace):
    workspace.write("quay.md", "# Quay\n\n```bash\nnmap -sV quay.example\n```\n")
    workspace.build()
    return workspace


@pytest.fixture
def faults(vault):
    """The findings of one area that are not ok."""

    def run(area, status=0):
        report = json.loads(vault("doctor", "--json", status=status).out)
        assert report["ok"] == (status == 0)
        assert all(found["fix"] for found in report["findings"] if found["level"] != "ok")
        return [f for f in report["findings"] if f["area"] == area and f["level"] != "ok"]

    return run


def follow(vault, finding):
    vault(*shlex.split(re.search(r"`vault (.*?)`", finding["fix"])[1]))


def files_under(*folders):
    paths = [path for folder in folders for path in folder.rglob("*")]
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in paths}


def test_it_changes_nothing_and_uses_no_network(built, vault, home, monkeypatch):
    (home / "history").write_text("nmap -p 80 quay.example\n")
    vault("history", "index", home / "history")
    built.write("new.md", "# New\n")
    built.configure('[embedding]\nmodel = "nobody/nothing"\n')
    monkeypatch.setenv("VAULT_EMBED", "1")
    attempts = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: attempts.append(address))
    before = files_under(home, built.folder)
    printed = vault("doctor").out
    assert "nobody/nothing is not on this machine" in printed
    assert "No problems found." in printed
    assert files_under(home, built.folder) == before
    assert attempts == []


def test_an_empty_store_is_a_problem_and_is_not_made(workspace, faults):
    assert "index DIR" in faults("store", 1)[0]["fix"]
    assert not workspace.store.exists()


def test_the_fix_names_the_store_that_was_examined(vault, home):
    assert (
        f"vault --store={home}/s index DIR" in vault("--store", home / "s", "doctor", status=1).out
    )


def test_edits_and_missing_sources_are_found_and_their_fixes_work(built, vault, faults, home):
    built.write("new.md", "# New\n")
    [stale] = faults("sources")
    follow(vault, stale)
    assert faults("sources") == []
    (home / "disk").mkdir()
    vault("index", home / "disk")
    (home / "disk").rmdir()
    [missing] = faults("sources", 1)
    follow(vault, missing)
    assert faults("sources") == []


@pytest.mark.parametrize("damage", ["flipped", "deleted", "manifest"])
def test_a_damaged_snapshot_is_found_and_its_fix_works(built, vault, faults, damage):
    folder = built.vault.snapshot().folder
    file = folder / ("manifest.json" if damage == "manifest" else "vault.db")
    data = file.read_bytes()
    folder.chmod(0o700)
    file.unlink()
    if damage != "deleted":
        file.write_bytes(data[:-9] + b"\x01" + data[-8:])
    [found] = faults("store", 1)
    follow(vault, found)
    assert faults("store") == []


@pytest.mark.parametrize("text", ["{", "[]", '{"snapshot": 3}'])
def test_a_broken_pointer_does_not_stop_the_other_checks(built, vault, text):
    (built.store / "current.json").write_text(text)
    printed = vault("doctor", status=1).out
    assert re.search(r"problem +store ", printed)
    assert "leftovers" in printed


def test_broken_settings_do_not_stop_the_other_checks(built, vault):
    built.configure("[index]\nignroe = []\n")
    printed = vault("doctor", status=1).out
    assert re.search(r"problem +settings .*ignroe", printed)
    assert "leftovers" in printed


def test_a_rule_that_would_stop_the_next_build_is_found(built, faults):
    built.configure('[redaction]\nexceptions = ["("]\n')
    assert [found["level"] for found in faults("sources", 1)] == ["problem"]


def test_a_rejected_build_is_shown_until_a_later_one_passes(built, vault, faults):
    built.write("new.md", "# New\n")
    vault("index", "--test-command", "/bin/sh -c 'exit 1'", status=1)
    [rejected] = faults("store")
    follow(vault, rejected)
    vault("index")
    assert faults("store") == []


def test_an_interrupted_clearing_of_history_is_a_problem(built, vault, faults, home, monkeypatch):
    (home / "history").write_text("nmap -p 80 quay.example\n")
    vault("history", "index", home / "history")
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(forgetting, "purge", lambda *_: sys.exit())
        forgetting.clear_history(built.settings)
    assert "interrupted" in faults("store", 1)[0]["message"]
    forgetting.clear_history(built.settings)
    assert faults("store") == []


def test_a_hold_and_a_lost_member_are_found(built, vault, faults, home):
    built.write("new.md", "# New\n")
    built.build()
    vault("snapshot", "rollback")
    assert "holds" in faults("store")[0]["message"]
    vault("federation", "add", "team", shutil.copytree(built.store, home / "team"))
    (home / "team" / "current.json").unlink()
    for found in faults("store", 1):
        follow(vault, found)
    assert faults("store") == []


@pytest.mark.parametrize(
    ("entry", "status", "said"),
    [
        (None, 0, "does not have the server"),
        ({"command": "/moved/fieldvault", "args": ["mcp"]}, 1, "which is not there"),
        ({"command": "fieldvault", "args": ["--store", "gone", "mcp"]}, 1, "nothing is indexed"),
    ],
)
def test_a_clients_entry_is_judged_and_its_fix_works(
    built, vault, faults, home, entry, status, said
):
    servers = {"other": {"command": "/not/ours"}} | ({"fieldvault": entry} if entry else {})
    write_json(home / ".cursor" / "mcp.json", {"mcpServers": servers})
    [found] = faults("mcp", status)
    assert said in found["message"]
    follow(vault, found)
    assert faults("mcp") == []


def test_an_old_server_is_named_and_never_started(built, vault, faults, bare_path):
    (bare_path / "npx").write_text("#!/bin/sh\n: >started\n")
    (bare_path / "npx").chmod(0o755)
    entry = {"command": "npx", "args": ["claude-code-vault@latest", "mcp"]}
    write_json(Path(".mcp.json").absolute(), {"mcpServers": {"notes": entry}})
    old = faults("mcp")[0]
    assert "old claude-code-vault" in old["message"]
    assert not Path("started").exists()
    follow(vault, old)
    assert old not in faults("mcp")


def test_old_hooks_are_problems_whose_fixes_work(built, vault, faults, home, monkeypatch):
    monkeypatch.setenv("VAULTMCP_KEY", "made up " + "for a test")
    commands = ["/old/vaultmcp hook", "node hooks/vault-first-reminder.mjs"]
    group = {"hooks": [{"type": "command", "command": command} for command in commands]}
    write_json(home / ".claude" / "settings.json", {"hooks": {"PreToolUse": [group]}})
    found = faults("hooks", 1)
    assert len(found) == 2
    for finding in found:
        follow(vault, finding)
    assert faults("hooks") == []


def test_the_key_needs_its_line_and_fzf(built, faults, home, bare_path, monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/zsh")
    (home / ".zshrc").write_text("# vault shell-init zsh\n")
    line = re.search("`(.*)`", faults("shell")[0]["fix"])[1]
    (home / ".zshrc").write_text(line)
    assert [found["message"] for found in faults("shell", 1)] == ["The picker needs fzf."]
    (bare_path / "fzf").touch(mode=0o755)
    assert faults("shell") == []


def test_leftovers_of_the_three_tools_are_listed(built, faults, home, bare_path):
    assert faults("leftovers") == []
    (bare_path / "vaultmcp").touch(mode=0o755)
    Path("vault/.vault-cache").mkdir(parents=True)
    Path("vault/.vault-cache/embeddings-v2.db").touch()
    (home / "old.db").touch()
    write_json(imported_databases(built.settings.store), [str(home / "old.db")])
    program, cache, database = (found["message"] for found in faults("leftovers"))
    assert str(bare_path / "vaultmcp") in program
    assert "embeddings-v2.db" in cache
    assert "unredacted" in database
