"""Reading a Command Vault database of version 0 or 1, without changing a byte of it."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import apsw

from fieldvault.core.errors import BadInput, NewerFormat

Row = dict[str, Any]
_NEWEST_VERSION = 1
_BUSY_MILLISECONDS = 30_000
_HINT = "It was not changed. Move it away, or name another path with --db or VAULT_DB."


class OldDatabase:
    def __init__(self, path: Path, db: apsw.Connection) -> None:
        self.path = path
        self._db = db

    def rows(self, table: str) -> Iterator[Row]:
        """Version 0 lacks some tables, which are then empty, and some columns."""
        columns = self._db.execute("SELECT name FROM pragma_table_info(?)", (table,))
        names = [name for (name,) in columns]
        if not names:
            return
        # As bytes, so that one damaged value does not end the reading.
        quoted = ['"{}"'.format(name.replace('"', '""')) for name in names]
        values = ", ".join(f"iif(typeof({q}) = 'text', CAST({q} AS BLOB), {q})" for q in quoted)
        for row in self._db.execute(f"SELECT {values} FROM {table} ORDER BY rowid"):
            decoded = (v.decode(errors="replace") if isinstance(v, bytes) else v for v in row)
            yield dict(zip(names, decoded, strict=True))


@contextmanager
def opened(path: Path) -> Iterator[OldDatabase]:
    with ExitStack() as stack:
        readable, flags = path, apsw.SQLITE_OPEN_READONLY
        if journals := [end for end in ("-journal", "-wal") if Path(f"{path}{end}").exists()]:
            # Only a writer can undo an interrupted write, so that is done to a private copy.
            readable = Path(stack.enter_context(TemporaryDirectory()), path.name)
            flags = apsw.SQLITE_OPEN_READWRITE
            for ending in ("", *journals):
                shutil.copyfile(f"{path}{ending}", f"{readable}{ending}")
        try:
            db = stack.enter_context(closing(apsw.Connection(str(readable), flags=flags)))
            db.set_busy_timeout(_BUSY_MILLISECONDS)
            db.execute("BEGIN")
            if (version := db.pragma("user_version")) > _NEWEST_VERSION:
                raise NewerFormat(f"The Command Vault database {path}", version, _NEWEST_VERSION)
            if not db.table_exists("main", "writeups"):
                raise BadInput(f"{path} is not a Command Vault database.", _HINT)
            yield OldDatabase(path, db)
        except (apsw.CorruptError, apsw.NotADBError, apsw.CantOpenError, apsw.SQLError) as error:
            raise BadInput(
                f"{path} cannot be read as a Command Vault database: {error}.", _HINT
            ) from None
