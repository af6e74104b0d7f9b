"""Notes and passages for a query: the shared rankings, weighed by status and by title."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fieldvault.schemas.kinds import PASSAGE
from fieldvault.schemas.links import link_key
from fieldvault.serve.notes.note import Note, notes_in_rows, select_notes, text_of
from fieldvault.serve.search.keyword import Ranking
from fieldvault.serve.search.keyword.query import parse_query
from fieldvault.serve.search.scope import Scope, Where
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault

_POOL = 50  # the best notes by text, among which a title can still change the order
_TEXT_POINTS = 3  # for the best text, on top of the 1 that any match earns
_BODY_POINTS = 2
_ID_POINTS = 3
_TAG_POINTS = 5
_TITLE_POINTS = 10
_WHOLE_TITLE_POINTS = 5

_Scored = tuple[int, int, float]  # a chunk's row, its document's row and its score


class Search(NamedTuple):
    query: str
    scope: Scope
    limit: int
    stale_weight: float


class Hit(NamedTuple):
    note: Note
    chunk: int  # its row
    score: float


class Found(NamedTuple):
    hits: list[Hit]
    by_keyword: bool
    notice: str | None = None


def by_keyword(snapshot: Snapshot, search: Search) -> Found:
    """Rank notes by their best passage and by their names, with one hit for each note."""
    if not search.query.strip():
        return Found([], by_keyword=True)
    ranking = _ranking(snapshot, search)
    pool = _leading(snapshot, _keyword_scores(ranking), max(search.limit, _POOL), per_note=True)
    hits = [
        hit._replace(score=1 + _TEXT_POINTS * hit.score + _name_points(hit.note, search.query))
        for hit in pool
    ]
    if len(hits) < search.limit:
        hits += _inside_words(snapshot, search, found={hit.note.row for hit in hits})
    meant = ranking.did_you_mean()
    return Found(_best(hits, search), True, f"Did you mean: {meant}?" if meant else None)


def _inside_words(snapshot: Snapshot, search: Search, found: set[int]) -> Iterator[Hit]:
    """Scan for the query inside longer words, since the index knows words by their starts.

    These score under 1, below every whole word.
    """
    wanted = search.query.strip().lower()
    notes = select_notes(snapshot, *search.scope.notes)
    for note in (note for note in notes if note.row not in found):
        points = (
            _TITLE_POINTS * (wanted in note.title.lower())
            + _TAG_POINTS * any(wanted in tag.lower() for tag in note.tags)
            + _ID_POINTS * (wanted in note.id.lower())
            + _BODY_POINTS * (wanted in text_of(snapshot, note, note.body_start).lower())
        )
        if points:
            first = snapshot.db.execute(
                "SELECT min(row) FROM chunks WHERE document = ?", [note.row]
            )
            yield Hit(note, first.get, 0.5 + points / 50)


def by_meaning(
    vault: Vault, snapshot: Snapshot, search: Search, *, hyde: bool, per_note: bool
) -> Found:
    """Rank passages by cosine. With no model, keywords answer instead, and the notice says so."""
    from fieldvault.core.errors import ModelUnavailable
    from fieldvault.serve.search.semantic.query import similar_passages

    if not search.query.strip():
        return Found([], by_keyword=False)
    scores: Iterable[_Scored]
    try:
        scores, notice = similar_passages(
            vault, snapshot, search.query, scope=search.scope, hyde=hyde
        )
        fell_back = False
    except ModelUnavailable as reason:
        scores, fell_back = _keyword_scores(_ranking(snapshot, search)), True
        notice = f"Ranked by keywords, so `similarity` is not a cosine. {reason}"
    hits = _leading(snapshot, scores, search.limit, per_note)
    return Found(_best(hits, search), fell_back, notice)


def coverage(snapshot: Snapshot, query: str, note: Note) -> float:
    """The share of the query's words that the note holds."""
    words = parse_query(query).words
    within = Ranking(snapshot, PASSAGE, query, Where("t.document = ?", (note.row,)))
    return round(1 - len(within.unmatched_words()) / len(words), 2) if words else 1.0


def _ranking(snapshot: Snapshot, search: Search) -> Ranking:
    # Any word matches, since a note may hold the query's words in different sections.
    where = search.scope.where(snapshot, PASSAGE)
    return Ranking(snapshot, PASSAGE, search.query, where, any_terms=True)


def _keyword_scores(ranking: Ranking) -> Iterator[_Scored]:
    """Yield scores from 1 down, since raw BM25 is near zero for common words in a small vault."""
    best, scale, previous = None, 1.0, 1.0
    for match in ranking.matches():
        if best is None:
            best = match
        elif best.is_literal and not match.is_literal:
            best, scale = match, previous / 2
        previous = min(previous, scale * (match.score / best.score if best.score else 1))
        document = ranking.snapshot.db.execute(
            "SELECT document FROM chunks WHERE row = ?", (match.row,)
        ).get
        yield match.row, document, previous


def _leading(
    snapshot: Snapshot, scores: Iterable[_Scored], count: int, per_note: bool
) -> list[Hit]:
    """The first `count` that are not stale, and the first `count` stale ones among those.

    Weighing only lowers a stale score, so nothing further down can reach the top `count`.
    """
    taken: list[_Scored] = []
    is_stale: dict[int, bool] = {}
    room = {False: count, True: count}
    for chunk, document, score in scores:
        if document not in is_stale:
            status = snapshot.db.execute("SELECT status FROM documents WHERE row = ?", (document,))
            is_stale[document] = status.get == "stale"
        elif per_note:
            continue
        if room[is_stale[document]]:
            room[is_stale[document]] -= 1
            taken.append((chunk, document, score))
        if not room[False]:
            break
    notes = notes_in_rows(snapshot, (document for _, document, _ in taken))
    return [Hit(notes[document], chunk, score) for chunk, document, score in taken]


def _best(hits: Iterable[Hit], search: Search) -> list[Hit]:
    weights = {"stale": search.stale_weight}
    weighed = [
        hit._replace(score=round(hit.score * weights.get(hit.note.status, 1), 4)) for hit in hits
    ]
    return sorted(weighed, key=lambda hit: -hit.score)[: search.limit]


def _name_points(note: Note, query: str) -> int:
    """Score a note's names for holding the query at a word's start: `cat`, not `authentication`."""
    wanted = link_key(" ".join(query.split()))
    is_in = re.compile(rf"(?<![a-z0-9]){re.escape(wanted)}").search
    titles = [link_key(title) for title in (note.title, *note.aliases)]
    return (
        _WHOLE_TITLE_POINTS * (wanted in titles)
        + _TITLE_POINTS * any(map(is_in, titles))
        + _TAG_POINTS * any(is_in(link_key(tag)) for tag in note.tags)
        + _ID_POINTS * bool(is_in(link_key(note.id)))
    )
