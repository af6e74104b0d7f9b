"""One immutable snapshot, open for reading."""

import os
from collections.abc import Callable, Iterable
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

import apsw

from fieldvault.schemas.store import DATABASE, Source, Store, read_manifest

T = TypeVar("T")
_CACHED_TEXT_BYTES = 64_000_000
_HASHED_AT_ONCE = 2_000_000


def load_zstd(db: apsw.Connection) -> None:
    """Load sqlite-zstd's library without importing its package, which prints to stdout."""
    spec = find_spec("sqlite_zstd")
    assert spec and spec.origin
    folder = os.path.dirname(spec.origin)
    library = next(
        name for name in os.listdir(folder) if name.endswith((".so", ".dylib", ".dll", ".pyd"))
    )
    os.environ.setdefault("SQLITE_ZSTD_LOG", "error")
    db.enable_load_extension(True)
    db.load_extension(os.path.join(folder, library), "sqlite3_sqlitezstd_init")
    db.enable_load_extension(False)


class Snapshot:
    """Works on a candidate too, so that the gate tests the code that will serve it."""

    def __init__(self, folder: Path, store: Store | None = None) -> None:
        self.folder = folder
        self.store = store
        self.manifest = read_manifest(folder)
        self.revision: str = self.manifest["revision"]
        self.db = apsw.Connection(
            f"{(folder / DATABASE).as_uri()}?immutable=1",
            flags=apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI,
        )
        self._texts: dict[int, bytes] = {}
        self._text_bytes = 0
        self._derived: dict[Callable[[Snapshot], Any], Any] = {}

    @cached_property
    def _decompressor(self) -> apsw.Connection:
        # Loaded on first use, since a search for commands reads no document.
        db = apsw.Connection(":memory:")
        load_zstd(db)
        return db

    def text(self, document: int) -> bytes:
        """The redacted UTF-8 text of the document in that row; offsets point into it."""
        if (cached := self._texts.get(document)) is not None:
            return cached
        blob = self.db.execute("SELECT compressed FROM texts WHERE document = ?", (document,)).get
        text: bytes = self._decompressor.execute("SELECT zstd_decompress(?, 0)", (blob,)).get
        if self._text_bytes > _CACHED_TEXT_BYTES:
            self._texts, self._text_bytes = {}, 0
        self._texts[document] = text
        self._text_bytes += len(text)
        return text

    def derived(self, compute: Callable[["Snapshot"], T]) -> T:
        """`compute(self)`, computed once: the snapshot never changes, so neither does that."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        value: T = self._derived[compute]
        return value

    def locate(self, path: str, sha256: str) -> Path | None:
        """The file that a document came from, if this machine has it."""
        found = files_at(self.store.sources() if self.store else [], path)
        if len(found) > 1:
            found.sort(key=lambda file: file_sha256(file) != sha256)
        return found[0] if found else None

    def close(self) -> None:
        self.db.close()


def files_at(sources: Iterable[Source], path: str) -> list[Path]:
    if ".." in Path(path).parts or Path(path).anchor:
        return []  # an imported snapshot is not trusted to name files
    return [file for source in sources if os.path.isfile(file := Path(source.path, path))]


def file_sha256(file: Path) -> str:
    """In large blocks, since beside a busy thread each one waits for the interpreter's lock."""
    from hashlib import sha256

    digest = sha256()
    with file.open("rb") as stream:
        while block := stream.read(_HASHED_AT_ONCE):
            digest.update(block)
    return digest.hexdigest()
