"""Can the detector find a secret in anything that the candidate stores?

The columns come from the database's own schema, so a new one cannot be forgotten. A row is passed
over only if it, or the row that it belongs to, says that its source opted out of redaction.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

import apsw

from fieldvault.guard.detect import Detector, detector_for
from fieldvault.pipeline.gate import Candidate, Verdict
from fieldvault.schemas.settings import Settings
from fieldvault.serve.snapshot import Snapshot

_NAMED = 5
_ALL = slice(None)
_VALUES_AT_ONCE = 20_000
_COMPRESSED = "compressed"  # the name of a BLOB that holds text
# The release's vocabulary, with the user's `index.tables`. No word of a source reaches these.
_OF_NO_SOURCE = {"meta", "categories", "tools", "tool_aliases", "techniques", "technique_spellings"}
_DIGESTS = ("identity", "sha256", "digest")

Written = Mapping[str, list[Any]] | None  # primary keys by table, or None for every row


class Table(NamedTuple):
    schema: str
    name: str
    types: dict[str, str]  # by column
    key: list[str]
    owners: dict[str, str]  # the table whose `row` a column holds


def check(candidate: Candidate) -> Verdict:
    each = leaks(candidate, candidate.plan.settings, candidate.written, candidate.share)
    if found := [*islice(each, _NAMED)]:
        return Verdict(
            False,
            f"Secrets survived redaction: {'; '.join(dict.fromkeys(found))}.",
            "Remove them from the source, or list harmless ones in redaction.exceptions.",
        )
    return Verdict(True, "No secret was found in any column of the rows that were written.")


def leaks(
    snapshot: Snapshot, settings: Settings, parts: Mapping[str, Written], share: slice = _ALL
) -> Iterator[str]:
    """Yield where each secret in those rows is, and the rule that found it, never its value."""
    theirs = detector_for(settings)
    # A user's own rule, for 32 hex digits say, is not about our digests.
    built_in = detector_for(settings.with_built_in_rules())
    for part, written in parts.items():
        tables = _tables(snapshot.db, f"{part}_part")
        for table in (table for name, table in tables.items() if name not in _OF_NO_SOURCE):
            redacted = _is_redacted(table, tables)
            for column, kind in table.types.items():
                if "TEXT" in kind or column == _COMPRESSED:
                    detector = built_in if column.endswith(_DIGESTS) else theirs
                    if rows := _rows(table, written, redacted):
                        yield from _in_column(snapshot, table, column, rows, share, detector)


def _tables(db: apsw.Connection, schema: str) -> dict[str, Table]:
    """Describe the tables that hold rows, whole texts first: those give the best places."""
    tables = {}
    listed = "SELECT name FROM pragma_table_list WHERE schema = ? AND type = 'table'"
    for (name,) in [*db.execute(f"{listed} AND name NOT LIKE 'sqlite%' ORDER BY 1", (schema,))]:
        columns = [
            *db.execute("SELECT name, type, pk FROM pragma_table_info(?, ?)", (name, schema))
        ]
        types = {column: kind.upper() for column, kind, _ in columns}
        stated = 'SELECT "from", "table" FROM pragma_foreign_key_list(?, ?)'
        owners = {"document": "documents"} if "document" in types else {}
        owners |= dict(db.execute(stated, (name, schema)))
        key = [column for column, _, in_key in columns if in_key]
        tables[name] = Table(schema, name, types, key, owners)
    return dict(sorted(tables.items(), key=lambda item: _COMPRESSED not in item[1].types))


def _is_redacted(table: Table, tables: dict[str, Table]) -> str:
    """Return the condition under which a row must be clean, or "" if that is always."""
    if "redacted" in table.types:
        return f"{table.name}.redacted"
    for column, owner in table.owners.items():
        if owner in tables and owner != table.name and (its := _is_redacted(tables[owner], tables)):
            owned = f"SELECT {its} FROM {table.schema}.{owner} WHERE rowid = {table.name}.{column}"
            return f"coalesce(({owned}), 1)"
    return ""


def _rows(table: Table, written: Written, redacted: str) -> tuple[str, tuple[str, ...]] | None:
    """Return the FROM and WHERE of the rows to read, with their values; or None for no row."""
    rows = f"FROM {table.schema}.{table.name} WHERE {redacted or 1}"
    if written is None or not table.key:  # without a key, what is written is not recorded
        return rows, ()
    if table.name not in written:
        return None
    values = ", ".join(f"value ->> {place}" for place in range(len(table.key)))
    among = f"({', '.join(table.key)}) IN (SELECT {values} FROM json_each(?))"
    return f"{rows} AND {among}", (json.dumps(written[table.name]),)


def _in_column(
    snapshot: Snapshot,
    table: Table,
    column: str,
    rows: tuple[str, tuple[str, ...]],
    share: slice,
    detector: Detector,
) -> Iterator[str]:
    source, bound = rows
    query = f'SELECT "{column}" {source} AND "{column}" NOT NULL'
    stored = islice(snapshot.db.execute(query, bound), share.start, None, share.step)
    values = (value for (value,) in stored)
    texts: Iterator[tuple[Any, str]]
    if column == _COMPRESSED:
        texts = ((value, snapshot.decompress(value).decode()) for value in values)
    else:
        texts = _suspects(values, "JSON" in table.types[column], detector)
    for value, text in texts:
        for finding in detector.find(text)[:_NAMED]:
            row = snapshot.db.execute(f'SELECT * {source} AND "{column}" = ?', (*bound, value))
            stated = dict(zip(table.types, next(row), strict=False))
            lines = text.count("\n", 0, finding.start) + 1 if column == _COMPRESSED else None
            yield _place(snapshot, table, stated, lines, finding.rule, detector)


def _suspects(
    values: Iterator[Any], is_json: bool, detector: Detector
) -> Iterator[tuple[Any, str]]:
    """Yield each text in which the detector finds a secret, with the stored value that holds it."""
    while batch := dict.fromkeys(islice(values, _VALUES_AT_ONCE)):
        holders = {
            text: value
            for value in batch
            for text in (_strings(json.loads(value)) if is_json else [str(value)])
        }
        texts = [*holders]
        for index in detector.find_each(texts):
            yield holders[texts[index]], texts[index]


def _strings(value: Any) -> Iterable[str]:
    if isinstance(value, dict | list):
        items = [*value, *value.values()] if isinstance(value, dict) else value
        return [text for item in items for text in _strings(item)]
    return [value] if isinstance(value, str) else []


def _place(
    snapshot: Snapshot,
    table: Table,
    row: dict[str, Any],
    line: int | None,
    rule: str,
    detector: Detector,
) -> str:
    if table.name != "documents" and "document" not in row:
        return f"{table.name}:{row.get('id', row.get('row', ''))}".removesuffix(":")
    query = "SELECT path FROM documents WHERE row = ?"
    path = detector.redact(
        str(snapshot.db.execute(query, (row.get("document") or row["row"],)).get)
    )
    return f"{path}:{line or row.get('line', 1)} ({rule})"
