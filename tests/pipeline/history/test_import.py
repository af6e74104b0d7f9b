import json
import shutil
import sqlite3
from collections import defaultdict
from contextlib import closing

import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldvault.core.errors import BadInput, NewerFormat
from fieldvault.core.histfile import reading
from fieldvault.core.histfile.bookmark import already_read, checksums_of
from fieldvault.core.histfile.entry import Entry
from fieldvault.pipeline.load import history as loading
from fieldvault.pipeline.sources import history
from fieldvault.pipeline.sources.history import importing, kept
from fieldvault.pipeline.sources.history.forgetting import forget_history
from fieldvault.pipeline.sources.history.indexing import index_history
from fieldvault.serve.history import rules
from fieldvault.serve.history.rules import Rules
from fieldvault.serve.tools.history import history_stats
from tests.pipeline.history.helpers import EPOCH, Atuin, Shell, decoded, lines, stored_runs, zsh
from tests.support import Workspace

SECRET = "kelp" + "9042" + "forest"
FILLER = [f"make target{n}" for n in range(40)]


def test_import_reports_every_entry_and_importing_twice_changes_nothing(shell):
    text = "nmap undated\n" + zsh(
        (0, "nmap -sV a"),
        (60, "nmap -sV a"),
        (61, "ls"),
        (62, "cd /srv"),
        (63, "cd src && make"),
        (64, f"mysql -p{SECRET} \x07shop"),
    )
    report = shell.index(text)
    assert {
        key: report[key] for key in report if key.startswith(("comm", "sens")) and report[key]
    } == {
        "commands_processed": 7,
        "commands_added": 4,
        "commands_skipped_duplicate": 1,
        "commands_skipped_short": 1,
        "commands_skipped_blocklist": 1,
        "commands_damaged": 1,
        "sensitive_redacted": 1,
    }
    found = shell.records()
    assert list(found) == [
        "mysql -p{REDACTED} shop",
        "cd src && make",
        "nmap -sV a",
        "nmap undated",
    ]
    assert found["nmap undated"]["last_seen"] is None
    twice = found["nmap -sV a"]
    assert (twice["first_seen"], twice["last_seen"], twice["occurrence_count"]) == (
        "2023-11-14T22:13:20+00:00",
        "2023-11-14T22:14:20+00:00",
        2,
    )
    snapshots = shell.workspace.settings.store.snapshot_names()
    assert shell.index()["commands_added"] == 0
    assert shell.workspace.settings.store.snapshot_names() == snapshots
    assert shell.records() == found


def test_history_outlives_truncation_a_rebuild_and_its_file(shell):
    shell.index(zsh((0, "make"), (0, "make"), (5, "make"), (6, "make docs")))
    shell.write(zsh((5, "make"), (9, "make"), (2, "make")))  # one arrives late, from another shell
    shell.build()
    assert shell.counts() == {"make": 5, "make docs": 1}
    shell.file.unlink()
    shutil.rmtree(shell.workspace.store / "snapshots")
    shell.build(rebuild=True)
    assert shell.counts() == {"make": 5, "make docs": 1}
    assert shell.records()["make"]["first_seen"] == "2023-11-14T22:13:20+00:00"


def test_undated_runs_are_counted_once_while_the_file_slides(shell):
    shell.index(lines("make test", *FILLER, "make test"))
    shell.write(lines(*FILLER[5:], "make test", "make test", "make docs"))
    shell.build()
    assert shell.counts() == dict.fromkeys(FILLER, 1) | {"make test": 3, "make docs": 1}


@pytest.mark.parametrize("write", [lines, lambda *typed: zsh(*((0, text) for text in typed))])
def test_a_build_reads_redacts_and_loads_only_what_was_appended(shell, monkeypatch, write):
    shell.index(write(*FILLER))
    seen = defaultdict(list)

    def spy(owner, name, shown):
        real = getattr(owner, name)
        monkeypatch.setattr(
            owner, name, lambda *a, **k: seen[name].extend(shown(*a)) or real(*a, **k)
        )

    spy(reading, "parse_history", lambda data, _: [data.decode()])
    spy(Rules, "redacted", lambda _, path, texts: texts)
    spy(loading, "load", lambda db, _, file: pyarrow.parquet.read_table(file)["text"].to_pylist())
    new = [FILLER[0], "make docs"]
    shell.append(write(*new))
    shell.build()
    assert seen == {"parse_history": [write(*new)], "redacted": new, "load": new}
    assert shell.counts() == dict.fromkeys(FILLER, 1) | {FILLER[0]: 2, "make docs": 1}


def test_an_unchanged_build_opens_no_history_file(shell, monkeypatch):
    shell.index(lines("make"))
    monkeypatch.delattr(importing, "read_history")
    assert not shell.build().promoted
    shell.append(lines("make docs"))
    assert history.is_stale(shell.workspace.settings.store)


def test_kept_history_that_is_lost_comes_back_whole_from_the_snapshot(shell, workspace):
    atuin = Atuin(workspace)
    atuin.run(0, "make", exit=2)
    atuin.index()
    shell.index(zsh((1, "make"), (5, f"unlock {SECRET}")) + lines(*FILLER))
    forget_history(workspace.settings, pattern="unlock", confirm=True)
    before, revision = stored_runs(workspace), workspace.vault.snapshot().revision
    (workspace.store / "kept" / "history.db").unlink()
    assert shell.build(rebuild=True).manifest["revision"] == revision
    assert stored_runs(workspace) == before
    shell.write(shell.file.read_text().replace(lines(FILLER[0]), "") + lines(FILLER[1]))
    shell.build()
    assert shell.counts() == dict.fromkeys(["make", *FILLER], 1) | {FILLER[1]: 2}


def test_an_upgrade_masks_kept_text_and_counts_no_run_twice(shell, workspace, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(rules, "rules_digest", lambda _: "of an earlier release")
        earlier.setattr(Rules, "redacted", lambda _, path, texts: [*texts])
        shell.write(lines(f"mysql -p{SECRET} shop"))
        with kept.opened(workspace.settings) as held:
            importing.import_file(held, shell.file)
    assert SECRET in decoded(workspace.store)
    shell.index()
    assert shell.counts() == {"mysql -p{REDACTED} shop": 1}
    assert SECRET not in decoded(workspace.store)


def test_step_by_step_and_all_at_once_give_one_revision_anywhere(shell, tmp_path_factory):
    shell.index(zsh(*enumerate(FILLER[:30])))
    shell.write(zsh(*enumerate(FILLER + FILLER[:3])))
    stepwise = shell.build()
    other = Shell(Workspace(tmp_path_factory.mktemp("other")))
    other.index(shell.file.read_text())
    assert other.workspace.vault.snapshot().revision == stepwise.manifest["revision"]
    assert stored_runs(other.workspace) == stored_runs(shell.workspace)
    assert list(other.records("make").values()) == list(shell.records("make").values())


def test_atuin_and_the_shell_that_it_mirrors_are_counted_once(shell):
    shell.index(zsh((0, "make"), (10, "make")))
    atuin = Shell(shell.workspace, "atuin.db")
    with closing(sqlite3.connect(atuin.file, isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE history (timestamp, command)")
        insert = "INSERT INTO history VALUES (? * 1000000000, 'make')"
        db.executemany(insert, [(EPOCH + 1,), (EPOCH + 10,)])
        atuin.index()
        assert shell.counts() == {"make": 2}
        db.execute(insert, (EPOCH - 20,))  # synced from another machine, and still in the log
        shell.build()
    assert shell.counts() == {"make": 3}
    assert shell.records()["make"]["first_seen"] == "2023-11-14T22:13:00+00:00"


def test_since_admits_later_commands_with_all_their_runs_and_is_remembered(shell):
    text = "make undated\n" + zsh((-(10**7), "make old"), (-(10**7), "make both"), (0, "make both"))
    assert shell.index(text, since="2023-11-01")["commands_skipped_before_since"] == 3
    shell.append(zsh((1, "make new")))
    shell.build()
    assert shell.counts() == {"make new": 1, "make both": 2}


def test_with_no_path_the_files_of_every_shell_are_found(shell, home):
    files = {
        ".zsh_history": zsh((0, "make zsh")),
        ".bash_history": "make bash\n",
        ".local/share/fish/work_history": "- cmd: make fish\n  when: 1700000000\n",
        ".local/share/powershell/PSReadLine/ConsoleHost_history.txt": "make powershell\r\n",
        ".history": "#+1700000000\nmake tcsh\n",
        ".config/nushell/history.txt": "make nushell\n",
    }
    with pytest.raises(BadInput, match="No history file"):
        index_history(shell.workspace.settings, None)
    for path, text in files.items():
        (home / path).parent.mkdir(parents=True, exist_ok=True)
        (home / path).write_text(text)
    assert index_history(shell.workspace.settings, None)["commands_added"] == 6
    assert all(text == f"make {record['shell']}" for text, record in shell.records().items())
    by_file = history_stats(shell.workspace.vault)["by_source_file"]
    assert by_file == {str(home / path): 1 for path in files}


def test_the_sessions_of_xonsh_are_one_history_that_builds_follow(shell, home):
    folder = home / ".local/share/xonsh/history_json"
    folder.mkdir(parents=True)

    def session(name, second):
        run = {"inp": "make\n", "rtn": 0, "ts": [EPOCH + second + 0.5, EPOCH + second + 1]}
        (folder / f"xonsh-{name}.json").write_text(json.dumps({"data": {"cmds": [run]}}))

    session("b", 0)
    index_history(shell.workspace.settings, None)
    session("a", 60)
    (folder / "xonsh-c.json").write_text('{"locs": [')
    shell.build()
    assert shell.counts() == {"make": 2}


def test_two_files_of_one_name_stay_apart(shell):
    other = Shell(shell.workspace, "laptop/history")
    shell.index(lines("make a"))
    other.index(lines("make b", "make c"))
    by_file = history_stats(shell.workspace.vault)["by_source_file"]
    assert by_file == {str(shell.file): 1, str(other.file): 2}


def test_a_followed_file_that_turns_to_rubbish_stops_no_build(shell, capsys):
    shell.index(lines("make"))
    shell.file.write_bytes(bytes(range(256)) * 9)
    shell.build()
    assert "binary data" in capsys.readouterr().err
    assert shell.counts() == {"make": 1}


def test_a_command_past_the_limit_is_counted_and_its_neighbour_kept(shell):
    report = shell.index(lines("x" * (importing.MAX_COMMAND_CHARACTERS + 1), "rsync -a a b"))
    assert report["commands_skipped_too_long"] == 1
    assert list(shell.records()) == ["rsync -a a b"]


def test_a_file_with_nothing_to_keep_is_no_error(shell):
    assert shell.index(lines("ls"))["commands_added"] == 0


def test_the_user_chooses_what_is_trivial(shell):
    shell.workspace.configure('history.trivial = ["git status"]')
    shell.index(lines("ls", "git status -s", "git stash", "git status | wc"))
    assert set(shell.records()) == {"ls", "git stash", "git status | wc"}


def test_a_file_can_opt_out_of_redaction_and_back_in(shell):
    shell.workspace.configure(f"[[sources]]\npath = '{shell.file}'\nredact = false")
    shell.index(lines(f"mysql -p{SECRET} lab"))
    Shell(shell.workspace, "work").index(lines(f"mysql -p{SECRET} shop"))
    assert set(shell.records()) == {f"mysql -p{SECRET} lab", "mysql -p{REDACTED} shop"}
    shell.workspace.configure("")
    name = shell.build().snapshot
    assert set(shell.records()) == {"mysql -p{REDACTED} lab", "mysql -p{REDACTED} shop"}
    assert SECRET not in decoded(shell.workspace.store / "snapshots" / name)


def test_kept_history_of_a_later_release_is_refused_untouched(shell):
    shell.index(lines("make"))
    kept = shell.workspace.store / "kept" / "history.db"
    with closing(sqlite3.connect(kept)) as db:
        db.execute("PRAGMA user_version = 3")
    before = kept.read_bytes()
    for action in (shell.index, shell.build, shell.clear):
        with pytest.raises(NewerFormat):
            action()
    assert kept.read_bytes() == before


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.integers(0, 200), st.sets(st.integers(0, 199)), st.integers(0, 50), st.integers(0, 99))
def test_no_old_entry_is_taken_for_new_whatever_a_shell_drops(trimmed, erased, added, seed):
    def trail(numbers):
        return checksums_of(Entry(f"make {seed} {n * n}", None, False) for n in numbers)

    left = [n for n in range(trimmed, 200) if n not in erased]
    known = already_read(trail(range(200)), trail([*left, *range(200, 200 + added)]))
    assert known >= len(left)
    if not erased and len(left) >= 16:
        assert known == len(left)


def test_a_key_pasted_into_a_shell_that_keeps_lines_apart_is_masked_whole(shell):
    body = [("Kelp" + "9x" * 40)[:70], ("Tide" + "4y" * 40)[:70], "Quay" + "7z" * 5 + "=="]
    shell.index(lines("cat > key <<EOF", *body, "EOF", "terraform"))
    assert shell.counts() == {
        "cat > key <<EOF": 1,
        "{PRIVATE_KEY_REDACTED}": 3,
        "EOF": 1,
        "terraform": 1,
    }


def test_words_without_spaces_are_found_after_a_first_and_a_later_import(shell):
    first, later = "git commit -m 修复登录页面", "grep 数据库备份 notes.txt"
    shell.index(lines(first, "make test"))
    shell.index(lines(first, "make test", later))
    assert [*shell.records("登录")] == [first]
    assert [*shell.records("备份")] == [later]


def test_a_first_import_leaves_the_snapshot_its_indexes(shell):
    shell.index(lines("make test"))
    query = "SELECT name FROM history_part.sqlite_schema WHERE name LIKE 'history_by_%' ORDER BY 1"
    found = shell.workspace.vault.snapshot().db.execute(query).get
    assert found == ["history_by_date", "history_by_id", "history_by_text"]
