"""The parts of a snapshot: one SQLite file for the notes, and one for each sort of kept data.

A part is named after the loader of its kinds. Its vectors are one more file.
"""

from functools import cache
from pathlib import Path

import apsw

from fieldvault.schemas.kinds import KINDS, Kind
from fieldvault.schemas.store import NOTES

KEPT_PARTS = tuple(dict.fromkeys(kind.loader for kind in KINDS.values() if not kind.in_notes))


def kinds_of(part: str) -> list[Kind]:
    return [kind for kind in KINDS.values() if kind.loader == part]


def counted_tables(part: str) -> list[str]:
    """Return the tables of that part whose rows a manifest counts."""
    return [*(["documents"] if part == NOTES else []), *(kind.table for kind in kinds_of(part))]


def sql(name: str) -> str:
    return Path(__file__).with_name("sql").joinpath(name).read_text(encoding="utf-8")


def schema_of(part: str) -> str:
    """Return the SQL that creates a part.

    The notes' file has the other parts' tables too, empty, so that it is a whole database by
    itself. Where a snapshot has one of those parts, its tables hide the empty ones.
    """
    kinds = KINDS.values() if part == NOTES else kinds_of(part)
    names = [*(kind.schema for kind in kinds), *(["vectors.sql"] if part == NOTES else [])]
    return "\n".join(map(sql, dict.fromkeys(names)))


def attach_empty_tables(db: apsw.Connection) -> None:
    """Attach every table of today's format, empty, as `empty`. Earlier schemas hide them."""
    db.execute("ATTACH ':memory:' AS empty")
    db.deserialize("empty", _empty_database())


@cache
def _empty_database() -> bytes:
    db = apsw.Connection(":memory:")
    db.execute(schema_of(NOTES))
    return db.serialize("main")
