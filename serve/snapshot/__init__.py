"""One immutable snapshot, open for reading."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path, PurePath
from typing import Any, TypeVar

import apsw

from fieldvault.core.errors import Damaged, VaultError
from fieldvault.core.startup import CollectorPaused
from fieldvault.schemas.store import (
    FORMAT,
    NOTES,
    Source,
    Store,
    part_file,
    parts_of,
    read_manifest,
    vectors_of,
)
from fieldvault.serve.failures import REBUILD

T = TypeVar("T")
_CACHED_TEXT_BYTES = 64_000_000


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


def read_only_uri(file: PurePath) -> str:
    """Return the URI by which SQLite opens a file that never changes, and so takes no lock."""
    uri = file.as_uri()
    if not uri.startswith("file:///"):  # a UNC path, whose server SQLite refuses as a host
        uri = uri.replace("file://", "file:////", 1)
    return f"{uri}?mode=ro&immutable=1"


def attach(db: apsw.Connection, uris: Mapping[str, str]) -> None:
    """Attach each part as `<part>_part`, so that a query finds its tables by their bare names."""
    # SQLite takes the first table of a name, and the notes' file has empty ones for the others.
    for part in sorted(uris, key=lambda part: part == NOTES):
        try:
            db.execute("ATTACH ? AS ?", (uris[part], f"{part}_part"))
        except (apsw.CantOpenError, apsw.CorruptError, apsw.NotADBError) as error:
            file = uris[part].removeprefix("file://").partition("?")[0]
            raise VaultError(f"The database {file} cannot be read: {error}.", REBUILD) from None
    embedded = [vectors_of(part) for part in uris if vectors_of(part) in uris]
    if len(embedded) > 1:
        union = " UNION ALL ".join(f"SELECT * FROM {part}_part.vectors" for part in embedded)
        db.execute(f"CREATE TEMP VIEW vectors AS {union}")


def _whole(file: Path, size: int) -> Path:
    """Return a part's file if it has its size. SQLite takes an emptied one for one with no rows."""
    with suppress(FileNotFoundError):
        if file.stat().st_size == size:
            return file
    raise Damaged(file, "it is missing, or has changed in size")


class Snapshot:
    """A snapshot's parts behind one connection. The gate opens a candidate the same way.

    `instead` gives a part another URI, or with None leaves it out.
    """

    def __init__(
        self,
        folder: Path,
        store: Store | None = None,
        instead: Mapping[str, str | None] | None = None,
    ) -> None:
        self.folder = folder
        self.store = store
        self.manifest = read_manifest(folder)
        self.revision: str = self.manifest["revision"]
        self.db = apsw.Connection(
            ":memory:", flags=apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_URI
        )
        uris = {
            part: read_only_uri(_whole(part_file(folder, part), stated["bytes"]))
            for part, stated in parts_of(self.manifest).items()
        }
        attach(self.db, {part: uri for part, uri in {**uris, **(instead or {})}.items() if uri})
        if self.manifest["format"] < FORMAT:
            from fieldvault.serve.snapshot.older import fill_in

            fill_in(self.db, self.manifest["format"])
        self._texts: dict[int, bytes] = {}
        self._text_bytes = 0
        self._derived: dict[Callable[[Snapshot], Any], Any] = {}

    @property
    def view(self) -> str:
        """What a cursor goes on with: the revision, and how much fresh history lies over it."""
        return self.revision[:12]

    @property
    def stored(self) -> "Snapshot":
        """The snapshot as its files hold it, with nothing laid over it."""
        return self

    @cached_property
    def _decompressor(self) -> apsw.Connection:
        # Loaded on first use, since a search for commands reads no document.
        db = apsw.Connection(":memory:")
        load_zstd(db)
        return db

    def decompress(self, blob: bytes) -> bytes:
        text: bytes = self._decompressor.execute("SELECT zstd_decompress(?, 0)", (blob,)).get
        return text

    def text(self, document: int) -> bytes:
        """Return the redacted UTF-8 text of the document in that row; offsets point into it."""
        if (cached := self._texts.get(document)) is not None:
            return cached
        blob = self.db.execute("SELECT compressed FROM texts WHERE document = ?", (document,)).get
        text = self.decompress(blob)
        if self._text_bytes > _CACHED_TEXT_BYTES:
            self._texts, self._text_bytes = {}, 0
        self._texts[document] = text
        self._text_bytes += len(text)
        return text

    def derived(self, compute: Callable[["Snapshot"], T]) -> T:
        """Return `compute(self)`, computed once, since the snapshot never changes."""
        if compute not in self._derived:
            with CollectorPaused():  # or the cost grows faster than the number of notes
                self._derived[compute] = compute(self)
        value: T = self._derived[compute]
        return value

    def sources(self) -> list[Source]:
        """Return the store's sources as they are now. With no store, there are none."""
        return self.store.sources() if self.store else []

    def locate(self, path: str, sha256: str) -> Path | None:
        """Return the file that a document came from, if this machine has it."""
        return file_of(self.sources(), path, sha256)

    def close(self) -> None:
        self.db.close()


def files_at(sources: Iterable[Source], path: str) -> list[Path]:
    if ".." in Path(path).parts or Path(path).anchor:
        return []  # an imported snapshot is not trusted to name files
    return [file for source in sources if os.path.isfile(file := Path(source.path, path))]


def file_of(sources: Iterable[Source], path: str, sha256: str) -> Path | None:
    """Return a document's file. Of several at its path, that is the one that has its digest."""
    found = files_at(sources, path)
    if len(found) > 1:
        found.sort(key=lambda file: file_sha256(file) != sha256)
    return found[0] if found else None


def file_checksum(file: Path) -> str:
    """Return what shows damage to a part, at a tenth of the cost of its SHA-256."""
    from hashlib import file_digest

    from xxhash import xxh3_128

    with file.open("rb") as stream:
        return file_digest(stream, xxh3_128).hexdigest()


def is_intact(file: Path, stated: Mapping[str, Any]) -> bool:
    """Whether a part's file has the checksum that `parts_of` states for it."""
    if "xxh128" in stated:
        return bool(file_checksum(file) == stated["xxh128"])
    return bool(file_sha256(file) == stated["sha256"])


def file_sha256(file: Path) -> str:
    from hashlib import file_digest

    with file.open("rb") as stream:
        return file_digest(stream, "sha256").hexdigest()
