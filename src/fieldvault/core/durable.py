"""How stored files are written: privately, and whole or not at all."""

import json
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fieldvault.core.errors import VaultError

TEMPORARY_SUFFIX = ".partial"


def private_folder(path: Path) -> Path:
    """`mkdir -p`, with 0700 on every folder that it makes."""
    if not path.is_dir():
        private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def sync(path: Path) -> None:
    if os.name == "nt" and path.is_dir():
        return  # Windows cannot open a folder, and journals renames itself
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def durable_write(path: Path, mode: int = 0o600) -> Iterator[Path]:
    """Yield an empty file to fill; then sync it, rename it over `path` and sync the folder."""
    partial = private_folder(path.parent) / f".{os.urandom(8).hex()}{TEMPORARY_SUFFIX}"
    try:
        partial.touch(mode=0o600, exist_ok=False)
        yield partial
        sync(partial)
        partial.chmod(mode)
        partial.replace(path)
        sync(path.parent)
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, value: object) -> None:
    with durable_write(path) as partial:
        partial.write_text(json.dumps(value, indent=2) + "\n", encoding="utf-8")


@contextmanager
def locked(path: Path, seconds: float) -> Iterator[None]:
    """Hold the lock file `path` against other processes, or give up after `seconds`."""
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
    """`durable_write` for a file of the user's, which keeps any mode and owner that it has."""
    status = file.stat() if file.exists() else None
    with durable_write(file, stat.S_IMODE(status.st_mode) if status else 0o600) as partial:
        yield partial
        if status and hasattr(os, "chown"):
            with suppress(OSError):  # only root may give a file away
                os.chown(partial, status.st_uid, status.st_gid)
