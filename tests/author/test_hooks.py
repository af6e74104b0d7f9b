import io
import json
import os
import subprocess
import sys
import tempfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fieldvault.assistants.hooks import installed_hooks
from fieldvault.author.hooks import main

SEARCH = "mcp__claude-code-vault__vault_search"
SERVER = {"command": "claude-code-vault", "args": ["mcp"], "env": {"VAULT_DIR": "./docs"}}


def use(name, role="assistant", **given):
    return {
        "message": {"role": role, "content": [{"type": "tool_use", "name": name, "input": given}]}
    }


def result(text):
    return {"message": {"role": "user", "content": [{"type": "tool_result", "content": text}]}}


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "docs").mkdir()
    (tmp_path / ".mcp.json").write_text(json.dumps({"mcpServers": {"notes": SERVER}}))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path


@pytest.fixture
def hook(project, monkeypatch, capsys):
    def run(name, *entries, raw=None, **event):
        transcript = project / "session.jsonl"
        transcript.write_text("".join(f"{json.dumps(entry)}\n" for entry in entries))
        event = {"cwd": str(project), "transcript_path": str(transcript), **event}
        data = json.dumps(event).encode() if raw is None else raw
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        assert main([name]) == 0
        out, err = capsys.readouterr()
        return json.loads(out)["hookSpecificOutput"] if out else err

    return run


def test_the_reminder_speaks_once_a_session_and_decides_nothing(hook, project):
    event = {
        "tool_name": "Grep",
        "session_id": "../a b",
        "tool_input": {"pattern": "x`\n\x1by" + "z" * 300},
    }
    assert not hook("reminder", **event | {"tool_name": "Read"})
    answer = hook("reminder", **event)
    assert answer.keys() == {"hookEventName", "additionalContext"}
    assert f"`x   y{'z' * 195}`" in answer["additionalContext"]
    assert not hook("reminder", **event)
    assert os.listdir(project / "claude-code-vault-hook-state") == ["___a_b.seen"]


def test_the_reminder_removes_the_state_of_old_sessions(hook, project):
    folder = project / "claude-code-vault-hook-state"
    for session in ("old", "recent"):
        hook("reminder", tool_name="Glob", session_id=session)
    os.utime(folder / "old.seen", (0, 0))
    hook("reminder", tool_name="Glob", session_id="new")
    assert sorted(os.listdir(folder)) == ["new.seen", "recent.seen"]


@pytest.mark.parametrize(
    ("entries", "lookback", "denied"),
    [
        ([], "", False),
        ([result("hello")], "", True),
        ([use(SEARCH), *[use("Read")] * 19], "", False),
        ([use(SEARCH), *[use("Read")] * 20], "0", True),
        ([use(SEARCH), *[use("Read")] * 20], "21", False),
        ([use(SEARCH), *[use("Read")] * 200], "999", True),
        ([use("vault_read")["message"], "junk", ["tool_use"]], "many", False),
        ([use(SEARCH, role="user")], "", True),
        ([use(SEARCH), result("x" * 2_000_000)], "", False),
    ],
)
def test_a_subagent_is_denied_until_the_notes_are_consulted(
    hook, monkeypatch, entries, lookback, denied
):
    monkeypatch.setenv("CLAUDE_VAULT_SUBAGENT_LOOKBACK", lookback)
    answer = hook("subagent", *entries, tool_name="Task", tool_input={"prompt": 'find "it" now'})
    assert bool(answer) == denied
    if denied:
        assert answer["permissionDecision"] == "deny"
        assert '"find  it  now"' in answer["permissionDecisionReason"]


def test_the_gate_never_traps_a_session_that_has_no_vault_or_no_server(hook, project):
    def denial(*entries):
        answer = hook("subagent", use("Read"), *entries, tool_name="Agent")
        return answer and answer["permissionDecisionReason"]

    assert denial(result(denial()))
    (project / "docs").rmdir()
    assert not denial()
    (project / "vault").mkdir()
    assert denial()
    assert not denial(result(denial()))


def test_the_report_names_the_files_of_a_session_that_left_the_notes_alone(hook):
    edits = [use("Edit", file_path=f"/{name}.py") for name in "aabcdef"]
    assert not hook("report", *edits[:3], use("Read", file_path="/z.py"))
    assert not hook("report", use(SEARCH), result("x" * 2_000_000), *edits)
    said = hook("report", *edits, use("NotebookEdit", notebook_path="/n.ipynb"))
    assert "7 files" in said and "vault_create_note" in said
    assert said.split("\n")[1:7] == [*(f"  /{name}.py" for name in "abcde"), "  and 2 more"]


def test_one_variable_silences_the_hooks(hook, monkeypatch):
    monkeypatch.setenv("CLAUDE_VAULT_HOOK_DISABLE", "1")
    assert not hook("subagent", use("Read"), tool_name="Agent")
    monkeypatch.setenv("CLAUDE_VAULT_HOOK_DISABLE", "true")
    assert hook("subagent", use("Read"), tool_name="Agent")


@pytest.mark.parametrize(
    "raw", [b"", b"{", b"[]", b"\xff", b"[" * 100_000, b'{"tool_name": "Task"}'], ids=len
)
def test_a_bad_event_gets_silence(hook, raw):
    assert not any(hook(name, raw=raw) for name in ("reminder", "subagent", "report"))


KEYS = "message role content type name input file_path pattern prompt"
WORDS = st.sampled_from(["tool_use", "assistant", "Edit", "Grep", "Task", "\0", "\ud800"])
JSON = st.recursive(
    st.none() | st.integers() | WORDS,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
    ),
)


@settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
@given(JSON, st.dictionaries(st.sampled_from(["tool_input", "session_id", "cwd"]), JSON))
def test_no_shape_of_event_or_transcript_fails_a_hook(hook, value, event):
    entries = [value, {"content": [value, {"type": "tool_use", "name": "Edit", "input": value}]}]
    for name, tool in [("reminder", "Grep"), ("subagent", "Task"), ("report", value)]:
        answer = hook(name, *entries, tool_name=tool, **event)
        assert not answer or answer["hookEventName"] == "PreToolUse"


def test_the_installed_hook_runs_without_loading_click_or_a_snapshot(project, cli):
    cli("hooks", "install", "reminder")
    [installed] = installed_hooks(project)
    done = subprocess.run(
        installed.command,
        shell=True,
        input=json.dumps({"tool_name": "Grep", "session_id": "s"}),
        env=os.environ | {"TMPDIR": str(project), "PYTHONPROFILEIMPORTTIME": "1"},
        capture_output=True,
        text=True,
    )
    assert "vault_search" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.split("\n")}
    assert "json" in imported and not imported & {"click", "apsw"}
    assert [name for name in imported if ".schemas." in name] == ["fieldvault.schemas.environment"]


def test_install_replaces_the_old_scripts_and_uninstall_leaves_the_rest(project, cli):
    theirs = {"type": "command", "command": f"{sys.executable} lint.py"}
    old = {
        "type": "command",
        "command": "node node_modules/claude-code-vault/hooks/vault-gap-report.mjs",
    }
    file = project / ".claude" / "settings.json"
    file.parent.mkdir()
    file.write_text(json.dumps({"model": "x", "hooks": {"Stop": [{"hooks": [old, theirs]}]}}))
    assert [(hook.name, hook.outdated) for hook in installed_hooks(project)] == [("report", True)]

    cli("hooks", "install")
    assert "Already" in cli("hooks", "install").out
    hooks = json.loads(file.read_text())["hooks"]
    assert [group["matcher"] for group in hooks["PreToolUse"]] == ["Grep|Glob|Bash", "Agent|Task"]
    assert list(hooks) == ["Stop", "PreToolUse", "SessionEnd"]
    listed = json.loads(cli("hooks", "status", "--json").out)
    assert [hook["outdated"] for hook in listed] == [False] * 3

    cli("hooks", "uninstall")
    assert json.loads(file.read_text()) == {"model": "x", "hooks": {"Stop": [{"hooks": [theirs]}]}}


def test_a_hook_whose_input_is_closed_says_nothing(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    assert tuple(cli("hook", "report")) == ("", "")


@pytest.mark.parametrize(
    ("command", "sought"),
    [
        ("grep -rn 'cache key' src", "cache key"),
        ("cd src && rg -i cache | head", "cache"),
        ("git grep cache", "cache"),
        ("find . -name '*.py'", "*.py"),
        ("ps aux | grep node", None),
        ("echo grep; git status", None),
    ],
)
def test_the_reminder_speaks_at_a_search_through_the_shell(hook, command, sought):
    answer = hook("reminder", tool_name="Bash", session_id="s", tool_input={"command": command})
    assert f"for `{sought}`" in answer["additionalContext"] if sought else not answer


@pytest.mark.parametrize(("files", "status"), [("ab", 0), ("abc", 1)])
def test_the_installed_report_fails_when_it_speaks_so_that_it_is_shown(project, cli, files, status):
    cli("hooks", "install", "report")
    [installed] = installed_hooks(project)
    transcript = project / "session.jsonl"
    transcript.write_text("\n".join(json.dumps(use("Edit", file_path=name)) for name in files))
    event = json.dumps({"transcript_path": str(transcript)}).encode()
    done = subprocess.run(installed.command, shell=True, input=event, capture_output=True)
    assert (done.returncode, bool(done.stderr), installed.unseen) == (status, bool(status), False)


def test_hooks_that_an_earlier_release_wired_work_and_are_told_apart(project, cli):
    cli("hooks", "install")
    file = project / ".claude" / "settings.json"
    file.write_text(file.read_text().replace("|Bash", "").replace(" --fail", ""))
    states = [(hook.outdated, hook.unseen) for hook in installed_hooks(project)]
    assert states == [(False, True), (False, False), (False, True)]
