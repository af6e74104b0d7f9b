"""Writeups as wholes: those that share a technique, and what one of them holds."""

import json
from typing import NamedTuple

from fieldvault.core.errors import BadInput, NotFound
from fieldvault.core.text import spelling_key
from fieldvault.serve.search.keyword.query import check_length
from fieldvault.serve.search.paging import LISTING_CHARS, Pager, Record, fill
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.snapshot.references import reference
from fieldvault.serve.tools.writeups.commands import command_record
from fieldvault.serve.tools.writeups.scripts import script_record

_PATHS_NAMED = 5


class Technique(NamedTuple):
    name: str
    type: str
    documents: list[int]  # rows, by file name


def find_technique(snapshot: Snapshot, text: str) -> Technique | None:
    """Find a technique by its name, else by a tag's spelling, else by a part of its name."""
    check_length(text)
    found = snapshot.db.execute(
        """SELECT name, type FROM (
               SELECT name, type, CASE
                   WHEN name = :text COLLATE NOCASE THEN 0
                   WHEN name = (SELECT technique FROM technique_spellings WHERE spelling = :key)
                       THEN 1
                   WHEN instr(lower(name), lower(:text))
                       AND name IN (SELECT technique FROM document_techniques) THEN 2
               END AS closeness FROM techniques)
           WHERE closeness NOT NULL ORDER BY closeness, name LIMIT 1""",
        {"text": text.strip(), "key": spelling_key(text)},
    ).get
    if found is None:
        return None
    rows = snapshot.db.execute(
        "SELECT row FROM document_techniques JOIN documents ON row = document"
        " WHERE technique = ? ORDER BY filename, id",
        (found[0],),
    )
    documents = [row for (row,) in rows]
    return Technique(found[0], found[1], documents) if documents else None


def writeup_record(snapshot: Snapshot, row: int) -> Record:
    id_, sha256, filename, path, title, type_, difficulty, tags, mode = snapshot.db.execute(
        "SELECT id, sha256, filename, path, title, writeup_type, difficulty, tags, mode"
        " FROM documents WHERE row = ?",
        (row,),
    ).get
    tools = snapshot.db.execute(
        "SELECT DISTINCT tool FROM commands WHERE document = ? AND tool NOT NULL ORDER BY 1", (row,)
    )
    return {
        "kind": "writeup",
        "id": id_,
        "reference": reference("document", id_, id_, sha256),
        "revision": sha256 or None,
        "filename": filename,
        "path": path,
        "title": title,
        "type": type_,
        "difficulty": difficulty,
        "tools": [tool for (tool,) in tools],
        "tags": sorted(
            {tag.lower() for tag in [*json.loads(tags), *[type_] * (mode == "unified")]}
        ),
        "truncated": False,
    }


def _group(technique: Technique, writeups: list[Record]) -> Record:
    return {
        "kind": "related",
        "technique": technique.name,
        "type": technique.type,
        "writeup_count": len(writeups),
        "total_writeup_count": len(technique.documents),
        "writeups": writeups,
    }


def unpaged_groups(snapshot: Snapshot, technique: str, limit: int) -> list[Record]:
    """Return a technique's writeups as the command line prints them. A negative limit is none."""
    found = find_technique(snapshot, technique)
    if found is None:
        return []
    rows = found.documents[: limit if limit >= 0 else None]
    records = [writeup_record(snapshot, row) for row in rows]
    return [_group(found, [record | {"document_id": record["id"]} for record in records])]


def search_related(
    vault: Vault, technique: str, limit: int, max_chars: int, cursor: str | None
) -> Record:
    pager = Pager(vault, ["related", technique], cursor)
    found = find_technique(pager.snapshot, technique)
    rows = enumerate(found.documents[pager.start :] if found else [], pager.start)
    filled = fill(rows, lambda row: writeup_record(pager.snapshot, row), limit, max_chars)
    groups = [_group(found, filled.records)] if found else []
    return pager.page(filled._replace(records=groups), query=technique)


def get_writeup_summary(vault: Vault, filename: str, cursor: str | None) -> Record:
    pager = Pager(vault, ["summary", filename], cursor)
    snapshot = pager.snapshot
    document = _document_named(snapshot, filename)
    in_order = "SELECT row FROM {} WHERE document = ? ORDER BY start, id"
    items = [
        (record_of, row)
        for table, record_of in (("commands", command_record), ("scripts", script_record))
        for (row,) in snapshot.db.execute(in_order.format(table), (document,))
    ]
    filled = fill(
        enumerate(items[pager.start :], pager.start),
        lambda item: item[0](snapshot, item[1], "filtered"),
        len(items),
        LISTING_CHARS,
    )
    return pager.page(filled, writeup=writeup_record(snapshot, document))


def _document_named(snapshot: Snapshot, name: str) -> int:
    [*found] = snapshot.db.execute(
        "SELECT row, path FROM documents WHERE filename = :name OR :name IN (path, './' || path)"
        " ORDER BY path",
        {"name": name},
    )
    if not found:
        raise NotFound(f"No writeup is named `{name[:200]}`.", "Give a hit's `path`.")
    if found[1:]:
        paths = ", ".join(f"./{path}" for _, path in found[:_PATHS_NAMED])
        raise BadInput(
            f"{len(found)} writeups are named `{name}`.", f"Give a path, such as one of: {paths}"
        )
    row: int = found[0][0]
    return row
