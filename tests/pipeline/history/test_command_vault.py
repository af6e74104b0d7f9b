import shutil
import sqlite3
from contextlib import closing

import pytest

from fieldvault.core.errors import BadInput, NewerFormat, NoSnapshot
from fieldvault.pipeline.build import build
from fieldvault.pipeline.sources.history.forgetting import clear_history
from fieldvault.pipeline.sources.history.indexing import index_history
from fieldvault.schemas.settings import load_settings
from fieldvault.serve.snapshot.reader import Vault
from tests.pipeline.history import helpers, old_vault
from tests.pipeline.history.helpers import decoded, records

HARBOUR = "Harbour (Hard)"
COUNTS = {
    "nmap -sC quay.example": 3,
    "curl -u pilot:{REDACTED} http://quay.example/": 1,
    "cd finance": 1,
    "hashcat -m 1000 tides.txt": 1,
}


@pytest.fixture
def old(tmp_path, monkeypatch):
    """Since Command Vault indexed them, one note has been deleted and one moved."""
    database = old_vault.restore(tmp_path)
    shutil.rmtree(tmp_path / "notes" / "challenges")
    (tmp_path / "notes" / "archive").mkdir()
    (tmp_path / "notes" / "moves.md").rename(tmp_path / "notes" / "archive" / "moves.md")
    monkeypatch.setenv("VAULT_DB", str(database))
    monkeypatch.setenv("WRITEUPS", str(tmp_path / "notes"))
    return database


def query(sql, *values):
    return Vault(load_settings()).snapshot().db.execute(sql, values).fetchall()


def titles():
    return [title for (title,) in query("SELECT title FROM documents ORDER BY title")]


def counts():
    return helpers.counts(load_settings())


def change(database, sql):
    with closing(sqlite3.connect(database)) as db:
        db.executescript(sql)


def test_nothing_is_lost_or_doubled_and_the_old_file_stays_as_it_was(old):
    settings = load_settings()
    before = old.read_bytes()
    (old.parent / "notes" / "archive" / "moves.md").rename(old.parent / "notes" / "renamed.md")
    with pytest.raises(NoSnapshot, match="take over"):
        Vault(settings).snapshot()
    build(settings)
    assert old.read_bytes() == before
    assert titles() == ["Buoy", HARBOUR, "Moves", "Stays"]

    fields = "filename, writeup_type, challenge_type, difficulty"
    with closing(sqlite3.connect(old)) as db:
        theirs = {
            text.replace(old_vault.PASSWORD, "{REDACTED}")
            for (text,) in db.execute(
                "SELECT raw_command FROM commands UNION SELECT code FROM scripts"
            )
        }
        described = db.execute(
            f"SELECT {fields} FROM writeups WHERE title = ?",
            (HARBOUR,),
        ).fetchall()
    ours = query("SELECT text FROM commands UNION ALL SELECT text FROM scripts")
    assert sorted(text for (text,) in ours) == sorted(theirs) and len(theirs) == 6
    ((row, *stated),) = query(
        f"SELECT row, {fields} FROM documents WHERE title = ?",
        HARBOUR,
    )
    assert [tuple(stated)] == described == [("Harbour (web).md", "challenge", "web", "Hard")]
    assert {("sqli",), ("tides",)} <= {
        *query("SELECT tag FROM document_tags WHERE document = ?", row)
    }
    assert query("SELECT technique FROM document_techniques") == [("SQL Injection",)]
    assert (
        f"## Relay\n\n{old_vault.LOG}\n\n## Way in" in Vault(settings).snapshot().text(row).decode()
    )

    assert counts() == COUNTS
    scan = records(settings)["nmap -sC quay.example"]
    assert (scan["first_seen"], scan["last_seen"]) == (
        "2023-11-14T22:13:20+00:00",
        "2023-11-14T22:28:20+00:00",
    )
    assert records(settings)["hashcat -m 1000 tides.txt"]["last_seen"] is None
    assert old_vault.PASSWORD.lower() not in decoded(settings.store.root)


def test_what_was_taken_over_outlives_the_old_file_until_the_user_removes_it(
    old, workspace, monkeypatch
):
    monkeypatch.delenv("VAULT_STORE")
    settings = load_settings()
    build(settings)
    old.rename(old.with_name("aside"))
    build(settings, rebuild=True)
    assert (len(titles()), counts()) == (4, COUNTS)
    old.with_name("aside").rename(old)
    workspace.run("--db", old, "sources", "remove", old)
    clear_history(settings)
    build(settings, rebuild=True)
    assert (titles(), counts()) == (["Moves", "Stays"], {})


def test_importing_the_same_history_file_adds_only_its_new_runs(old):
    settings = load_settings()
    build(settings)
    file = old.with_name("zsh_history")
    file.write_text(": 1700000900:0;nmap -sC quay.example\n: 1700009000:0;nmap -sC quay.example\n")
    index_history(settings, str(file))
    assert counts() == COUNTS | {"nmap -sC quay.example": 4}


def test_a_kept_file_gives_way_once_its_folder_is_indexed(old):
    build(load_settings())
    (old.parent / "elsewhere" / "Buoy.md").write_text("# Buoy, edited\n")
    build(load_settings(), folders=[old.parent / "elsewhere"])
    assert titles() == ["Buoy, edited", HARBOUR, "Moves", "Stays"]


def test_a_clear_before_the_first_build_covers_the_old_history(old):
    assert clear_history(load_settings())["deleted"] == 4
    build(load_settings())
    assert counts() == {} and len(titles()) == 4


def test_the_old_default_path_is_taken_over_by_the_default_store_alone(old, home, monkeypatch):
    default = home / ".local/share/command-vault/vault.db"
    default.parent.mkdir(parents=True)
    old.rename(default)
    monkeypatch.delenv("VAULT_DB")
    assert build(load_settings(store=str(home / "trial"))).manifest["counts"]["history"] == 0
    monkeypatch.delenv("WRITEUPS")
    build(load_settings())
    assert (titles(), counts()) == (["Buoy", HARBOUR, "Moves", "Stays"], COUNTS)


def test_version_0_has_no_chunks_and_gives_its_commands_and_scripts(old):
    change(
        old,
        "DROP TABLE writeup_chunks; DROP TABLE history_commands; DROP TABLE technique_writeups;"
        "ALTER TABLE writeups DROP content_hash; ALTER TABLE writeups DROP parser_version;"
        "PRAGMA user_version = 0",
    )
    build(load_settings())
    harbour = "document = (SELECT row FROM documents WHERE title = ?)"
    assert query(f"SELECT text, purpose FROM commands WHERE {harbour} ORDER BY line", HARBOUR)[
        0
    ] == (
        "mysql -u root -p{REDACTED} manifest",
        "Log in with the password from the backup.",
    )
    assert query("SELECT text FROM scripts") == [(old_vault.SCRIPT,)]
    assert titles() == ["Buoy", HARBOUR, "Moves", "Stays"]


def test_an_interrupted_write_is_undone_in_a_copy(old):
    whole = old.read_bytes()
    journal = old.with_name("vault.db-journal")
    with closing(sqlite3.connect(old, isolation_level=None)) as db:
        # With so small a cache, the deletion reaches the file before it is committed.
        db.executescript(
            "PRAGMA cache_size = 1; BEGIN; DELETE FROM history_commands; DELETE FROM writeups;"
            "CREATE TABLE spill AS SELECT zeroblob(1000000)"
        )
        torn = {file: file.read_bytes() for file in (old, journal)}
    for file, data in torn.items():
        file.write_bytes(data)
    assert torn[old][: len(whole)] != whole
    build(load_settings())
    assert (len(titles()), counts()) == (4, COUNTS)
    assert {file: file.read_bytes() for file in torn} == torn


def test_a_file_that_cannot_be_taken_over_stops_the_build_with_its_cause(old):
    change(old, "PRAGMA user_version = 2")
    with pytest.raises(NewerFormat):
        build(load_settings())
    old.write_text("some notes " * 100)
    with pytest.raises(BadInput, match="cannot be read as a Command Vault database"):
        build(load_settings())
    assert load_settings().store.current() is None
