"""Taking forgotten text out of every snapshot, once it has left kept data."""

from collections.abc import Callable
from contextlib import closing

import apsw

from fieldvault.core.errors import VaultError
from fieldvault.pipeline.build import republish
from fieldvault.pipeline.gate import CHECKS, NEVER_FORCED
from fieldvault.pipeline.store.promotion import current_snapshot
from fieldvault.pipeline.store.retention import clear_candidates, delete_snapshots
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import Store
from fieldvault.serve.snapshot import Snapshot


def holders(store: Store, holds: Callable[[Snapshot], bool]) -> list[str]:
    """Return the snapshots for which `holds` is true, and any that cannot be shown to be clean."""

    def is_holder(name: str) -> bool:
        try:
            with closing(Snapshot(store.snapshots / name)) as snapshot:
                return holds(snapshot)
        except (VaultError, apsw.Error):
            return True

    return [*filter(is_holder, store.snapshot_names())]


def remake(settings: Settings, part: str) -> None:
    """Serve a snapshot with that part made anew. Only checks that are never forced can stop it."""
    republish(settings, waived=[name for name in CHECKS if name not in NEVER_FORCED], anew=[part])


def purge(settings: Settings, part: str, holds: Callable[[Snapshot], bool]) -> list[str]:
    """Delete the snapshots that hold forgotten text of that part, pinned or not, and name them.

    The served one is first replaced by one in which the part is made anew. The caller holds the
    store's lock. If it is stopped, running it again finishes it.
    """
    store = settings.store
    clear_candidates(store)
    doomed, current = holders(store, holds), store.current()
    delete_snapshots(store, [name for name in doomed if name != current])
    if current in doomed:
        if current_snapshot(store):  # a damaged one is left for the next build to replace
            remake(settings, part)
        delete_snapshots(store, [current])
    return doomed
