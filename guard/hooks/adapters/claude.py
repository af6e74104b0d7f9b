"""Claude Code: rewrites a command without approving it, and replaces a successful result."""

from fieldvault.guard.hooks import protocol
from fieldvault.guard.hooks.protocol import Event, Json, Outcome, Stage, ToolKind

_STAGES: dict[str, Stage] = {
    "PreToolUse": "before",
    "PostToolUse": "after",
    "PostToolUseFailure": "shown",
    "UserPromptSubmit": "prompt",
}
_NAMES = {stage: name for name, stage in _STAGES.items()}
_KINDS: dict[str, ToolKind] = {
    "Bash": "shell",
    "PowerShell": "powershell",
    **dict.fromkeys(("Write", "Edit", "MultiEdit", "NotebookEdit"), "write"),
}


def read(payload: Json) -> Event | None:
    if not (stage := _STAGES.get(payload.get("hook_event_name", ""))):
        return None
    content = payload.get({"prompt": "prompt", "shown": "error"}.get(stage, "tool_response"))
    tool, arguments = payload.get("tool_name"), payload.get("tool_input")
    return protocol.tool_event(stage, tool, arguments, _KINDS, content, payload.get("cwd"))


def reply(event: Event, outcome: Outcome) -> Json:
    name = _NAMES[event.stage]
    if outcome.refusal and event.stage == "prompt":
        hidden = protocol.specific(name, suppressOriginalPrompt=True)
        return {"decision": "block", "reason": outcome.refusal, "hookSpecificOutput": hidden}
    output = protocol.specific(
        name,
        # With no decision, the user's own rules judge the new input.
        permissionDecision=outcome.refusal and "deny",
        permissionDecisionReason=outcome.refusal,
        updatedInput=outcome.arguments,
        updatedToolOutput=outcome.result,
        additionalContext=outcome.note,
    )
    return protocol.present(hookSpecificOutput=output, systemMessage=outcome.warning)


ADAPTER = protocol.Adapter(read, reply)
