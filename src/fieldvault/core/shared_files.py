"""Changing files that other programs use too."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fieldvault.core.durable import durable_write, private_folder
from fieldvault.core.errors import VaultError


@contextmanager
def locked(path: Path, seconds: float) -> Iterator[None]:
    """One holder at a time, across processes. Gives up after waiting for `seconds`."""
    import filelock

    private_folder(path.parent)
    try:
        held = filelock.FileLock(path, mode=0o600).acquire(seconds, poll_interval=0.01)
    except filelock.Timeout:
        raise VaultError(
            f"Another program has held {path} for {seconds} seconds.",
            hint="Nothing was written. Try again.",
        ) from None
    with held:
        yield


@contextmanager
def rewriting(file: Path) -> Iterator[Path]:
    """`durable_write` for a file of the user's, which keeps its mode and its owner."""
    status = file.stat()
    with durable_write(file, stat.S_IMODE(status.st_mode)) as partial:
        yield partial
        if hasattr(os, "chown"):
            with suppress(OSError):  # only root may give a file away
                os.chown(partial, status.st_uid, status.st_gid)
