"""`init`, `add`, `fix` and `sync`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from fieldvault.assistants.programs import launcher_path
from fieldvault.assistants.programs import notes_program as program
from fieldvault.author.edit.fix import repairs
from fieldvault.author.edit.markup import Markup
from fieldvault.author.edit.splice import splice
from fieldvault.schemas.notes import TYPES


def servers():
    return json.loads(Path(".mcp.json").read_text())["mcpServers"]


def test_init_makes_a_vault_that_lints_clean(repository, cli):
    cli("init")
    assert sorted(os.listdir("vault/shop")) == [
        *("VAULT_SUMMARY.md", "adrs", "designs", "features", "go-to-market", "gotchas"),
        *("overview.md", "research"),
    ]
    entry = {"command": program(), "args": ["mcp"], "env": {"VAULT_DIR": "./vault"}}
    assert servers() == {"claude-code-vault": entry}
    assert Path(".gitignore").read_text() == ".vault-cache/\n"
    assert json.loads(cli("lint", "--format", "json").out) == []


def test_init_again_repairs_what_is_missing_and_changes_nothing_else(repository, cli):
    repository.write({".gitignore": "dist\r\nout"})
    cli("init", "api", "--vault", "docs/notes")
    repository.write({"docs/notes/api/overview.md": "Mine."})
    Path("docs/notes/api/adrs").rmdir()
    printed = cli("--vault", "docs/notes", "init", "api")
    assert "already exists" in printed.err
    assert printed.out == "Wrote docs/notes/api/adrs\n"
    assert Path("docs/notes/api/overview.md").read_text() == "Mine."
    assert Path(".gitignore").read_bytes() == b"dist\r\nout\r\n.vault-cache/\r\n"
    assert servers()["claude-code-vault"]["env"] == {"VAULT_DIR": "./docs/notes"}


@pytest.mark.parametrize(
    "start",
    [
        ["npx", "claude-code-vault", "mcp"],
        ["cmd", "/c", "npx", "-y", "claude-code-vault@0.4.2", "mcp"],
        ["node", "node_modules/claude-code-vault/index.js", "mcp"],
        ["/gone/bin/claude-code-vault", "mcp"],
    ],
)
def test_init_takes_over_the_old_entry_with_its_name_vault_and_variables(repository, cli, start):
    env = {"VAULT_DIR": "./docs", "VAULT_QUERY_LOG": "1"}
    other = {"command": "npx", "args": ["other-server"]}
    old = {"other": other, "notes": {"command": start[0], "args": start[1:], "env": env}}
    repository.write({".mcp.json": json.dumps({"mcpServers": old}), "docs/a.md": ""})
    cli("init")
    assert servers() == {
        "other": other,
        "notes": {"command": program(), "args": ["mcp"], "env": env},
    }
    assert Path("docs/shop/overview.md").exists() and not Path("vault").exists()


@pytest.mark.parametrize(
    ("files", "project", "cause"),
    [
        ({".mcp.json": "{oops"}, "shop", "not plain JSON"),
        ({}, "../out", "inside"),
        ({}, ".x", "hidden"),
    ],
)
def test_a_refused_init_writes_nothing(repository, cli, files, project, cause):
    repository.write(files)
    assert cause in cli("init", project, status=1).err
    assert set(os.listdir()) == {".git", *files}


def test_settings_name_the_bare_command_only_if_the_path_leads_to_ours(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    ours, on_path = launcher_path("claude-code-vault"), tmp_path / "claude-code-vault"
    on_path.touch(0o755)
    assert program() == ours
    on_path.unlink()
    on_path.symlink_to(ours)
    assert program() == "claude-code-vault"


def test_add_gives_each_type_the_structure_that_lint_asks_for(repository, cli):
    Path("vault").mkdir()
    for note_type in TYPES:
        cli("add", "p/notes/", f"My {note_type}", "--type", note_type)
    findings = json.loads(cli("lint", "--format", "json").out)
    assert len({finding["noteId"] for finding in findings}) == len(TYPES)
    assert {finding["level"] for finding in findings} == {"info"}


def test_add_keeps_the_letters_of_a_title_and_opens_no_editor_in_a_script(
    repository, cli, monkeypatch
):
    monkeypatch.setenv("EDITOR", "touch opened")
    Path("vault").mkdir()
    cli("add", "p/q/r", "Café: हिन्दी, a_b?")
    fields = Markup(Path("vault/p/q/r/café-हिन्दी-a_b.md").read_text()).front_matter.fields
    assert list(fields) == ["title", "date", "description", "tags"]
    assert (fields["title"], fields["tags"]) == ("Café: हिन्दी, a_b?", ["p", "q"])
    assert not Path("opened").exists()
    assert "already exists" in cli("add", "p/q/r", "café हिन्दी a_b", status=1).err
    assert "inside the vault" in cli("add", "..", "Out", status=1).err


def test_add_hands_the_editor_the_path_as_one_word(repository, monkeypatch):
    pexpect = pytest.importorskip("pexpect")
    monkeypatch.setenv("EDITOR", "printf opened:%s")
    Path("vault").mkdir()
    said = pexpect.run(
        f"{sys.executable} -m fieldvault notes --vault vault add '$(echo a) b' Title", timeout=120
    )
    assert f"opened:{repository.folder}/vault/$(echo a) b/title.md" in said.decode()


FRONT = "---\ndescription: D\n---\n"


@pytest.mark.parametrize(
    ("text", "fixed"),
    [
        (
            "---\ndate: '2024-1-5' \n---\nA \t\n \nB  \n\n \n",
            "---\ndate: '2024-01-05'\ndescription: \"\"\n---\nA\n\nB\n",
        ),
        ("No front matter. \n\n\n", None),
        (f"{FRONT}Line  \nbreak\n- [ ] \n\npath\\ \nx\n", None),
        (f"{FRONT}```\ncode \n```\n\n    more \n\n<pre>\né \n</pre>\n\n```\nopen\n\n", None),
        ("---\ndescription: |\n  text \n---", None),
    ],
)
def test_fix_tidies_without_changing_how_a_note_reads(text, fixed):
    def tidied(source):
        return splice(source.replace("\n", "\r\n").encode(), repairs(Markup(source))).decode()

    assert tidied(text) == tidied(fixed or text) == (fixed or text).replace("\n", "\r\n")


def test_fix_counts_and_a_dry_run_changes_nothing(repository, cli):
    repository.write(
        {"vault/a.md": f"{FRONT}A \n", "vault/b.md": FRONT, "vault/.trash/c.md": f"{FRONT}C \n"}
    )
    assert "Would fix 1 note." in cli("fix", "--dry-run").out
    assert cli("fix").out == "vault/a.md\nFixed 1 note.\n"
    assert Path("vault/a.md").read_text() == f"{FRONT}A\n"


@pytest.fixture
def remote(repository, tmp_path):
    folder = tmp_path / "remote.git"
    subprocess.run(["git", "init", "--bare", folder], check=True)
    repository.commit({"vault/old.md": "Old.", ".gitignore": ".vault-cache/\n"})
    repository.git("remote", "add", "origin", str(folder))
    repository.git("push", "--set-upstream", "origin", "main")
    return folder


@pytest.mark.parametrize("ignored", [".vault-cache/\n", ""])
def test_sync_pushes_the_vault_and_leaves_other_staged_work_staged(
    repository, remote, cli, ignored
):
    repository.write(
        {"app.py": "", "vault/é n.md": "New.", "vault/.vault-cache/db": "", ".gitignore": ignored}
    )
    repository.git("add", "app.py")
    Path("vault/old.md").unlink()
    assert "?? vault/é n.md" in cli("sync", "--dry-run").out
    cli("sync")
    pushed = repository.git(
        "-c",
        "core.quotePath=false",
        "--git-dir",
        remote,
        "show",
        "--name-status",
        "--format=%s",
        "main",
    )
    subject, _, *files = pushed.strip().split("\n")
    assert subject.startswith("vault: sync 20")
    assert files == ["D\tvault/old.md", "A\tvault/é n.md"]
    assert repository.git("diff", "--cached", "--name-only") == "app.py\n"
    assert cli("sync").out == "Nothing to sync.\n"


def test_a_failed_push_is_an_error_and_the_next_sync_makes_up_for_it(repository, remote, cli):
    repository.write({"vault/new.md": "New."})
    away = remote.rename(remote.with_name("away"))
    assert "committed but not pushed" in cli("sync", status=1).err
    away.rename(remote)
    assert cli("sync").out == "Pushed.\n"
    assert repository.git("rev-parse", "origin/main") == repository.git("rev-parse", "HEAD")


@pytest.mark.parametrize("command", ["fix", "sync"])
def test_a_store_of_writeups_is_neither_tidied_nor_pushed_by_accident(workspace, command):
    workspace.configure(f"[[sources]]\npath = '{workspace.notes}'")
    file = workspace.write("box.md", "---\ntitle: Box\n---\n")
    assert "--vault" in workspace.run("notes", command, status=1).stderr
    assert file.read_text() == "---\ntitle: Box\n---\n"
