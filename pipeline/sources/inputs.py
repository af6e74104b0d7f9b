"""What the next snapshot should hold: the files that are there, and the documents kept."""

import json
import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import apsw

from fieldvault.core.durable import durable_write
from fieldvault.core.errors import VaultError
from fieldvault.core.ids import digest
from fieldvault.pipeline.sources import kept_documents
from fieldvault.pipeline.sources.files import Omission, Scanner, Seen, Skipped
from fieldvault.pipeline.sources.kept_documents import KeptDocument, KeptEntry
from fieldvault.pipeline.sources.roots import reading_of, remember
from fieldvault.schemas.records import Reading
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import Source, Store
from fieldvault.serve.snapshot import Snapshot

HeldIn = Literal["file", "kept", "snapshot"]
Files = dict[str, dict[str, Seen]]  # by root, then by relative path
_MOST_DELETED_AT_ONCE = 2
_BUSY_AFTER = 2  # changes between the attempts of one build


class Input(NamedTuple):
    """A file or kept document that the next snapshot should hold."""

    path: str
    sha256: str
    reading: Reading
    overrides: str
    size: int
    held_in: HeldIn
    source: str
    key: str = ""  # what its public ids derive from
    identity: str = ""  # a digest of all that decides its rows


class Scan(NamedTuple):
    sources: list[Source]
    files: Files
    missing: list[Source]
    skipped: list[Skipped]
    omitted: Counter[Omission]
    busy: Collection[tuple[str, str]] = ()  # roots and paths that `files` has as they last were

    @property
    def hashes(self) -> set[str]:
        return {seen.sha256 for found in self.files.values() for seen in found.values()}


def scan_sources(settings: Settings, sources: list[Source], before: Files) -> Scan:
    scanner = Scanner(settings, sources)
    scans = {source.path: scanner.scan(source, before.get(source.path, {})) for source in sources}
    files = {root: found for root, found in scans.items() if found is not None}
    for root in [root for root, found in files.items() if not found]:
        if _is_unmounted(settings.store, root, before):
            del files[root]
            scanner.skipped.append(Skipped(root, "unavailable: it has become empty", False))
    missing = [source for source in sources if source.path not in files]
    return Scan(sources, files, missing, scanner.skipped, scanner.omitted)


def _is_unmounted(store: Store, root: str, before: Files) -> bool:
    """Whether a folder that held several notes now holds nothing at all, as a mount point does."""
    with suppress(OSError):
        if os.listdir(root):
            return False
    kept = [entry for entry in kept_documents.kept_entries(store) if entry.source == root]
    return len(before.get(root) or kept) > _MOST_DELETED_AT_ONCE


class BusyFiles:
    """Follows the scans of one build, and sets aside a file that differs in each of them."""

    def __init__(self) -> None:
        self._last: dict[tuple[str, str], str] = {}
        self._changes: Counter[tuple[str, str]] = Counter()

    def settle(self, found: Scan, before: Files, served: Path | None) -> Scan:
        """Return the scan with each busy file as the served snapshot has it, or without it."""
        for root, files in found.files.items():
            for path, seen in files.items():
                if self._last.get((root, path), seen.sha256) != seen.sha256:
                    self._changes[root, path] += 1
                self._last[root, path] = seen.sha256
        busy = [file for file, count in self._changes.items() if count >= _BUSY_AFTER]
        for root, path in busy:
            found.files.get(root, {}).pop(path, None)
            old = before.get(root, {}).get(path)
            query = "SELECT 1 FROM documents WHERE (path, sha256) = (?, ?)"
            reason = "it keeps changing"
            if old and served and Snapshot(served).db.execute(query, (path, old.sha256)).get:
                found.files.get(root, {})[path] = old._replace(stamp="")
                reason += ", so it is served as it was at the last build"
            found.skipped.append(Skipped(os.path.join(root, path), reason))
        return found._replace(busy=busy)


def losses(store: Store, found: Scan, before: Files) -> dict[str, dict[str, int]]:
    """Measure what each readable source has lost. A note that moved to another is not lost."""
    had = {
        root: {path: (s.size, s.sha256) for path, s in of.items()} for root, of in before.items()
    }
    for entry in kept_documents.kept_entries(store):
        had.setdefault(entry.source, {})[entry.path] = (entry.size, entry.sha256)
    measured = {}
    for root, now in found.files.items():
        then = had.get(root, {})
        elsewhere = {s.sha256 for of in found.files.values() if of is not now for s in of.values()}
        moved = {path for path in then.keys() - now.keys() if then[path][1] in elsewhere}
        left = {path: seen.size for path, seen in now.items()} | {p: then[p][0] for p in moved}
        if smaller := [path for path, (size, _) in then.items() if left.get(path, -1) < size]:
            measured[root] = {
                "files": len(then),
                "files_left": len(left),
                "bytes": sum(size for size, _ in then.values()),
                "bytes_left": sum(left.values()),
                "smaller": len(smaller),
                "emptied": sum(left.get(path) == 0 for path in smaller),
            }
    return measured


def last_seen(store: Store) -> Files:
    """Return the files of the last build, or none if that record is lost: then all are hashed."""
    with suppress(FileNotFoundError, NotADirectoryError, ValueError, TypeError, AttributeError):
        return {
            root: {path: Seen(*seen) for path, seen in found.items()}
            for root, found in json.loads((store.state / "files.json").read_bytes()).items()
        }
    return {}


def record(store: Store, found: Scan, before: Files) -> None:
    """Note where the documents of a scan came from, once a snapshot holds them."""
    remember(store, found.sources)
    if found.files != before:
        with durable_write(store.state / "files.json") as partial:
            partial.write_text(json.dumps(found.files), encoding="utf-8")


def keep_unavailable(store: Store, found: Scan, before: Files) -> None:
    """Move the documents of a missing root to kept data, for it may be an unplugged disk."""
    for source in found.missing:
        if wanted := {(path, seen.sha256) for path, seen in before.get(source.path, {}).items()}:
            kept_documents.keep(store, _from_snapshots(store, source, wanted))


def _from_snapshots(
    store: Store, source: Source, wanted: set[tuple[str, str]]
) -> Iterator[KeptDocument]:
    for name in reversed(store.snapshot_names()):
        with suppress(VaultError, apsw.Error):  # a damaged snapshot: an older one may have it
            snapshot = Snapshot(store.snapshots / name)
            for row, path, sha256 in snapshot.db.execute("SELECT row, path, sha256 FROM documents"):
                if (path, sha256) in wanted:
                    text = snapshot.text(row).decode()
                    wanted.remove((path, sha256))
                    yield KeptDocument(source.path, path, sha256, text, reading_of(source))


def inputs_of(store: Store, found: Scan) -> tuple[list[Input], list[KeptEntry]]:
    """Return the inputs, and the kept documents whose root or file has turned up again."""
    inputs: list[Input] = []
    for source in found.sources:
        reading = reading_of(source)
        for path, seen in found.files.get(source.path, {}).items():
            held_in: HeldIn = "snapshot" if (source.path, path) in found.busy else "file"
            inputs.append(Input(path, seen.sha256, reading, "{}", seen.size, held_in, source.path))
    superseded = []
    kept = kept_documents.kept_entries(store)
    hashes = found.hashes
    on_disk = {os.path.normpath(f"{item.source}/{item.path}") for item in inputs} if kept else set()
    for entry in kept:
        if entry.source in found.files or entry.sha256 in hashes or entry.original in on_disk:
            superseded.append(entry)
        else:
            inputs.append(Input(*entry[1:6], "kept", entry.source))
    return _identified(inputs), superseded


def inputs_in(snapshot: Snapshot) -> list[Input]:
    """Return a snapshot's own documents as inputs, so that it can be built without its sources."""
    rows = snapshot.db.execute(
        "SELECT path, sha256, mode, type_folder, redacted, overrides, characters FROM documents"
    )
    return _identified(
        Input(path, sha256, Reading(mode, folder, bool(redact)), overrides, size, "snapshot", "")
        for path, sha256, mode, folder, redact, overrides, size in rows
    )


def _identified(inputs: Iterable[Input]) -> list[Input]:
    """Give each input its key and identity, in which its root has no part.

    So one file at one path in two roots is one document, and different files that share a path
    are told apart by their content.
    """
    distinct: dict[tuple[str, str], Input] = {}
    for item in sorted(inputs, key=lambda item: (item.path, item.sha256, not item.reading.redact)):
        distinct.setdefault((item.path, item.sha256), item)
    sharing = Counter(path for path, _ in distinct)
    identified = []
    for item in distinct.values():
        key = item.path if sharing[item.path] == 1 else f"{item.path}\0{item.sha256}"
        identity = digest(key, item.sha256, *item.reading, item.overrides)[:32]
        identified.append(Input(*item[:7], key, identity))
    return identified
