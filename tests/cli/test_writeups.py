import json
import os
import subprocess
import sys

import pytest

from tests.cli.terminal import at_terminal
from tests.serve.library import fence

pytestmark = pytest.mark.usefixtures("library")


def test_a_search_prints_the_command_and_a_place_that_opens_from_here(vault, library, monkeypatch):
    monkeypatch.chdir(library.notes)
    assert vault("search", "nmap", "-sV").out.split("\n") == [
        "",
        "=" * 60,
        "Tool: nmap",
        "Source: Harbor (Easy).md [Recon]",
        f"Path: boxes{os.sep}Harbor (Easy).md:10",
        "Purpose: Scan every port for versions.",
        "",
        "  nmap -sV -p- 10.10.10.5",
        "",
        "  Template: nmap -sV -p- {TARGET_IP}",
        "",
    ]


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        ("scripts remote", "Libraries: pwn, requests"),
        ("scripts --list-libraries", "Library   Scripts\n-----------------\npwn       1"),
        ("suggest certipy", "Examples:\n  $ certipy"),
        ("prose albatross", "albatross"),
        ("prose albatross --chars 40", "albatross"),
        ("knowledge ticket xylophone", "Match mode: any_terms\nUnmatched query terms: xylophone"),
        ("knowledge quota", "\nNext cursor: "),
        ("knowledge quota --max-chars 500", "Reference: chunk:"),
        ("related sqli", "Technique: SQL Injection (web)\nFound in 2 writeup(s):"),
        ("tools -c recon", "Tool  Category  Commands"),
        ("categories", "blockchain"),
        ("techniques", "Kerberoasting"),
        ("tags -m 60", '"name": "deprecated"'),
        ("stats --json", '"by_category"'),
        ("search xylophone", "No results found.\n"),
        ("related xylophone", "No results found.\n"),
        ("techniques -m 99", "No results found.\n"),
    ],
)
def test_each_command_has_a_text_form(vault, arguments, shown):
    outcome = vault(*arguments.split())
    assert (outcome.status, outcome.err) == (0, "")
    assert shown in outcome.out


def test_a_script_and_a_context_are_read_by_what_a_search_printed(vault):
    [script] = json.loads(vault("scripts", "--json").out)
    assert "step_29" in vault("script", script["id"]).out
    assert json.loads(vault("--json", "script", script["id"]).out)["section"] == "Exploit"
    shown = vault("context", script["reference"], "--max-chars", 500).out
    assert "Source status: current\nOffset: 0\n" in shown
    assert "Next offset: 500" in shown


@pytest.mark.parametrize("query", ["-sV", "-p-", "--shares", "|", "--batch", "-target ca"])
def test_a_query_may_look_like_an_option(vault, query):
    [command] = json.loads(vault("search", query, "--lim", "1", "--json").out)
    assert query in command["raw_command"]


def test_unpaged_limits_are_clamped_and_any_paging_flag_gives_a_page(vault):
    assert len(json.loads(vault("--json", "search", "curl", "-n", 999).out)) == 100
    assert len(json.loads(vault("--json", "search", "curl", "-n", 0).out)) == 1
    first = json.loads(vault("search", "curl", "--page").out)
    second = json.loads(vault("search", "curl", "--cursor", first["next_cursor"]).out)
    both = json.loads(vault("search", "curl", "-n", 20, "--max-chars", 20000).out)
    assert first["results"] + second["results"] == both["results"]


def test_prose_keeps_repeats_and_related_counts_what_it_returns(vault):
    assert len(json.loads(vault("--json", "prose", "boilerplate").out)) == 2
    [group] = json.loads(vault("related", "sqli", "-n", 1, "--json").out)
    assert group["writeup_count"] == 1
    assert {"document_id", "revision", "tools", "tags"} <= group["writeups"][0].keys()


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("search x -T lab", 2),
        ("search x --max-chars 499", 2),
        ("search x --limt 3", 2),
        ("knowledge x -n 101", 2),
        ("knowledge", 2),
        ("context command:1 --offset -1", 2),
        ("mcp --port 80", 2),
        ("search x --page -n 101", 1),
        ("search x --cursor=", 1),
        ("scripts --list-libraries --page", 1),
        ("script 1", 1),
        ("context command:1", 1),
        ("mcp --tools everything", 1),
    ],
)
def test_a_mistake_goes_to_stderr_with_its_exit_code(vault, arguments, status):
    outcome = vault(*arguments.split())
    assert (outcome.status, outcome.out) == (status, "")
    assert "Error: " in outcome.err


def test_with_json_an_error_is_one_line_of_json(vault):
    assert "not a reference" in json.loads(vault("context", "x", "--json").err)["error"]


def test_a_suggestion_does_not_disturb_the_results(vault):
    assert vault("--json", "search", "nmpa") == (0, "[]\n", "Did you mean: nmap?\n")


@pytest.mark.parametrize("command", ["search", "prose", "knowledge", "suggest"])
def test_escape_sequences_in_notes_are_shown_and_not_sent(vault, command):
    shown = vault(command, "klaxon").out
    assert "\\x1b]52;c;b3duZWQ=\\x1b" in shown
    assert "\x1b" not in shown


def test_bytes_that_are_not_text_are_no_crash(vault):
    for command in ("search -t", "search -g", "search -c", "related", "knowledge a --require"):
        outcome = vault(*command.split(), "caf\udce9")
        assert outcome.status == 1
        assert "not valid" in outcome.err


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_terminal_gets_the_match_highlighted_unless_it_wants_no_colour():
    search = "knowledge", "kerberoast"
    assert "\x1b[31m\x1b[1mKerberoasting\x1b[0m gave" in at_terminal(*search, NO_COLOR="")
    assert "\x1b" not in at_terminal(*search, NO_COLOR="1")


def test_a_search_imports_nothing_heavy():
    program = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr));"
        "from fieldvault.__main__ import main; main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, "search", "nmap"],
        capture_output=True,
        text=True,
        check=True,
    )
    modules = set(done.stderr.split())
    libraries = {name.partition(".")[0] for name in modules} - sys.stdlib_module_names
    assert {name for name in libraries if not name.startswith("_")} - {"sitecustomize"} == {
        "apsw",
        "click",
        "fieldvault",
        "platformdirs",
    }
    assert not modules & {"asyncio", "dataclasses", "hashlib", "logging", "subprocess", "tomllib"}
    assert not modules & {"fieldvault.pipeline", "fieldvault.guard"}


def test_ctrl_c_during_the_imports_ends_quietly():
    program = (
        "import signal, sys; from fieldvault.__main__ import main;"
        "sys.addaudithook(lambda event, args: event == 'import' and args[0] == 'click'"
        " and signal.raise_signal(signal.SIGINT)); main()"
    )
    done = subprocess.run([sys.executable, "-c", program, "stats"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "")


@pytest.mark.parametrize("arguments", ["index", "index --add", "search nmap", "--json stats"])
def test_a_closed_pipe_ends_a_command_quietly_but_not_as_a_success(workspace, arguments):
    workspace.write("a.md", fence("nmap host"))
    workspace.build()
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing) as pipe:
        command = [sys.executable, "-m", "fieldvault", *arguments.split()]
        done = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "")


def test_the_collector_runs_again_once_a_command_is_imported():
    program = (
        "import atexit, gc; atexit.register(lambda: print(gc.isenabled()));"
        "from fieldvault.__main__ import main; main()"
    )
    shown = subprocess.check_output([sys.executable, "-c", program, "search", "-h"], text=True)
    assert shown.endswith("\nTrue\n")


def test_a_missing_or_damaged_snapshot_says_what_to_run(vault, workspace):
    assert "vault index" in vault("search", "nmap").err
    workspace.write("a.md", fence("nmap host"))
    workspace.build()
    [database] = workspace.store.glob("snapshots/*/vault.db")
    database.chmod(0o600)
    database.write_bytes(b"not a database" * 100)
    outcome = vault("search", "nmap")
    assert outcome.status == 1
    assert "Run `vault index`" in outcome.err
    workspace.run("index")
    assert "nmap host" in vault("search", "nmap").out


def test_damage_that_sqlite_does_not_notice_is_no_traceback(workspace):
    workspace.write("a.md", fence("nmap lighthouse"))
    workspace.build()
    [database] = workspace.store.glob("snapshots/*/vault.db")
    database.write_bytes(database.read_bytes().replace(b"lighthouse", b"light\xffouse"))
    done = subprocess.run([sys.executable, "-m", "fieldvault", "search"], capture_output=True)
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
    assert b"vault snapshot verify" in done.stderr


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
def test_a_closed_stdout_and_a_deleted_working_folder_are_no_errors(tmp_path):
    script = "mkdir gone; cd gone; rmdir ../gone; vault search nmap >&- && vault search nmap"
    done = subprocess.run(script, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "Tool: nmap" in done.stdout


def test_prose_finds_nothing_for_an_empty_query(vault):
    assert vault("prose", "") == (0, "No results found.\n", "")


def test_history_takes_several_words_without_quotes_like_the_other_searches(vault):
    [hit] = json.loads(vault("history", "search", "rsync", "-a", "photos").out)
    assert hit["sanitized_command"] == "rsync -a photos/ backup/"
