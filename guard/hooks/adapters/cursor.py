"""Cursor: only an MCP result can be replaced, so other secrets are kept out by refusing.

Its documentation does not say that a rewrite works without `allow`, nor that `allow` leaves the
user's approval in place. So we never send either.
"""

from contextlib import suppress

from fieldvault.guard.hooks import commands, protocol
from fieldvault.guard.hooks.protocol import Event, Json, Outcome, Stage, ToolKind
from fieldvault.guard.redact.json_strings import loads
from fieldvault.guard.shell.rewrite import Rewriter

_STAGES: dict[str, Stage] = {
    "preToolUse": "before",
    "postToolUse": "after",
    "afterFileEdit": "shown",
    "beforeReadFile": "read",
    "beforeSubmitPrompt": "prompt",
}
_KINDS: dict[str, ToolKind] = {"Shell": protocol.NATIVE_SHELL, "Write": "write"}


def read(payload: Json) -> Event | None:
    name = payload.get("hook_event_name", "")
    if name == "beforeShellExecution":  # `preToolUse` covers it, but a user may have wired it up
        return protocol.tool_event("before", "Shell", payload, _KINDS, None, payload.get("cwd"))
    if not (stage := _STAGES.get(name)):
        return None
    tool, arguments = payload.get("tool_name"), payload.get("tool_input")
    content = payload.get({"prompt": "prompt", "read": "content"}.get(stage, "tool_output"))
    if name in ("afterFileEdit", "beforeReadFile"):
        tool, arguments = "Read" if stage == "read" else "Write", payload
    if stage == "after" and isinstance(content, str):
        with suppress(ValueError):
            content = loads(content)
    cwd = payload.get("cwd") or next(iter(payload.get("workspace_roots") or []), "")
    event = protocol.tool_event(stage, tool, arguments, _KINDS, content, cwd)
    return event._replace(stage="shown") if stage == "after" and event.kind != "mcp" else event


def rewrite(_: Event, rewriter: Rewriter) -> str:
    return commands.shown_to_rules(rewriter.prefixes(), commands.through_run(rewriter))


def reply(event: Event, outcome: Outcome) -> Json:
    to_user = outcome.refusal or outcome.warning
    if event.stage == "prompt":
        return {"continue": not outcome.refusal, **protocol.present(user_message=to_user)}
    if event.stage in ("before", "read"):
        return protocol.present(
            permission=outcome.refusal and "deny",
            user_message=to_user,
            agent_message=outcome.refusal,
        )
    context = f"{outcome.warning} {outcome.note}".strip()
    return protocol.present(updated_mcp_tool_output=outcome.result, additional_context=context)


ADAPTER = protocol.Adapter(read, reply, rewrite, edits_input=False, silence="{}")
