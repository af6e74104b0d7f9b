"""Documents into and out of a candidate database. Full and incremental builds share all of it."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import apsw

from fieldvault.pipeline.parse.tables import Tables
from fieldvault.pipeline.sources.inputs import Input
from fieldvault.schemas.kinds.notes import NOTE_CONTEXT
from fieldvault.schemas.links import link_name, link_names
from fieldvault.schemas.parts import kinds_of
from fieldvault.schemas.records import section_name
from fieldvault.schemas.store import NOTES

Parsed = dict[str, Any]  # a row of Parquet: a Document, with its records as dicts
_KINDS = kinds_of(NOTES)
_BY_DOCUMENT = """SELECT t.name FROM sqlite_schema t, pragma_table_info(t.name) c
    WHERE t.type = 'table' AND c.name = 'document'"""
_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def load_tables_into(db: apsw.Connection, tables: Tables) -> None:
    for table, rows in {
        "categories": tables.categories,
        "tools": tables.tools,
        "tool_aliases": tables.aliases,
        "techniques": tables.techniques,
        "technique_spellings": tables.spellings,
        "meta": {"catalogue": tables.catalogue.additions},
    }.items():
        _insert(db, table, sorted(rows.items()))


def add_document(db: apsw.Connection, item: Input, document: Parsed) -> None:
    row = _next_row(db, "documents")
    stated = document | {
        "row": row,
        "filename": item.path.rpartition("/")[2],
        "overrides": item.overrides,
        "tags": _json(document["tags"]),
        "aliases": _json(document["aliases"]),
    }
    db.execute(
        """INSERT INTO documents VALUES (
            :row, :id, :identity, :path, :filename, :sha256, :mode, :type_folder, :redacted,
            :overrides, :title, :writeup_type, :challenge_type, :difficulty, :status, :note_type,
            :date, :summary, :tags, :aliases, :front_matter, :front_matter_error, :body_start,
            :word_count, :characters)""",
        stated,
    )
    _insert(db, "texts", [(row, document["compressed"])])
    tags = sorted({tag.lower() for tag in document["tags"]})
    _insert(db, "document_tags", [(tag, row) for tag in tags])
    names = sorted(link_names(item.path, document["aliases"]))
    _insert(db, "document_names", [(name, row) for name in names])
    _insert(db, "document_techniques", [(name, row) for name in sorted({*document["techniques"]})])
    _insert(db, "sections", [_section(row, *pair) for pair in enumerate(document["sections"])])
    _insert(db, "links", [_link(row, link) for link in document["links"]])
    _add_chunks(db, row, document)
    _add_commands(db, row, document)
    _add_scripts(db, row, document)
    _index(db, row)


def remove_documents(db: apsw.Connection, identities: Sequence[str]) -> None:
    listed = "SELECT row FROM documents WHERE identity IN (SELECT value FROM json_each(?))"
    removed = [row for (row,) in db.execute(listed, (_json(identities),))]
    for row in removed:
        _index(db, row, "delete")
    among = "IN (SELECT value FROM json_each(:rows))"
    statements = [
        "DELETE FROM command_tools"
        f" WHERE command IN (SELECT row FROM commands WHERE document {among})",
        *(f"DELETE FROM {table} WHERE document {among}" for (table,) in db.execute(_BY_DOCUMENT)),
        f"DELETE FROM documents WHERE row {among}",
    ]
    if removed:
        db.execute(";".join(statements), {"rows": _json(removed)})


def _insert(db: apsw.Connection, table: str, rows: list[Any]) -> None:
    if rows:
        db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)


def _next_row(db: apsw.Connection, table: str) -> int:
    row: int = db.execute(f"SELECT coalesce(max(row), 0) + 1 FROM {table}").get
    return row


def _section(document: int, index: int, section: Parsed) -> tuple[Any, ...]:
    level, headings, line, start, end = section.values()
    return document, index, level, section_name(headings), _json(headings), line, start, end


def _link(document: int, link: Parsed) -> tuple[Any, ...]:
    line, start, end, kind, target, heading = link.values()
    return document, start, end, line, kind, target, heading, link_name(target)


def _records(
    db: apsw.Connection, kind: str, document: int, parsed: Parsed
) -> Iterator[tuple[tuple[int, int, int, int], Any]]:
    """Yield each record's leading columns, which the kinds share, and its own values."""
    pairs = zip(parsed[f"{kind}_keys"], parsed[f"{kind}s"], strict=True)
    for row, (keys, record) in enumerate(pairs, _next_row(db, f"{kind}s")):
        yield (row, keys["id"], document, keys["text_key"]), record.values()


def _add_chunks(db: apsw.Connection, document: int, parsed: Parsed) -> None:
    rows = []
    for position, (leading, values) in enumerate(_records(db, "chunk", document, parsed)):
        section, line, start, end, pasted = values
        rows.append((*leading, section, position, line, start, end, _json(pasted)))
    _insert(db, "chunks", rows)


def _add_commands(db: apsw.Connection, document: int, parsed: Parsed) -> None:
    rows, uses = [], []
    for leading, values in _records(db, "command", document, parsed):
        section, line, start, text, template, purpose, shell, tools = values
        tool = tools[0] if tools else None
        distinct_template = None if template == text else template
        rows.append((*leading, section, line, start, tool, shell, text, distinct_template, purpose))
        uses += [(name, leading[0]) for name in dict.fromkeys(tools)]
    _insert(db, "commands", rows)
    _insert(db, "command_tools", uses)


def _add_scripts(db: apsw.Connection, document: int, parsed: Parsed) -> None:
    rows = []
    for leading, values in _records(db, "script", document, parsed):
        section, line, start, code, language, purpose, libraries = values
        rows.append((*leading, section, line, start, language, _json(libraries), purpose, code))
    _insert(db, "scripts", rows)


def _index(db: apsw.Connection, document: int, command: str | None = None) -> None:
    """Add a document's rows to the full-text indexes; with FTS5's `delete`, take them out."""
    text, note = db.execute(
        f"SELECT zstd_decompress(compressed, 0), {NOTE_CONTEXT}"
        " FROM documents d JOIN texts ON document = row WHERE row = ?",
        (document,),
    ).get
    values = {"document": document, "text": text, "note": note}
    for kind in _KINDS:
        columns = ", ".join([kind.fts, "rowid", *(column.name for column in kind.columns)])
        rows = kind.index_rows(db, "t.document = :document", values)
        _insert(db, f"{kind.fts} ({columns})", [(command, *row) for row in rows])
