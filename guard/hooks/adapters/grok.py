"""Grok Build: camelCase events, and Claude Code's replies.

Early versions only observe prompts and results, and ignore what we answer to them.
"""

from fieldvault.guard.hooks import commands, protocol
from fieldvault.guard.hooks.adapters import claude
from fieldvault.guard.hooks.protocol import Event, Json, Outcome, Stage, ToolKind
from fieldvault.guard.shell.rewrite import Rewriter

_STAGES: dict[str, Stage] = {
    "pretooluse": "before",
    "posttooluse": "after",
    "userpromptsubmit": "prompt",
}
_KINDS: dict[str, ToolKind] = {
    "run_terminal_command": "shell",
    "monitor": "shell",
    "search_replace": "write",
    "write": "write",
}


def read(payload: Json) -> Event | None:
    if not (stage := _STAGES.get(str(payload.get("hookEventName")).replace("_", "").lower())):
        return None
    content = payload.get("prompt" if stage == "prompt" else "toolResult")
    if stage == "after" and payload.get("toolResultTruncated"):
        stage = "shown"  # what is left of it cannot be sent back
    tool, arguments = payload.get("toolName"), payload.get("toolInput")
    event = protocol.tool_event(stage, tool, arguments, _KINDS, content, payload.get("cwd"))
    if stage == "before" and payload.get("toolInputTruncated"):
        return event._replace(content=arguments, truncated=True)
    return event


def rewrite(_: Event, rewriter: Rewriter) -> str:
    return commands.shown_to_rules(rewriter.prefixes(), commands.with_look_ups(rewriter))


def reply(event: Event, outcome: Outcome) -> Json:
    if outcome.refusal:
        decision = "block" if event.stage == "prompt" else "deny"
        return {"decision": decision, "reason": outcome.refusal}
    return claude.reply(event._replace(stage="after") if event.stage == "shown" else event, outcome)


ADAPTER = protocol.Adapter(read, reply, rewrite)
