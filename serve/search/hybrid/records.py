"""A hit as a page shows it."""

import re
from collections.abc import Sequence

from fieldvault.schemas.kinds import KINDS
from fieldvault.serve.search.hybrid.federation import LOCAL
from fieldvault.serve.search.hybrid.fusion import Hit, Search
from fieldvault.serve.search.keyword.highlight import Excerpt, Highlighter
from fieldvault.serve.search.paging import Record
from fieldvault.serve.search.rows import read_row
from fieldvault.serve.snapshot.references import reference

_PICTURES = r"(?:(?:!\[|\s*</?(?:div|img|p|figure)\b).*\n+)+"


def record(hit: Hit, searches: Sequence[Search]) -> Record:
    snapshot, vault, kind = hit.search.snapshot, hit.search.vault, KINDS[hit.kind]
    text, shown = read_row(snapshot, kind, hit.row)
    if kind.reads_as != "command":
        text, lines_before = _excerpt(hit.search.highlighter(hit.kind), text or shown["section"])
        if shown.get("line"):
            shown["line"] += lines_before
    note = snapshot.db.execute("SELECT id, sha256 FROM documents WHERE row = ?", (hit.document,))
    document_id, sha256 = note.get or (None, None)
    prefix = None if vault == LOCAL else vault
    return {
        "kind": hit.kind,
        "reference": reference(kind.reference, hit.id, document_id, sha256, prefix),
        **dict.fromkeys(("path", "line", "title", "section")),
        "snippet": text,
        "purpose": None,
        **shown,
        "score": round(hit.score, 4),
        "sources": sum(_sources(search, hit.text_key) for search in searches) or 1,
        "vault": vault,
    }


def _excerpt(highlighter: Highlighter, text: str) -> Excerpt:
    """Pictures that open a passage would fill it with URLs, so they stay only if they match."""
    pictures = re.match(_PICTURES, text)
    rest = text[pictures.end() :] if pictures else ""
    if (
        not pictures
        or not rest.strip()
        or (highlighter.spans(text) and not highlighter.spans(rest))
    ):
        return highlighter.excerpt(text)
    excerpt, lines_before = highlighter.excerpt(rest)
    return Excerpt(excerpt, lines_before + pictures[0].count("\n"))


def _sources(search: Search, text_key: int) -> int:
    """How many of the notes and history files in scope hold this text."""
    holders: set[tuple[int | str]] = set()
    for kind in search.kinds:
        where = search.scope.where(search.snapshot, kind)
        sql = f"SELECT {kind.origin} FROM {kind.table} t WHERE text_key = ? AND ({where.sql})"
        holders.update(search.snapshot.db.execute(sql, (text_key, *where.values)))
    return len(holders)
