"""Which files of a source are read, and what is said of the others."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from fieldvault.pipeline.build import build
from fieldvault.schemas.tools.notes import LINT
from fieldvault.serve.tools import toolsets
from tests.pipeline.helpers import call, commands, fenced, paths
from tests.support import REPOSITORY

SAMPLES = REPOSITORY / "tests" / "fixtures" / "formats"
IGNORED = [
    *("node_modules/a/README.md", "logseq/bak/pages/a.md", "$RECYCLE.BIN/a.md", "site/a.md"),
    *("a.sync-conflict-20240305-101010-ABCDEFG.md", "sub/a.gen.md", "Archive/a.md", "a draft.md"),
]
NOTES = ["a.gen.md", "a.md", "sub/keep.gen.md", "sub/site/a.md"]


def passed_over(report):
    return {(one["cause"], one["suffix"]): one["count"] for one in report["passed_over"]}


def follow(workspace, advice):
    return workspace.json(*shlex.split(re.search(r"`vault (sources .*?)`", advice)[1]))


def doctor(workspace):
    done = subprocess.run(
        [sys.executable, "-m", "fieldvault", "doctor", "--json"],
        capture_output=True,
        cwd=workspace.folder,
    )
    findings = json.loads(done.stdout)["findings"]
    return "\n".join(f"{one['message']} {one['fix']}" for one in findings)


@pytest.fixture
def cluttered(workspace):
    for path in (*IGNORED, *NOTES):
        workspace.write(path, f"Text of {path}")
    workspace.write(".gitignore", "\ufeff/site/\r\n!\r\n[z-a]\r\n")
    workspace.write("sub/.gitignore", "*.gen.md\n!keep.gen.md\n")
    filters = ["Archive/", "/ draft\\./", "/(/", ""]
    workspace.write(".obsidian/app.json", json.dumps({"userIgnoreFilters": filters}))
    return workspace


def test_what_is_passed_over_is_counted_and_the_advice_includes_it(workspace):
    shutil.copytree(SAMPLES, workspace.notes, dirs_exist_ok=True)
    for path in ("a.txt", "b.TXT", "a.png", "Makefile", ".trash/a.md", ".a.md", ".DS_Store"):
        workspace.write(path, "$ traceroute -n example.org")
    done = workspace.run("index", workspace.notes)
    assert passed_over(json.loads(done.stdout)) == {
        ("on request", ".txt"): 2,
        ("on request", ".html"): 2,
        ("on request", ".log"): 3,
        ("no format", ".png"): 1,
        ("no format", ""): 1,
        ("hidden", "/"): 1,
        ("hidden", ".md"): 1,
    }
    for said in (done.stderr, doctor(workspace)):
        assert "3 .log, 2 .html, 2 .txt" in said and "1 with no suffix, 1 .png" in said
        assert re.search("cherrytree.ctz.*: it is encrypted", said)
        assert "--include html,log,txt" in said
    assert len(paths(workspace.vault)) == 7 and not commands(workspace.vault, "traceroute")

    follow(workspace, done.stderr)
    workspace.build()  # which remembers
    assert len(paths(workspace.vault)) == 14 and commands(workspace.vault, "traceroute")
    workspace.run("sources", "add", workspace.notes, "--exclude", "*.TXT, htm")
    assert workspace.json("sources", "list")[0]["include"] == ["log"]
    assert len(paths(workspace.vault)) == 10


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["notes", "--include", "pdf"], 2, "not one of: txt, html"),
        (["notes", "--exclude", "org"], 1, "index.ignore"),
        (["nowhere", "--include", "txt"], 1, "does not exist"),
        (["notes", "notes/inner", "--include", "txt"], 1, "as part of"),
    ],
)
def test_a_bad_include_is_refused_before_a_store_is_made(workspace, arguments, status, said):
    workspace.write("inner/a.md", "Text.")
    done = workspace.run("sources", "add", *arguments, status=status, cwd=workspace.folder)
    assert said in done.stderr and not workspace.store.exists()


def test_the_settings_decide_for_a_source_that_they_name(workspace):
    workspace.write("a.txt", "Text.")
    workspace.write("b.sh", "ls")
    workspace.configure(f"[[sources]]\npath = '{workspace.notes}'\ninclude = ['txt']\n")
    assert "`include = ['sh', 'txt']`" in workspace.build().report["notices"][0]
    assert paths(workspace.vault) == ["a.txt"]
    done = workspace.run("sources", "add", workspace.notes, "--include", "sh", status=1)
    assert "config.toml" in done.stderr


@pytest.mark.parametrize("file", ["a.pdf", "a.ipynb"])
def test_a_source_that_gives_no_document_is_a_warning(workspace, file):
    workspace.write(file, "Not readable.")
    warning = f"{workspace.notes} gives no document."
    assert f"Warning: {warning}" in workspace.run("index", workspace.notes).stderr
    assert warning in doctor(workspace)
    workspace.write("a.md", "Text.")
    assert workspace.build().report["warnings"] == []


def test_a_new_source_leaves_out_what_is_ignored(cluttered):
    report = cluttered.build().report
    assert paths(cluttered.vault) == NOTES
    assert passed_over(report) == {("ignored", "/"): 5, ("ignored", ".md"): 3}
    arguments = "notes", "create", "site/b", "--type", "adr", "--title", "B"
    assert "site/ is a backup" in cluttered.run(*arguments, input="Text.", status=1).stderr
    follow(cluttered, report["notices"][0])
    assert paths(cluttered.vault) == sorted([*NOTES, *IGNORED])


@pytest.mark.parametrize("named_by", ["given", "WRITEUPS", "settings"])
def test_a_source_of_format_1_is_told_and_loses_nothing(cluttered, named_by, monkeypatch):
    cluttered.build()
    entry = {"path": str(cluttered.notes), "mode": "unified", "redact": True, "origin": named_by}
    (cluttered.store / "state" / "sources.json").write_text(json.dumps([entry]))
    if named_by == "settings":
        cluttered.configure(f"[[sources]]\npath = '{cluttered.notes}'\n")
    elif named_by != "given":
        monkeypatch.setenv(named_by, str(cluttered.notes))
    for _ in range(2):
        [notice] = build(cluttered.settings).report["notices"]
        assert len(paths(cluttered.vault)) == len([*NOTES, *IGNORED])
    assert "5 folders, 3 .md. To leave them out" in notice
    if named_by != "settings":
        follow(cluttered, notice)
        assert paths(cluttered.vault) == NOTES


def test_a_source_whose_record_is_lost_keeps_what_it_included(workspace):
    workspace.write("a.txt", "Text.")
    workspace.run("sources", "add", workspace.notes, "--include", "txt")
    (workspace.store / "state" / "sources.json").write_text("{")
    build(workspace.settings)
    assert paths(workspace.vault) == ["a.txt"]


@pytest.mark.parametrize(
    ("patterns", "kept"), [("notes/b.md", 1), ("/b.md", 2), ("*", 2), ("notes", 2)]
)
def test_a_repositorys_gitignore_holds_unless_it_names_the_source(workspace, patterns, kept):
    (workspace.folder / ".git").mkdir()
    (workspace.folder / ".gitignore").write_text(patterns)
    workspace.write("a.md", "One.")
    workspace.write("b.md", "Two.")
    workspace.build()
    assert paths(workspace.vault) == ["a.md", "b.md"][:kept]


@pytest.mark.parametrize(
    "patterns", ["* !*/ !a.md", "d/** !a.md", "e/ !d/", "d/* !d/e/", "d !d/a.md", "/a.md **/e/**"]
)
def test_what_is_ignored_is_what_git_ignores(workspace, patterns):
    for path in ("a.md", "b.md", "d/a.md", "d/b.md", "d/e/a.md"):
        workspace.write(path, path)
    workspace.write(".gitignore", patterns.replace(" ", "\n"))
    git = ["git", "-C", workspace.notes]
    subprocess.run([*git, "init", "-q"], check=True)
    listed = subprocess.check_output([*git, "ls-files", "-o", "--exclude-standard", "*.md"])
    workspace.build()
    assert paths(workspace.vault) == listed.decode().split()


def test_a_hit_leads_to_its_line_node_or_cell(workspace):
    for name in ("emacs.org", "cherrytree.ctb", "jupyter.ipynb"):
        shutil.copy(SAMPLES / name, workspace.notes)
    workspace.build()
    for query, place in {
        "pg_restore": "emacs.org:23",
        "cut": "jupyter.ipynb > Cell 4",
        "smbclient": "cherrytree.ctb > Recon",
    }.items():
        assert place in workspace.run("find", "-k", "command", query).stdout
    assert "cherrytree.ctb > Lantern > Recon" in workspace.run("open", "1", status=1).stderr
    assert toolsets.call(LINT, workspace.vault, {}) == []  # its conventions are Markdown's

    [hit] = call(workspace.vault, "search_commands", query="pg_restore")["results"]
    with (workspace.notes / "emacs.org").open("a") as file:
        file.write("More.\n")
    page = call(workspace.vault, "read_context", reference=hit["reference"])
    assert page["source_status"] == "changed"


def test_every_format_is_redacted_after_it_is_decoded(workspace):
    secret = "Vq7" + "tLm92" + "xKd"
    head, tail = secret[:4], secret[4:]
    login = "$ mysql -u root -p"
    cell = {"cell_type": "code", "source": [f"!{login[2:]}{head}", tail]}
    events = {"version": 2}, [0, "o", f"{login}{head}"], [1, "o", f"{tail}\r\n"]
    runs = f'<rich_text>{login}{head}</rich_text><rich_text weight="heavy">{tail}</rich_text>'
    files = {
        "a.org": f":PROPERTIES:\n:password: {secret}\n:END:\n* A\n: {login}{secret}\n",
        "b.org": f"* A\nThe password is ={secret}=",
        "c.org": f"| user | password |\n|---+---|\n| a | {secret} |",
        "a.cheat": f"% db\n{login[2:]}{secret}\n",
        "a.ipynb": json.dumps({"cells": [cell]}),
        "a.cast": "\n".join(map(json.dumps, events)),
        "a.ctd": f'<cherrytree><node name="A">{runs}</node></cherrytree>',
        "a.html": f"<p>{login}{head}<b>&#{ord(tail[0])};{tail[1:]}</b></p>",
        "a.log": f"{login}{head}X\b\x1b[K\x1b[1m{tail}\r\n",
        "a.txt": f"{login}{secret}",
        "a.sh": f"{login[2:]}{secret}",
    }
    for name, content in files.items():
        workspace.write(name, content)
    workspace.run("sources", "add", workspace.notes, "--include", "txt,html,log,sh")
    snapshot = workspace.vault.snapshot()
    rows = snapshot.db.execute("SELECT path, row FROM documents")
    shown = {path: snapshot.text(row).decode() for path, row in rows}
    assert shown.keys() == files.keys()
    assert {path: text for path, text in shown.items() if head in text or tail in text} == {}
    stored = [file.read_bytes() for file in workspace.store.rglob("*") if file.is_file()]
    assert not any(tail.encode() in data for data in stored)


def test_a_build_of_markdown_loads_no_other_formats_library(workspace):
    workspace.write("a.md", fenced("ls -l"))
    done = workspace.run(
        "index", workspace.notes, "--workers", 1, env={"PYTHONPROFILEIMPORTTIME": "1"}
    )
    loaded = set(re.findall(r"\| +(\w+)", done.stderr))
    assert "pyromark" in loaded
    assert loaded.isdisjoint({"bs4", "markdownify", "pyte", "defusedxml", "pathspec"})
