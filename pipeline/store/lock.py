"""One build at a time in each store."""

import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from fieldvault.core.durable import private_folder
from fieldvault.core.terminal import notify
from fieldvault.schemas.store import NOTES_STORE, Store

_QUIET_SECONDS = 2


@contextmanager
def build_lock(store: Store) -> Iterator[None]:
    """Hold the store's lock. It is re-entrant, and the system frees it when its holder dies."""
    import filelock

    if store.root.name == NOTES_STORE and not (store.root / ".gitignore").exists():
        (private_folder(store.root) / ".gitignore").touch(mode=0o600)
        (store.root / ".gitignore").write_text("*\n", encoding="utf-8")
    holder = private_folder(store.state) / "builder.txt"
    lock = filelock.FileLock(store.state / "build.lock", mode=0o600, is_singleton=True)
    try:
        lock.acquire(timeout=_QUIET_SECONDS)
    except filelock.Timeout:
        who = "another process"
        with suppress(OSError):
            who = holder.read_text(encoding="utf-8") or who
        notify(f"Waiting for {who}, which is changing {store.root}.")
        lock.acquire()
    try:
        with suppress(OSError):  # a full disk must not stop `gc` from freeing it
            holder.touch(mode=0o600)
            holder.write_text(f"process {os.getpid()} on {platform.node()}", encoding="utf-8")
        yield
    finally:
        lock.release()
