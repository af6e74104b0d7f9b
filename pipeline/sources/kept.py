"""Kept data: what a store cannot derive again.

Each sort besides documents is a part of a snapshot, and has a package here with the functions
`is_stale(store)`, `refresh(settings)`, `digest(settings)` and `restore(settings, snapshot)`.
Kept data is changed inside `store.repair.changing`, which first restores what is lost.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType

import apsw

from fieldvault.core.durable import private_folder
from fieldvault.core.errors import Damaged, NewerFormat
from fieldvault.schemas.parts import KEPT_PARTS
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import NOTES_STORE, Store

PURGE_OWED = "purge_owed"  # in a part's `meta`, while a snapshot may hold text that was forgotten
_BUSY_MILLISECONDS = 120_000


class KeptData:
    """An open file of kept data, with the notes in its `meta` table."""

    def __init__(self, db: apsw.Connection) -> None:
        self.db = db

    def noted(self, key: str) -> str:
        return self.db.execute("SELECT value FROM meta WHERE key = ?", (key,)).get or ""

    def note(self, key: str, value: str) -> None:
        self.db.execute("REPLACE INTO meta VALUES (?, ?)", (key, value))


def source_of(part: str) -> ModuleType:
    return import_module(f"{__package__}.{part}")


def is_stale(store: Store) -> bool:
    """Whether a file that kept data follows has changed."""
    return any(source_of(part).is_stale(store) for part in KEPT_PARTS)


def refresh(settings: Settings) -> None:
    """Take in what is new in those files. The caller holds the store's lock."""
    for part in KEPT_PARTS:
        source_of(part).refresh(settings)


def digests(settings: Settings) -> dict[str, str]:
    """Return a digest of what each part should hold, which is empty if that is nothing."""
    return {part: source_of(part).digest(settings) for part in KEPT_PARTS}


def kept_folder(store: Store) -> Path:
    """Return the folder for kept data, made if need be, where `git clean` cannot reach it."""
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


def kept_file(store: Store, part: str) -> Path:
    return store.kept / f"{part}.db"


@contextmanager
def connected(
    store: Store, part: str, known_format: int, schema: str = ""
) -> Iterator[apsw.Connection]:
    """Open a part's kept data. A new file is given the `schema`, which sets its `user_version`."""
    if not kept_file(store, part).exists():
        kept_folder(store)
        kept_file(store, part).touch(mode=0o600)
    file = kept_file(store, part)
    try:
        with closing(apsw.Connection(str(file))) as db:
            db.set_busy_timeout(_BUSY_MILLISECONDS)
            if (found := db.pragma("user_version")) > known_format:
                raise NewerFormat(f"The kept data in {file}", found, known_format)
            db.pragma("secure_delete", True)
            if schema and not found:
                with db:
                    db.execute(schema)
            yield db
    except (apsw.CorruptError, apsw.NotADBError) as error:
        raise Damaged(file, str(error)) from None
