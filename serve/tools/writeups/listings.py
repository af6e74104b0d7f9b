"""Counts over a whole snapshot. Those that take no filter are computed once for each."""

from collections.abc import Mapping
from typing import Any

from fieldvault.schemas.kinds.notes import WRITEUP_TAGS
from fieldvault.serve.search.paging import Record, listing_page
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault

_TOP_TOOLS = 10
_CATEGORY = "coalesce((SELECT category FROM tools WHERE name = tool), 'misc')"


def _records(snapshot: Snapshot, sql: str, values: Mapping[str, Any] | None = None) -> list[Record]:
    """Return the rows as records, keyed by the statement's own column names."""
    rows = snapshot.db.execute(sql, values)
    return [dict(zip((c[0] for c in rows.get_description()), row, strict=True)) for row in rows]


def tools(snapshot: Snapshot, writeup_type: str | None = None) -> list[Record]:
    """Every tool in use. One that only the shell's history has counts no commands."""
    return _records(
        snapshot,
        f"""SELECT tool AS name, {_CATEGORY} AS category, sum(uses) AS command_count FROM (
                SELECT tool, count(*) AS uses FROM command_tools
                WHERE :type IS NULL OR command IN (
                    SELECT t.row FROM commands t JOIN documents d ON d.row = document
                    WHERE writeup_type = :type)
                GROUP BY tool
                UNION ALL SELECT DISTINCT tool, 0 FROM history WHERE tool NOT NULL)
            GROUP BY tool ORDER BY command_count DESC, name""",
        {"type": writeup_type},
    )


def categories(snapshot: Snapshot) -> list[Record]:
    return _records(
        snapshot,
        f"""SELECT name, description, coalesce(tools, 0) AS tool_count,
                   coalesce(commands, 0) AS command_count
            FROM categories LEFT JOIN (
                SELECT {_CATEGORY} AS name, count(DISTINCT tool) AS tools,
                       count(DISTINCT command) AS commands
                FROM command_tools GROUP BY 1) USING (name)
            ORDER BY command_count DESC, name""",
    )


def tags(snapshot: Snapshot) -> list[Record]:
    return _records(
        snapshot,
        f"""SELECT tag AS name, count(*) AS writeup_count,
                  sum((SELECT count(*) FROM commands WHERE document = t.document)) AS command_count
           FROM {WRITEUP_TAGS} t GROUP BY tag ORDER BY writeup_count DESC, name""",
    )


def libraries(snapshot: Snapshot) -> list[Record]:
    return _records(
        snapshot,
        """SELECT min(value) AS library, count(DISTINCT t.row) AS count
           FROM scripts t, json_each(t.libraries) GROUP BY lower(value) ORDER BY 2 DESC, 1""",
    )


def techniques(snapshot: Snapshot) -> list[Record]:
    return _records(
        snapshot,
        """SELECT technique, type, count(*) AS writeup_count
           FROM document_techniques JOIN techniques ON name = technique
           GROUP BY technique ORDER BY writeup_count DESC, technique""",
    )


def in_category(records: list[Record], category: str | None) -> list[Record]:
    return [record for record in records if not category or record["category"] == category]


def with_writeups(records: list[Record], fewest: int) -> list[Record]:
    return [record for record in records if record["writeup_count"] >= fewest]


def stats(snapshot: Snapshot) -> Record:
    from fieldvault.serve.tools.history import summary

    def counts(what: str, table: str) -> dict[str, int]:
        sql = f"SELECT {what}, count(*) FROM {table} GROUP BY 1 ORDER BY 2 DESC, 1"
        return dict(snapshot.db.execute(sql))

    by_type = counts("writeup_type", "documents")
    by_category = counts(_CATEGORY, "commands")
    by_language = counts("language", "scripts")
    in_use = snapshot.derived(tools)
    everyday = counts("name", "tools WHERE category = 'misc'")
    notable = [t["name"] for t in in_use if t["command_count"] and t["name"] not in everyday]
    chunks = snapshot.db.execute("SELECT count(*) FROM chunks").get
    return {
        "writeups": {
            "total": sum(by_type.values()),
            "boxes": by_type.get("box", 0),
            "challenges": by_type.get("challenge", 0),
            "sherlocks": by_type.get("sherlock", 0),
        },
        "commands": {"total": sum(by_category.values()), "by_category": by_category},
        "scripts": {"total": sum(by_language.values()), "by_language": by_language},
        "tools": {"total": len(in_use), "top_10": notable[:_TOP_TOOLS]},
        "chunks": {"total": chunks} if chunks else None,
        "history": summary(snapshot),
    }


def list_tools(
    vault: Vault, category: str | None, writeup_type: str | None, **paging: Any
) -> Record:
    snapshot = vault.snapshot()
    found = in_category(tools(snapshot, writeup_type), category)
    return listing_page(snapshot, [tool for tool in found if tool["command_count"]], **paging)


def list_tags(vault: Vault, min_count: int, **paging: Any) -> Record:
    snapshot = vault.snapshot()
    found = with_writeups(snapshot.derived(tags), min_count)
    return listing_page(snapshot, found, **paging)


def list_techniques(vault: Vault, min_writeups: int, **paging: Any) -> Record:
    snapshot = vault.snapshot()
    found = with_writeups(snapshot.derived(techniques), min_writeups)
    return listing_page(snapshot, found, **paging)


def list_libraries(vault: Vault, **paging: Any) -> Record:
    snapshot = vault.snapshot()
    return listing_page(snapshot, snapshot.derived(libraries), **paging)


def list_categories(vault: Vault) -> Record:
    snapshot = vault.snapshot()
    found = snapshot.derived(categories)
    return listing_page(snapshot, found, len(found), None)


def vault_stats(vault: Vault) -> Record:
    return vault.snapshot().derived(stats)
