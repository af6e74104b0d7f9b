"""Gemini CLI: its shell tool refuses `$(...)`, so a command with secrets goes through `run`."""

import shlex

from fieldvault.guard.hooks import commands, protocol
from fieldvault.guard.hooks.protocol import Event, Json, Outcome, Stage, ToolKind
from fieldvault.guard.shell.rewrite import Rewriter

_STAGES: dict[str, Stage] = {"BeforeTool": "before", "AfterTool": "after", "BeforeAgent": "prompt"}
_KINDS: dict[str, ToolKind] = {
    "run_shell_command": protocol.NATIVE_SHELL,
    "write_file": "write",
    "replace": "write",
}
_NOT_AN_ERROR = "the tool did run. This is its result, with its secrets replaced."
_LONGEST_OUTPUT = 40_000  # characters of a command or an MCP tool that Gemini CLI shows by default


def read(payload: Json) -> Event | None:
    if not (stage := _STAGES.get(payload.get("hook_event_name", ""))):
        return None
    content = payload.get("prompt" if stage == "prompt" else "tool_response")
    if isinstance(content, dict):  # `returnDisplay` goes to the user alone
        seen = protocol.present(output=content.get("llmContent"), error=content.get("error"))
        content = seen if "error" in seen else seen.get("output")
    tool, arguments = payload.get("tool_name"), payload.get("tool_input")
    return protocol.tool_event(stage, tool, arguments, _KINDS, content, payload.get("cwd"))


def rewrite(_: Event, rewriter: Rewriter) -> str:
    """Show the policy a `bash -c`, whose script it judges as it would the model's own command."""
    original = shlex.join(["bash", "-c", rewriter.with_placeholders()])
    return commands.shown_to_rules([original], commands.through_run(rewriter))


def reply(event: Event, outcome: Outcome) -> Json:
    reason = outcome.refusal
    if outcome.result is not None:  # it arrives as "Tool result blocked: REASON"
        reason = f"{_NOT_AN_ERROR} {outcome.note}\n\n{_shortened(event, outcome.result)}"
    if reason:
        output = {}
    elif event.stage == "after":
        output = protocol.specific("AfterTool", additionalContext=outcome.note)
    else:
        output = protocol.specific("BeforeTool", tool_input=outcome.arguments)
    return protocol.present(
        decision=reason and "deny",
        reason=reason,
        hookSpecificOutput=output,
        systemMessage=outcome.warning,
    )


def _shortened(event: Event, result: object) -> str:
    """Keep the start and the end of a long result, as Gemini CLI does unless a hook replaced it."""
    text = protocol.as_text(result)
    if (omitted := len(text) - _LONGEST_OUTPUT) <= 0 or event.kind in ("write", "other"):
        return text
    head = _LONGEST_OUTPUT // 5
    return f"{text[:head]}\n\n... [{omitted:,} characters omitted] ...\n\n{text[head + omitted :]}"


ADAPTER = protocol.Adapter(read, reply, rewrite)
