"""One module for each assistant, which reads its events and words our replies.

A module is named as its row in `assistants.table` is, and has an `ADAPTER`.
"""

from importlib import import_module

from fieldvault.assistants.table import guardable
from fieldvault.guard.hooks.protocol import Adapter, Json

ADAPTERS: dict[str, Adapter] = {
    name: import_module(f"{__name__}.{name}").ADAPTER for name in guardable()
}


def caller(payload: Json, named: str) -> str:
    """Return the name of the assistant that sent an event to the hook `named`.

    That is `named`, except that Cursor and Grok Build also run the hooks in others' settings. Only
    a hook with no name, as the first release and VaultMCP installed it, needs a guess.
    """
    event = str(payload.get("hook_event_name", ""))
    if "hookEventName" in payload and named in ("", "claude", "cursor"):
        return "grok"
    if event[:1].islower() and named in ("", "claude"):
        return "cursor"
    if named in ADAPTERS:
        return named
    if event.startswith(("Before", "After")):
        return "gemini"
    return "codex" if {"turn_id", "model"} <= payload.keys() else "claude"
