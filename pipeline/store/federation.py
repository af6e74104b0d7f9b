"""Registering the vaults that a federated search reads."""

import re
import shutil
from pathlib import Path
from typing import NamedTuple

import apsw

from fieldvault.core.durable import write_json
from fieldvault.core.errors import BadInput, VaultError
from fieldvault.pipeline.store.archive import import_snapshot
from fieldvault.pipeline.store.lock import build_lock
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import NOTES_STORE, Store
from fieldvault.serve.search.hybrid.federation import LOCAL, member, registered, registry_file
from fieldvault.serve.snapshot.reader import Vault

_NAME = r"[a-z0-9][a-z0-9_-]{0,39}"  # lower case, since it may name a folder


class Member(NamedTuple):
    name: str
    path: str
    revision: str | None = None
    documents: int | None = None
    problem: str | None = None


def add(settings: Settings, name: str, path: Path) -> None:
    store = settings.store
    if name == LOCAL or not re.fullmatch(_NAME, name):
        raise BadInput(
            f"`{name[:100]}` cannot name a vault.",
            f"Use up to 40 lower-case letters, digits, `-` and `_`, and not `{LOCAL}`.",
        )
    with build_lock(store):
        folders = registered(store)
        if name in folders:
            raise BadInput(f"`{name}` is already registered.", "Remove it first to replace it.")
        folder = _unpacked(settings, name, path) if path.is_file() else _other_store(store, path)
        write_json(registry_file(store), folders | {name: folder})


def _copy_of(name: str) -> str:
    return f"federation/{name}"


def _unpacked(settings: Settings, name: str, export: Path) -> str:
    copy = settings.store.root / _copy_of(name)
    try:
        import_snapshot(settings._replace(store=Store(copy)), export)
    except BaseException:
        shutil.rmtree(copy, ignore_errors=True)
        raise
    return _copy_of(name)


def _other_store(store: Store, path: Path) -> str:
    found = next((root for root in (path, path / NOTES_STORE) if Store(root).current()), None)
    if found is None:
        raise BadInput(
            f"{path} is neither a store with a snapshot nor an exported snapshot.",
            "Make one with `vault --store STORE index DIR`.",
        )
    if found == store.root or str(found) in registered(store).values():
        raise BadInput(f"{found} is searched already.")
    return str(found)


def remove(settings: Settings, name: str) -> None:
    store = settings.store
    if name == LOCAL:
        raise BadInput(f"`{LOCAL}` is this vault, and cannot be removed.")
    with build_lock(store):
        member(Vault(settings), name)  # refuses a name that is not registered
        folders = registered(store)
        is_copy = folders.pop(name) == _copy_of(name)
        write_json(registry_file(store), folders)
        if is_copy:
            shutil.rmtree(store.root / _copy_of(name), ignore_errors=True)


def describe(vault: Vault, name: str) -> Member:
    other = member(vault, name)
    try:
        snapshot = other.snapshot()
    except (VaultError, OSError, apsw.Error) as error:
        return Member(name, str(other.store.root), problem=getattr(error, "message", str(error)))
    documents = snapshot.manifest["counts"]["documents"]
    return Member(name, str(other.store.root), snapshot.revision, documents)


def describe_all(vault: Vault) -> list[Member]:
    return [describe(vault, name) for name in registered(vault.store)]
