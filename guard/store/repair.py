"""The ways out when the key file or the store is damaged. Nothing is deleted."""

from itertools import count
from pathlib import Path

from fieldvault.core.durable import durable_write, private_folder
from fieldvault.guard.agent import control
from fieldvault.guard.store.folder import Folder
from fieldvault.guard.store.sealing import unwrap_key, wrap_key


def rewrap_key(folder: Folder, master: bytes, passphrase: str) -> bool:
    """Write the key file anew, unless `passphrase` already gets `master` from it."""
    with folder.writing():
        file = folder.wrapped_key
        if file.exists() and unwrap_key(file.read_bytes(), passphrase) == master:
            return False
        with durable_write(file) as partial:
            partial.write_bytes(wrap_key(master, passphrase))
            _set_aside(folder, file)
    return True


def start_over(folder: Folder) -> Path:
    """Move the store and its key into a folder of their own, and return that.

    The ledger goes too. It is then rebuilt from the log, so no old alias is issued again.
    """
    with folder.managing_agent():
        control.stop(folder)
    with folder.writing():
        folder.lock_marker.unlink(missing_ok=True)
        return _set_aside(folder, folder.values, folder.wrapped_key, folder.ledger)


def _set_aside(folder: Folder, *files: Path) -> Path:
    names = (folder.root / f"damaged-{number}" for number in count(1))
    aside = next(name for name in names if not name.exists())
    for file in filter(Path.exists, files):
        file.rename(private_folder(aside) / file.name)
    return aside
