import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from fieldvault.core.errors import BadInput, CandidateRejected, NotFound
from fieldvault.core.ids import text_key
from fieldvault.pipeline.sources.history.forgetting import forget_history, rewrite_history
from fieldvault.pipeline.sources.history.indexing import index_history
from fieldvault.pipeline.store.retention import set_pinned
from tests.pipeline.history.helpers import Atuin, Shell, decoded, lines, zsh
from tests.support import need_model

WORD = "qzx" + "vrk" + "4471"  # no rule knows it, as with a password typed at the wrong prompt
SLIP = f"unlock {WORD}"
FILLER = [f"make target{n}" for n in range(300)]
RULE = "[[redaction.rules]]\nname = 'door-code'\npattern = 'qzxvrk[0-9]+'\n"


@pytest.fixture
def noted(workspace):
    workspace.write("tides.md", "# Tides\n\nThe spring tide comes twice a month.\n")
    return workspace.build().snapshot


def titles(workspace):
    return workspace.vault.snapshot().db.execute("SELECT title FROM documents").fetchall()


def test_clear_leaves_the_text_in_no_file_and_spares_clean_snapshots(shell, workspace, noted):
    store = workspace.settings.store
    shell.index(zsh(*enumerate([*FILLER, SLIP])))
    pinned = store.current()
    set_pinned(store, pinned, True)
    shell.append(zsh((400, "make docs")))
    workspace.configure(f"gate.test_command = ['{sys.executable}', '-c', 'exit(1)']")
    with pytest.raises(CandidateRejected):
        shell.build()
    assert WORD in decoded(store.candidates)

    result = shell.clear()

    assert (result["deleted"], result["snapshots_deleted"]) == (302, [pinned])
    assert WORD not in decoded(store.root)
    assert noted in store.snapshot_names()
    assert (shell.records(), titles(workspace)) == ({}, [("Tides",)])


def test_clearing_a_part_leaves_none_of_it_between_the_rest(shell, workspace):
    runs = [
        (n, f"{SLIP} {n}") if n % 2 else (10**6 + n, command) for n, command in enumerate(FILLER)
    ]
    shell.index("make undated\n" + zsh(*runs, (1, FILLER[0])))
    assert shell.clear(before="2023-11-20")["deleted"] == 150
    shell.append(zsh((10**7, "make docs")))
    shell.write(shell.file.read_text().replace(FILLER[2], "make rewritten", 1))
    shell.build()
    assert WORD not in decoded(workspace.store)
    assert set(shell.records()) == {*FILLER[::2], "make undated", "make docs", "make rewritten"}
    assert shell.counts()[FILLER[0]] == 2


OLD = [*FILLER[:50], SLIP, *FILLER[50:55]]


@pytest.mark.parametrize(
    "rewritten",
    [
        OLD,
        OLD[30:],
        OLD[-8:],
        OLD[:20] + OLD[21:],
        [*OLD[:48], "make edited", *OLD[49:]],
        FILLER[90:99] + OLD,
    ],
    ids=[
        "as it was",
        "trimmed",
        "nearly all trimmed",
        "line removed",
        "line edited",
        "older lines back",
    ],
)
def test_no_build_brings_undated_text_back_but_new_lines_arrive(shell, workspace, rewritten):
    shell.index(lines(*OLD))
    shell.clear()
    shell.write(lines(*rewritten, FILLER[0], "make docs"))
    shell.build()
    assert shell.counts() == {FILLER[0]: 1, "make docs": 1}
    assert WORD not in decoded(workspace.store)


def test_clear_covers_lines_that_no_build_has_seen_yet(shell):
    shell.index(zsh((0, SLIP)))
    shell.append(zsh((9, SLIP)))
    shell.clear()
    shell.build(rebuild=True)
    assert shell.records() == {}


def test_only_naming_the_file_again_brings_cleared_history_back(shell, monkeypatch):
    monkeypatch.setenv("HISTFILE", str(shell.file))
    shell.index(zsh((0, SLIP)))
    shell.clear()
    assert index_history(shell.workspace.settings, None)["commands_skipped_cleared"] == 1
    assert shell.records() == {}
    shell.index()
    assert shell.counts() == {SLIP: 1}


def test_clearing_one_file_says_what_another_still_holds(shell, workspace):
    shell.index(lines("make shared", "make own"))
    spared = workspace.settings.store.current()
    other = Shell(workspace, "other")
    other.index(lines("make shared", "make shared", SLIP))
    assert other.clear(source="unheard-of")["snapshots_deleted"] == []
    result = other.clear(source=str(other.file))
    assert result["deleted"] == 2 and "1 of these commands stay" in result["notice"]
    assert shell.counts() == {"make shared": 1, "make own": 1}
    assert spared in workspace.settings.store.snapshot_names()
    assert WORD not in decoded(workspace.store)


def test_clear_keeps_a_rollback_in_force(shell, workspace, noted):
    shell.index(lines(SLIP))
    workspace.write("mistake.md", "# Mistake\n")
    workspace.build()
    workspace.run("snapshot", "rollback")
    shell.clear()
    assert WORD not in decoded(workspace.store)
    assert shell.build(automatic=True).held
    assert titles(workspace) == [("Tides",)]


@pytest.mark.parametrize("step", ["clear_candidates", "republish"])
def test_a_killed_clear_is_finished_by_running_it_again(shell, workspace, noted, step):
    shell.index(zsh((0, SLIP), (10**7, "make docs")))
    program = (
        "import os; from fieldvault.pipeline.sources.history import forgetting as f;"
        "from fieldvault.pipeline.store import purge as p;"
        "from fieldvault.schemas.settings import load_settings;"
        f"p.{step} = lambda *_, **__: os._exit(9); f.clear_history(load_settings(), '2023-12-01')"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 9
    assert titles(workspace) == [("Tides",)] and WORD in decoded(workspace.store)
    shell.clear(before="2023-12-01")
    assert WORD not in decoded(workspace.store)
    assert shell.counts() == {"make docs": 1}


@pytest.mark.parametrize(
    "filters",
    [
        {"before": "yesterday"},
        {"before": ""},
        {"before": "1700000000"},
        {"source": ""},
        {"source": "a\0b"},
        {"source": "a\udcff"},
    ],
)
def test_a_filter_that_cannot_be_read_clears_nothing(shell, filters):
    shell.index(zsh((0, "make")))
    with pytest.raises(BadInput):
        shell.clear(**filters)
    assert shell.counts() == {"make": 1}


def test_forget_shows_first_and_then_leaves_one_command_in_no_file(shell, workspace, noted):
    atuin = Atuin(workspace)
    atuin.run(0, SLIP, cwd="/srv/wharfgate")
    atuin.run(0, "make docs")
    atuin.index()
    shell.index(lines(*FILLER, SLIP, "make test"))
    set_pinned(workspace.settings.store, workspace.settings.store.current(), True)
    reference = f"history:{shell.records()[SLIP]['id']}"

    preview = workspace.json("history", "forget", reference)
    assert (preview["applied"], preview["commands"], preview["runs"]) == (False, [SLIP], 2)
    assert SLIP in shell.records()

    done = workspace.json("history", "forget", reference, "--confirm")
    assert done == preview | {"applied": True} and noted not in done["snapshots_deleted"]
    shell.write(lines(*FILLER[9:], SLIP, "make test", "make test"))
    atuin.execute("VACUUM; DELETE FROM history WHERE rowid = 2")
    shell.build(rebuild=True)
    assert shell.counts() == dict.fromkeys(FILLER, 1) | {"make test": 2}
    stored = decoded(workspace.store)
    assert WORD not in stored and "wharfgate" not in stored
    with pytest.raises(NotFound):
        forget_history(workspace.settings, (reference,), confirm=True)


@pytest.mark.parametrize(
    ("pattern", "commands"),
    [("^git (push|pull)", ["git pull", "git push"]), ("p$w(", ["say p$w("]), ("git|", [])],
)
def test_a_pattern_is_a_regex_or_plain_text_and_never_everything(shell, pattern, commands):
    typed = {"git pull", "git push", "say git push", "say p$w("}
    shell.index(zsh(*enumerate(typed)))
    shell.append(zsh((9, f"vault history forget --pattern '{pattern}' --confirm")))
    result = forget_history(shell.workspace.settings, pattern=pattern, confirm=True)
    assert result["commands"] == commands
    assert shell.records().keys() == typed - {*commands}


def test_forget_reaches_an_old_snapshot_of_what_atuin_has_deleted(workspace):
    atuin = Atuin(workspace)
    atuin.run(0, SLIP)
    atuin.run(1, "make")
    atuin.index()
    atuin.execute("DELETE FROM history WHERE rowid = 1")
    atuin.build()
    assert WORD in decoded(workspace.store)
    assert forget_history(workspace.settings, pattern=WORD, confirm=True)["commands"] == [SLIP]
    assert WORD not in decoded(workspace.store)


def test_a_new_rule_masks_the_next_snapshot_and_can_be_taken_back(shell, workspace):
    shell.index(lines(SLIP, SLIP, f"{SLIP}9"))
    shell.file.unlink()
    workspace.configure(RULE)
    name = shell.build().snapshot
    assert shell.counts() == {"unlock {REDACTED}": 3}
    assert not shell.build().promoted
    assert WORD not in decoded(workspace.store / "snapshots" / name)
    workspace.configure("")
    shell.build()
    assert shell.counts() == {SLIP: 2, f"{SLIP}9": 1}


def test_rewrite_shows_its_changes_first_and_then_leaves_no_old_text(shell, workspace):
    shell.index(zsh((0, SLIP), (1, f"{SLIP}9"), (2, "git status"), (3, "make")))
    first = workspace.settings.store.current()
    workspace.configure(f"history.trivial = ['git status']\n{RULE}")
    shell.append(zsh((4, SLIP)))
    shell.build()
    assert shell.counts() == {"unlock {REDACTED}": 3, "make": 1}

    preview = workspace.run("history", "rewrite").stdout.splitlines()
    assert preview == [
        *["masked: unlock {REDACTED}"] * 2,
        "dropped: git status",
        f"snapshot to delete: {first}",
    ]
    assert WORD in decoded(workspace.store / "kept")

    assert rewrite_history(workspace.settings, confirm=True)["snapshots_deleted"] == [first]
    assert WORD not in decoded(workspace.store)
    shell.build()
    assert shell.counts() == {"unlock {REDACTED}": 3, "make": 1}


def test_clear_takes_a_command_s_vector_and_leaves_the_others(shell, workspace, monkeypatch):
    monkeypatch.setenv("VAULT_EMBED", "1")
    need_model(workspace.settings)
    shell.index(zsh((0, SLIP), (10**7, "make docs")))
    shell.build()
    (cache,) = (workspace.store / "cache" / "vectors").glob("*.db")
    with closing(sqlite3.connect(cache)) as db:
        query = "SELECT vector FROM vectors WHERE command = ?"
        (vector,) = db.execute(query, (text_key(SLIP),)).fetchone()

    def files_with_it():
        files = (file for file in workspace.store.rglob("*") if file.is_file())
        return [file for file in files if vector[:64] in file.read_bytes()]

    assert len(files_with_it()) == 2
    shell.clear(before="2023-12-01")
    assert files_with_it() == []
    assert workspace.vault.snapshot().manifest["model"]
