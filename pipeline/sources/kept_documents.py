"""Documents whose files are out of reach. Their redacted text is the only copy, so it is kept."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import apsw

from fieldvault.pipeline.sources.kept import connected, kept_file
from fieldvault.schemas.records import Reading
from fieldvault.schemas.store import NOTES, Store
from fieldvault.serve.snapshot import Snapshot

FORMAT = 1
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS documents (
    source TEXT NOT NULL, path TEXT NOT NULL, sha256 TEXT NOT NULL, reading TEXT NOT NULL,
    overrides TEXT NOT NULL, size INTEGER NOT NULL, original TEXT NOT NULL, text TEXT NOT NULL,
    PRIMARY KEY (source, path, sha256)
);
PRAGMA user_version = {FORMAT};
"""


class KeptDocument(NamedTuple):
    source: str  # the missing root, or the old database; `vault sources remove` takes it
    path: str
    sha256: str  # of the original file, by which it is known if it turns up again
    text: str  # already redacted
    reading: Reading = Reading()
    overrides: dict[str, Any] | None = None  # fields of Document that the text does not give
    original: str = ""  # its file's absolute path, by which it is known if that is indexed again


class KeptEntry(NamedTuple):
    source: str
    path: str
    sha256: str
    reading: Reading
    overrides: str
    size: int
    original: str


@contextmanager
def _opened(store: Store) -> Iterator[apsw.Connection]:
    with connected(store, NOTES, FORMAT, _SCHEMA) as db, db:
        yield db


def keep(store: Store, documents: Iterable[KeptDocument]) -> None:
    with _opened(store) as db:
        for source, path, sha256, text, reading, overrides, original in documents:
            described = json.dumps(reading), json.dumps(overrides or {}, sort_keys=True)
            db.execute(
                "INSERT OR REPLACE INTO documents VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (source, path, sha256, *described, len(text), original, text),
            )


def kept_entries(store: Store) -> list[KeptEntry]:
    if not kept_file(store, NOTES).exists():
        return []
    with _opened(store) as db:
        rows = db.execute(
            "SELECT source, path, sha256, reading, overrides, size, original FROM documents"
        )
        return sorted(
            KeptEntry(source, path, sha256, Reading(*json.loads(reading)), *rest)
            for source, path, sha256, reading, *rest in rows
        )


def kept_text(store: Store, source: str, path: str, sha256: str) -> str:
    with _opened(store) as db:
        text: str = db.execute(
            "SELECT text FROM documents WHERE (source, path, sha256) = (?, ?, ?)",
            (source, path, sha256),
        ).get
    return text


def rewrite(store: Store, redact: Callable[[str, Reading, str], str]) -> None:
    """Redact each kept text again, given its path and reading, and leave no byte of what goes."""
    is_changed = False
    for entry in (entry for entry in kept_entries(store) if entry.reading.redact):
        text = kept_text(store, *entry[:3])
        if (masked := redact(entry.path, entry.reading, text)) != text:
            is_changed = True
            with _opened(store) as db:
                update = "UPDATE documents SET text = ? WHERE (source, path, sha256) = (?, ?, ?)"
                db.execute(update, (masked, *entry[:3]))
    if is_changed:
        with connected(store, NOTES, FORMAT) as db:
            db.execute("VACUUM")


def restore(
    store: Store, snapshot: Snapshot, noted: list[Any] | None, files: Mapping[str, Any]
) -> bool:
    """Keep again the documents that were kept, with a snapshot's text. Return whether any were.

    `noted` lists their entries. Format 1 has no such list, so there they are the documents that
    none of the last scan's `files` gave.
    """
    if noted == [] or (noted is None and (snapshot.manifest["format"] > 1 or not files)):
        return False
    entries = {
        (path, sha256): (source, original) for source, path, sha256, *_, original in noted or ()
    }
    scanned = {(path, seen.sha256) for found in files.values() for path, seen in found.items()}
    absent = [source.path for source in store.sources() if source.path not in files]
    unknown = (absent[0] if len(absent) == 1 else "restored", "")
    documents = []
    for row, path, sha256, mode, folder, redact, overrides in snapshot.db.execute(
        "SELECT row, path, sha256, mode, type_folder, redacted, overrides FROM documents"
    ):
        if (path, sha256) in entries or (noted is None and (path, sha256) not in scanned):
            source, original = entries.get((path, sha256), unknown)
            how = Reading(mode, folder, bool(redact)), json.loads(overrides), original
            documents.append(KeptDocument(source, path, sha256, snapshot.text(row).decode(), *how))
    if documents:
        keep(store, documents)
    return bool(documents)


def release(store: Store, entries: list[KeptEntry]) -> None:
    if entries:
        with _opened(store) as db:
            db.executemany(
                "DELETE FROM documents WHERE (source, path, sha256) = (?, ?, ?)",
                [entry[:3] for entry in entries],
            )
