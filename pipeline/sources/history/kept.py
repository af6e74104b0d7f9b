"""Kept history: what each file has ever held, redacted, in one SQLite file."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from hashlib import sha256
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import apsw

from fieldvault.core.durable import write_json
from fieldvault.core.errors import NewerFormat, VaultError
from fieldvault.core.ids import public_id
from fieldvault.pipeline.sources.history.rules import Rules
from fieldvault.pipeline.sources.history.runs import Runs, pack, unpack
from fieldvault.pipeline.sources.kept import kept_folder
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import Store, read_json

FORMAT = 1
_FILE = "history.db"
_BUSY_MILLISECONDS = 120_000
_ROWS_AT_ONCE = 50_000
_SCHEMA = f"""
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE files (
    number INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, name TEXT NOT NULL, shell TEXT NOT NULL,
    stamp TEXT, rules TEXT NOT NULL, since INTEGER, undated_cleared INTEGER NOT NULL,
    trail TEXT NOT NULL, cleared_times TEXT NOT NULL
);
CREATE TABLE commands (
    id INTEGER NOT NULL,  -- the public id of what a snapshot shows
    file INTEGER NOT NULL,
    count INTEGER NOT NULL, first INTEGER, last INTEGER,  -- the summary of the five that follow
    times TEXT NOT NULL, undated INTEGER NOT NULL,
    inherited INTEGER NOT NULL, inherited_first INTEGER, inherited_last INTEGER,
    shown TEXT,  -- what today's rules make of the text, if it differs; empty if they drop it
    text TEXT NOT NULL
);
CREATE INDEX commands_by_id ON commands (id, file);
PRAGMA user_version = {FORMAT};
"""
RUNS_COLUMNS = "times, undated, inherited, inherited_first, inherited_last"


class File(NamedTuple):
    """A history file, and how far it has been read."""

    number: int
    path: str
    name: str  # unique within the store
    shell: str
    stamp: str | None = None  # null if builds do not read it: it is known from an old database
    rules: str = ""  # under which it was last read
    since: int | None = None
    undated_cleared: bool = False
    checksums: str = ""
    cleared_times: str = ""  # the seconds of cleared runs, by which they are passed over


def stamp_of(path: str) -> str:
    """Return a text that changes when the file does, or the log that holds atuin's new rows."""
    parts = []
    for name in (path, f"{path}-wal"):
        try:
            status = os.stat(name)
        except OSError:
            continue
        if status.st_size:
            parts.append(f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_mode}")
    return " ".join(parts)


def history_id(text: str) -> int:
    return public_id("history", text)


def runs_from(times: str, *counts: Any) -> Runs:
    """Unpack the RUNS_COLUMNS of a row."""
    return Runs(unpack(times), *counts)


def exists(store: Store) -> bool:
    return (store.kept / _FILE).exists()


@contextmanager
def connected(store: Store) -> Iterator[apsw.Connection]:
    path = store.kept / _FILE
    if not path.exists():
        path = kept_folder(store) / _FILE
        path.touch(mode=0o600)
    try:
        with closing(apsw.Connection(str(path))) as db:
            db.set_busy_timeout(_BUSY_MILLISECONDS)
            if (version := db.pragma("user_version")) > FORMAT:
                raise NewerFormat(f"The kept history in {path}", version, FORMAT)
            db.pragma("secure_delete", True)
            db.pragma("cache_size", -64_000)
            if version == 0:
                with db:
                    db.execute(_SCHEMA)
            yield db
    except (apsw.CorruptError, apsw.NotADBError) as error:
        raise VaultError(
            f"The kept history in {path} is damaged: {error}.",
            hint="Restore it from a backup, or move it away and run `vault history index`.",
        ) from None


@contextmanager
def opened(settings: Settings) -> Iterator["KeptHistory"]:
    """Open kept history in one transaction, with the current rules applied."""
    with connected(settings.store) as db:
        kept = KeptHistory(db, Rules(settings))
        with db:
            kept.apply_rules()
            yield kept
            if kept.changed:
                kept.note("digest", kept.content_digest())
        _publish_paths(db, settings.store)


def _publish_paths(db: apsw.Connection, store: Store) -> None:
    """Write the files' paths for readers, who never open kept history."""
    from fieldvault.schemas.history import file_paths

    paths = dict(db.execute("SELECT name, path FROM files"))
    if paths != read_json(file_paths(store), {}):
        write_json(file_paths(store), paths)


class KeptHistory:
    def __init__(self, db: apsw.Connection, rules: Rules) -> None:
        self.db = db
        self.rules = rules
        self.changed = False

    def noted(self, key: str) -> str:
        return self.db.execute("SELECT value FROM meta WHERE key = ?", (key,)).get or ""

    def note(self, key: str, value: str) -> None:
        self.db.execute("REPLACE INTO meta VALUES (?, ?)", (key, value))

    def files(self) -> list[File]:
        return [File(*row) for row in self.db.execute("SELECT * FROM files ORDER BY number")]

    def file_at(self, path: Path | str, shell: str) -> File:
        """The record of that file, made if need be. It is stored by `save`."""
        files = self.files()
        if known := [file for file in files if file.path == str(path)]:
            return known[0]._replace(shell=shell)
        number = len(files) + 1
        name = PurePath(path).name
        if any(file.name == name for file in files):
            name = f"{name} ({number})"
        return File(number, str(path), name, shell)

    def save(self, file: File) -> None:
        shell = self.db.execute("SELECT shell FROM files WHERE number = ?", file[:1]).get
        self.changed |= shell != file.shell
        self.db.execute(f"REPLACE INTO files VALUES ({', '.join('?' * len(file))})", file)

    def write(self, rows: Iterable[tuple[int | None, int, int, str, Runs]]) -> None:
        """Store rows, each a rowid to replace or None, an id, a file, a text and its runs."""
        before = self.db.total_changes()
        self.db.executemany(
            f"REPLACE INTO commands (rowid, id, file, text, count, first, last, {RUNS_COLUMNS})"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                (rowid, public, file, text, *runs.summary(), pack(runs.times), *runs[1:])
                for rowid, public, file, text, runs in rows
            ),
        )
        self.changed |= self.db.total_changes() != before

    def absorb(self, file: int, text: str, runs: Runs) -> None:
        """Add these runs, less those already counted."""
        public = history_id(text)
        rowid = None
        if row := self.db.execute(
            f"SELECT rowid, {RUNS_COLUMNS} FROM commands WHERE (id, file, text) = (?, ?, ?)",
            (public, file, text),
        ).get:
            rowid, runs = row[0], runs_from(*row[1:]).union(runs)
        self.write([(rowid, public, file, text, runs)])

    def delete(self, rowids: list[int]) -> None:
        self.db.execute(
            "DELETE FROM commands WHERE rowid IN (SELECT value FROM json_each(?))",
            (json.dumps(rowids),),
        )
        self.changed |= bool(rowids)

    def apply_rules(self) -> None:
        """Work out what changed rules would show. The kept text itself stays as it is."""
        if self.noted("rules") == self.rules.digest:
            return
        for file in self.files():
            for rows in self._batches(file):
                redacted = self.rules.redacted(file.path, [row[1] for row in rows])
                for (rowid, text, before, inherited), masked in zip(rows, redacted, strict=True):
                    dropped = not inherited and self.rules.is_trivial(text)
                    if (shown := "" if dropped else masked) != before:
                        self.db.execute(
                            "UPDATE commands SET id = ?, shown = nullif(?, text) WHERE rowid = ?",
                            (history_id(shown), shown, rowid),
                        )
        self.note("rules", self.rules.digest)
        self.note("digest", self.content_digest())

    def _batches(self, file: File) -> Iterator[list[Any]]:
        after = 0
        while True:
            rows: list[Any] = self.db.execute(
                "SELECT rowid, text, coalesce(shown, text), inherited FROM commands"
                " WHERE rowid > ? AND file = ? ORDER BY rowid LIMIT ?",
                (after, file.number, _ROWS_AT_ONCE),
            ).fetchall()
            if not rows:
                return
            yield rows
            after = rows[-1][0]

    def ids(self) -> set[int]:
        return {public for (public,) in self.db.execute("SELECT id FROM commands")}

    def visible(self) -> Iterator[tuple[int, int, int, int | None, int | None, str]]:
        """Each command of each file, by id: id, file, count, first, last and text.

        Commands that a new rule makes equal were different runs, so they add up. If the file was
        read again under that rule, its new row counts those same runs.
        """
        yield from self.db.execute(
            """SELECT id, file, max(sum(count * (shown IS NULL)), sum(count * (shown NOT NULL))),
                min(first), max(last), coalesce(shown, text)
            FROM commands WHERE shown IS NOT '' GROUP BY id, file ORDER BY id, file"""
        )

    def content_digest(self) -> str:
        """Return a digest of all that a snapshot takes from here; empty if that is nothing."""
        rows = self.db.execute(
            "SELECT group_concat(concat_ws(',', id, file, count, first, last, shown IS NULL))"
            " FROM (SELECT * FROM commands WHERE shown IS NOT '' ORDER BY id, file, text)"
        ).get
        if rows is None:
            return ""
        files = [(file.name, file.shell, self.rules.redacts(file.path)) for file in self.files()]
        return sha256(f"{files} {rows}".encode()).hexdigest()
