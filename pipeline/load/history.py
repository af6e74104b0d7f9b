"""Kept history into a candidate: its difference from the base as Parquet, then into SQLite."""

from collections.abc import Iterator
from heapq import merge
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import apsw
import pyarrow
import pyarrow.parquet

from fieldvault.core.ids import text_key
from fieldvault.core.shell.templates import history_template_of
from fieldvault.core.text import indexable
from fieldvault.pipeline.dag.recipe import table_files
from fieldvault.pipeline.parse.commands.tools import tools_of
from fieldvault.pipeline.parse.tables import load_tables
from fieldvault.pipeline.sources.history.kept import KeptHistory, opened
from fieldvault.schemas.settings import Settings

_STATED = "first_seen, last_seen, occurrences, source, shell, redacted"
_ROWS_AT_ONCE = 20_000
# `row` is null for a new command, and `text` for one that is gone.
_CHANGES = pyarrow.schema(
    dict.fromkeys(("id", "row", "first_seen", "last_seen", "occurrences"), pyarrow.int64())
    | dict.fromkeys(("source", "shell"), pyarrow.string())
    | {"redacted": pyarrow.bool_(), "text": pyarrow.string()}
)
_Command = tuple[int, str, tuple[Any, ...]]  # id, text, and the _STATED columns


def export(settings: Settings, base: apsw.Connection | None, file: Path) -> None:
    """Write the commands in which kept history differs from the base."""
    with opened(settings) as kept, pyarrow.parquet.ParquetWriter(file, _CHANGES) as writer:
        changes = _changes(_commands(kept), base)
        while rows := [*islice(changes, _ROWS_AT_ONCE)]:
            writer.write_batch(pyarrow.record_batch([*zip(*rows, strict=True)], _CHANGES))


def _changes(commands: Iterator[_Command], base: apsw.Connection | None) -> Iterator[Any]:
    # Both sides come in order of id, so neither is ever held whole.
    query = f"SELECT id, NULL, row, {_STATED} FROM history ORDER BY id"
    present = base.execute(query) if base else ()
    for public, pair in groupby(merge(commands, present, key=itemgetter(0)), itemgetter(0)):
        first, *others = pair
        if first[1] is None:
            yield public, *first[2:-1], None, None
        elif not others or others[0][3:] != first[2]:
            yield public, others[0][2] if others else None, *first[2], first[1]


def load(db: apsw.Connection, settings: Settings, file: Path) -> None:
    """Apply the changes that `export` wrote."""
    db.create_scalar_function("indexable", lambda *texts: indexable(str(*texts)), 1)
    tables = load_tables(table_files(settings))
    last_row = db.execute("SELECT coalesce(max(row), 0) FROM history").get
    # An index is made sooner from all its rows than kept up through each.
    query = "SELECT name, sql FROM sqlite_schema WHERE (type, tbl_name) = ('index', 'history')"
    indexes = [] if last_row else db.execute(query).fetchall()
    for name, _ in indexes:
        db.execute(f"DROP INDEX {name}")
    removed = []
    for batch in pyarrow.parquet.ParquetFile(file).iter_batches(_ROWS_AT_ONCE, use_threads=False):
        added, updated = [], []
        for public, row, *stated, text in zip(*batch.to_pydict().values(), strict=True):
            if text is None:
                removed.append(row)
            elif row:
                updated.append((*stated, row))
            else:
                tool, *others = tools_of(text, tables) or [""]
                derived = text_key(text), tool, " ".join(others), history_template_of(text)
                added.append((text, public, *derived, *stated))
        db.executemany(f"UPDATE history SET ({_STATED}) = (?,?,?,?,?,?) WHERE row = ?", updated)
        db.executemany(
            f"INSERT INTO history (text, id, text_key, tool, other_tools, template, {_STATED})"
            " VALUES (?, ?, ?, nullif(?, ''), nullif(?, ''), nullif(?, ?1), ?, ?, ?, ?, ?, ?)",
            added,
        )
    for _, definition in indexes:
        db.execute(str(definition))
    if removed:  # FTS5 deletes by adding a note that names the words, so its index is made anew
        db.executemany("DELETE FROM history WHERE row = ?", zip(removed))
        db.execute("INSERT INTO history_fts (history_fts) VALUES ('delete-all')")
    # ASCII is indexed as it is, so it never leaves SQLite.
    db.execute(
        "INSERT INTO history_fts (rowid, text)"
        " SELECT row, iif(length(text) = octet_length(text), text, indexable(text))"
        " FROM history WHERE row > ? ORDER BY row",
        (0 if removed else last_row,),
    )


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
