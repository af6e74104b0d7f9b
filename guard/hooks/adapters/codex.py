"""Codex CLI: Claude Code's events, but a rewrite comes only with an approval, so we give none."""

import json
import mmap
import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from fieldvault.guard.hooks import commands, protocol
from fieldvault.guard.hooks.adapters import claude
from fieldvault.guard.hooks.protocol import Event, Json, Outcome
from fieldvault.guard.shell.rewrite import Rewriter
from fieldvault.schemas.environment import variable

_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add File|Update File|Move to): (.+?)\s*$", re.MULTILINE)


def read(payload: Json) -> Event | None:
    event = claude.read_event(payload)
    if event and event.tool == "apply_patch":
        files = _PATCHED_FILE.findall(str(event.arguments.get("command")))
        return event._replace(kind="write", files=tuple(files))
    return event._replace(kind=protocol.NATIVE_SHELL) if event and event.tool == "Bash" else event


def rewrite(_: Event, rewriter: Rewriter) -> str:
    """Keep to plain words: Codex tries its rules on the programs of such a line only.

    Any other line it judges as one call of the user's shell, so then the rules see that too.
    """
    shell = [] if rewriter.is_plain else [f"{shlex.quote(variable('SHELL') or 'bash')} -lc"]
    script = shlex.join(["eval", commands.with_look_ups(rewriter)])
    return commands.shown_to_rules([*rewriter.prefixes(), *shell], script)


def reply(event: Event, outcome: Outcome) -> Json:
    """Reply with known fields only: at any other, Codex fails the hook and lets the call run."""
    if outcome.refusal and event.stage == "prompt":
        return {"decision": "block", "reason": outcome.refusal}
    answer = claude.reply(event, outcome._replace(result=None))
    if outcome.result is not None:  # the reason takes the place of the result, status and all
        reason = _status(event.payload) + protocol.as_text(outcome.result)
        answer |= {"decision": "block", "reason": reason}
    return answer


def _status(payload: Mapping[str, Any]) -> str:
    """Say how a command ended. The event leaves that out, but the transcript has it by now."""
    item = f'"type":"CommandExecution","id":"{payload.get("tool_use_id")}"'.encode()
    with (
        suppress(OSError, ValueError, LookupError, TypeError),
        open(str(payload["transcript_path"]), "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as transcript,
    ):
        if (found := transcript.rfind(item)) >= 0:
            transcript.seek(transcript.rfind(b"\n", 0, found) + 1)
            code = json.loads(transcript.readline())["payload"]["item"]["exit_code"]
            return f"The command ran, with exit code {code:d}. Its output, with secrets replaced:\n"
    return ""


ADAPTER = protocol.Adapter(read, reply, rewrite, edits_input=False)
