"""What each hook says, and when."""

import json
import os
import re
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from typing import Any

from fieldvault.author.hooks.transcript import as_object, open_transcript, tool_uses
from fieldvault.schemas.environment import variable

OFF_SWITCH = "CLAUDE_VAULT_HOOK_DISABLE"
_STATE_FOLDER = "claude-code-vault-hook-state"
_STATE_LIFETIME_SECONDS = 7 * 24 * 3600
_MAX_QUOTED = 200
_PATHS_LISTED = 5
_EDITING_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_SEARCH_PROGRAMS = ("grep", "egrep", "fgrep", "ugrep", "rg", "ag", "ack", "find", "fd", "bfs")
_DENIAL = "Consult the project notes before starting a subagent"

Event = dict[str, Any]


def remind(event: Event) -> None:
    """On a session's first file search, point to the notes."""
    session = event.get("session_id")
    sought = _sought(event)
    if sought is not None and session and isinstance(session, str) and _is_first_time(session):
        _answer(
            additionalContext="This project keeps notes on its decisions, traps and runbooks. "
            "Before searching the files, try vault_semantic_search (by meaning) or vault_search "
            f"(by keyword){f' for `{sought}`' if sought else ''}."
        )


def _sought(event: Event) -> str | None:
    """Return what a tool call searches the files for, or None if it is no such search."""
    if event.get("tool_name") in ("Grep", "Glob"):
        return _quoted_input(event, "pattern", "query", "path")
    command = as_object(event.get("tool_input")).get("command")
    if event.get("tool_name") != "Bash" or not isinstance(command, str):
        return None
    from fieldvault.core.shell.programs import invocations

    for *_, (word, name, arguments) in invocations(command):
        operands = [each.strip("'\"") for each in arguments if not each.startswith("-")]
        if name == "git" and operands[:1] == ["grep"]:
            name, *operands = operands
        is_filter = re.search(rf"(?<!\|)\|\s*{re.escape(word)}\s", command)  # as in `ps | grep`
        if name in _SEARCH_PROGRAMS and not is_filter:
            return _cleaned("".join(operands[-1:] if name == "find" else operands[:1]))
    return None


def gate_subagent(event: Event) -> None:
    """Deny a subagent while none of the recent tool calls consulted the notes."""
    if event.get("tool_name") not in ("Agent", "Task"):
        return
    lookback = _number("CLAUDE_VAULT_SUBAGENT_LOOKBACK", default=20, most=200)
    transcript = open_transcript(event.get("transcript_path"))
    recent = islice(tool_uses(transcript), lookback)
    if any(name.startswith("vault_") or "__vault_" in name for name, _ in recent):
        return
    from pathlib import Path

    from fieldvault.assistants.project import has_notes_folder, has_server

    project = Path(variable("CLAUDE_PROJECT_DIR") or str(event.get("cwd") or os.getcwd()))
    # Notes with no server in sight may still be served, by a plugin say. That earns one denial:
    # more would trap an assistant that has no vault tool to call.
    if has_server(project) or (
        has_notes_folder(project) and transcript.rfind(_DENIAL.encode()) < 0
    ):
        task = _quoted_input(event, "description", "prompt").replace('"', " ")
        call = f'vault_semantic_search with the query "{task}"' if task else "vault_semantic_search"
        _answer(
            permissionDecision="deny",
            permissionDecisionReason=f"{_DENIAL}: none of the last {lookback} tool calls did. "
            f"Call {call}, then try again. {OFF_SWITCH}=1 turns this check off.",
        )


def report(event: Event) -> bool:
    """At the end of a session that changed several files and left the notes alone, say so."""
    edited: list[str] = []
    for name, given in tool_uses(open_transcript(event.get("transcript_path"))):
        tool = name.rpartition("__")[2]
        if tool.startswith("vault_"):
            return False
        path = given.get("file_path") or given.get("notebook_path")
        if tool in _EDITING_TOOLS and isinstance(path, str):
            edited.append(path)
    paths = list(dict.fromkeys(reversed(edited)))
    if len(paths) < _number("CLAUDE_VAULT_GAP_THRESHOLD", default=3, most=100):
        return False
    unlisted = len(paths) - _PATHS_LISTED
    print(
        f"This session edited {len(paths)} file{'s' * (len(paths) > 1)} without using the notes:",
        *(f"  {_cleaned(path)}" for path in paths[:_PATHS_LISTED]),
        *([f"  and {unlisted} more"] if unlisted > 0 else []),
        "If it settled a decision or found a trap, record that with vault_create_note.",
        f"{OFF_SWITCH}=1 turns this report off.",
        sep="\n",
        file=sys.stderr,
    )
    return True


HOOKS: dict[str, Callable[[Event], bool | None]] = {
    "reminder": remind,
    "subagent": gate_subagent,
    "report": report,
}


def _answer(**output: str) -> None:
    print(json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", **output}}))


def _is_first_time(session: str) -> bool:
    """Whether this is the session's first call. Parallel calls race to create one file."""
    from tempfile import gettempdir

    folder = os.path.join(gettempdir(), _STATE_FOLDER)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    name = re.sub(r"[^A-Za-z0-9_-]", "_", session[:128])
    try:
        open(os.path.join(folder, f"{name}.seen"), "x").close()
    except FileExistsError:
        return False
    expired = time.time() - _STATE_LIFETIME_SECONDS
    for entry in os.scandir(folder):
        with suppress(OSError):  # another session is tidying too
            if entry.name.endswith(".seen") and entry.stat().st_mtime < expired:
                os.unlink(entry)
    return True


def _quoted_input(event: Event, *keys: str) -> str:
    values = map(as_object(event.get("tool_input")).get, keys)
    return _cleaned(next((value for value in values if value and isinstance(value, str)), ""))


def _cleaned(text: str) -> str:
    """Shorten `text`, and blank what could close a quotation or drive a terminal."""
    kept = (c if c.isprintable() and c != "`" else " " for c in text[:_MAX_QUOTED])
    return "".join(kept).strip()


def _number(name: str, default: int, most: int) -> int:
    try:
        return min(max(int(variable(name)) or default, 1), most)
    except ValueError:
        return default
