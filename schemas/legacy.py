"""Where a Command Vault database would be. Readers ask too, so as to say what to run."""

from pathlib import Path

from fieldvault.schemas.settings import Settings, absolute
from fieldvault.schemas.store import Store, data_folder, read_json

_OLD_DEFAULT = "~/.local/share/command-vault/vault.db"


def imported_databases(store: Store) -> Path:
    """Return the JSON file that lists them. It is kept data, or cleared history would return."""
    return store.kept / "taken-over.json"


def old_database(settings: Settings) -> Path | None:
    """Return the file that the next build will import, if there is one."""
    file = settings.database
    if file is None:
        # A store made for one project, or for a trial, is not the old database's successor.
        stated = settings.values["store"]
        own = settings.path(stated) if stated else absolute(data_folder() / "store")
        if settings.store.root != own:
            return None
        file = absolute(_OLD_DEFAULT)
    if not file.is_file() or not file.stat().st_size:
        return None
    return None if str(file) in read_json(imported_databases(settings.store), []) else file
