"""A store as a reader sees it. A request asks for its snapshot once and keeps that view."""

import apsw

from fieldvault.core.errors import NoSnapshot, NotFound, VaultError
from fieldvault.schemas.settings import Settings
from fieldvault.serve.snapshot import Snapshot

_SNAPSHOTS_KEPT_OPEN = 3


class Vault:
    """Opens a store's snapshots and keeps the last few open. Only one thread may use it at once."""

    def __init__(self, settings: Settings, pinned: Snapshot | None = None) -> None:
        self.settings = settings
        self.store = settings.store
        self._pinned = pinned  # a candidate under test stands in for the current snapshot
        self._open: dict[str, Snapshot] = {}

    def snapshot(self, revision: str | None = None) -> Snapshot:
        """The current snapshot, or the retained one that a cursor's revision names."""
        if self._pinned:
            return self._pinned
        while True:
            name = self.store.current()
            try:
                return self._serving(name, revision)
            except (VaultError, apsw.CantOpenError):
                # A build may promote, and collect, between reading the pointer and opening.
                if self.store.current() == name:
                    raise

    def _serving(self, name: str | None, revision: str | None) -> Snapshot:
        if name is None:
            raise NoSnapshot(f"Nothing is indexed yet in {self.store.root}.", self._first_step())
        if revision is None or _has_revision(name, revision):
            return self._opened(name)
        for name in reversed(self.store.snapshot_names()):
            if _has_revision(name, revision):
                return self._opened(name)
        raise NotFound(
            f"The cursor belongs to revision {revision[:12]}, which is no longer retained.",
            hint="Search again without the cursor.",
        )

    def _first_step(self) -> str:
        from fieldvault.schemas.legacy import old_database

        if self.store.snapshot_names() and not self.store.pointer.exists():
            return f"{self.store.pointer} is missing. Run `vault index`, which repairs it."
        if old := old_database(self.settings):
            return f"Run `vault index` to take over the Command Vault database at {old}."
        return "Run `vault index DIR` on a folder of Markdown notes."

    def _opened(self, name: str) -> Snapshot:
        snapshot = self._open.pop(name, None) or Snapshot(self.store.snapshots / name, self.store)
        # Letting go closes a snapshot once no request holds it, which frees a collected file.
        recent = [item for item in self._open.items() if item[1].folder.exists()]
        self._open = dict([*recent, (name, snapshot)][-_SNAPSHOTS_KEPT_OPEN:])
        return snapshot


def _has_revision(name: str, revision: str) -> bool:
    return name.partition("-")[2] == revision[:12]
