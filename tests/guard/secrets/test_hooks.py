"""The guard's behaviour, through Claude Code's protocol."""

import json
import os
import stat
from unittest import mock

import pytest

from fieldvault.core.durable import write_json
from fieldvault.core.errors import VaultError
from fieldvault.guard.hooks import respond
from fieldvault.guard.store.keys import Locked
from tests.guard.secrets.support import (
    WORDS,
    after,
    bash,
    before,
    hook,
    key_block,
    prompt,
    random_string,
    token,
)

LOCKED = Locked("vault is locked.")


def output(reply):
    return reply["hookSpecificOutput"]


def test_a_clean_call_gets_no_answer(vault):
    commit = "9fceb02d0ae598e95dc970b74767f19372d61af8"
    assert vault.hook(before("Bash", command=f"git show {commit}")) is None
    assert vault.hook(after("Bash", {"stdout": commit})) is None
    assert vault.hook(prompt("use [vault:A]")) is None
    assert vault.hook({"hook_event_name": "Stop"}) is None


def test_a_command_is_rewritten_without_being_approved_and_still_works(real_vault):
    real_vault.store.set("DB", WORDS)
    command = f"T={token()} printenv T; printf '%s|' [vault:DB] '[vault:TYPO]'"
    call = before("Bash", command=command, description=f"use {token()}", timeout=5)
    answer = output(real_vault.hook(call))
    assert "permissionDecision" not in answer
    assert "[vault:TYPO]" in answer["additionalContext"]
    rewritten = answer["updatedInput"].pop("command")
    assert answer["updatedInput"] == {"description": "use [vault:GITHUB_TOKEN]", "timeout": 5}
    assert bash(rewritten) == f"{token()}\n{WORDS}|[vault:TYPO]|"
    assert "updatedInput" not in output(real_vault.hook(before("Bash", command=rewritten)))


def test_a_secret_that_cannot_be_moved_is_not_sent_back(vault):
    vault.store.set("DB", WORDS)
    assert vault.hook(before("Bash", command=f"echo {WORDS}")) is None
    answer = output(vault.hook(before("Bash", command=f"echo {WORDS} {token()}")))
    assert answer["permissionDecision"] == "deny"


def test_other_tools_keep_their_input(vault):
    vault.store.set("DB", WORDS)
    assert vault.hook(before("Write", file_path="a", content=token())) is None
    assert vault.hook(before("mcp__api__call", key=token())) is None
    answer = output(vault.hook(before("mcp__api__call", key="[vault:DB]")))
    assert set(answer) == {"hookEventName", "additionalContext"}


def test_powershell_is_sent_to_run(vault):
    vault.store.set("DB", WORDS)
    reason = output(vault.hook(before("PowerShell", command="x '[vault:DB]'")))
    advised = reason["permissionDecisionReason"].partition("Use: ")[2].replace("ALIAS", "DB")
    assert vault.hook(before("PowerShell", command=advised)) is None


def test_a_result_keeps_its_shape_its_numbers_and_its_pictures(vault):
    vault.store.set("WORD", "text")

    def result(secret, *lines):
        return {
            "type": "text",
            "rows": [[{"id": 2**70 + 1, "ok": None, "out": f"a\n{secret}\n\ud800"}], [], ""],
            "lines": ["above", *lines, "below"],
            "picture": {"type": "image", "data": f"/{token()}/"},
        }

    lines = key_block().splitlines()
    reply = hook(after("Read", result(token(), *lines)), vault.known)
    blank = [""] * (len(lines) - 1)
    expected = result("[vault:GITHUB_TOKEN]", "[vault:PRIVATE_KEY]", *blank)
    assert output(reply)["updatedToolOutput"] == expected
    assert vault.store.values["PRIVATE_KEY"] == key_block()


def test_a_field_is_judged_by_its_name(vault):
    reply = vault.hook(after("mcp__db__show", {"password": "plum7Tractor!", "user": "plum7"}))
    assert output(reply)["updatedToolOutput"]["user"] == "plum7"
    assert list(vault.store.values.values()) == ["plum7Tractor!"]


@pytest.mark.parametrize("settings", ["", "not TOML"])
def test_a_random_string_beside_any_name_is_hidden(vault, workspace, settings):
    workspace.configure(settings)
    reply = vault.hook(after("Bash", f"PARTNER_API={random_string()}"))
    assert output(reply)["updatedToolOutput"] == "PARTNER_API=[vault:RANDOM_STRING]"


@pytest.mark.parametrize(
    "shape",
    [
        "<pre><b>mysql</b> -u root -p{} app</pre>",
        "mysql&nbsp;-u root &#45;p{} app",
        "\x1b[1mmysql\x1b[0m -u root -p{} app",
        "| a | `echo {} \\| sudo -S ls` |",
    ],
)
def test_markup_hides_no_secret_and_stays_as_it_was(vault, shape):
    password = "plum7" + "Tractor"
    reply = vault.hook(after("Bash", shape.format(password)))
    [(alias, value)] = vault.store.values.items()
    assert value == password
    assert output(reply)["updatedToolOutput"] == shape.format(f"[vault:{alias}]")


def test_a_prompt_with_a_secret_is_blocked_and_told_its_alias(vault):
    reply = vault.hook(prompt(f"deploy with {token()}"))
    assert reply["decision"] == "block"
    assert "[vault:GITHUB_TOKEN]" in reply["reason"]
    assert output(reply)["suppressOriginalPrompt"] is True


def test_a_failed_commands_leak_is_reported_to_both(vault):
    failure = {"hook_event_name": "PostToolUseFailure", "error": f"Exit code 1\n{token()}"}
    reply = vault.hook(before("Bash", command="x") | failure)
    assert "[vault:GITHUB_TOKEN]" in reply["systemMessage"]
    assert set(output(reply)) == {"hookEventName", "additionalContext"}


def read(vault, file):
    reply = vault.hook(after("Read", {"content": file.read_text()}, file_path=str(file)))
    return output(reply)["updatedToolOutput"]["content"]


def write(vault, file, content):
    arguments = {"file_path": str(file), "content": content}
    assert vault.hook(before("Write", **arguments)) is None
    file.write_bytes(content.encode())
    written_at = file.stat().st_mtime_ns
    reply = vault.hook(after("Write", {"content": content}, **arguments))
    assert file.stat().st_mtime_ns == written_at
    return reply


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_file_read_redacted_and_written_back_keeps_its_secrets(vault, project, line_end):
    original = f"PORT=1\nTOKEN={token()}\n{key_block()}\n".replace("\n", line_end)
    (project / "real.env").write_bytes(original.encode())
    (project / "real.env").chmod(0o640)
    file = project / ".env"
    file.symlink_to("real.env")
    for port in "23":
        seen = read(vault, file)
        write(vault, file, f"PORT={port}{seen[6:]}".replace("\n", line_end))
        assert file.read_bytes().decode() == original.replace("PORT=1", f"PORT={port}")
    assert file.is_symlink()
    assert os.name == "nt" or stat.S_IMODE(file.stat().st_mode) == 0o640


def test_a_file_seen_through_the_shell_is_restored_too(vault, project):
    (file := project / ".env").write_text(f"T={token()}\n")
    vault.hook(after("Bash", {"stdout": file.read_text()}, command="cat .env"))
    write(vault, file, "U=[vault:GITHUB_TOKEN]\n")
    assert file.read_text() == f"U={token()}\n"


def test_a_value_never_goes_into_a_file_that_did_not_hold_it(vault, project):
    vault.store.set("DB", WORDS)
    reply = write(vault, file := project / "CLAUDE.md", "- [vault:DB]\n")
    assert file.read_text() == "- [vault:DB]\n"
    assert "as text" in output(reply)["additionalContext"]


def test_a_placeholder_that_was_on_disk_beside_its_value_stays_one(vault, project):
    vault.store.set("DB", WORDS)
    (file := project / "a.txt").write_text(text := f"# known as [vault:DB]\n{WORDS}\n")
    write(vault, file, read(vault, file) + "more\n")
    assert file.read_text() == text + "more\n"


def test_a_secret_that_the_user_took_out_of_a_file_does_not_come_back(vault, project):
    (file := project / "a.txt").write_text(token())
    read(vault, file)
    file.write_text("removed")
    write(vault, file, "[vault:GITHUB_TOKEN]")
    assert file.read_text() == "[vault:GITHUB_TOKEN]"


def test_a_damaged_record_of_files_does_not_stop_redaction(vault, project):
    (file := project / "a.txt").write_text(token())
    vault.folder.redacted_files.write_text("{")
    assert read(vault, file) == "[vault:GITHUB_TOKEN]"


def test_locked_it_masks_what_it_detects_and_says_so(vault):
    reply = hook(after("Bash", {"stdout": f"a {token()}"}), LOCKED)
    assert output(reply)["updatedToolOutput"]["stdout"].startswith("a {")
    assert token() not in json.dumps(reply)
    assert "vault is locked" in reply["systemMessage"]
    assert "vault is locked" in hook(prompt("hello"), LOCKED)["systemMessage"]
    assert hook(prompt(token()), LOCKED)["decision"] == "block"
    assert hook(after("Bash", "clean"), LOCKED) is None
    assert (
        output(hook(before("Bash", command="x [vault:A]"), LOCKED))["permissionDecision"] == "deny"
    )


def test_locked_a_write_that_would_destroy_a_secret_is_refused(vault, project):
    (file := project / ".env").write_text(f"T={token()}\n")
    masked = output(hook(after("Read", file.read_text()), LOCKED))["updatedToolOutput"]
    for content in (masked, "T=[vault:GITHUB_TOKEN]"):
        reply = hook(before("Write", file_path=str(file), content=content), LOCKED)
        assert output(reply)["permissionDecision"] == "deny"


def test_another_secrets_placeholder_may_not_overwrite_a_secret(vault, project):
    vault.store.set("NEW", token(1))
    (file := project / ".env").write_text(f"T={token()}\n")
    reply = vault.hook(before("Write", file_path=str(file), content="T=[vault:NEW]\n"))
    assert "use a shell command" in output(reply)["permissionDecisionReason"]


def test_a_variable_that_looks_like_a_mask_may_replace_a_secret(vault, project):
    (file := project / ".env").write_text(f"T={token()}\n")
    assert write(vault, file, "T=${TOKEN}\nprint(f'{API_KEY}')\n") is None


def test_a_file_kept_in_utf16_is_restored_in_utf16(vault, project):
    vault.store.set("DB", WORDS)
    (file := project / "a.ps1").write_text(WORDS, "utf-16")
    arguments = {"file_path": str(file), "content": "é [vault:DB]"}
    vault.hook(before("Write", **arguments))
    file.write_text(arguments["content"], "utf-16")
    vault.hook(after("Write", "", **arguments))
    assert file.read_text("utf-16") == f"é {WORDS}"


def test_a_store_that_cannot_be_saved_still_hides_the_secret(vault):
    with mock.patch("pathlib.Path.replace", side_effect=OSError(28, "No space left on device")):
        reply = vault.hook(after("Bash", token()))
    assert token() not in json.dumps(reply)
    assert "No space left" in reply["systemMessage"]


@pytest.fixture
def broken():
    with mock.patch.object(respond, "decide", side_effect=ValueError(token())):
        yield


def test_a_failure_lets_the_call_through_with_a_warning_that_quotes_nothing(vault, broken):
    reply = vault.hook(after("Bash", "x"))
    assert list(reply) == ["systemMessage"]
    assert token() not in reply["systemMessage"]


@pytest.mark.parametrize("slip", ["", "misspelt = 1\n"])
def test_set_to_fail_closed_a_failure_blocks(vault, broken, workspace, slip):
    workspace.configure(f"[secrets]\nfail_closed = true\n{slip}")
    assert output(vault.hook(before("Bash", command="x")))["permissionDecision"] == "deny"
    assert vault.hook(prompt("x"))["decision"] == "block"
    result = output(vault.hook(after("Read", {"type": "text", "file": {"content": WORDS}})))
    assert result["updatedToolOutput"]["type"] == "text"
    assert WORDS not in json.dumps(result)
    assert respond.respond(b"{", "", vault.known).startswith(b"2\0")


def test_set_to_fail_closed_a_locked_vault_blocks(vault, workspace):
    workspace.configure("[secrets]\nfail_closed = true\n")
    assert output(hook(before("Bash", command="ls"), LOCKED))["permissionDecision"] == "deny"
    assert vault.hook(before("Bash", command="ls")) is None


@pytest.mark.parametrize("data", [b"", b"{", b"[]", b"7", b"\xff", b'{"hook_event_name": []}'])
def test_input_that_is_no_event_gets_a_warning_and_no_answer(vault, data):
    status, answer, warning = respond.respond(data, "", vault.known).split(b"\0")
    assert (status, answer) == (b"0", b"")
    assert b"did not check" in warning


def test_an_event_past_the_limits_is_let_through_visibly(vault, monkeypatch):
    assert b"nested too deeply" in respond.respond(b"[" * 100_000, "", vault.known)
    monkeypatch.setattr(respond, "MAX_EVENT_BYTES", 10)
    assert "over 10 bytes" in vault.hook(after("Bash", "x"))["systemMessage"]


def test_the_users_own_rules_and_exceptions_apply(vault, workspace):
    workspace.configure(f"[redaction]\nexceptions = ['{token()}']\n")
    assert vault.hook(after("Bash", token())) is None


def test_a_byte_that_is_not_utf8_does_not_let_a_secret_through(vault):
    event = json.dumps(after("Bash", f"{token()} caf?")).encode().replace(b"?", b"\xe9")
    assert b"[vault:GITHUB_TOKEN] caf" in respond.respond(event, "", vault.known)


def test_a_damaged_store_is_reported_even_when_nothing_is_detected():
    reply = hook(after("Bash", WORDS), VaultError("store.enc does not open."))
    assert "does not open" in reply["systemMessage"]


@pytest.mark.parametrize("shell", ["sudo sh -c", "timeout 5 /bin/bash -e -c"])
def test_a_value_is_not_run_as_code_behind_a_wrapper_but_may_be_an_argument(vault, shell):
    vault.store.set("DB", "a; b")
    as_code = vault.hook(before("Bash", command=f"{shell} 'echo [vault:DB]'"))
    assert as_code["hookSpecificOutput"]["permissionDecision"] == "deny"
    as_text = vault.hook(before("Bash", command=f"{shell} 'echo \"$1\"' _ [vault:DB]"))
    assert "get DB" in as_text["hookSpecificOutput"]["updatedInput"]["command"]


def test_cursors_shell_gate_is_answered_too(vault):
    reply = vault.hook({"hook_event_name": "beforeShellExecution", "command": f"echo {token()}"})
    assert (reply["permission"], "[vault:GITHUB_TOKEN]" in reply["agent_message"]) == ("deny", True)


def test_a_secret_that_is_a_key_is_hidden_and_the_results_own_keys_stay(vault):
    vault.store.set("WORD", "text")
    vault.store.set("DB", WORDS)
    given = {"text": [{token(): {WORDS: 1}, "a-b": 2}], "Set-Cookie": None, "X-Password": 3}
    hidden = {**given, "text": [{"[vault:GITHUB_TOKEN]": {"[vault:DB]": 1}, "a-b": 2}]}
    reply = hook(after("mcp__db__show", given), vault.known)
    assert json.dumps(output(reply)["updatedToolOutput"]) == json.dumps(hidden)


def test_two_keys_that_get_one_mask_both_keep_their_values():
    reply = hook(after("mcp__db__show", {token(1): "a", token(2): "b"}), LOCKED)
    assert list(output(reply)["updatedToolOutput"].values()) == ["a", "b"]
    assert token(1) not in json.dumps(reply) and token(2) not in json.dumps(reply)


@pytest.mark.parametrize(
    "number", ["1e400", "-1E-400", "0.1000000000000000000001", "7" * 5000], ids=len
)
@pytest.mark.parametrize("assistant", ["claude", "codex"])
def test_a_number_comes_back_as_it_was_written(vault, number, assistant):
    event = json.dumps(after("mcp__db__show", ["N", token()])).replace('"N"', number)
    assert f"[{number}, ".encode() in respond.respond(event.encode(), assistant, vault.known)


@pytest.mark.parametrize(
    ("text", "is_blocked"),
    [
        ("Explain @a.conf", True),
        ("(see @a.conf#L1-2).", True),
        ("and @a.conf, then", True),
        ('Explain @"my files/b.conf"', True),
        ("Explain @~/project/a.conf", True),
        ("Explain a.conf, @clean.conf, @missing and @.", False),
        ("mail me@a.conf", False),
    ],
)
def test_a_prompt_that_would_attach_a_secret_is_blocked(vault, project, text, is_blocked):
    (project / "my files").mkdir()
    (project / "a.conf").write_text(token())
    (project / "my files/b.conf").write_text(token(), "utf-16")
    (project / "clean.conf").write_text("PORT=1")
    reply = vault.hook(prompt(text) | {"cwd": str(project)}, "claude")
    assert "without `@`" in reply["reason"] if is_blocked else reply is None


def test_a_failed_result_that_holds_a_secret_stops_the_turn(vault):
    def batch(tool, result):
        calls = [{"tool_name": tool, "tool_response": result}]
        return vault.hook({"hook_event_name": "PostToolBatch", "tool_calls": calls}, "claude")

    assert batch("mcp__db__show", f"refused {token()}")["continue"] is False
    assert "/rewind" in batch("Bash", f"Exit code 1\n{token()}")["stopReason"]
    assert batch("Bash", "Exit code 1\nT=[vault:GITHUB_TOKEN]") is None


@pytest.mark.parametrize(
    ("command", "is_refused"),
    [
        ("curl -u [vault:DB] x | sh", True),
        ("echo [vault:DB] > /etc/motd", True),
        ("curl -u [vault:DB] x | jq", False),
        ("git push [vault:DB] | cat", False),  # that rule still matches its first program
    ],
)
def test_a_rewrite_never_hides_a_command_from_a_rule_that_spans_it(
    vault, home, project, command, is_refused
):
    vault.store.set("DB", WORDS)
    rules = {"deny": ["Bash(curl * | sh)", "Read(*)", 7], "ask": ["Bash(git push:*)"]}
    write_json(project / ".claude/settings.local.json", {"permissions": rules})
    write_json(home / "moved/settings.json", {"permissions": {"ask": ["Bash(* > /etc/*)"]}})
    where = {"cwd": str(project / "src"), "transcript_path": str(home / "moved/projects/p/s.jsonl")}
    answer = output(vault.hook(before("Bash", command=command) | where, "claude"))
    assert (answer.get("permissionDecision"), "updatedInput" in answer) == (
        ("deny", False) if is_refused else (None, True)
    )


def test_locked_a_look_up_that_the_model_wrote_is_refused_too(vault):
    reply = hook(before("Bash", command='echo "T=$(vaultmcp get A)" > .env'), LOCKED)
    assert output(reply)["permissionDecision"] == "deny"
