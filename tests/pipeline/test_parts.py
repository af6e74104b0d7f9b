"""A snapshot of several files: what is shared, what is joined, and what an old format lacks."""

import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest

from fieldvault.pipeline.build import build
from fieldvault.pipeline.load import manifest
from fieldvault.pipeline.store import archive
from fieldvault.pipeline.store.joined import joined
from fieldvault.schemas import parts
from fieldvault.schemas.settings import load_settings
from fieldvault.serve import snapshot
from fieldvault.serve.snapshot import Snapshot, file_checksum, file_sha256, read_only_uri
from fieldvault.serve.snapshot.reader import Vault
from tests.pipeline.helpers import commands, fenced
from tests.pipeline.history.helpers import Shell, lines
from tests.support import REPOSITORY

FORMAT_1_SCRIPT = """SELECT text FROM history WHERE row IN
    (SELECT rowid FROM history_fts('make')) UNION ALL SELECT text FROM commands"""


@pytest.fixture
def shell(workspace):
    workspace.write("a.md", fenced("echo one"))
    workspace.build()
    shell = Shell(workspace)
    shell.index(lines("make test"))
    return shell


def inodes(workspace):
    folder = workspace.vault.snapshot().folder
    return {file.name: file.stat().st_ino for file in folder.glob("*.db")}


def test_a_change_reads_and_writes_only_its_own_part(workspace, shell, monkeypatch):
    hashed = []
    for module in (snapshot, manifest):
        monkeypatch.setattr(
            module, "file_checksum", lambda file: hashed.append(file.name) or file_checksum(file)
        )
    first = inodes(workspace)
    workspace.write("a.md", fenced("echo two"))
    workspace.build()
    second = inodes(workspace)
    assert [name for name in first if first[name] == second[name]] == ["history.db"]
    assert len(hashed) == 2 and "history.db" not in hashed
    shell.index(lines("make test", "make lint"))
    assert [name for name in first if second[name] == inodes(workspace)[name]] == ["vault.db"]
    assert hashed[2:] == ["history.db"] * 2
    assert archive.verify(workspace.vault.snapshot().folder) == []


def test_parts_are_copied_where_there_are_no_hard_links(workspace, shell, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    workspace.write("a.md", fenced("echo two"))
    workspace.build()
    assert (commands(workspace.vault), [*shell.records()]) == (["echo two"], ["make test"])


def test_show_names_one_database_that_holds_everything(workspace, shell):
    shown = workspace.json("snapshot", "show")
    with closing(sqlite3.connect(shown["database"])) as db:
        assert db.execute(FORMAT_1_SCRIPT).fetchall() == [("make test",), ("echo one",)]
        assert dict(db.execute("SELECT * FROM meta"))["revision"] == shown["revision"]
    assert file_sha256(Path(shown["database"])) == shown["database_sha256"]
    workspace.run("history", "clear", "--confirm")
    assert not Path(shown["database"]).exists()


def test_the_test_command_gets_one_database_that_holds_everything(workspace, shell, tmp_path):
    script = (
        "import sqlite3, sys; rows = sqlite3.connect(sys.argv[3]).execute(sys.argv[2]);"
        "print(*rows, file=open(sys.argv[1], 'w'))"
    )
    command = [sys.executable, "-c", script, str(tmp_path / "seen"), FORMAT_1_SCRIPT]
    workspace.configure(f"[gate]\ntest_command = {json.dumps(command)}\n")
    workspace.write("a.md", fenced("echo two"))
    workspace.build()
    assert (tmp_path / "seen").read_text() == "('make test',) ('echo two',)\n"


def test_an_export_holds_every_part_under_the_same_revision(workspace, shell, tmp_path):
    ours = workspace.vault.snapshot()
    archive.export(ours.folder, tmp_path / "file")
    other = load_settings(store=str(tmp_path / "other"))
    archive.import_snapshot(other, tmp_path / "file")
    theirs = Vault(other).snapshot()
    assert theirs.revision == ours.revision
    assert [*theirs.db.execute(FORMAT_1_SCRIPT)] == [("make test",), ("echo one",)]


@pytest.mark.parametrize("is_one_file", [False, True])
def test_a_part_that_is_left_out_leaves_no_byte(workspace, shell, tmp_path, is_one_file):
    folder = workspace.vault.snapshot().folder
    folder = joined(folder, tmp_path / "whole") if is_one_file else folder
    without = joined(folder, tmp_path / "without", ["history"])
    assert archive.verify(without) == []
    assert b"make test" not in (without / "vault.db").read_bytes()
    never_had = build(load_settings(store=str(tmp_path / "other")), folders=[workspace.notes])
    assert Snapshot(without).revision == never_had.revision


def test_format_1_answers_for_tables_and_columns_that_came_later(tmp_path, monkeypatch):
    later = """ALTER TABLE commands ADD COLUMN stars INTEGER NOT NULL DEFAULT 3;
        ALTER TABLE commands ADD COLUMN remark TEXT;
        CREATE TABLE later (name TEXT);
        CREATE VIEW starred AS SELECT text FROM commands WHERE stars;"""
    real = parts.schema_of
    monkeypatch.setattr(parts, "schema_of", lambda part: real(part) + later)
    monkeypatch.setattr(parts, "_empty_database", parts._empty_database.__wrapped__)
    (folder,) = (REPOSITORY / "tests/fixtures/format-1/snapshots").iterdir()
    db = Snapshot(shutil.copytree(folder, tmp_path / "old")).db
    assert db.execute("SELECT DISTINCT stars, remark FROM commands").get == (3, None)
    assert db.execute("SELECT count(*) FROM later").get == 0
    assert db.execute("SELECT count(*) FROM starred").get == 2


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (r"\\nas\share\a b\vault.db", "file:////nas/share/a%20b/vault.db"),
        (r"C:\why?\vault.db", "file:///C:/why%3F/vault.db"),
    ],
)
def test_a_windows_path_gives_a_uri_with_no_host(path, uri):
    assert read_only_uri(PureWindowsPath(path)) == f"{uri}?mode=ro&immutable=1"
