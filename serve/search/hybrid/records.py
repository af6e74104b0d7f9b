"""A hit as a page shows it."""

import re
from collections.abc import Sequence
from typing import Any

from fieldvault.serve.search.hybrid.coverage import CORPORA
from fieldvault.serve.search.hybrid.federation import LOCAL
from fieldvault.serve.search.hybrid.fusion import Hit, Search
from fieldvault.serve.search.keyword.corpus import chunk_text
from fieldvault.serve.search.keyword.highlight import Excerpt, Highlighter
from fieldvault.serve.search.paging import Record
from fieldvault.serve.snapshot.references import reference

_PICTURES = r"(?:(?:!\[|\s*</?(?:div|img|p|figure)\b).*\n+)+"


def record(hit: Hit, searches: Sequence[Search]) -> Record:
    snapshot, vault = hit.search.snapshot, hit.search.vault
    prefix = None if vault == LOCAL else vault
    if hit.kind == "history":
        path, text = snapshot.db.execute(
            "SELECT source, text FROM history WHERE row = ?", (hit.row,)
        ).get
        place = reference("history", hit.id, vault=prefix)
        line: Any = None
        title = section = purpose = None
    else:
        content = "t.start, t.end" if hit.kind == "passage" else "t.text, t.purpose"
        document_id, sha256, path, title, section, line, *found = snapshot.db.execute(
            f"SELECT d.id, d.sha256, d.path, d.title, s.name, t.line, {content}"
            f" FROM {CORPORA[hit.kind].table} t JOIN sections s USING (document, section)"
            " JOIN documents d ON d.row = t.document WHERE t.row = ?",
            (hit.row,),
        ).get
        is_passage = hit.kind == "passage"
        text, purpose = (chunk_text(snapshot, hit.document, *found), None) if is_passage else found
        place = reference("chunk" if is_passage else hit.kind, hit.id, document_id, sha256, prefix)
        if hit.kind != "command":
            text, lines_before = _excerpt(hit.search.highlighter(hit.kind), text or section)
            line += lines_before
    return {
        "kind": hit.kind,
        "reference": place,
        "path": path,
        "line": line,
        "title": title,
        "section": section,
        "snippet": text,
        "purpose": purpose or None,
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
        holders.update(
            search.snapshot.db.execute(
                f"SELECT DISTINCT {'source' if kind == 'history' else 'document'}"
                f" FROM {CORPORA[kind].table} t WHERE text_key = ? AND ({where.sql})",
                (text_key, *where.values),
            )
        )
    return len(holders)
