"""Finding the master key, and making one for a new store."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from fieldvault.core.durable import durable_write
from fieldvault.core.errors import VaultError
from fieldvault.guard.agent import control
from fieldvault.guard.agent.client import PASSPHRASE_VARIABLE
from fieldvault.guard.store import keychain
from fieldvault.guard.store.folder import Folder
from fieldvault.guard.store.sealing import new_key, seal, unseal, unwrap_key, wrap_key
from fieldvault.schemas.environment import variable

KEYCHAIN, AGENT, PROMPT = "OS keychain", "agent", "passphrase"
Ask = Callable[[], str]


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
    def __init__(self) -> None:
        super().__init__("wrong passphrase or tampered key file")


def passphrase_in_environment() -> str:
    return variable(PASSPHRASE_VARIABLE)


def find_key(folder: Folder, *, lenient: bool = False, ask: Ask | None = None) -> Key:
    """Get the key from the variable, the agent, the keychain or `ask`, in that order.

    A wrong passphrase in the variable is an error, unless the caller is `lenient`.
    """
    if not folder.is_initialized():
        raise NotInitialized
    failure = Locked("vault is locked.", f"Run `vaultmcp unlock`, or set {PASSPHRASE_VARIABLE}.")
    if (passphrase := passphrase_in_environment()) and folder.wrapped_key.exists():
        try:
            master = _from_agent(folder, passphrase) or _unwrapped(folder, passphrase)
            return Key(master, PASSPHRASE_VARIABLE, passphrase)
        except WrongPassphrase as wrong:
            if not lenient:
                raise
            failure = Locked(f"vault is locked: {wrong.message} ({PASSPHRASE_VARIABLE}).")
    if held := _from_agent(folder, ""):
        return Key(held, AGENT)
    if not folder.lock_marker.exists() and (held := key_in_keychain(folder)):
        return Key(held, KEYCHAIN)
    if not (folder.wrapped_key.exists() or folder.lock_marker.exists()):
        with suppress(keychain.NoKeychain):
            if keychain.read_key():
                raise VaultError(f"{folder.values} does not open: wrong key or tampered store.")
    if ask and folder.wrapped_key.exists():
        return Key(_unwrapped(folder, ask()), PROMPT)
    raise failure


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
        raise WrongPassphrase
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
