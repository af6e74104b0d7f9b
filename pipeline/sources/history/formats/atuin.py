"""atuin: the `history` table of an SQLite database."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import apsw

from fieldvault.core.errors import BadInput
from fieldvault.pipeline.sources.history.formats.entry import Entry, entry

MAGIC = b"SQLite format 3\0"
_BUSY_MILLISECONDS = 5000


def read(path: Path) -> Iterator[Entry]:
    """Yield the rows in order of arrival. A copy of the file would miss those still in its log."""
    try:
        with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)) as db:
            db.set_busy_timeout(_BUSY_MILLISECONDS)
            columns = {name for _, name, *_ in db.execute("PRAGMA table_info(history)")}
            if not {"command", "timestamp"} <= columns:
                raise BadInput(f"{path} is an SQLite database, but not atuin's history.")
            alive = "deleted_at IS NULL" if "deleted_at" in columns else "true"
            for command, stamp in db.execute(
                "SELECT CAST(command AS BLOB), CAST(timestamp / 1000000000 AS BLOB) FROM history"
                f" WHERE {alive} ORDER BY rowid"
            ):
                yield entry(command or b"", stamp)
    except apsw.Error as error:
        raise BadInput(f"{path} cannot be read as atuin's history: {error}.") from None
