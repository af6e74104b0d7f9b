"""Kept history: every run that each file has ever held, redacted, in one SQLite file.

The runs are a log. A new or changed run gets a higher number than any before it, so a snapshot is
brought up to date by the runs past its last one.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import blake2b
from itertools import islice
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import apsw

from fieldvault.core.durable import write_json
from fieldvault.core.histfile.bookmark import Bookmark
from fieldvault.core.ids import digest
from fieldvault.pipeline.sources import kept as kept_data
from fieldvault.schemas.history import Run, Source, bookmarks, file_paths
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import Store, read_json
from fieldvault.serve.history.rules import Rules

FORMAT = 2
_PART = "history"
_ROWS_AT_ONCE = 20_000
_PUBLISHED_STATES = 8  # a snapshot goes on being served while the next few are tried
_PUBLISHED_CHECKSUMS = 1024
SCHEMA = f"""
CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE files (
    number INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, name TEXT NOT NULL, shell TEXT NOT NULL,
    stamp TEXT, reading BLOB NOT NULL
);
CREATE TABLE runs (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    shown TEXT,  -- what today's rules make of the text, if it differs; empty if they drop it
    text TEXT NOT NULL, time INTEGER NOT NULL, file INTEGER NOT NULL, position INTEGER NOT NULL,
    cwd TEXT, exit_status INTEGER, duration_ms INTEGER, host TEXT, runner TEXT, session INTEGER,
    total INTEGER
);
CREATE INDEX unfinished_runs ON runs (file) WHERE cwd NOT NULL AND exit_status IS NULL;
PRAGMA user_version = {FORMAT};
"""
_AFTER_TEXT = ", ".join(Run._fields[1:])
_BLANKS = ", ".join("?" * len(Run._fields[1:]))
_VISIBLE = "shown IS NOT ''"


class File(NamedTuple):
    """A history file, how far it has been read, and what was forgotten of it."""

    number: int
    path: str
    name: str  # unique within the store
    shell: str = ""
    stamp: str | None = None  # null if builds do not read it: it is known from an old database
    bookmark: Bookmark = Bookmark()
    rules: str = ""  # under which it was last read
    since: int | None = None
    # Forgotten runs are passed over by their second or, with no date, by having been read before.
    cleared_times: frozenset[int] = frozenset()
    undated_cleared: bool = False

    @property
    def reading(self) -> bytes:
        """The fields after `stamp`, as they are stored here and in a snapshot."""
        return json.dumps(self[5:], default=sorted).encode()

    def with_reading(self, reading: bytes) -> "File":
        bookmark, rules, since, times, undated = json.loads(reading)
        return File(*self[:5], Bookmark(*bookmark), rules, since, frozenset(times), undated)


def checksum(runs: Iterable[Any]) -> int:
    """Return a sum over the runs, so that it follows a change without a look at the rest."""
    texts = (repr(tuple(run)).encode() for run in runs)
    return sum(int.from_bytes(blake2b(text, digest_size=16).digest()) for text in texts)


def exists(store: Store) -> bool:
    return kept_data.kept_file(store, _PART).exists()


@contextmanager
def connected(store: Store) -> Iterator[apsw.Connection]:
    """Open the file as it is, in any format up to ours."""
    with kept_data.connected(store, _PART, FORMAT, SCHEMA) as db:
        db.pragma("cache_size", -64_000)
        yield db


@contextmanager
def opened(settings: Settings) -> Iterator["KeptHistory"]:
    """Open kept history in one transaction, in today's format and with today's rules applied."""
    with connected(settings.store) as db:
        kept = KeptHistory(db, settings)
        changes = db.total_changes()
        with db:
            if db.pragma("user_version") < FORMAT:
                from fieldvault.pipeline.sources.history.format_1 import migrate

                migrate(kept)
            kept.apply_rules()
            yield kept
            if is_changed := db.total_changes() != changes:
                kept.note("digest", kept.content_digest())
        published = file_paths(settings.store), bookmarks(settings.store)
        if is_changed or not all(map(Path.exists, published)):
            _publish(kept, settings.store)
        if kept.masked:
            from fieldvault.pipeline.embed.cache import forget_vectors

            forget_vectors(settings.store, kept.masked)
            db.execute("VACUUM")  # a page that was split keeps old rows in its unused part


def _publish(kept: "KeptHistory", store: Store) -> None:
    """Write where the files are and how far each was read, for readers never open kept history."""
    files = kept.files()
    if (paths := {file.name: file.path for file in files}) != read_json(file_paths(store), None):
        write_json(file_paths(store), paths)
    followed = [
        {
            "source": kept.source(file),
            "path": file.path,
            "stamp": file.stamp,
            "since": file.since,
            "bookmark": file.bookmark._replace(
                checksums=file.bookmark.checksums[-_PUBLISHED_CHECKSUMS:]
            ),
        }
        for file in files
        if file.stamp is not None
    ]
    # From an earlier bookmark, a reader would come upon what has been forgotten since.
    earlier = {} if kept.has_forgotten else read_json(bookmarks(store), {})
    earlier.pop(latest := kept.noted("digest"), None)
    states = [*earlier.items(), (latest, followed)][-_PUBLISHED_STATES:]
    write_json(bookmarks(store), dict(states))


class KeptHistory(kept_data.KeptData):
    def __init__(self, db: apsw.Connection, settings: Settings) -> None:
        super().__init__(db)
        self.store = settings.store
        self.rules = Rules(settings)
        self.has_forgotten = False
        self.masked: set[str] = set()  # the texts that an upgrade has replaced

    def files(self) -> list[File]:
        rows = self.db.execute("SELECT * FROM files ORDER BY number")
        return [File(*row).with_reading(reading) for *row, reading in rows]

    def file_at(self, path: Path | str) -> File:
        """Return the record of that file, or a new one, which `save` stores."""
        files = self.files()
        if known := [file for file in files if file.path == str(path)]:
            return known[0]
        number = len(files) + 1
        name = PurePath(path).name
        if any(file.name == name for file in files):
            name = f"{name} ({number})"
        return File(number, str(path), name)

    def save(self, file: File) -> None:
        self.db.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", (*file[:5], file.reading))

    def source(self, file: File) -> Source:
        return Source(file.number, file.name, file.shell, self.rules.redacts(file.path))

    @property
    def checksum(self) -> int:
        """The `checksum` of all the runs that a snapshot would hold."""
        return int(self.noted("checksum") or 0)

    @property
    def last_run(self) -> int:
        return int(self.db.execute("SELECT coalesce(max(number), 0) FROM runs").get)

    def rows(self, where: str = "true", *values: Any) -> Iterator[Any]:
        """Yield the number and the fields of each run that today's rules show, as they show it."""
        select = f"SELECT number, coalesce(shown, text), {_AFTER_TEXT} FROM runs"
        return self.db.execute(f"{select} WHERE {_VISIBLE} AND ({where}) ORDER BY number", values)

    def runs(self, where: str = "true", *values: Any) -> dict[int, Run]:
        return {number: Run(*run) for number, *run in self.rows(where, *values)}

    def texts(self) -> set[str]:
        """Return the commands that a snapshot would hold."""
        shown = self.db.execute(f"SELECT coalesce(shown, text) FROM runs WHERE {_VISIBLE}")
        return {text for (text,) in shown}

    def add(self, runs: Iterable[Run]) -> None:
        insert = f"INSERT INTO runs (text, {_AFTER_TEXT}) VALUES (?, {_BLANKS})"
        runs = iter(runs)
        while batch := [*islice(runs, _ROWS_AT_ONCE)]:
            self.db.executemany(insert, batch)
            self._shift_checksum(checksum(batch))

    def delete(self, numbers: Iterable[int]) -> None:
        chosen = "number IN (SELECT value FROM json_each(?))", json.dumps([*numbers])
        self._shift_checksum(-checksum(row[1:] for row in self.rows(*chosen)))
        self.db.execute(f"DELETE FROM runs WHERE {chosen[0]}", chosen[1:])

    def update(self, runs: dict[int, Run]) -> None:
        """Give these runs new positions and circumstances. Their kept text stays as it is."""
        before = self.runs("number IN (SELECT value FROM json_each(?))", json.dumps([*runs]))
        self.db.executemany(
            f"INSERT INTO runs (shown, text, {_AFTER_TEXT}) SELECT shown, text,"
            f" {_BLANKS} FROM runs WHERE number = ?",
            ((*run[1:], number) for number, run in runs.items()),
        )
        self.delete(runs)
        self._shift_checksum(checksum((before[n].text, *run[1:]) for n, run in runs.items()))

    def _shift_checksum(self, by: int) -> None:
        if by:
            self.note("checksum", str(self.checksum + by))

    def apply_rules(self) -> None:
        """Work out what changed rules would show, and after an upgrade mask what ours now find."""
        if self.noted("rules") == self.rules.digest:
            return
        # A user's own rule may be taken back, so only ours change the one copy of a text.
        is_upgrade = self.noted("built-in rules") != self.rules.built_in_digest
        paths = {file.number: file.path for file in self.files()}
        for start in range(0, self.last_run, _ROWS_AT_ONCE):
            rows: list[Any] = self.db.execute(
                "SELECT number, file, text, coalesce(shown, text), total FROM runs"
                " WHERE number > ?1 AND number <= ?1 + ?2",
                (start, _ROWS_AT_ONCE),
            ).fetchall()
            for file in {row[1] for row in rows}:
                self._show([row for row in rows if row[1] == file], paths[file], is_upgrade)
        self.note("checksum", str(checksum(row[1:] for row in self.rows())))
        self.note("rules", self.rules.digest)
        self.note("built-in rules", self.rules.built_in_digest)

    def _show(self, rows: list[Any], path: str, is_upgrade: bool) -> None:
        redacted = self.rules.redactions(path, (row[2] for row in rows))
        changed = [text for text, masked in redacted.items() if is_upgrade and masked != text]
        kept = self.rules.built_in().redactions(path, changed) if changed else {}
        for number, _, text, before, total in rows:
            shown = "" if total is None and self.rules.is_trivial(text) else redacted[text]
            masked = kept.get(text, text)
            if (masked, shown) != (text, before):
                update = "UPDATE runs SET text = ?1, shown = nullif(?2, ?1) WHERE number = ?3"
                self.db.execute(update, (masked, shown, number))
            if masked != text:
                self.masked.add(text)

    def content_digest(self) -> str:
        """Return a digest of all that a snapshot takes from here; empty if that is nothing."""
        files = self.files()
        forgotten = [(sorted(file.cleared_times), file.undated_cleared) for file in files]
        if not self.checksum and not any(map(any, forgotten)):
            return ""
        return digest(self.checksum, [*map(self.source, files)], forgotten)
