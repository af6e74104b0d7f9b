"""Changing notes: one writer at a time, and all the files or none, even if the writer is killed.

A transaction lists its changes in a journal, and writes each new text beside its file. Only then
does it mark the journal as committed and swap the files in. The next transaction finishes a
committed journal, and clears away what any other left. A journal holds paths and digests only.
"""

import json
import os
import stat
from contextlib import ExitStack, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple, Self

from fieldvault.author.files.swap import ChangedMeanwhile, rename_to_free_name, swap
from fieldvault.core.durable import TEMPORARY_SUFFIX, locked, sync, write_json
from fieldvault.core.errors import BadInput, VaultError
from fieldvault.schemas.store import data_folder

LOCK_TIMEOUT_SECONDS = 60
_PARTIALS = f".{'[0-9a-f]' * 16}{TEMPORARY_SUFFIX}"


class _Change(NamedTuple):
    """Put `source` at `file`. Without `before` the name must be free; without `after` it moves."""

    source: Path
    file: Path
    before: bytes | None = None
    after: bytes | None = None

    def apply(self) -> None:
        if self.before is None:
            rename_to_free_name(self.source, self.file)
        else:
            swap(self.source, self.file, self.before)

    def undo(self) -> None:
        with suppress(VaultError):  # whatever another program has saved since then stays
            if self.after is None:
                rename_to_free_name(self.file, self.source)
            elif self.before is not None:
                swap(self.source, self.file, self.after)
            elif self.file.read_bytes() == self.after:
                self.file.unlink()


class Transaction:
    """Holds the user's one lock on notes, and makes its changes when the `with` block succeeds.

    The lock is not a store's, since two stores can index one folder.
    """

    def __init__(self) -> None:
        self.warnings: list[str] = []  # about a killed transaction that this one finished
        self.finished_moves: list[tuple[Path, Path]] = []
        self._changes: list[_Change] = []
        self._new_folders: list[Path] = []
        self._lock = ExitStack()
        self._journal: Path | None = None

    def __enter__(self) -> Self:
        with ExitStack() as held:
            with suppress(OSError):  # a sandbox with no home to write in still has its store's lock
                held.enter_context(locked(data_folder() / "edit.lock", LOCK_TIMEOUT_SECONDS))
                self._journal = data_folder() / "edit-journal.json"
            if self._journal and self._journal.exists():
                self._recover(self._journal)
            self._lock = held.pop_all()
        return self

    def __exit__(self, failure: type | None, *_: object) -> None:
        with self._lock:
            if not failure and (self._changes or self._new_folders):
                self._commit()

    def create(self, file: Path, data: bytes) -> None:
        self.make_folder(file.parent)
        self._changes.append(_Change(_partial_beside(file), file, None, data))

    def replace(self, file: Path, before: bytes, after: bytes) -> None:
        if after != before:
            self._changes.append(_Change(_partial_beside(file), file, before, after))

    def rename(self, old: Path, new: Path) -> None:
        self.make_folder(new.parent)
        self._changes.append(_Change(old, new))

    def make_folder(self, folder: Path) -> None:
        if not folder.is_dir() and folder not in self._new_folders:
            self.make_folder(folder.parent)
            self._new_folders.append(folder)

    def _commit(self) -> None:
        moved_from = {new: old for old, new, _, after in self._changes if after is None}
        with ExitStack() as always, ExitStack() as undo:
            if self._journal:
                always.callback(self._journal.unlink, missing_ok=True)
            self._record(committed=False)
            undo.callback(_remove_if_empty, self._new_folders)
            undo.callback(_clear_partials, [change.file for change in self._changes])
            for folder in self._new_folders:
                folder.mkdir(exist_ok=True)
            for change in self._changes:
                if change.after is not None:
                    _stage(change, change.after, moved_from.get(change.file, change.file))
            if len(self._changes) > 1:  # one change is whole by itself
                self._record(committed=True)
            for change in self._changes:
                change.apply()
                undo.callback(change.undo)
            undo.pop_all()
            _clear_partials([change.file for change in self._changes])

    def _record(self, *, committed: bool) -> None:
        changes = [
            [str(source), str(file), _digest(before), _digest(after)]
            for source, file, before, after in self._changes
        ]
        folders = [*map(str, self._new_folders)]
        if self._journal:
            write_json(
                self._journal, {"committed": committed, "changes": changes, "folders": folders}
            )

    def _recover(self, journal: Path) -> None:
        with suppress(ValueError, KeyError, TypeError):  # a damaged journal must not block writes
            record = json.loads(journal.read_bytes())
            if record["committed"]:
                self._finish(record["changes"])
            _clear_partials([Path(file) for _, file, _, _ in record["changes"]])
            if not record["committed"]:
                _remove_if_empty([*map(Path, record["folders"])])
        journal.unlink()

    def _finish(self, changes: list[Any]) -> None:
        """Make the changes that a killed transaction had not, in each file that is as it was."""
        self.warnings.append(f"An interrupted write to {changes[0][1]} was finished first.")
        for source_name, file_name, before, after in changes:
            source, file = Path(source_name), Path(file_name)
            try:
                if source.exists() and after in (None, _digest(source.read_bytes())):
                    found = file.read_bytes() if before else None
                    if _digest(found) != before:
                        raise ChangedMeanwhile(file)
                    _Change(source, file, found).apply()
            except (VaultError, OSError):
                self.warnings.append(f"{file} has changed since, and was left: check its links.")
                if after is None:
                    return  # the rest would point links at a note that did not move
            if after is None:
                self.finished_moves.append((source, file))


def _partial_beside(file: Path) -> Path:
    return file.with_name(f".{os.urandom(8).hex()}{TEMPORARY_SUFFIX}")


def _stage(change: _Change, data: bytes, original: Path) -> None:
    """Write a change's new text, with the mode and owner of the file that it replaces."""
    partial = change.source
    partial.touch(0o666 if change.before is None else 0o600, exist_ok=False)
    partial.write_bytes(data)
    if change.before is not None:
        status = original.stat()
        if not (status.st_mode & stat.S_IWUSR and os.access(original, os.W_OK)):
            raise BadInput(f"{original} is read-only.", hint="Nothing was written.")
        partial.chmod(stat.S_IMODE(status.st_mode))
        if hasattr(os, "chown"):
            with suppress(OSError):  # only root may give a file away
                os.chown(partial, status.st_uid, status.st_gid)
    sync(partial)


def _clear_partials(files: list[Path]) -> None:
    """Delete every temporary file of ours beside `files`, also those of an earlier release."""
    for folder in {file.parent for file in files}:
        for partial in folder.glob(_PARTIALS):
            with suppress(OSError):
                partial.unlink()


def _remove_if_empty(folders: list[Path]) -> None:
    for folder in reversed(folders):
        with suppress(OSError):
            folder.rmdir()


def _digest(data: bytes | None) -> str | None:
    return None if data is None else sha256(data).hexdigest()
