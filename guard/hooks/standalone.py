"""A hook call with no agent to answer it: find the key, answer, and leave an agent for the next."""

from contextlib import suppress

from fieldvault.core.errors import VaultError
from fieldvault.guard.agent import control
from fieldvault.guard.hooks.respond import respond
from fieldvault.guard.redact.known_values import KnownValues
from fieldvault.guard.store.folder import Folder
from fieldvault.guard.store.keys import AGENT, find_key
from fieldvault.guard.store.values import SecretStore


def answer(event: bytes, assistant: str) -> bytes:
    folder = Folder.current()
    try:
        key = find_key(folder, lenient=True)
        known = KnownValues(SecretStore(folder, key.master), key.passphrase)
    except (VaultError, OSError) as error:
        return respond(event, assistant, error)
    reply = respond(event, assistant, known)
    if control.is_possible():
        # An agent of another build hands over its grant, with the time that `unlock` gave it.
        grant = control.held(folder, key.passphrase) if key.source == AGENT else None
        with suppress(VaultError, OSError):  # without an agent, calls are only slower
            control.hold(folder, grant or control.Grant(key.master, key.passphrase))
    return reply
