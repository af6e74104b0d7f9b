"""Shell history, as a build sees it. An unchanged build imports no parser from here."""

from pathlib import Path

import apsw

from fieldvault.core.errors import BadInput
from fieldvault.core.histfile.bookmark import stamp_of
from fieldvault.pipeline.sources.history import kept
from fieldvault.schemas.history import file_paths
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import Store, read_json
from fieldvault.serve.snapshot import Snapshot


def is_stale(store: Store) -> bool:
    """Whether a file that was imported has changed since, or kept history awaits its migration."""
    if not kept.exists(store):
        return False
    with kept.connected(store) as db:
        return db.pragma("user_version") < kept.FORMAT or bool(_changed_files(db))


def _changed_files(db: apsw.Connection) -> list[str]:
    followed = db.execute("SELECT path, stamp FROM files WHERE stamp NOT NULL ORDER BY number")
    return [path for path, stamp in followed if stamp_of(path) != stamp]


def refresh(settings: Settings) -> None:
    """Import the new entries of those files. One that cannot be read never stops a build."""
    if not is_stale(settings.store):
        return
    from fieldvault.core.terminal import notify
    from fieldvault.pipeline.sources.history.importing import import_file
    from fieldvault.serve.failures import explain

    with kept.opened(settings) as history:
        for path in _changed_files(history.db):
            stamp = stamp_of(path)
            try:
                import_file(history, Path(path), follow=True)
            except (BadInput, OSError) as error:
                notify(f"{explain(error)} What was imported from it stays.")
                history.db.execute("UPDATE files SET stamp = ? WHERE path = ?", (stamp, path))


def digest(settings: Settings) -> str:
    """Return a digest of the history that a snapshot would hold; empty if there is none."""
    if not kept.exists(settings.store):
        return ""
    with kept.opened(settings) as history:
        return history.content_digest()  # opening it may have applied new rules


def restore(settings: Settings, snapshot: Snapshot) -> None:
    """Make kept history again from a snapshot, and go on following the files that it came from."""
    from fieldvault.pipeline.sources.history.restoring import keep_snapshot

    keep_snapshot(settings, snapshot, read_json(file_paths(settings.store), {}))
