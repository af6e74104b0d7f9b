"""Conditions on a corpus's rows. They run inside the search, so they apply before the cut."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from fieldvault.serve.snapshot import Snapshot


class Where(NamedTuple):
    sql: str  # with a `?` for each value
    values: tuple[str | int | float, ...] = ()


EVERYTHING = Where("1")


def all_of(*conditions: Where | None) -> Where:
    given = [where for where in conditions if where and where != EVERYTHING]
    return Where(
        " AND ".join(f"({where.sql})" for where in given) or EVERYTHING.sql,
        tuple(value for where in given for value in where.values),
    )


def in_documents(*conditions: Where | None) -> Where:
    """Rows whose document, `d`, meets every condition."""
    where = all_of(*conditions)
    if where == EVERYTHING:
        return where
    return Where(f"t.document IN (SELECT d.row FROM documents d WHERE {where.sql})", where.values)


def equals(column: str, value: str | None) -> Where | None:
    return Where(f"{column} = ?", (value,)) if value else None


def tagged(tags: Iterable[str] | None) -> Where | None:
    """Documents that have every tag, in any case and with or without its `#`."""
    wanted = sorted({tag.strip().lstrip("#").lower() for tag in tags or ()})
    if not wanted:
        return None
    return Where(
        "d.row IN (SELECT document FROM document_tags WHERE tag IN (SELECT value FROM json_each(?))"
        " GROUP BY document HAVING count(*) = ?)",
        (json.dumps(wanted), len(wanted)),
    )


def in_writeups(
    writeup_type: str | None, challenge_type: str | None, tags: Iterable[str] | None
) -> Where:
    return in_documents(
        equals("d.writeup_type", writeup_type),
        equals("d.challenge_type", challenge_type),
        tagged(tags),
    )


def canonical_tool(snapshot: Snapshot, name: str) -> str:
    """`nxc` is `netexec`. Any other name is its own, in lower case."""
    name = name.strip().lower()
    known: str | None = snapshot.db.execute(
        "SELECT tool FROM tool_aliases WHERE alias = ?", (name,)
    ).get
    return known or name
