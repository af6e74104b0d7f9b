"""A hit as a page shows it."""

import json
import re
from collections.abc import Sequence

from fieldvault.schemas.kinds import HISTORY, KINDS
from fieldvault.serve.history.runs import hit_keys
from fieldvault.serve.search.hybrid.federation import LOCAL
from fieldvault.serve.search.hybrid.fusion import Hit, Search
from fieldvault.serve.search.hybrid.snippets import hidden_match, snippet
from fieldvault.serve.search.keyword.highlight import Excerpt
from fieldvault.serve.search.paging import Record
from fieldvault.serve.search.rows import chunk_text, read_row
from fieldvault.serve.search.sentences import Sentence, lines_of, sentences
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.references import reference


def record(hit: Hit, searches: Sequence[Search]) -> Record:
    snapshot, vault, kind = hit.search.snapshot, hit.search.vault, KINDS[hit.kind]
    text, shown = read_row(snapshot, kind, hit.row)
    if "command" not in (kind.reads_as, shown.get("role")):
        text, lines_before = _excerpt(hit, text)
        text = text or shown.get("section") or ""
        if kind.in_notes:  # a turn is one line of its transcript
            shown["line"] += lines_before
    note = snapshot.db.execute("SELECT id, sha256 FROM documents WHERE row = ?", (hit.document,))
    document_id, sha256 = note.get or (None, None)
    prefix, time = None if vault == LOCAL else vault, 0
    if kind is HISTORY:
        circumstances, time = hit_keys(snapshot, hit.row, hit.search.scope)
        shown |= circumstances
    return {
        "kind": hit.kind,
        "reference": reference(kind.reference, hit.id, document_id, sha256, prefix, time),
        **dict.fromkeys(("path", "line", "title", "section")),
        "snippet": text,
        "purpose": None,
        "date": None,
        **shown,
        "score": round(hit.score, 4),
        "sources": sum(_sources(search, hit.text_key) for search in searches) or 1,
        "vault": vault,
    }


def _excerpt(hit: Hit, text: str) -> Excerpt:
    """Return the part of a row's text to show, and how many lines down its best match is."""
    search, kind = hit.search, KINDS[hit.kind]
    highlighter = search.highlighter(hit.kind)
    if kind.reads_as == "script":
        return highlighter.excerpt(text)
    passage = _passage(search.snapshot, hit.row) if kind.in_notes else sentences(text.encode())
    rarity = search.matchers[hit.kind].rarity if hit.kind in search.matchers else {}
    cosines = search.near.windows(hit.kind, hit.row) if search.near else ()
    excerpt = snippet(passage, highlighter, rarity, cosines, search.asks_why)
    if highlighter.spans(excerpt.text) or (hit.cosine or 0) > hit.share:
        return excerpt
    return hidden_match(text, highlighter) or _property(hit) or excerpt


def _property(hit: Hit) -> Excerpt | None:
    """Return the line of front matter that matches. It is indexed with a note's first passage."""
    if hit.kind != "passage":
        return None
    snapshot = hit.search.snapshot
    position, line, body_start = snapshot.db.execute(
        "SELECT position, line, body_start FROM chunks t JOIN documents d ON d.row = document"
        " WHERE t.row = ?",
        (hit.row,),
    ).get
    front_matter = chunk_text(snapshot, hit.document, 0, 0 if position else body_start)
    # The title and the tags would say nothing that the hit does not.
    properties = re.sub(
        r"(?m)^(?:title|tags)\b.*(?:\n[ -].*)*", lambda m: "\n" * m[0].count("\n"), front_matter
    )
    found = hidden_match(properties, hit.search.highlighter(hit.kind))
    return found and found._replace(lines_before=found.lines_before + 1 - line)


def _sources(search: Search, text_key: int) -> int:
    """How many of the notes and history files in scope hold this text."""
    holders: set[tuple[int | str]] = set()
    for kind in search.kinds:
        where = search.scope.where(search.snapshot, kind)
        sql = f"SELECT {kind.origin} FROM {kind.table} t WHERE text_key = ? AND ({where.sql})"
        holders.update(search.snapshot.db.execute(sql, (text_key, *where.values)))
    return len(holders)


def _passage(snapshot: Snapshot, row: int) -> list[Sentence]:
    """Return a passage's sentences, and its lines of code and of output."""
    sql = "SELECT document, line, start, end, pasted FROM chunks WHERE row = ?"
    document, line, start, end, pasted = snapshot.db.execute(sql, (row,)).get
    code = snapshot.db.execute(
        "SELECT line, text FROM commands WHERE document = ?1 AND start < ?2"
        " UNION ALL SELECT line, text FROM scripts WHERE document = ?1 AND start < ?2",
        (document, end),
    )
    edges = [at - start for at in json.loads(pasted)]
    return sentences(snapshot.text(document)[start:end], edges, lines_of(code), line)
