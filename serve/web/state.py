"""What an open page asks for again and again: the store's troubles, and what may have changed."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from fieldvault.core.ids import digest
from fieldvault.schemas.settings import Settings
from fieldvault.serve.failures import USER_ERRORS
from fieldvault.serve.history.fresh import with_fresh_history
from fieldvault.serve.notes.records import visible_files
from fieldvault.serve.snapshot.reader import Vault

Troubles = Callable[[], list[dict[str, Any]]]
_REST = 30  # times as long as a look at the sources took, so that an open page costs 3% of a core


class Monitor:
    """Reads the store at each request, and the sources only as often as their size allows."""

    def __init__(self, settings: Settings, troubles: Troubles) -> None:
        self._vault, self._troubles = Vault(settings), troubles
        self._turn = threading.Lock()
        self._seen: dict[str, Any] = {}
        self._due = 0.0

    def state(self) -> dict[str, Any]:
        """Return `troubles`, and `stamps` that each change with the thing that they are named for.

        The stamp of `snapshot` is the name of the one being served.
        """
        with self._turn:
            stamps = {"snapshot": _or_none(self._vault.store.current)}
            stamps["store"] = _or_none(self._store_stamp)
            if time.monotonic() >= self._due or stamps["store"] != self._seen["stamps"]["store"]:
                started = time.thread_time()
                stamps["files"] = _or_none(self._files_stamp)
                stamps["history"] = _or_none(lambda: with_fresh_history(self._vault).view)
                self._seen = {"stamps": stamps, "troubles": self._troubles()}
                self._due = time.monotonic() + _REST * (time.thread_time() - started)
            return self._seen

    def _store_stamp(self) -> str:
        store = self._vault.store
        # Each file of state is replaced by a rename, which changes its folder's time.
        state = store.state.exists() and os.stat(store.state).st_mtime_ns
        return digest(store.read_pointer(), store.snapshot_names(), store.rejected_names(), state)

    def _files_stamp(self) -> str:
        roots = (source.path for source in self._vault.store.sources())
        paths = (path for root in roots for path in visible_files(root))
        return digest(sorted(path for path in paths if "/." not in f"/{path}"))


def _or_none(read: Callable[[], str | None]) -> str | None:
    with suppress(*USER_ERRORS):  # the troubles say what is wrong
        return read()
    return None
