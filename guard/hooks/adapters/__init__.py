"""One module for each assistant, which reads its events and words our replies."""

from fieldvault.guard.hooks.adapters import claude, codex, cursor, gemini, grok
from fieldvault.guard.hooks.protocol import Adapter, Json


def adapter_for(payload: Json, named: str) -> Adapter:
    """Choose by the event before the name, since Cursor and Grok Build run others' hooks too."""
    event = str(payload.get("hook_event_name", ""))
    if "hookEventName" in payload:
        return grok.ADAPTER
    if event[:1].islower():
        return cursor.ADAPTER
    if event in gemini.STAGES:
        return gemini.ADAPTER
    if named == "codex" or (named != "claude" and {"turn_id", "model"} <= payload.keys()):
        return codex.ADAPTER
    return claude.ADAPTER
