"""What the next snapshot should hold: the files that are there, and the documents kept."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

import apsw

from fieldvault.core.durable import durable_write
from fieldvault.core.errors import VaultError
from fieldvault.core.ids import digest
from fieldvault.pipeline.sources import kept_documents
from fieldvault.pipeline.sources.files import Scanner, Seen, Skipped
from fieldvault.pipeline.sources.kept_documents import KeptDocument, KeptEntry
from fieldvault.pipeline.sources.roots import reading_of, remember
from fieldvault.schemas.records import Reading
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import Source, Store
from fieldvault.serve.snapshot import Snapshot

Files = dict[str, dict[str, Seen]]  # by root, then by relative path


class Input(NamedTuple):
    """A file or kept document that the next snapshot should hold."""

    path: str
    sha256: str
    reading: Reading
    overrides: str
    size: int
    held_in: Literal["file", "kept", "snapshot"]
    source: str
    key: str = ""  # what its public ids derive from
    identity: str = ""  # a digest of all that decides its rows


class Scan(NamedTuple):
    sources: list[Source]
    files: Files
    missing: list[Source]
    skipped: list[Skipped]

    @property
    def hashes(self) -> set[str]:
        return {seen.sha256 for found in self.files.values() for seen in found.values()}


def scan_sources(settings: Settings, sources: list[Source], before: Files) -> Scan:
    scanner = Scanner(settings, sources)
    scans = {source.path: scanner.scan(source, before.get(source.path, {})) for source in sources}
    files = {root: found for root, found in scans.items() if found is not None}
    missing = [source for source in sources if source.path not in files]
    return Scan(sources, files, missing, scanner.skipped)


def last_seen(store: Store) -> Files:
    with suppress(FileNotFoundError, NotADirectoryError, ValueError):  # then all is hashed again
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
        inputs += (
            Input(path, seen.sha256, reading, "{}", seen.size, "file", source.path)
            for path, seen in found.files.get(source.path, {}).items()
        )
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
