"""Claude Code: rewrites a command without approving it, and replaces a successful result.

It lets no hook replace a failed result. `exit_trap` redacts a command's beforehand, and for any
other that holds a secret we stop the turn before it is sent.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from fieldvault.assistants.editor import read_section
from fieldvault.core.errors import BadInput
from fieldvault.guard.hooks import commands, protocol
from fieldvault.guard.hooks.exit_trap import FAILED
from fieldvault.guard.hooks.protocol import Event, Json, Outcome, Stage, ToolKind
from fieldvault.guard.shell.rewrite import Rewriter

_STAGES: dict[str, Stage] = {
    "PreToolUse": "before",
    "PostToolUse": "after",
    "PostToolUseFailure": "shown",
    "PostToolBatch": "sending",
    "UserPromptSubmit": "prompt",
}
_NAMES = {stage: name for name, stage in _STAGES.items()}
_KINDS: dict[str, ToolKind] = {
    "Bash": "shell",
    "PowerShell": "powershell",
    **dict.fromkeys(("Write", "Edit", "MultiEdit", "NotebookEdit"), "write"),
}
_MENTION = re.compile(r'(?<![\w@])@(?:"([^"]+)"|(\S+))')
_MANAGED_FOLDERS = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
_TAIL_BYTES = 100


def read_event(payload: Json) -> Event | None:
    """Read an event in the shape that Codex has too."""
    if not (stage := _STAGES.get(payload.get("hook_event_name", ""))):
        return None
    content = payload.get({"prompt": "prompt", "shown": "error"}.get(stage, "tool_response"))
    tool, arguments = payload.get("tool_name"), payload.get("tool_input")
    event = protocol.tool_event(stage, tool, arguments, _KINDS, content, payload.get("cwd"))
    return event._replace(payload=payload)


def read(payload: Json) -> Event | None:
    event = read_event(payload)
    if event and event.stage == "prompt":
        return event._replace(files=tuple(_mentions(str(event.content))))
    if event and event.stage == "sending":
        calls = filter(_may_have_failed, payload.get("tool_calls") or ())
        return event._replace(content=[call.get("tool_response") for call in calls])
    return event


def _mentions(prompt: str) -> Iterator[str]:
    """Yield each path that `@` may name. Claude Code attaches the file, and tells no hook."""
    for quoted, bare in _MENTION.findall(prompt):
        for name in (quoted or bare, re.sub(r"\W+$", "", bare)):
            yield from (name, name.partition("#")[0])  # as in `@app.conf#L1-5`


def _may_have_failed(call: Json) -> bool:
    is_mcp = str(call.get("tool_name")).startswith("mcp__")
    return is_mcp or str(call.get("tool_response")).startswith("Exit code ")


def rewrite(event: Event, rewriter: Rewriter) -> str:
    """Put the look-ups first, unless that would hide the command from a rule.

    Claude Code tries a rule on each program, and on the whole line from its first character. So a
    rule that spans a pipe or a redirection no longer matches once anything stands in front.
    """
    whole = event.arguments["command"].strip()
    for rule in () if rewriter.is_one_program else _restrictions(event):
        pattern = re.sub(r"[?\[]", r"[\g<0>]", re.sub(r"[: ]\*$", "*", rule[len("Bash(") : -1]))
        parts = (fnmatchcase(program, pattern) for program in rewriter.programs())
        if fnmatchcase(whole, pattern) and not any(parts):
            raise BadInput("a permission rule covers all of it, and would miss it once rewritten.")
    return commands.with_look_ups(rewriter)


def _restrictions(event: Event) -> Iterator[str]:
    """Yield the `deny` and `ask` rules for Bash, from each settings file that may apply."""
    transcript, cwd = Path(str(event.payload.get("transcript_path"))), Path(event.cwd).absolute()
    folders = [folder / ".claude" for folder in (cwd, *cwd.parents, Path.home())]
    # The agent lacks the caller's CLAUDE_CONFIG_DIR, but the transcript is kept under it.
    folders += (folder.parent for folder in transcript.parents if folder.name == "projects")
    files = [folder / f"settings{local}.json" for folder in folders for local in ("", ".local")]
    for file in (*files, *(Path(folder, "managed-settings.json") for folder in _MANAGED_FOLDERS)):
        with suppress(BadInput, OSError, TypeError):  # Claude Code ignores such a file too
            permissions = read_section(file, "permissions")
            rules = [*permissions.get("deny", ()), *permissions.get("ask", ())]
            yield from (rule for rule in rules if str(rule).startswith("Bash("))


def reply(event: Event, outcome: Outcome) -> Json:
    name = _NAMES[event.stage]
    if outcome.refusal and event.stage == "prompt":
        hidden = protocol.specific(name, suppressOriginalPrompt=True)
        return {"decision": "block", "reason": outcome.refusal, "hookSpecificOutput": hidden}
    if outcome.refusal and event.stage == "sending":
        reason = f"{outcome.refusal} The next prompt would send it: use /rewind or /clear first."
        return {"continue": False, "stopReason": reason}
    output = protocol.specific(
        name,
        # With no decision, the user's own rules judge the new input.
        permissionDecision=outcome.refusal and "deny",
        permissionDecisionReason=outcome.refusal,
        updatedInput=outcome.arguments,
        updatedToolOutput=outcome.result,
        additionalContext=f"{_failure(event)} {outcome.note}".strip(),
    )
    return protocol.present(hookSpecificOutput=output, systemMessage=outcome.warning)


def _failure(event: Event) -> str:
    """Repeat the exit trap's last line if it is in a saved output, of which the model sees less."""
    saved = event.content.get("persistedOutputPath") if isinstance(event.content, dict) else None
    if event.kind == "shell" and isinstance(saved, str) and os.path.isfile(saved):
        with suppress(OSError), open(saved, "rb") as file:
            file.seek(max(0, os.path.getsize(saved) - _TAIL_BYTES))
            if found := FAILED.search(file.read().decode("latin-1")):
                return found[0].strip()
    return ""


ADAPTER = protocol.Adapter(read, reply, rewrite)
