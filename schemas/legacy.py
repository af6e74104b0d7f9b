"""Where a Command Vault database would be. Readers ask too, so as to say what to run."""

from pathlib import Path

from fieldvault.schemas.settings import OLD_DEFAULT, Settings, absolute, usual_store
from fieldvault.schemas.store import Store, read_json


def imported_databases(store: Store) -> Path:
    """Return the JSON file that lists them. It is kept data, or cleared history would return."""
    return store.kept / "taken-over.json"


def old_database(settings: Settings) -> Path | None:
    """Return the file that the next build will import, if there is one."""
    file = settings.database
    if file is None:
        # A store made for one project, or for a trial, is not the old database's successor.
        if settings.store.root != usual_store(settings.file, settings.values):
            return None
        file = absolute(OLD_DEFAULT)
    if not file.is_file() or not file.stat().st_size:
        return None
    return None if str(file) in read_json(imported_databases(settings.store), []) else file
