"""Passages of prose and pasted output."""

from collections.abc import Sequence
from typing import NamedTuple

from fieldvault.core.errors import BadInput
from fieldvault.schemas.kinds import PASSAGE
from fieldvault.serve.search.keyword import Match, Ranking
from fieldvault.serve.search.keyword.query import split_words
from fieldvault.serve.search.paging import Pager, Record
from fieldvault.serve.search.rows import chunk_text
from fieldvault.serve.search.scope import Scope
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.snapshot.references import reference

_QUESTION_CHARS = 500
_NOTICE = "Scores only order the hits. Read a hit's context before relying on its excerpt."


class _Chunk(NamedTuple):
    text: str
    id: int
    line: int
    section: str
    document_id: int
    path: str
    filename: str
    sha256: str
    writeup_type: str
    title: str


def _chunk(snapshot: Snapshot, row: int) -> _Chunk:
    document, start, end, *rest = snapshot.db.execute(
        """SELECT document, t.start, t.end, t.id, t.line, s.name,
                  d.id, path, filename, sha256, writeup_type, title
           FROM chunks t JOIN sections s USING (document, section)
           JOIN documents d ON d.row = document WHERE t.row = ?""",
        (row,),
    ).get
    return _Chunk(chunk_text(snapshot, document, start, end), *rest)


def prose_record(ranking: Ranking, match: Match) -> Record:
    chunk = _chunk(ranking.snapshot, match.row)
    lines_before = chunk.text.count("\n", 0, ranking.highlighter.best_offset(chunk.text))
    return {
        "reference": reference("chunk", chunk.id, chunk.document_id, chunk.sha256),
        "id": chunk.id,
        "section": chunk.section,
        "content": chunk.text,
        "source": {
            "filename": chunk.filename,
            "writeup_type": chunk.writeup_type,
            "title": chunk.title,
        },
        "path": chunk.path,
        "line": chunk.line + lines_before,
    }


def _knowledge_hit(ranking: Ranking, match: Match) -> Record:
    chunk = _chunk(ranking.snapshot, match.row)
    excerpt = ranking.highlighter.excerpt(chunk.text)
    return {
        "kind": "knowledge",
        "reference": reference("chunk", chunk.id, chunk.document_id, chunk.sha256),
        "id": chunk.id,
        "section": chunk.section,
        "content": excerpt.text or chunk.section,
        "source": {
            "document_id": chunk.document_id,
            "filename": chunk.filename,
            "writeup_type": chunk.writeup_type,
            "indexed_at": ranking.snapshot.manifest["built_at"][:19].replace("T", " "),
            "revision": chunk.sha256 or None,
        },
        "path": chunk.path,
        "line": chunk.line + excerpt.lines_before,
        "question_only": len(chunk.text) < _QUESTION_CHARS and chunk.text.rstrip().endswith("?"),
        "score": float(f"{ranking.ordered_score(match):.6g}"),
        "has_more_context": True,
        "truncated": False,
    }


def ranked_knowledge(
    vault: Vault,
    query: str,
    writeup_type: str | None,
    tags: Sequence[str] | None,
    limit: int,
    max_chars: int,
    cursor: str | None,
    required_terms: Sequence[str] | None = None,
) -> tuple[Record, Ranking]:
    """The page, and the ranking behind it, by which a terminal highlights."""
    if not split_words(query):
        raise BadInput("The query has no words to search for.")
    required = required_terms or []
    pager = Pager(vault, ["knowledge", query, writeup_type, tags or [], required], cursor)
    where = Scope(writeup_type=writeup_type, writeup_tags=tags).where(pager.snapshot, PASSAGE)
    ranking = Ranking(pager.snapshot, PASSAGE, query, where, required=required, repeats="drop")
    words, phrases = ranking.unmatched_words(), ranking.unmatched_required()
    page = pager.ranked_page(
        ranking,
        lambda match: _knowledge_hit(ranking, match),
        limit,
        max_chars,
        _NOTICE,
        unmatched_terms=[*dict.fromkeys([*words, *phrases])],
        unmatched_query_terms=words,
        unmatched_required_terms=phrases,
    )
    return page, ranking
