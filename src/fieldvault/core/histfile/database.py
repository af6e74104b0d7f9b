"""Reading a history that is an SQLite database. A row's position is its rowid."""

import json
from collections.abc import Callable, Collection, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import apsw

from fieldvault.core.errors import BadInput
from fieldvault.core.histfile.bookmark import Bookmark, Reading
from fieldvault.core.histfile.entry import Entry, circumstances, entry

MAGIC = b"SQLite format 3\0"
_BUSY_MILLISECONDS = 5000
_MOST_RUNNING = 100  # a killed terminal leaves its last row unfinished for ever
_COLUMNS = """SELECT c.name FROM sqlite_schema t, pragma_table_info(t.name) c
    WHERE t.name IN ('history', 'xonsh_history')"""


class Query(NamedTuple):
    """How one program's table gives an entry, as SQL."""

    table: str
    command: str
    time: str
    cwd: str = "NULL"
    exit_status: str = "NULL"
    duration_ms: str = "NULL"
    host: str = "NULL"
    runner: str = "NULL"
    session: str = "NULL"
    alive: str = "true"


Formats = Mapping[str, Callable[[Collection[str]], Query | None]]


def read(path: Path, formats: Formats, bookmark: Bookmark, only_new: bool, most: int) -> Reading:
    """Read the file in place, since a copy would miss the rows still in its log."""
    try:
        with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)) as db:
            db.set_busy_timeout(_BUSY_MILLISECONDS)
            db.execute("BEGIN")
            columns = {name for (name,) in db.execute(_COLUMNS)}
            for name, query_for in formats.items():
                if query := query_for(columns):
                    return _read(db, query, bookmark._replace(format=name), only_new, most)
    except apsw.Error as error:
        raise BadInput(f"It cannot be read as a database: {error}.") from None
    raise BadInput("It is an SQLite database, but not atuin's, Nushell's or xonsh's history.")


def _read(db: apsw.Connection, q: Query, bookmark: Bookmark, only_new: bool, most: int) -> Reading:
    def seal(last: int) -> str:
        """Return a text that changes when a row is deleted, even if its rowid is used again."""
        rows = f"FROM {q.table} WHERE +rowid <= ? AND {q.alive}"
        return str(db.execute(f"SELECT count(*), total(({q.time}) % 1000003) {rows}", (last,)).get)

    is_whole = not (only_new and bookmark.seal == seal(bookmark.position))
    texts = [f"CAST({sql} AS BLOB)" for sql in (q.command, f"CAST({q.time} AS INTEGER)", q.cwd)]
    labels = [f"CAST({sql} AS BLOB)" for sql in (q.host, q.runner, q.session)]
    wanted = "true" if is_whole else "rowid > ?1 OR rowid IN (SELECT value FROM json_each(?2))"
    rows: Any = db.execute(
        f"SELECT rowid, {', '.join([*texts, q.exit_status, q.duration_ms, *labels])} FROM {q.table}"
        f" WHERE ({wanted}) AND {q.alive} ORDER BY rowid DESC LIMIT ?3",
        (bookmark.position, json.dumps(bookmark.running), most or -1),
    )
    found: dict[int, Entry] = {}
    for rowid, command, stamp, *known in rows:
        if (one := entry(command or b"", stamp, circumstances(*known))).command:
            found[rowid] = one
    positions = [*reversed(found)]
    running = [row for row in positions if _is_running(found[row])][-_MOST_RUNNING:]
    last = max([*positions[-1:], 0 if is_whole else bookmark.position])
    entries = [*reversed(found.values())]
    known = sum(position <= bookmark.position for position in positions)
    after = bookmark.past(entries)._replace(position=last, running=running)
    return Reading(entries, positions, known, is_whole, after._replace(seal=seal(last)), True)


def _is_running(found: Entry) -> bool:
    """Whether a row still awaits its status: it is written when its command starts."""
    return bool(found.circumstances.cwd) and found.circumstances.exit_status is None
