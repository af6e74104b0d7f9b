"""Finding the master key, and making one for a new store."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from fieldvault.core.durable import durable_write
from fieldvault.core.errors import VaultError
from fieldvault.guard.agent import control
from fieldvault.guard.agent.client import PASSPHRASE_VARIABLE
from fieldvault.guard.store import keychain
from fieldvault.guard.store.folder import START_OVER, Damaged, Folder
from fieldvault.guard.store.sealing import (
    WRAPPED_KEY_BYTES,
    new_key,
    seal,
    unseal,
    unwrap_key,
    wrap_key,
)
from fieldvault.schemas.environment import variable

KEYCHAIN, AGENT, PROMPT = "OS keychain", "agent", "passphrase"
Ask = Callable[[], str]
_MEND_KEY = (
    "Restore it from a backup or, while the vault is still unlocked, run `vaultmcp repair`. "
    + START_OVER
)


class Key(NamedTuple):
    """A master key that has been seen to open its store."""

    master: bytes
    source: str
    passphrase: str = ""  # if that came from the environment, only its holders get the key

    def __repr__(self) -> str:
        return f"Key(from {self.source})"


class Locked(VaultError):
    """No key is at hand."""


class NotInitialized(Locked):
    def __init__(self) -> None:
        super().__init__("vault is not initialized.", "`vaultmcp set ALIAS` creates it.")


class WrongPassphrase(Locked):
    def __init__(self, folder: Folder) -> None:
        hint = f"({folder.wrapped_key}). If the passphrase is right, the file is damaged."
        super().__init__("wrong passphrase or tampered key file", f"{hint} {_MEND_KEY}")


def passphrase_in_environment() -> str:
    return variable(PASSPHRASE_VARIABLE)


def find_key(folder: Folder, *, lenient: bool = False, ask: Ask | None = None) -> Key:
    """Get the key from the variable, the agent, the keychain or `ask`, in that order.

    A wrong passphrase in the variable is an error, unless the caller is `lenient`.
    """
    if not folder.is_initialized():
        raise NotInitialized
    failure: VaultError | None = None
    if (passphrase := passphrase_in_environment()) and folder.wrapped_key.exists():
        try:
            master = _from_agent(folder, passphrase) or _unwrapped(folder, passphrase)
            return Key(master, PASSPHRASE_VARIABLE, passphrase)
        except WrongPassphrase as wrong:
            if not lenient:
                raise
            cause = f"vault is locked: {wrong.message} ({PASSPHRASE_VARIABLE})."
            failure = Locked(cause, wrong.hint)
        except Damaged as damage:
            failure = damage
    if held := _from_agent(folder, ""):
        return Key(held, AGENT)
    if not folder.lock_marker.exists() and (held := key_in_keychain(folder)):
        return Key(held, KEYCHAIN)
    if ask and _has_whole_key_file(folder):
        return Key(_unwrapped(folder, ask()), PROMPT)
    raise failure or _why_no_key(folder)


def _why_no_key(folder: Folder) -> VaultError:
    """Name the true cause, for "locked" would send the user to unlock what is not locked."""
    if control.is_blocked(folder):
        return Locked(
            "a sandbox keeps this command from the guard's agent.",
            hint="Write [vault:ALIAS] in the assistant's command, outside `vaultmcp run`, so that "
            "the hook hands its value in. Or run the command outside the sandbox.",
        )
    if control.held(folder, "") and folder.values.exists():
        return folder.damaged_store()
    if folder.wrapped_key.exists() and not _has_whole_key_file(folder):
        return _damaged_key(folder)
    if folder.wrapped_key.exists() or folder.lock_marker.exists():
        return Locked("vault is locked.", f"Run `vaultmcp unlock`, or set {PASSPHRASE_VARIABLE}.")
    try:
        if keychain.read_key():
            return folder.damaged_store()
        cause = "the keychain has no key."
    except keychain.NoKeychain as error:
        cause = error.message
    return Locked(
        f"vault is locked: there is no {folder.wrapped_key}, and {cause}",
        hint=f"Open the keychain, outside any sandbox, or restore that file. {START_OVER}",
    )


def _has_whole_key_file(folder: Folder) -> bool:
    return folder.wrapped_key.exists() and folder.wrapped_key.stat().st_size == WRAPPED_KEY_BYTES


def _damaged_key(folder: Folder) -> Damaged:
    return Damaged(f"{folder.wrapped_key} is damaged: it is not a whole key file.", _MEND_KEY)


def key_in_keychain(folder: Folder) -> bytes | None:
    with suppress(keychain.NoKeychain):
        return _if_it_opens(folder, keychain.read_key())
    return None


def _from_agent(folder: Folder, passphrase: str) -> bytes | None:
    grant = control.held(folder, passphrase)
    return _if_it_opens(folder, grant.master) if grant else None


def _if_it_opens(folder: Folder, master: bytes | None) -> bytes | None:
    if master and folder.values.exists() and unseal(master, folder.values.read_bytes()):
        return master
    return None


def _unwrapped(folder: Folder, passphrase: str) -> bytes:
    master = unwrap_key(folder.wrapped_key.read_bytes(), passphrase)
    if master is None:
        raise WrongPassphrase(folder) if _has_whole_key_file(folder) else _damaged_key(folder)
    return master


def create_store(folder: Folder, ask_new: Ask) -> bytes | None:
    """Give a folder a key and an empty store. None if it has either already."""
    if folder.is_initialized():
        return None
    passphrase = passphrase_in_environment()
    if not passphrase:
        with suppress(keychain.NoKeychain):
            return _create(folder, None)
        passphrase = ask_new()
    return _create(folder, passphrase)


def _create(folder: Folder, passphrase: str | None) -> bytes | None:
    with folder.writing():
        if folder.is_initialized():
            return None
        if passphrase:
            with durable_write(folder.wrapped_key) as partial:
                partial.write_bytes(wrap_key(master := new_key(), passphrase))
        elif shared := keychain.read_key():
            master = shared
        else:
            keychain.write_key(master := new_key())
        with durable_write(folder.values) as partial:
            partial.write_bytes(seal(master, b"{}"))
        return master
