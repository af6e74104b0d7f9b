"""Documents whose files are out of reach. Their redacted text is the only copy, so it is kept."""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import apsw

from fieldvault.core.durable import private_folder
from fieldvault.core.errors import NewerFormat
from fieldvault.schemas.records import Reading
from fieldvault.schemas.store import NOTES_STORE, Store

FORMAT = 1
_FILE = "documents.db"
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


def kept_folder(store: Store) -> Path:
    """The folder for kept data, made if need be. `git clean` must never be able to reach it."""
    if not store.kept.is_dir() and _ignored_by_git(private_folder(store.root)):
        private_folder(store.kept_outside)
    return private_folder(store.kept)


def _ignored_by_git(folder: Path) -> bool:
    import shutil
    import subprocess

    if folder.name == NOTES_STORE:
        return True  # by convention, even before `git init`
    git = shutil.which("git")
    question = ["-c", "core.fsmonitor=false", "check-ignore", "--quiet", "kept/"]
    answer = git and subprocess.run([git, *question], cwd=folder, capture_output=True, check=False)
    return bool(answer and answer.returncode == 0)


@contextmanager
def _opened(folder: Path) -> Iterator[apsw.Connection]:
    file = folder / _FILE
    if not file.exists():
        file.touch(mode=0o600)
    with closing(apsw.Connection(str(file))) as db:
        db.set_busy_timeout(60_000)
        version = db.pragma("user_version")
        if version > FORMAT:
            raise NewerFormat(str(file), version, FORMAT)
        db.pragma("secure_delete", True)
        with db:
            if version == 0:
                db.execute(_SCHEMA)
            yield db


def keep(store: Store, documents: Iterable[KeptDocument]) -> None:
    with _opened(kept_folder(store)) as db:
        for source, path, sha256, text, reading, overrides, original in documents:
            described = json.dumps(reading), json.dumps(overrides or {}, sort_keys=True)
            db.execute(
                "INSERT OR REPLACE INTO documents VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (source, path, sha256, *described, len(text), original, text),
            )


def kept_entries(store: Store) -> list[KeptEntry]:
    if not (store.kept / _FILE).exists():
        return []
    with _opened(store.kept) as db:
        rows = db.execute(
            "SELECT source, path, sha256, reading, overrides, size, original FROM documents"
        )
        return sorted(
            KeptEntry(source, path, sha256, Reading(*json.loads(reading)), *rest)
            for source, path, sha256, reading, *rest in rows
        )


def kept_text(store: Store, source: str, path: str, sha256: str) -> str:
    with _opened(store.kept) as db:
        text: str = db.execute(
            "SELECT text FROM documents WHERE (source, path, sha256) = (?, ?, ?)",
            (source, path, sha256),
        ).get
    return text


def release(store: Store, entries: list[KeptEntry]) -> None:
    if entries:
        with _opened(store.kept) as db:
            db.executemany(
                "DELETE FROM documents WHERE (source, path, sha256) = (?, ?, ?)",
                [entry[:3] for entry in entries],
            )
