"""What readers and writers of shell history agree on: where its files were."""

from pathlib import Path

from fieldvault.schemas.store import Store


def file_paths(store: Store) -> Path:
    """JSON: the path of each history file, by the name that it has in a snapshot."""
    return store.state / "history-files.json"
