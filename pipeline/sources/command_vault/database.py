"""Reading a Command Vault database of version 0 or 1, without changing a byte of it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import apsw

from fieldvault.core.dates import epoch_of
from fieldvault.core.errors import BadInput, NewerFormat
from fieldvault.core.histfile.entry import entry
from fieldvault.pipeline.sources.history.totals import Total
from fieldvault.schemas.settings import absolute

Row = dict[str, Any]
_NEWEST_VERSION = 1
_BUSY_MILLISECONDS = 30_000
_HINT = "It was not changed. Move it away, or name another path with --db or VAULT_DB."


class OldDatabase:
    def __init__(self, path: Path, db: apsw.Connection) -> None:
        self.path = path
        self._db = db

    def rows(self, table: str) -> Iterator[Row]:
        """Yield a table's rows by column name. A table that version 0 lacks is empty."""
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
    """Open the database in one read transaction, or raise BadInput with the cause."""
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


def history_totals(old: OldDatabase) -> Iterator[Total]:
    """Yield the raw commands of its history, with their counts and dates."""
    paths: dict[str, str] = {}
    for row in old.rows("history_commands"):
        typed = row.get("source_file") or str(old.path)
        if typed not in paths:  # a relative one is from a folder that nobody recorded
            paths[typed] = str(absolute(typed)) if os.path.isabs(typed) else typed
        dates = [date for key in ("first_seen", "last_seen") if (date := _date(row.get(key)))]
        if command := entry(row["raw_command"].encode()).command:
            yield Total(
                paths[typed],
                row.get("shell_type") or "zsh",
                command,
                max(1, row.get("occurrence_count") or 1),
                min(dates, default=None),
                max(dates, default=None),
            )


def _date(written: object) -> int | None:
    try:
        return epoch_of(str(written), "date")
    except BadInput:
        return None
