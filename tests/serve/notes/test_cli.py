import json
import shutil
import subprocess
import sys

import pytest

from fieldvault import __main__ as main
from fieldvault import __version__
from fieldvault.compat import claude_code_vault
from tests.in_process import runner


@pytest.fixture
def run(monkeypatch, capsys):
    """Runs either program in this process, and returns its stdout and stderr."""

    def run(*words, status=0, program=claude_code_vault):
        return runner(program.main, "program", monkeypatch, capsys)(*words, status=status)

    return run


@pytest.fixture
def in_example(example, monkeypatch):
    monkeypatch.chdir(example.root.parent)


def ids(output):
    return [item.get("id") or item["noteId"] for item in json.loads(output.out)]


def test_the_flag_outranks_the_variable_which_outranks_the_usual_folder(
    run, in_example, folder_of, monkeypatch
):
    flagged, variable = folder_of({"flag.md": "x"}).root, folder_of({"variable.md": "x"}).root
    monkeypatch.setenv("VAULT_DB", "elsewhere.db")
    assert "overview" in ids(run("list", "--json"))
    monkeypatch.setenv("VAULT_DIR", str(variable))
    assert ids(run("list", "--json")) == ["variable"]
    assert ids(run("--vault", flagged, "list", "--json")) == ["flag"]
    assert ids(run("search", "x", "--vault", flagged, "--json")) == ["flag"]
    assert ids(run("search", f"--vault={flagged}", "--json", "x")) == ["flag"]


def test_vault_notes_takes_the_usual_folder_unless_a_store_is_named(
    run, in_example, workspace, monkeypatch
):
    workspace.write("writeup.md", "x")
    workspace.build()
    assert ids(run("notes", "list", "--json", program=main)) == ["writeup"]
    monkeypatch.delenv("VAULT_STORE")
    assert "overview" in ids(run("notes", "list", "--json", program=main))
    assert ids(run("--store", workspace.store, "--json", "notes", "list", program=main)) == [
        "writeup"
    ]


def test_a_command_sees_the_latest_edit_and_leaves_git_clean(run, folder_of):
    notes = folder_of({"a.md": "apple"})
    assert run("index", "--vault", notes.root).out == "Indexed 1 note.\n  a\n"
    notes.write({"a.md": "pear"})
    assert ids(run("search", "pear", "--json", "--vault", notes.root)) == ["a"]
    subprocess.run(["git", "init", "-q"], cwd=notes.root, check=True)
    assert subprocess.check_output(["git", "status", "-s"], cwd=notes.root) == b"?? a.md\n"


def test_after_a_refused_build_a_search_warns_and_lint_fails(run, folder_of, monkeypatch):
    notes = folder_of({f"many/{number}.md": "pear" for number in range(20)}).build()
    monkeypatch.chdir(notes.root.parent)
    shutil.rmtree(notes.root / "many")
    assert "not shown" in run("search", "pear").err
    assert "--allow-shrink" in run("lint", status=1).err
    assert run("index", "--allow-shrink").out == "Indexed 0 notes.\n"


def test_no_command_but_index_undoes_a_rollback(run, folder_of, monkeypatch):
    notes = folder_of({"a.md": "apple"}).build().write({"b.md": "pear"}).build()
    monkeypatch.setenv("VAULT_DIR", str(notes.root))
    run("snapshot", "rollback", program=main)
    held = run("list", "--json")
    assert ids(held) == ["a"]
    assert "rollback" in held.err
    run("index")
    assert ids(run("list", "--json")) == ["a", "b"]


def test_linked_folders_are_skipped_with_a_notice_or_indexed_once(run, folder_of, workspace):
    notes, team = folder_of({"a.md": "apple"}), folder_of({"b.md": "pear"})
    (notes.root / "team").symlink_to(team.root)
    (notes.root / "loop").symlink_to(".")
    skipped = run("index", "--vault", notes.root)
    assert skipped.out == "Indexed 1 note.\n  a\n"
    assert "team: a link" in skipped.err
    workspace.configure("index.follow_symlinks = true")
    assert ids(run("list", "--json", "--vault", notes.root)) == ["a", "team/b"]


def test_a_missing_folder_is_an_error_and_is_not_made(run, tmp_path):
    assert "no notes folder" in run("lint", "--vault", tmp_path / "typo", status=1).err
    assert not (tmp_path / "typo").exists()


@pytest.mark.parametrize(
    "words",
    [
        "nonsense",
        "search",
        "search x --limit 0",
        "export pdf",
        "read-with-context nope",
        "list --vault",
    ],
)
def test_a_mistake_exits_1(run, in_example, words):
    output = run(*words.split(), status=1)
    assert "Error" in output.err
    assert output.out == ""


def test_the_version_is_bare(run):
    assert run("-V").out == f"{__version__}\n"


@pytest.mark.parametrize(
    "words",
    [
        "hold --tag messaging payments booking --json",
        "--json --tag messaging --tag payments --tag booking hold",
        "--limit 9 hold --json --tag messaging payments booking",
    ],
)
def test_tag_takes_several_values(run, in_example, words):
    output = run("semantic-search", *words.split())
    assert sorted(ids(output)) == ["adrs/002-holds-in-postgres", "gotchas/payments"]
    assert "Ranked by keywords" in output.err


def test_json_has_no_envelope(run, in_example):
    def parsed(words):
        return json.loads(run(*words.split()).out)

    assert {"path", "frontmatter", "size", "relevance"} <= set(parsed("search outbox --json")[0])
    assert len(parsed("search-chunks outbox --limit 2 --json")) == 2
    assert set(parsed("search-with-context outbox --json")) == {"chunks", "neighbors", "truncated"}
    assert parsed("read-with-context overview --max-chars 300 --json")["truncated"]
    exported = parsed("export")
    assert (exported["totalNotes"], len(exported["notes"])) == (12, 12)
    assert parsed("stats --json")["mostLinked"][0]["id"] == "adrs/002-holds-in-postgres"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("list redis", "ADR-1: Keep holds in Redis (adrs/001-holds-in-redis), 79 words"),
        ("search redis --include-deprecated", "(adrs/001-holds-in-redis) [deprecated]"),
        ("search-chunks pgbackrest", "Restore the database > Steps"),
        ("search-with-context daylight", "<->  Offline boarding"),
        ("read-with-context glossary", "One boat leaving one port"),
        ("export markdown", "## redis\n\n- ADR-1"),
        ("stats", "Most linked"),
    ],
)
def test_text_output_shows_what_was_asked_for(run, in_example, words, expected):
    assert expected in run(*words.split()).out


def test_lint_has_three_formats_and_fails_only_for_an_error(run, folder_of, monkeypatch):
    notes = folder_of({"a, b.md": "---\ntitle: A\n---\n[[100%\x1b]]"})
    monkeypatch.chdir(notes.root.parent)
    assert "vault/a, b.md:4: error dead-link: [[100%\\x1b]]" in run("lint", status=1).out
    assert (
        "::error file=vault/a%2C b.md,line=4,title=claude-code-vault/dead-link::[[100%25"
        in run("lint", "--format", "github", status=1).out
    )
    notes.write({"a, b.md": "---\ntitle: A\n---\n"})
    assert {f["level"] for f in json.loads(run("lint", "--format", "json").out)} == {
        "warning",
        "info",
    }
    assert "::notice file=" in run("lint", "--format", "github").out


def test_a_hook_starts_without_click():
    program = (
        "import sys; sys.modules['click'] = None;"
        " import fieldvault.compat.claude_code_vault as m; m.main()"
    )
    done = subprocess.run([sys.executable, "-c", program, "hook", "reminder"], input=b"{}")
    assert done.returncode == 0


class TestQueryLog:
    @pytest.fixture
    def notes(self, folder_of, monkeypatch):
        notes = folder_of({"a.md": "apple pie"}).build()
        monkeypatch.chdir(notes.root.parent)
        monkeypatch.setenv("VAULT_QUERY_LOG", "true")
        return notes

    def test_misses_are_grouped_and_a_weak_keyword_hit_is_one(self, run, notes):
        for query in ("apple", "Zebra ", "zebra", "apple kafka rebalance"):
            notes.search(query=query)
        run("search", "typed in a terminal")
        groups = json.loads(run("query-log", "--json").out)
        assert [(g["query"], g["count"]) for g in groups] == [
            ("zebra", 2),
            ("apple kafka rebalance", 1),
        ]
        (last,) = json.loads(run("query-log", "--tail", "1", "--json").out)
        assert (last["tool"], last["resultCount"]) == ("vault_search", 1)
        assert (last["options"]["maxChars"], last["options"]["truncated"]) == (8000, False)
        assert len(run("query-log", "--misses", "--limit", "2").out.splitlines()) == 2
        assert run("query-log", "--since", "2999-01-01", "--json").out == "[]\n"

    def test_it_is_off_unless_asked_for_and_holds_no_secret(self, notes, monkeypatch):
        log = notes.root / ".vault-cache" / "query-log.jsonl"
        token = "ghp_" + "Zx8Qw3Er7Ty1Ui5Op9As2Df6Gh4Jk0LmNbVc"
        notes.search_chunks(query=f"where is {token}", tag=[token])
        assert "where is" in log.read_text()
        assert token not in log.read_text()
        log.unlink()
        monkeypatch.delenv("VAULT_QUERY_LOG")
        notes.search(query="apple")
        assert not log.exists()

    def test_a_full_log_rotates_and_bad_lines_are_skipped(self, run, notes):
        log = notes.root / ".vault-cache" / "query-log.jsonl"
        old = {"timestamp": "2026", "tool": "t", "query": "old", "resultCount": 1, "topScore": 0.2}
        log.write_text(f"{json.dumps(old)}\n[1]\n{'x' * 10 * 2**20}\n")
        notes.search(query="new")
        assert len(log.read_text().splitlines()) == 1
        assert [e["query"] for e in json.loads(run("query-log", "--misses", "--json").out)] == [
            "old",
            "new",
        ]
        assert "old" not in run("query-log", "--min-score", "0.1").out
        run("query-log", "--clear")
        assert not list(log.parent.glob("query-log*"))

    def test_a_log_that_cannot_be_written_fails_no_search(self, notes, caplog):
        (notes.root / ".vault-cache" / "query-log.jsonl").mkdir()
        assert notes.search(query="apple")["results"] == notes.search(query="pie")["results"] != []
        assert len(caplog.records) == 1
