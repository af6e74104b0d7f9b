"""Gemini CLI: its shell tool refuses `$(...)`, so a command with secrets goes through `run`."""

from fieldvault.guard.hooks import protocol
from fieldvault.guard.hooks.protocol import Event, Json, Outcome, Stage, ToolKind

STAGES: dict[str, Stage] = {"BeforeTool": "before", "AfterTool": "after", "BeforeAgent": "prompt"}
_KINDS: dict[str, ToolKind] = {
    "run_shell_command": "shell",
    "write_file": "write",
    "replace": "write",
}
_NOT_AN_ERROR = "the tool did run. This is its result, with its secrets replaced."


def read(payload: Json) -> Event | None:
    if not (stage := STAGES.get(payload.get("hook_event_name", ""))):
        return None
    content = payload.get("prompt" if stage == "prompt" else "tool_response")
    if isinstance(content, dict):  # `returnDisplay` goes to the user alone
        seen = protocol.present(output=content.get("llmContent"), error=content.get("error"))
        content = seen if "error" in seen else seen.get("output")
    tool, arguments = payload.get("tool_name"), payload.get("tool_input")
    return protocol.tool_event(stage, tool, arguments, _KINDS, content, payload.get("cwd"))


def reply(event: Event, outcome: Outcome) -> Json:
    reason = outcome.refusal
    if outcome.result is not None:  # it arrives as "Tool result blocked: REASON"
        reason = f"{_NOT_AN_ERROR} {outcome.note}\n\n{protocol.as_text(outcome.result)}"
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


ADAPTER = protocol.Adapter(read, reply, through_run=True)
