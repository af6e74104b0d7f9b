"""Kept history into a candidate: the runs that its base lacks as Parquet, then into SQLite."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import apsw
import pyarrow
import pyarrow.parquet

from fieldvault.core.histfile.entry import Circumstances
from fieldvault.core.startup import CollectorPaused
from fieldvault.guard.detect import Detector, detector_for
from fieldvault.pipeline.parse.tables import tables_for
from fieldvault.pipeline.sources.history.kept import KeptHistory, checksum, opened
from fieldvault.schemas.history import SELECT_RUNS, Run, Source, history_id
from fieldvault.schemas.settings import Settings
from fieldvault.serve.history.rows import add_runs

_ROWS_AT_ONCE = 20_000
_TEXTS = ("text", "cwd", "host", "runner")
_RUNS = pyarrow.schema(
    (name, pyarrow.string() if name in _TEXTS else pyarrow.int64()) for name in Run._fields
)
_REPLACED = f"{SELECT_RUNS} WHERE (id, time, file, r.position) = (?, ?, ?, ?)"


@CollectorPaused()
def export(settings: Settings, base: apsw.Connection | None, file: Path) -> bool:
    """Write the runs logged after the base; or, if that will not do, write all and return True."""
    with opened(settings) as kept:
        after = _continued_from(base, kept) if base else 0
        stated = {
            "log": (kept.last_run, str(kept.checksum)),
            "files": [(*kept.source(one), one.reading.decode()) for one in kept.files()],
        }
        schema = _RUNS.with_metadata({"history": json.dumps(stated)})
        rows = kept.rows("number > ?", after)
        with pyarrow.parquet.ParquetWriter(file, schema) as writer:
            while batch := [*islice(rows, _ROWS_AT_ONCE)]:
                _, *columns = zip(*_with_safe_names(kept, batch), strict=True)
                writer.write_batch(pyarrow.record_batch(columns, _RUNS))
    return not after


def _continued_from(base: apsw.Connection, kept: KeptHistory) -> int:
    """Return the base's last run if it and the later ones add up to kept history, or else 0."""
    last, total = base.execute("SELECT last_run, checksum FROM history_log").get or (0, b"0")
    sources = {*base.execute("SELECT number, name, shell, redacted FROM history_files")}
    if not last or not sources <= {*map(kept.source, kept.files())}:
        return 0
    later = [row[1:] for row in kept.rows("number > ?", last)]
    # A database's row is written when its command starts, and again when that ends.
    keys = [(history_id(text), *rest[:3]) for text, *rest in later if rest[3] is not None]
    replaced = base.executemany(_REPLACED, keys)
    return last if int(total) - checksum(replaced) + checksum(later) == kept.checksum else 0


def _with_safe_names(kept: KeptHistory, rows: list[Any]) -> Iterable[Any]:
    """Redact the rows' folders by today's rules, which kept history applies only to commands."""
    for file in kept.files():
        named = {Circumstances(*row[5:-1]) for row in rows if row[3] == file.number and row[5]}
        masked = {a: b for a, b in kept.rules.without_secrets(file.path, named).items() if a != b}
        if masked:
            rows = [(*row[:5], *masked.get(row[5:-1], row[5:-1]), row[-1]) for row in rows]
    return rows


@CollectorPaused()
def load(db: apsw.Connection, settings: Settings, file: Path) -> None:
    """Add what `export` wrote to the base that it continues, or to empty tables."""
    parquet = pyarrow.parquet.ParquetFile(file)
    stated = json.loads(parquet.schema_arrow.metadata[b"history"])
    last_row = db.execute("SELECT coalesce(max(row), 0) FROM history").get
    db.execute("DELETE FROM history_files; DELETE FROM history_log")
    db.execute("INSERT INTO history_log VALUES (?, CAST(? AS BLOB))", stated["log"])
    db.executemany(
        "INSERT INTO history_files VALUES (?, ?, ?, ?, CAST(? AS BLOB))", stated["files"]
    )
    # An index is made sooner from all its rows than kept up through each.
    query = "SELECT name, sql FROM sqlite_schema WHERE (type, tbl_name) = ('index', 'history')"
    indexes = [] if last_row else db.execute(query).fetchall()
    for name, _ in indexes:
        db.execute(f"DROP INDEX {name}")
    catalogue = tables_for(settings).catalogue
    sources = [Source(*one[:-1]) for one in stated["files"]]
    add_runs(db, _batches(parquet), sources, catalogue)
    for _, definition in indexes:
        db.execute(str(definition))
    _drop_unsafe(db, detector_for(settings), last_row)


def _drop_unsafe(db: apsw.Connection, detector: Detector, last_row: int) -> None:
    """Do without a derived value that looks like a secret, or the gate would stop every build."""
    for column in ("tool", "other_tools", "template"):
        new = f"FROM history WHERE row > {last_row} AND redacted AND {column} NOT NULL"
        values = [value for (value,) in db.execute(f"SELECT DISTINCT {column} {new}")]
        db.executemany(
            f"UPDATE history SET {column} = NULL WHERE row IN (SELECT row {new} AND {column} = ?)",
            ((values[index],) for index in detector.find_each(values)),
        )


def _batches(parquet: pyarrow.parquet.ParquetFile) -> Iterator[list[Any]]:
    for batch in parquet.iter_batches(_ROWS_AT_ONCE, use_threads=False):
        yield [*zip(*batch.to_pydict().values(), strict=True)]
