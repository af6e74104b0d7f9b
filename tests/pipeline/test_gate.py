import json
import re
import shutil
import sys
from contextlib import contextmanager
from multiprocessing import get_start_method

import pytest

from fieldvault.core.errors import CandidateRejected
from fieldvault.pipeline.build import build
from fieldvault.pipeline.dag import run
from fieldvault.pipeline.dag.scheduler import run_here
from fieldvault.pipeline.gate import secrets
from fieldvault.pipeline.load import documents, manifest, parts
from fieldvault.pipeline.parse import batch
from fieldvault.serve.history import rules
from fieldvault.serve.search.keyword import ranking
from tests.pipeline.helpers import commands, fenced, fill, paths
from tests.pipeline.history.helpers import Shell, lines


@pytest.fixture
def served(workspace):
    fill(workspace, 40)
    workspace.build()
    workspace.write("new.md", fenced("echo fresh"))
    return workspace


def rejection(workspace, check, **options):
    """The message, having seen that this check alone failed and that nothing else changed."""
    store = workspace.settings.store
    before = store.current()
    with pytest.raises(CandidateRejected) as raised:
        workspace.build(**options)
    kept = store.candidates / store.rejected_names()[-1]
    verdicts = json.loads((kept / "manifest.json").read_text())["gate"]
    assert [verdict["check"] for verdict in verdicts if not verdict["passed"]] == [check]
    assert store.current() == before
    assert str(kept) in str(raised.value)
    return str(raised.value)


def after_loading(monkeypatch, sql, part="documents"):
    real = parts._writing

    @contextmanager
    def load_then_damage(plan, name, *files):
        with real(plan, name, *files) as db:
            yield db
            if name == part:
                db.execute(sql)

    monkeypatch.setattr(parts, "_writing", load_then_damage)


@pytest.mark.parametrize("rebuild", [False, True])
def test_integrity_rejects_rows_that_the_loader_lost(served, monkeypatch, rebuild):
    monkeypatch.setattr(documents, "_add_commands", lambda *_: None)
    assert "where the parse gives" in rejection(served, "integrity", rebuild=rebuild)


def test_integrity_rejects_a_text_index_that_misses_rows(served, monkeypatch):
    after_loading(
        monkeypatch, "DELETE FROM scripts_fts_docsize; INSERT INTO scripts_fts (rowid) VALUES (9)"
    )
    assert "scripts_fts" in rejection(served, "integrity")


def test_integrity_rejects_a_damaged_index(served, monkeypatch):
    swap = "UPDATE sqlite_schema SET sql = replace(sql, 'documents (path)', 'documents (title)')"
    after_loading(monkeypatch, f"PRAGMA writable_schema = ON; {swap}")
    assert "documents_by_path" in rejection(served, "integrity", rebuild=True)


def test_integrity_rejects_a_manifest_that_breaks_its_schema(served, monkeypatch):
    real = manifest.assemble
    monkeypatch.setattr(manifest, "assemble", lambda *a: real(*a) | {"built_at": "yesterday"})
    assert "built_at" in rejection(served, "integrity")


def test_a_secret_that_escaped_redaction_is_rejected_unprinted_and_cannot_be_forced(
    served, monkeypatch
):
    token = "ghp" + "_" + "a1B2c3D4e5F6" * 3
    served.write("leak.md", f"# Leak\n\nUse {token} to push.\n")
    monkeypatch.setattr(batch.Redactor, "document", lambda self, text: self._parse(text))
    message = rejection(served, "secrets")
    assert "leak.md:3" in message
    assert token not in message
    (name,) = served.settings.store.rejected_names()
    assert "cannot be forced" in served.run("snapshot", "promote", "--force", name, status=1).stderr


@pytest.mark.skipif(get_start_method() != "fork", reason="only a fork inherits the patches")
@pytest.mark.parametrize("entered", ["parsing", "loading"])
@pytest.mark.parametrize("workers", [2, 3])
def test_a_parallel_build_excuses_no_secret(served, monkeypatch, entered, workers):
    leak = "# Leak\n\nUse ghp" + "_" + "a1B2c3D4e5F6" * 3 + " to push.\n"
    if entered == "parsing":
        served.write("new.md", leak)
        monkeypatch.setattr(batch.Redactor, "document", lambda self, text: self._parse(text))
    else:
        row = "SELECT row FROM documents WHERE path = 'new.md'"
        changed = f"zstd_compress(CAST('{leak}' AS BLOB), 3)"
        after_loading(
            monkeypatch, f"UPDATE texts SET compressed = {changed} WHERE document = ({row})"
        )
    monkeypatch.setattr(run, "_worker_count", lambda _: workers)
    assert "new.md:3" in rejection(served, "secrets", rebuild=True)


@pytest.mark.parametrize("row", [1, 2, 3])
def test_every_row_falls_to_one_of_the_workers(served, monkeypatch, row):
    leak = "mysql -u root -p" + "Hunter" + "2-lab app"
    after_loading(monkeypatch, f"UPDATE commands SET purpose = '{leak}' WHERE row = {row}")
    monkeypatch.setattr(run, "_worker_count", lambda _: 3)
    monkeypatch.setattr(run.luigi_runner, "run_here", lambda task, *_: run_here(task, 1))
    assert "Secrets survived" in rejection(served, "secrets", rebuild=True)


@pytest.mark.parametrize("entered", ["importing", "loading", "never"])
def test_a_secret_in_history_is_rejected(served, monkeypatch, entered):
    leak = "gh auth ghp" + "_" + "a1B2c3D4e5F6" * 3
    commands = ["make one", "make two", "make three", "make four"]
    if entered == "importing":
        commands[0] = leak
        monkeypatch.setattr(rules.Rules, "redacted", lambda _, path, texts: list(texts))
    elif entered == "loading":
        after_loading(monkeypatch, f"UPDATE history SET text = '{leak}' WHERE row = 1", "history")
    monkeypatch.setattr(secrets, "_VALUES_AT_ONCE", 2)
    served.build()
    shell = Shell(served)
    if entered == "never":
        assert shell.index(lines(*commands))["commands_added"] == 4
    else:
        with pytest.raises(CandidateRejected, match=r"survived redaction: history:\d+\."):
            shell.index(lines(*commands))


def test_a_mass_loss_needs_allow_shrink(served):
    shutil.rmtree(served.notes / "folder0")
    assert "27 documents, down from 40" in rejection(served, "shrink")
    assert "--allow-shrink" in served.run("index", status=1).stderr
    served.build(allow_shrink=True)
    assert len(paths(served.vault)) == 27


@pytest.mark.parametrize(("count", "lost"), [(12, 10), (40, 12)])
def test_a_loss_within_either_bound_passes(workspace, count, lost):
    fill(workspace, count)
    workspace.build()
    for file in sorted(workspace.notes.rglob("*.md"))[:lost]:
        file.unlink()
    assert workspace.build().promoted


@pytest.mark.parametrize("rebuild", [False, True])
def test_a_ranking_made_worse_is_rejected(workspace, monkeypatch, rebuild):
    fill(workspace, 150, sections=4)
    workspace.build()
    workspace.write("new.md", fenced("echo fresh"))
    real = ranking.Ranking.__init__

    def worst_first(self, snapshot, chosen, query, **options):
        columns = [column._replace(weight=-column.weight / 100) for column in chosen.columns]
        upside_down = chosen._replace(columns=columns)
        real(self, snapshot, upside_down, f"{query} shared nmap", **options)

    monkeypatch.setattr(ranking.Ranking, "__init__", worst_first)
    assert "MRR" in rejection(workspace, "retrieval", rebuild=rebuild)


def test_a_lost_answer_of_the_gold_set_is_rejected_but_can_be_forced(served, tmp_path):
    served.write("answer.md", "# Backups\n\nRestore the wombat database from tape.\n")
    gold = tmp_path / "gold.json"
    gold.write_text(
        json.dumps({"questions": [{"query": "wombat restore", "relevant": ["answer.md"]}]})
    )
    served.configure(f"[gate]\ngold_set = '{gold}'\n")
    served.build()
    served.write("answer.md", "# Backups\n\nNothing here now.\n")
    assert "0.000, after 1.000" in rejection(served, "retrieval")
    (name,) = served.settings.store.rejected_names()
    served.run("snapshot", "promote", name, status=1)
    assert served.json("snapshot", "promote", "--force", name)["current"]


def test_the_test_command_is_given_the_candidate_and_can_reject_it(served):
    script = (
        "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]);"
        "sys.exit(db.execute('SELECT text FROM commands WHERE tool = \"rm\"').fetchone())"
    )
    served.configure(f"[gate]\ntest_command = {json.dumps([sys.executable, '-c', script])}\n")
    served.build()
    assert commands(served.vault, "fresh") == ["echo fresh"]
    served.write("bad.md", fenced("rm -rf build"))
    assert "rm -rf build" in rejection(served, "tests")


def test_after_an_edit_the_gate_reads_only_that_edit(served, monkeypatch):
    from fieldvault.guard.detect import Detector

    scanned = []
    real = Detector.find
    monkeypatch.setattr(
        Detector, "find", lambda self, text: scanned.append(text) or real(self, text)
    )
    gate = {verdict["check"]: verdict for verdict in served.build().manifest["gate"]}
    assert set(scanned) == {fenced("echo fresh")}
    assert gate["integrity"]["summary"].startswith("1 added")
    assert len(gate["retrieval"]["details"]["probes"]) <= 10


@pytest.mark.parametrize("rebuild", [False, True])
@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE commands SET purpose = '{leak}' WHERE document = {row}",
        "UPDATE sections SET headings = json_array('a', '{leak}') WHERE document = {row}",
        "INSERT INTO document_tags VALUES ('{leak}', {row})",
        "CREATE TABLE later (document INTEGER, said TEXT);"
        "INSERT INTO later VALUES ({row}, '{leak}')",
    ],
    ids=["column", "json", "key", "new table"],
)
def test_a_secret_in_any_column_is_rejected(workspace, monkeypatch, sql, rebuild):
    workspace.write("old.md", "Text.")
    workspace.build()
    workspace.write("new.md", fenced("echo fresh"))
    row = "(SELECT row FROM documents WHERE path = 'new.md')"
    leak = "mysql -u root -p" + "Hunter" + "2-lab app"
    after_loading(monkeypatch, sql.format(leak=leak, row=row))
    message = rejection(workspace, "secrets", rebuild=rebuild)
    assert "new.md:" in message and "Hunter" not in message


@pytest.mark.parametrize(
    ("left", "complaint"),
    [("", "40 of the 40 notes in .* have become empty"), ("# Title\n", "commands, down from 80")],
)
def test_notes_that_lose_their_text_are_rejected(served, left, complaint):
    for file in served.notes.glob("folder*/*"):
        file.write_text(left)
    assert re.search(complaint, rejection(served, "shrink"))


def test_each_source_is_judged_by_itself(workspace, tmp_path):
    (tmp_path / "small").mkdir()
    small = [tmp_path / "small" / f"{number}.md" for number in range(14)]
    for file in small:
        file.write_text(f"Small note {file.stem}.")
    fill(workspace, 40)
    build(workspace.settings, folders=[workspace.notes, tmp_path / "small"])
    for file in small[1:]:
        file.rename(tmp_path / file.name)
    assert "small has 1 notes, down from 14" in rejection(workspace, "shrink")
    for file in small[1:]:  # moved to another source, they are no loss
        (tmp_path / file.name).rename(workspace.notes / file.name)
    workspace.write("new.md", "With no change, there would be nothing to judge.")
    assert workspace.build().promoted


def test_history_that_shrinks_unasked_is_rejected(workspace):
    shell = Shell(workspace)
    shell.index(lines("make one"))
    backup = (workspace.store / "kept" / "history.db").read_bytes()
    shell.index(lines("make one", *(f"make target{number}" for number in range(20))))
    shell.file.unlink()
    (workspace.store / "kept" / "history.db").write_bytes(backup)
    assert "1 history, down from 21" in rejection(workspace, "shrink")


def test_nothing_to_measure_is_not_a_perfect_score(workspace):
    workspace.write("a.md", "Hi.")
    (verdict,) = (one for one in workspace.build().manifest["gate"] if one["check"] == "retrieval")
    assert "not measured" in verdict["summary"] and "MRR" not in verdict["summary"]


def test_one_kind_that_cannot_be_found_is_rejected_though_the_rest_can(workspace, monkeypatch):
    fill(workspace, 20)
    real = ranking.Ranking.__init__

    def blind_to_commands(self, snapshot, kind, query, **options):
        real(self, snapshot, kind, "zzzz" if kind.name == "command" else query, **options)

    monkeypatch.setattr(ranking.Ranking, "__init__", blind_to_commands)
    assert re.search(
        r"of commands, \d+ probes have an MRR of 0.00", rejection(workspace, "retrieval")
    )


def test_forcing_as_the_rejection_advises_serves_the_candidate_and_its_sources(workspace, tmp_path):
    workspace.write("answer.md", "# Backups\n\nRestore the wombat database from tape.\n")
    gold = {"questions": [{"query": "wombat restore", "relevant": ["answer.md"]}]}
    (tmp_path / "gold.json").write_text(json.dumps(gold))
    workspace.configure(f"[gate]\ngold_set = '{tmp_path / 'gold.json'}'\n")
    workspace.build()
    (tmp_path / "more").mkdir()
    (workspace.notes / "answer.md").rename(tmp_path / "more" / "moved.md")
    with pytest.raises(CandidateRejected, match="`vault snapshot promote --force`"):
        build(workspace.settings, folders=[tmp_path / "more"])
    workspace.run("snapshot", "promote", "--force")
    assert paths(workspace.vault) == ["moved.md"]
    assert not build(workspace.settings).report["built"]
