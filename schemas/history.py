"""What readers and writers of shell history agree on: where its files were."""

from pathlib import Path

from fieldvault.schemas.store import Store


def file_paths(store: Store) -> Path:
    """Return the JSON file with the path of each history file, by its name in a snapshot."""
    return store.state / "history-files.json"
