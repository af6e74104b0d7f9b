"""Codex CLI: Claude Code's events, but a rewrite comes only with an approval, so we give none."""

import re

from fieldvault.guard.hooks import protocol
from fieldvault.guard.hooks.adapters import claude
from fieldvault.guard.hooks.protocol import Event, Json, Outcome

_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add File|Update File|Move to): (.+?)\s*$", re.MULTILINE)


def read(payload: Json) -> Event | None:
    event = claude.read(payload)
    if event and event.tool == "apply_patch":
        files = _PATCHED_FILE.findall(str(event.arguments.get("command")))
        return event._replace(kind="write", files=tuple(files))
    return event


def reply(event: Event, outcome: Outcome) -> Json:
    """Reply with known fields only: at any other, Codex fails the hook and lets the call run."""
    if outcome.refusal and event.stage == "prompt":
        return {"decision": "block", "reason": outcome.refusal}
    answer = claude.reply(event, outcome._replace(result=None))
    if outcome.result is not None:  # the reason takes the place of the result
        answer |= {"decision": "block", "reason": protocol.as_text(outcome.result)}
    return answer


ADAPTER = protocol.Adapter(read, reply, rewrites=False)
