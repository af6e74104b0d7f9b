"""What was typed since the last build, laid over a snapshot in memory.

The new ends of the followed files are redacted and added to the snapshot's own tables, in a
transaction that is never committed. So every query sees them, and nothing is written.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import apsw

from fieldvault.core.errors import VaultError
from fieldvault.core.histfile.bookmark import Bookmark, Reading, checksums_of, stamp_of
from fieldvault.schemas.history import Run, Source, bookmarks
from fieldvault.schemas.parts import schema_of
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import FORMAT, part_file, parts_of, read_json
from fieldvault.serve.snapshot import Snapshot, read_only_uri
from fieldvault.serve.snapshot.reader import Vault

T = TypeVar("T")
MOST_FRESH = 1000  # entries of one file, so that a search stays quick
_PART = "history"
_SEPARATOR = "_"  # in a view, before the position up to which each file is seen
_latest: WeakKeyDictionary[Vault, tuple[object, Snapshot]] = WeakKeyDictionary()


class _NeverWritten(apsw.VFS):
    """Opens a file for reading only, and tells SQLite that it may write."""

    NAME = "fieldvault-never-written"

    def xOpen(self, name: Any, flags: list[int]) -> apsw.VFSFile:
        writing = apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_CREATE
        flags[1] = flags[0]
        return apsw.VFSFile("", name, [flags[0] & ~writing | apsw.SQLITE_OPEN_READONLY, 0])


_VFS = _NeverWritten(_NeverWritten.NAME, base="")


class FreshSnapshot(Snapshot):
    """A snapshot with more runs than its files hold."""

    def __init__(self, stored: Snapshot, positions: Sequence[int], is_behind: bool) -> None:
        self._stored = stored
        self.positions = positions
        self.is_behind = is_behind  # more was typed than it shows
        if _PART in parts_of(stored.manifest):
            file = read_only_uri(part_file(stored.folder, _PART)).partition("?")[0]
            uri = f"{file}?vfs={_VFS.NAME}&nolock=1"
            super().__init__(stored.folder, stored.store, {_PART: uri})
            self.db.pragma("journal_mode", "MEMORY", schema=f"{_PART}_part")
            self.db.pragma("cache_spill", False, schema=f"{_PART}_part")
        else:
            super().__init__(stored.folder, stored.store)
            self.db.execute(schema_of(_PART))
        self.db.execute("BEGIN")

    @property
    def stored(self) -> Snapshot:
        return self._stored

    def derived(self, compute: Callable[[Snapshot], T]) -> T:
        """Share what was derived from the files, which no fresh run changes."""
        return self.stored.derived(compute)

    @property
    def view(self) -> str:
        return _SEPARATOR.join([super().view, *map(str, self.positions)])


def notice_of(snapshot: Snapshot) -> str | None:
    if isinstance(snapshot, FreshSnapshot) and snapshot.is_behind:
        return f"Only the last {MOST_FRESH:,} new commands were searched. Run `vault index`."
    return None


def with_fresh_history(vault: Vault, view: str | None = None) -> Snapshot:
    """Return the current snapshot with all that was typed since, or the view of an earlier one."""
    stored = vault.snapshot(view)
    limits = None if view is None else [*map(int, view.split(_SEPARATOR)[1:])]
    followed = _followed(vault, stored) if limits != [] else []
    stamps = [stamp_of(file["path"]) for file in followed]
    if stamps == [file["stamp"] for file in followed]:
        _latest.pop(vault, None)
        return stored
    key = stored, followed, stamps, limits
    if vault not in _latest or _latest[vault][0] != key:
        _latest[vault] = key, _laid_over(stored, vault.settings, followed, limits)
    return _latest[vault][1]


def _followed(vault: Vault, snapshot: Snapshot) -> list[dict[str, Any]]:
    """Return the files and their bookmarks. A rollback, or another's snapshot, has none."""
    manifest = snapshot.manifest
    is_own = _PART in parts_of(manifest) or not manifest["history"]
    with suppress(VaultError, OSError):
        if is_own and manifest["format"] == FORMAT and not vault.store.read_pointer().held:
            return [*read_json(bookmarks(vault.store), {}).get(manifest["history"], ())]
    return []


def _laid_over(
    stored: Snapshot, settings: Settings, followed: list[dict[str, Any]], limits: list[int] | None
) -> Snapshot:
    from fieldvault.serve.history.rows import add_runs
    from fieldvault.serve.search.explain import catalogue_of

    found = [_fresh_runs(settings, file) for file in followed]
    if limits:
        found = [
            [run for run in runs if run.position <= limit]
            for runs, limit in zip(found, limits, strict=False)
        ]
    if not any(found):
        return stored
    positions = [max((run.position for run in runs), default=0) for runs in found]
    fresh = FreshSnapshot(stored, positions, any(len(runs) > MOST_FRESH for runs in found))
    db = fresh.db
    sources = [
        Source(*row)
        for row in db.execute("SELECT number, name, shell, redacted FROM history_files")
    ]
    sources += [Source(*file["source"]) for file in followed]
    with db:  # its end makes FTS5 take in the new words
        batches = (runs[-MOST_FRESH:] for runs in found)
        added = add_runs(db, batches, sources, stored.derived(catalogue_of))
    fresh.manifest["counts"]["history"] += added
    return fresh


def _fresh_runs(settings: Settings, file: dict[str, Any]) -> list[Run]:
    """Return a file's runs past its bookmark, redacted. One that cannot be read has none."""
    from fieldvault.core.histfile.reading import read_history
    from fieldvault.serve.history.rules import Rules

    if stamp_of(file["path"]) == file["stamp"]:
        return []
    bookmark = Bookmark(*file["bookmark"])
    try:
        reading = read_history(
            Path(file["path"]), bookmark, only_new=True, in_use=True, glance=True
        )
    except (VaultError, OSError):
        return []
    runs = Rules(settings).runs(
        file["path"], file["source"][0], reading.only([*_unread(reading, bookmark)])
    )
    return [run for run in runs if run.time >= (file["since"] or 0)]


def _unread(reading: Reading, bookmark: Bookmark) -> Iterator[int]:
    """Yield the places of the entries that no build has seen, and so none that was forgotten."""
    entries, known = reading.entries, reading.known
    has_only_grown = bookmark.checksums and checksums_of(entries[:known]).endswith(
        bookmark.checksums
    )
    for at, (position, entry) in enumerate(zip(reading.positions, entries, strict=True)):
        if not reading.is_whole or (entry.time or 0) > bookmark.latest:
            yield at
        elif reading.is_database:
            if position in bookmark.running:
                yield at
        elif at >= known and (has_only_grown or entry.time is None):
            yield at
