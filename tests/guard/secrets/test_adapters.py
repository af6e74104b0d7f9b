"""Each assistant's documented events, and the only fields that it accepts in reply."""

import json

import pytest

from tests.guard.secrets.support import WORDS, after, bash, before, prompt, token

SCRIPT = f"printf '%s|' '[vault:DB]' {token()} | tr a-z A-Z | rev"
PRINTED = f"{WORDS}|{token()}|".upper()[::-1]


@pytest.fixture
def vault(real_vault):
    real_vault.store.set("DB", WORDS)
    return real_vault


@pytest.fixture
def file(project):
    (project / ".env").write_text(f"A={WORDS}\n")
    return project / ".env"


def assert_restores(vault, file, first, second, assistant=""):
    vault.hook(first, assistant)
    file.write_text("B=[vault:DB]\n")
    vault.hook(second, assistant)
    assert file.read_text() == f"B={WORDS}\n"


def test_codex_is_denied_and_given_a_command_that_then_passes(vault):
    answer = vault.hook(before("Bash", command=SCRIPT), "codex")["hookSpecificOutput"]
    assert set(answer) == {"hookEventName", "permissionDecision", "permissionDecisionReason"}
    assert answer["permissionDecision"] == "deny"
    advised = answer["permissionDecisionReason"].partition("\n\n")[2]
    assert vault.hook(before("Bash", command=advised), "codex") is None
    assert bash(advised).strip() == PRINTED


def test_codex_gets_a_redacted_result_as_the_reason_even_if_the_hook_is_not_named(vault):
    reply = vault.hook(after("Bash", f"a {WORDS}") | {"turn_id": "1", "model": "m"})
    assert (reply["decision"], reply["reason"]) == ("block", "a [vault:DB]")
    assert set(reply["hookSpecificOutput"]) == {"hookEventName", "additionalContext"}
    assert set(vault.hook(prompt(WORDS), "codex")) == {"decision", "reason"}


def test_codex_patches_are_restored(vault, file):
    patch = "*** Begin Patch\n*** Update File: .env\n@@\n+B=[vault:DB]\n*** End Patch"
    here = {"cwd": str(file.parent)}
    first, second = before("apply_patch", command=patch), after("apply_patch", "", command=patch)
    assert_restores(vault, file, first | here, second | here, "codex")


def cursor(event, **members):
    return {"hook_event_name": event, "cursor_version": "2", "workspace_roots": ["/"], **members}


def test_cursor_is_never_told_allow_and_is_given_a_command_that_then_passes(vault):
    def shell(command):
        return vault.hook(cursor("preToolUse", tool_name="Shell", tool_input={"command": command}))

    assert shell("ls") == {}
    reply = shell(SCRIPT)
    assert set(reply) == {"permission", "user_message", "agent_message"}
    assert reply["permission"] == "deny"
    advised = reply["agent_message"].partition("\n\n")[2]
    assert shell(advised) == {}
    assert bash(advised).strip() == PRINTED


def test_cursor_may_read_a_file_with_secrets_only_through_run(vault, file):
    reply = vault.hook(cursor("beforeReadFile", file_path=str(file), content=file.read_text()))
    assert reply["permission"] == "deny"
    assert bash(reply["user_message"].partition("run: ")[2]) == "A=[vault:DB]\n"
    assert vault.hook(cursor("beforeReadFile", file_path=str(file), content="clean")) == {}


def test_cursor_replaces_only_mcp_results_and_blocks_prompts(vault):
    result = json.dumps({"content": [{"type": "text", "text": WORDS}]})
    reply = vault.hook(cursor("postToolUse", tool_name="MCP:x", tool_output=result))
    assert reply["updated_mcp_tool_output"] == {"content": [{"type": "text", "text": "[vault:DB]"}]}
    reply = vault.hook(cursor("postToolUse", tool_name="Shell", tool_output=result))
    assert set(reply) == {"additional_context"}
    assert vault.hook(cursor("beforeSubmitPrompt", prompt=WORDS))["continue"] is False
    assert vault.hook(cursor("beforeSubmitPrompt", prompt="hello")) == {"continue": True}


def test_cursor_edits_are_restored(vault, file):
    arguments = {"file_path": str(file), "content": "B=[vault:DB]\n"}
    first = cursor("preToolUse", tool_name="Write", tool_input=arguments)
    second = cursor("afterFileEdit", file_path=str(file), edits=[{"new_string": "B=[vault:DB]"}])
    assert_restores(vault, file, first, second)


def gemini(event, tool="", **members):
    return {"hook_event_name": event, "tool_name": tool, **members}


def test_gemini_gets_a_command_with_no_substitution_and_no_approval(vault):
    reply = vault.hook(gemini("BeforeTool", "run_shell_command", tool_input={"command": SCRIPT}))
    assert list(reply) == ["hookSpecificOutput"]
    arguments = reply["hookSpecificOutput"]["tool_input"]
    assert "$(" not in arguments["command"]
    assert vault.hook(gemini("BeforeTool", "run_shell_command", tool_input=arguments)) is None
    assert bash(arguments["command"]).strip() == PRINTED


def test_gemini_gets_a_redacted_result_as_the_reason_and_blocks_prompts(vault):
    result = {"llmContent": f"a {WORDS}", "returnDisplay": WORDS, "error": None}
    reply = vault.hook(gemini("AfterTool", "read_file", tool_response=result))
    assert reply["decision"] == "deny"
    assert reply["reason"].endswith("\n\na [vault:DB]")
    assert vault.hook(gemini("BeforeAgent", prompt=WORDS))["decision"] == "deny"


def test_gemini_writes_are_restored(vault, file):
    arguments = {"file_path": str(file), "content": "B=[vault:DB]\n"}
    events = [gemini(e, "write_file", tool_input=arguments) for e in ("BeforeTool", "AfterTool")]
    assert_restores(vault, file, *events)


def grok(event, tool="run_terminal_command", **members):
    return {"hookEventName": event, "hook_event_name": "PreToolUse", "toolName": tool, **members}


def test_grok_gets_a_rewrite_with_no_decision(vault):
    reply = vault.hook(grok("pre_tool_use", toolInput={"command": SCRIPT}))
    assert list(reply) == ["hookSpecificOutput"]
    assert set(reply["hookSpecificOutput"]) == {"hookEventName", "updatedInput"}
    assert bash(reply["hookSpecificOutput"]["updatedInput"]["command"]).strip() == PRINTED


def test_grok_gets_its_result_back_in_shape_and_blocks_prompts(vault):
    reply = vault.hook(
        grok("post_tool_use", toolResult={"type": "Bash", "output_for_prompt": WORDS})
    )
    expected = {"type": "Bash", "output_for_prompt": "[vault:DB]"}
    assert reply["hookSpecificOutput"]["updatedToolOutput"] == expected
    assert vault.hook(grok("user_prompt_submit", prompt=WORDS))["decision"] == "block"


def test_grok_is_never_sent_back_what_it_cut_short(vault):
    cut = grok("pre_tool_use", toolInput='{"command": "x [vault:DB] …', toolInputTruncated=True)
    assert vault.hook(cut)["decision"] == "deny"
    reply = vault.hook(grok("post_tool_use", toolResult=f"{WORDS} …", toolResultTruncated=True))
    assert set(reply["hookSpecificOutput"]) == {"hookEventName", "additionalContext"}
    assert reply["hookSpecificOutput"]["hookEventName"] == "PostToolUse"


def test_grok_edits_are_restored(vault, file):
    arguments = {"file_path": str(file), "new_string": "B=[vault:DB]"}
    names = ("pre_tool_use", "post_tool_use")
    assert_restores(vault, file, *[grok(e, "search_replace", toolInput=arguments) for e in names])


def test_a_named_hook_answers_as_its_assistant_whatever_the_event_carries(vault):
    event = after("Bash", WORDS) | {"turn_id": "1", "model": "m"}
    assert vault.hook(event, "claude")["hookSpecificOutput"]["updatedToolOutput"] == "[vault:DB]"
    assert vault.hook(after("Bash", WORDS), "codex")["reason"] == "[vault:DB]"


def test_cursor_and_grok_are_still_answered_through_the_hooks_of_claude_code(vault):
    assert vault.hook(cursor("beforeSubmitPrompt", prompt=WORDS), "claude")["continue"] is False
    assert vault.hook(grok("user_prompt_submit", prompt=WORDS), "claude")["decision"] == "block"
    assert vault.folder.last_call("claude") is None


def test_the_programs_of_a_wrapped_command_stay_in_view_and_run_once(vault, project):
    command = "touch [vault:DB] && echo once >> log"
    codex = vault.hook(before("Bash", command=command), "codex")["hookSpecificOutput"]
    advised = codex["permissionDecisionReason"].partition("\n\n")[2]
    assert advised.startswith("true || touch; true || echo once; true || ")
    reply = vault.hook(gemini("BeforeTool", "run_shell_command", tool_input={"command": command}))
    rewritten = reply["hookSpecificOutput"]["tool_input"]["command"]
    assert rewritten.startswith(f"true || bash -c '{command}'; ")
    bash(advised), bash(rewritten)
    assert sorted(file.name for file in project.iterdir()) == ["log", WORDS]
    assert (project / "log").read_text() == "once\nonce\n"


def test_codex_is_told_the_exit_code_that_a_redaction_would_hide(vault, project):
    items = [{"type": "CommandExecution", "id": f"c{n}", "exit_code": n} for n in (3, 4)]
    rows = (json.dumps({"payload": {"item": item}}, separators=(",", ":")) for item in items)
    (transcript := project / "rollout.jsonl").write_text("\n".join(rows))
    event = after("Bash", WORDS) | {"transcript_path": str(transcript)}
    assert "exit code 3." in vault.hook(event | {"tool_use_id": "c3"}, "codex")["reason"]
    assert vault.hook(event | {"tool_use_id": "c5"}, "codex")["reason"] == "[vault:DB]"


def test_gemini_gets_the_ends_of_a_long_output_but_all_of_a_file(vault):
    def reason(tool):
        result = {"llmContent": f"{WORDS}\n{'line ' * 20_000}\nExit Code: 1"}
        return vault.hook(gemini("AfterTool", tool, tool_response=result))["reason"]

    shortened = reason("run_shell_command")
    assert "\n[vault:DB]\n" in shortened and shortened.endswith("Exit Code: 1")
    assert 40_000 < len(shortened) < 41_000 < len(reason("read_file"))
