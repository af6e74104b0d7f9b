"""One hook call, from the event's bytes to the reply's, and what happens when it goes wrong."""

import json
import re
from collections.abc import Callable
from contextlib import suppress

from fieldvault.core.errors import VaultError
from fieldvault.guard.agent import control
from fieldvault.guard.agent.client import MAX_EVENT_BYTES, ask
from fieldvault.guard.detect import Detector, detector_for
from fieldvault.guard.hooks.adapters import ADAPTERS, caller
from fieldvault.guard.hooks.policy import decide
from fieldvault.guard.hooks.protocol import Adapter, Event, Outcome
from fieldvault.guard.redact.conceal import Concealer
from fieldvault.guard.redact.json_strings import JsonStrings, dumps, loads
from fieldvault.guard.redact.known_values import KnownValues
from fieldvault.guard.store.folder import Folder
from fieldvault.guard.store.keys import AGENT, Locked, find_key
from fieldvault.schemas.settings import load_settings, settings_file

_BLOCKING_STATUS = 2  # in every assistant


def answer(event: bytes, assistant: str) -> bytes:
    """`respond` in this process, when no agent did, and leave an agent for the next call."""
    folder = Folder.current()
    try:
        known = KnownValues.open(folder, key := find_key(folder, lenient=True))
    except (VaultError, OSError) as error:
        return respond(event, assistant, error)
    look_ups: list[str] = []
    reply = respond(event, assistant, known, look_ups.append)
    if control.is_possible():
        # An agent of another build hands over its grant, with the time that `unlock` gave it.
        grant = control.held(folder, key.passphrase) if key.source == AGENT else None
        with suppress(VaultError, OSError):  # without an agent, calls are only slower
            control.hold(folder, grant or control.Grant(key.master, key.passphrase))
        for alias in look_ups:
            ask(str(folder.root), "offer", alias)
    return reply


def respond(
    data: bytes,
    assistant: str,
    store: KnownValues | Exception,
    offer: Callable[[str], None] = lambda _: None,
) -> bytes:
    """Return the exit status, standard output and standard error, with NUL between them.

    `store` is the open store's values, or the reason why it is not open. `offer` is called with
    each alias that the event's command is about to look up.
    """
    known, trouble = (None, store) if isinstance(store, Exception) else (store, None)
    try:
        settings = load_settings()
        fail_closed = settings.values["secrets.fail_closed"]
        detector = detector_for(settings, strict=True)
    except (VaultError, OSError) as error:
        fail_closed, detector, trouble = _asks_to_fail_closed(), Detector(strict=True), error
    if len(data) > MAX_EVENT_BYTES:
        return _unread(f"is over {MAX_EVENT_BYTES:,} bytes", fail_closed, is_event=True)
    try:
        payload = loads(data.decode("utf-8-sig", "replace"))
        adapter = ADAPTERS[name := caller(payload, assistant)]
        event = adapter.read(payload)
    except RecursionError:
        return _unread("is nested too deeply", fail_closed, is_event=True)
    except (ValueError, AttributeError, TypeError):
        return _unread("is not a hook's JSON", fail_closed, is_event=False)
    if event is None:
        return _packed(0, adapter.silence, "")
    folder = known.store.folder if known else Folder.current()
    folder.note_call(name)
    concealer = Concealer(detector, known, event.tool or event.stage)
    outcome = _outcome(adapter, event, concealer, folder, trouble, fail_closed)
    for alias in outcome.look_ups:
        offer(alias)
    reply = adapter.reply(event, outcome)
    return _packed(0, dumps(reply) if reply else adapter.silence, outcome.warning)


def _outcome(
    adapter: Adapter,
    event: Event,
    concealer: Concealer,
    folder: Folder,
    trouble: Exception | None,
    fail_closed: bool,
) -> Outcome:
    try:
        outcome = decide(adapter, event, concealer, folder)
    except Exception as error:  # whatever it is, the user must hear that the guard was down
        if fail_closed:
            return _closed(event, error)
        return Outcome(warning=f"Fieldvault's secrets guard let this through: {_cause(error)}")
    if not (trouble := trouble or concealer.failure):
        return outcome
    if fail_closed:
        return outcome if outcome.refusal else _closed(event, trouble)
    # Locking is routine, and a warning of it on every call would soon be ignored. Damage is not.
    if event.stage == "prompt" or concealer.masked or not isinstance(trouble, Locked):
        warning = f"Fieldvault's secrets guard is only partly working: {_cause(trouble)}"
        return outcome._replace(warning=f"{outcome.warning} {warning}".strip())
    return outcome


def _closed(event: Event, error: Exception) -> Outcome:
    reason = f"Fieldvault's secrets guard is set to fail closed, and it failed: {_cause(error)}"
    if event.stage == "sending" and not event.content:
        return Outcome()
    if event.stage == "shown":
        return Outcome(warning=reason)
    if event.stage != "after":
        return Outcome(refusal=reason)
    withheld = "[withheld by the secrets guard]"
    with suppress(RecursionError):
        result = JsonStrings(event.content)
        result.replace_all(withheld, keys=event.kind == "mcp")  # others must keep their shape
        return Outcome(result=result.value, note=reason, warning=reason)
    return Outcome(result=withheld, note=reason, warning=reason)


def _cause(error: Exception) -> str:
    """Describe a failure. Only our messages and the system's are sure to quote no secret."""
    return str(error) if isinstance(error, VaultError | OSError) else f"{type(error).__name__}."


def _unread(cause: str, fail_closed: bool, *, is_event: bool) -> bytes:
    warning = f"Fieldvault's secrets guard did not check this: its input {cause}."
    if fail_closed:
        return _packed(_BLOCKING_STATUS, "", warning)
    return _packed(0, json.dumps({"systemMessage": warning}) if is_event else "", warning)


def _asks_to_fail_closed() -> bool:
    """Look for `fail_closed` in settings that do not load, so that a slip cannot turn it off."""
    with suppress(OSError):
        return bool(
            re.search(rb"(?m)^[^#\n]*fail_closed\s*=\s*\W?true", settings_file().read_bytes())
        )
    return False


def _packed(status: int, output: str, warning: str) -> bytes:
    return f"{status}\0{output}\0{warning and warning + chr(10)}".encode(errors="replace")
