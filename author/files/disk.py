"""Changing files: one writer at a time, each file whole, and all of them or none."""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import TracebackType

from fieldvault.core.durable import locked, rewriting, sync
from fieldvault.core.errors import BadInput, VaultError
from fieldvault.schemas.store import data_folder

LOCK_TIMEOUT_SECONDS = 60


@contextmanager
def edit_lock() -> Iterator[None]:
    """Hold the user's one lock on notes. Two stores, each with its own, can index one folder."""
    with ExitStack() as held:
        with suppress(OSError):  # a sandbox with no home to write in still has its store's lock
            held.enter_context(locked(data_folder() / "edit.lock", LOCK_TIMEOUT_SECONDS))
        yield


class Transaction:
    """Changes take effect at once, and are undone if the `with` block fails."""

    def __init__(self) -> None:
        self._undo = ExitStack()

    def __enter__(self) -> "Transaction":
        return self

    def __exit__(self, failure: type | None, _: object, __: TracebackType | None) -> None:
        if failure:
            self._undo.close()

    def create(self, file: Path, data: bytes) -> None:
        self.make_folder(file.parent)
        file.touch(exist_ok=False)  # claims the name, and takes its mode from the umask
        self._undo.callback(file.unlink)
        _replace(file, b"", data)

    def replace(self, file: Path, before: bytes, after: bytes) -> None:
        if after != before:
            _replace(file, before, after)
            self._undo.callback(_replace, file, after, before)

    def rename(self, old: Path, new: Path) -> None:
        self.make_folder(new.parent)
        old.rename(new)
        self._undo.callback(new.rename, old)
        sync(new.parent)

    def make_folder(self, folder: Path) -> None:
        if not folder.is_dir():
            self.make_folder(folder.parent)
            folder.mkdir()
            self._undo.callback(_remove_if_empty, folder)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _replace(file: Path, before: bytes, after: bytes) -> None:
    if not (file.stat().st_mode & stat.S_IWUSR and os.access(file, os.W_OK)):
        raise BadInput(f"{file} is read-only.", hint="Nothing was written.")
    with rewriting(file) as partial:
        partial.write_bytes(after)
        sync(partial)  # the slow step, taken first so that the rename follows the check closely
        if file.read_bytes() != before:  # an editor knows nothing of our lock
            raise VaultError(
                f"Another program changed {file} during the write.",
                hint="Its change stays, and nothing was written. Try again.",
            )
