"""Kept history into a candidate, by difference."""

from collections.abc import Iterator
from heapq import merge
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import apsw

from fieldvault.core.ids import text_key
from fieldvault.core.shell.templates import history_template_of
from fieldvault.core.text import indexable
from fieldvault.pipeline.parse.commands.tools import tools_of
from fieldvault.pipeline.parse.tables import Tables
from fieldvault.pipeline.sources.history.kept import KeptHistory

_STATED = "first_seen, last_seen, occurrences, source, shell, redacted"
_ROWS_AT_ONCE = 20_000
_Command = tuple[int, str, tuple[Any, ...]]  # id, text, and the _STATED columns


def load_into(db: apsw.Connection, kept: KeptHistory, tables: Tables) -> None:
    db.create_scalar_function("indexable", lambda *texts: indexable(str(*texts)), 1)
    row = db.execute("SELECT coalesce(max(row), 0) FROM history").get
    if row:
        _update(db, _commands(kept), row, tables)
    else:
        _fill(db, _commands(kept), tables)


def _fill(db: apsw.Connection, commands: Iterator[_Command], tables: Tables) -> None:
    """An index is made sooner from all its rows than kept up through each."""
    query = "SELECT name, sql FROM sqlite_schema WHERE (type, tbl_name) = ('index', 'history')"
    indexes = db.execute(query).fetchall()
    for name, _ in indexes:
        db.execute(f"DROP INDEX {name}")
    row = 0
    while added := [*islice(commands, _ROWS_AT_ONCE)]:
        row = _add(db, added, row, tables)
    for _, definition in indexes:
        db.execute(str(definition))


def _update(db: apsw.Connection, commands: Iterator[_Command], row: int, tables: Tables) -> None:
    removed: list[Any] = []
    updated, added = [], []
    # Both sides come in order of id, so neither is ever held whole.
    present = db.execute(
        f"SELECT id, NULL, row, {_STATED} FROM history WHERE row <= ? ORDER BY id", (row,)
    )
    for _, pair in groupby(merge(commands, present, key=itemgetter(0)), itemgetter(0)):
        first, *others = pair
        if first[1] is None:
            removed.append(first[2])
        elif not others:
            added.append(first)
        elif others[0][3:] != first[2]:
            updated.append((*first[2], others[0][2]))
        if len(added) == _ROWS_AT_ONCE:
            row = _add(db, added, row, tables)
            added = []
    _add(db, added, row, tables)
    db.executemany(f"UPDATE history SET ({_STATED}) = (?, ?, ?, ?, ?, ?) WHERE row = ?", updated)
    if removed:
        _remove(db, removed)


def redacted_texts(kept: KeptHistory) -> Iterator[str]:
    """In the order in which an empty candidate takes them."""
    return (text for _, text, (*_, redacted) in _commands(kept) if redacted)


def _commands(kept: KeptHistory) -> Iterator[_Command]:
    """Files overlap, atuin's with its shell's above all, so the largest count is the one known."""
    files = {
        file.number: (file.name, file.shell, kept.rules.redacts(file.path)) for file in kept.files()
    }
    for public, group in groupby(kept.visible(), itemgetter(0)):
        (_, file, count, first, last, text), *others = group
        name, shell, redacted = files[file]
        for _, file, other_count, other_first, other_last, _ in others:
            count = max(count, other_count)
            first = min(filter(None, (first, other_first)), default=None)
            last = max(filter(None, (last, other_last)), default=None)
            redacted |= files[file][2]
        yield public, text, (first, last, count, name, shell, redacted)


def _add(db: apsw.Connection, commands: list[_Command], last_row: int, tables: Tables) -> int:
    rows = []
    for row, (public, text, stated) in enumerate(commands, last_row + 1):
        tool, *others = tools_of(text, tables) or [""]
        derived = text_key(text), tool, " ".join(others), history_template_of(text)
        rows.append((row, text, public, *derived, *stated))
    db.executemany(
        f"INSERT INTO history (row, text, id, text_key, tool, other_tools, template, {_STATED})"
        " VALUES (?, ?, ?, ?, nullif(?, ''), nullif(?, ''), nullif(?, ?2), ?, ?, ?, ?, ?, ?)",
        rows,
    )
    _index_after(db, last_row)
    return last_row + len(rows)


def _index_after(db: apsw.Connection, row: int) -> None:
    """ASCII is indexed as it is, so it never leaves SQLite."""
    db.execute(
        "INSERT INTO history_fts (rowid, text)"
        " SELECT row, iif(length(text) = octet_length(text), text, indexable(text))"
        " FROM history WHERE row > ? ORDER BY row",
        (row,),
    )


def _remove(db: apsw.Connection, rows: list[int]) -> None:
    """FTS5 deletes by adding a note that names the words, so its index is made anew."""
    db.pragma("secure_delete", True)
    db.executemany("DELETE FROM history WHERE row = ?", zip(rows))
    db.execute("INSERT INTO history_fts (history_fts) VALUES ('delete-all')")
    _index_after(db, 0)
