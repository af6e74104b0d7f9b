"""Every vector that this store has computed, by the text's digest. It holds no text."""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import apsw

from fieldvault.core.durable import private_folder
from fieldvault.core.errors import VaultError
from fieldvault.core.ids import text_key
from fieldvault.pipeline.embed.texts import Text
from fieldvault.schemas.store import Store

_WAIT_FOR_OTHER_WORKERS_MS = 120_000
# A rollback journal, since WAL fails on the shared folders that remote workers use.
_SCHEMA = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS vectors (key BLOB NOT NULL UNIQUE, command INTEGER, vector BLOB NOT NULL)
"""


class VectorCache:
    def __init__(self, db: apsw.Connection) -> None:
        self._db = db

    def get(self, text: Text) -> bytes | None:
        vector: bytes | None = self._db.execute(
            "SELECT vector FROM vectors WHERE key = ?", (text.key,)
        ).get
        return vector

    def add(self, embedded: Iterable[tuple[Text, bytes]]) -> None:
        rows = [(text.key, text.command, vector) for text, vector in embedded]
        with self._db:
            self._db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", rows)

    def count(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM vectors").get)

    def keep_only(self, texts: Iterable[Text]) -> None:
        keys = json.dumps([text.key.hex() for text in texts])
        unused = "key NOT IN (SELECT unhex(value) FROM json_each(?))"
        self._db.execute(f"DELETE FROM vectors WHERE {unused}; VACUUM", (keys,))

    @contextmanager
    def reading(self) -> Iterator[None]:
        """One lock for many calls of `get`."""
        with self._db:
            yield


def _folder(store: Store) -> Path:
    return store.cache / "vectors"


@contextmanager
def _connected(file: Path) -> Iterator[apsw.Connection]:
    file.touch(mode=0o600)
    try:
        with closing(apsw.Connection(str(file))) as db:
            db.set_busy_timeout(_WAIT_FOR_OTHER_WORKERS_MS)
            db.execute(_SCHEMA).fetchall()
            yield db
    except (apsw.CorruptError, apsw.NotADBError) as error:
        raise VaultError(
            f"The vector cache {file} cannot be read: {error}.",
            hint="Delete it, then run `vault index`.",
        ) from None


@contextmanager
def open_cache(store: Store, model: str) -> Iterator[VectorCache]:
    with _connected(private_folder(_folder(store)) / f"{model[:16]}.db") as db:
        yield VectorCache(db)


def drop_other_models(store: Store, model: str) -> None:
    for file in _folder(store).glob("*.db"):
        if not model.startswith(file.stem):
            file.unlink(missing_ok=True)


def forget_vectors(store: Store, texts: Iterable[str]) -> None:
    """Overwrite the vectors of these commands, for every model: a vector hints at its text."""
    keys = json.dumps([text_key(text) for text in texts])
    for file in _folder(store).glob("*.db"):
        with _connected(file) as db:
            db.execute(
                "DELETE FROM vectors WHERE command IN (SELECT value FROM json_each(?))", (keys,)
            )
