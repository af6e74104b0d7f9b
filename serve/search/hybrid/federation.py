"""Other vaults, registered by name and searched together with this one."""

from collections.abc import Sequence
from pathlib import Path
from weakref import WeakKeyDictionary

from fieldvault.core.errors import NotFound
from fieldvault.schemas.store import Store, read_json
from fieldvault.serve.snapshot.reader import Vault

LOCAL = "local"
_opened: WeakKeyDictionary[Vault, dict[str, Vault]] = WeakKeyDictionary()


def registry_file(store: Store) -> Path:
    return store.state / "federation.json"


def registered(store: Store) -> dict[str, str]:
    """Return each name's store folder. An unpacked export's is relative to this store."""
    folders: dict[str, str] = read_json(registry_file(store), {})
    return folders


def member(vault: Vault, name: str | None) -> Vault:
    """Return the vault of that name. A reference to this one's own hit has no name."""
    if name is None or name == LOCAL:
        return vault
    folders = registered(vault.store)
    if name not in folders:
        raise NotFound(
            f"No vault is registered as `{name[:100]}`.", f"Known: {', '.join([LOCAL, *folders])}."
        )
    # Kept, so that a server opens a member's snapshot once, and only while it is registered.
    known = _opened.get(vault, {})
    _opened[vault] = {
        folder: known.get(folder) or _vault_at(vault, folder) for folder in folders.values()
    }
    return _opened[vault][folders[name]]


def _vault_at(vault: Vault, folder: str) -> Vault:
    store = Store(vault.store.root / folder)
    return Vault(vault.settings._replace(store=store, notes_root=None, database=None))


def members(vault: Vault, names: Sequence[str] | None) -> dict[str, Vault]:
    """Return the vaults named, or all. A member's own federation is not followed."""
    return {name: member(vault, name) for name in names or [LOCAL, *registered(vault.store)]}
